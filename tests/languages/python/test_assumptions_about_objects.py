"""A verdict names what it assumes about objects, and only if it rests on that."""

PROGRAM = """
import gc
import threading

gc.disable()


class Cycle:
    def __init__(self, log):
        self.log, self.me = log, self

    def __del__(self):
        self.log.append(0)


def test_three_names():
    assert len(list({"a", "b", "c"})) == 3


def test_four_names():
    assert len(list({"a", "b", "c", "d"})) == 4


def test_text():
    assert "'a'" in str([{"a", "b"}])


def test_ids_of_the_living():
    first, second = threading.Event(), threading.Event()
    assert id(first) != id(second)


def test_id_of_the_dead():
    assert id(threading.Event()) + id(threading.Event())


def test_collector_is_off_since_the_import():
    log = []
    Cycle(log)
    assert not log


def test_two_cycles():
    gc.enable()
    log = []
    Cycle(log), Cycle(log)
    assert len(log) < 3


class Mortal:
    def __del__(self):
        pass


def test_death_with_one_thread():
    Mortal()


def test_death_among_threads():
    thread = threading.Thread(target=Mortal)
    thread.start()
    thread.join()
"""


def test_each_assumption_is_named_where_it_is_made(project):
    project.write("objects.py", PROGRAM)
    _, results = project.json("explore", "objects.py")
    assert {result["verdict"] for result in results} == {"pass"}
    named = {r["target"].rpartition("::")[2]: r["trusted"] for r in results if r["trusted"]}
    assert named == {
        "test_four_names": ["that two opposite orders of a set stand for all of its orders"],
        "test_text": ["that the order of a set in a text does not matter"],
        "test_id_of_the_dead": [
            "that it does not matter whether an object gets the id of a dead one"
        ],
        "test_death_among_threads": [
            "that it does not matter when a thread drops a reference that no count shows"
        ],
        "test_two_cycles": [
            "that the collector need run only once in a run, and take all the garbage in one order"
        ],
    }
