"""What a search says that has not finished, and that one over states can be resumed."""

import pytest

NEEDS_THREE = """
import threading

def test_it({parameters}):
    lock, order = threading.Lock(), []

    def work(name):
        for _ in range(4):
            with lock:
                order.append(name)

    threads = [threading.Thread(target=work, args=(name,)) for name in "abc"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert "".join(order) != "abcabcabcabc"
"""

TICKETS = """
import threading

def test_it():
    lock, tickets = threading.Lock(), [0]

    def work(rounds):
        for _ in range(rounds):
            with lock:
                tickets[0] = tickets[0] + 1

    threads = [threading.Thread(target=work, args=(rounds,)) for rounds in (3, 3, 4, 4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert tickets == [14]
"""


@pytest.mark.parametrize(
    ("parameters", "between"), [("", "locked blocks"), ("flag: bool", "steps")]
)
def test_a_stopped_search_gives_the_bound_that_it_finished(project, parameters, between):
    path = project.write("t.py", NEEDS_THREE.format(parameters=parameters))
    flags = "explore", path, "--exhaustive", "--max-runs", 500
    _, [result] = project.json(*flags)
    assert (result["verdict"], result["bound"]["between"]) == ("incomplete", between)
    # The failing order needs nine preemptions.
    assert 0 <= result["bound"]["preemptions"] < 9
    text = project.run(*flags).stdout
    assert "every schedule with" in text
    assert "the rest would take" in text


def test_one_of_several_workers_finishes_bounds(project):
    path = project.write("t.py", NEEDS_THREE.format(parameters="flag: bool"))
    _, [result] = project.json("explore", path, "--exhaustive", "--max-runs", 1200, "-j", 2)
    assert (result["verdict"], result["bound"]["between"]) == ("incomplete", "steps")
    assert 0 <= result["bound"]["preemptions"] < 9


def test_a_bound_that_was_asked_for_is_the_bound(project):
    path = project.write("t.py", NEEDS_THREE.format(parameters=""))
    _, [result] = project.json("explore", path, "--max-preemptions", 1)
    assert result["bound"] == {"preemptions": 1, "between": "steps"}


def test_workers_and_a_checkpoint_find_the_states_of_one_search(project):
    path = project.write("t.py", TICKETS)
    _, [alone] = project.json("explore", path, "--exhaustive")
    _, [shared] = project.json("explore", path, "--exhaustive", "-j", 2)
    flags = "explore", path, "--exhaustive", "--checkpoint", "saved.json", "--max-runs"
    _, [begun] = project.json(*flags, 100)
    _, [resumed] = project.json(*flags, 100_000)
    assert 0 < begun["states"] < alone["states"]
    assert begun["verdict"] == "incomplete"
    for result in alone, shared, resumed:
        assert (result["verdict"], result["bound"]) == ("pass", None)
        assert result["states"] == alone["states"]
