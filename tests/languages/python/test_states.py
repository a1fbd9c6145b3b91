"""The search over states, on its own, has the outcomes of brute force and of one run per class."""

from math import inf
from textwrap import indent

import pytest

from .brute_force import crowds, programs
from .brute_force.comparing import disagreements, disagreements_with_dpor, explore

FIRST, SECOND = "with locks[0]:", "with older:"
TICK = f"{FIRST}\n    box.b = box.b + 1"

# For each shortcut, jobs that it must not be taken for.
WITNESSES = {
    "a lock is held while waiting for a later step": [
        f"{FIRST}\n    pass\nevent.set()",
        f"{FIRST}\n    event.wait()",
    ],
    "a waiting holder blocks a nested lock": [
        f"{FIRST}\n    pass\nevent.set()",
        f"{SECOND}\n    event.wait()",
        f"{FIRST}\n    {SECOND}\n        pass",
    ],
    "either nesting rules the other out": [
        f"{FIRST}\n    if not box.a:\n        {SECOND}\n            box.b = 1",
        f"{SECOND}\n    if not box.b:\n        {FIRST}\n            box.a = 1",
    ],
    "three locks are nested in a ring": [
        f"with locks[{at}], locks[{(at + 1) % 3}]:\n    pass" for at in range(3)
    ],
    "a sum is read between two additions": [
        f"{FIRST}\n    box.a += 1",
        f"{FIRST}\n    box.a += 2\n    finished.append((box.a,))",
    ],
    "floats do not add up in any order": [
        f"{FIRST}\n    box.a += {number}" for number in (0.1, 0.2, 0.3)
    ],
    "an instance adds to its class's number": [
        f"{FIRST}\n    box.count += 1\nfinished.append((box.count,))",
        f"{FIRST}\n    Box.count += 2",
    ],
    "the lock is released in mid-addition": [
        "with changed:\n    box.a += (locks[0].release(), locks[0].acquire(), 1)[2]"
    ]
    * 2,
    "the order of a list is seen": ["items.append(1)", "items.append(2)"],
    "the order of a dict is seen": [f"{FIRST}\n    table[{key}] = 0" for key in (1, 2)],
    "members of a set collide": ["members.add(0)", "members.add(8)"],
    "only a running total differs": [
        "def seen():\n    for _ in range(3):\n        with locks[0]:\n            value = box.b\n"
        "        yield 10**value\nfinished.append((sum(seen()),))",
        f"{TICK}\n{TICK}\n{TICK}",
    ],
    "only an operand differs": [
        "def tick():\n    with locks[0]:\n        box.b = box.b + 1\n    return 0\n"
        "finished.append((box.b + tick() + tick(),))",
        f"{TICK}\n{TICK}",
    ],
    "only an argument differs": [
        "def tick():\n    with locks[0]:\n        box.b = box.b + 1\n        return box.b\n"
        "line.append(tick())",
        f"{TICK}\n{TICK}\nline.append(0)",
    ],
    "steps are taken in finalisers": [
        "def ticking():\n    try:\n        yield\n    except GeneratorExit:\n"
        f"{indent(TICK, ' ' * 8)}\nnext(ticking())",
        f"class Mortal:\n    def close(self):\n{indent(TICK, ' ' * 8)}\n    __del__ = close\n"
        "id([Mortal()])",
    ],
    "steps are taken in finalisers that are hard to recognise": [
        f"class Mortal:\n    def end(self):\n        del self\n{indent(TICK, ' ' * 8)}\n"
        "    __del__ = end\nid([Mortal()])",
        f"class Mortal:\n    def end(self):\n{indent(TICK, ' ' * 8)}\n        lambda: self\n"
        "    __del__ = end\nid([Mortal()])",
    ],
    "a lock is tried while a block holds it": [
        f"{FIRST}\n    pass",
        "line.append(locks[0].acquire(False) and (locks[0].release() or True))",
    ],
    "a thread is joined before it is started": ["threads[1].join()", "pass"],
    "only the exception in hand differs": [
        "try:\n    raise KeyError(box.b)\nexcept KeyError:\n    with locks[0]:\n"
        "        box.b = box.b + 1\n    finished.append(sys.exception().args)",
        f"{TICK}\n{TICK}",
    ],
    "only a dead variable differs": [
        f"seen = box.b\n{TICK}\nfinished.append(((lambda: sys._getframe(1).f_locals['seen'])(),))",
        f"{TICK}\n{TICK}",
    ],
    "twins have different names": [
        f"{TICK}\n{FIRST}\n    line.append(threading.current_thread().name)"
    ]
    * 3,
    "a failure needs more than the slack": [
        "for _ in range(4):\n    time.sleep(0.25)\nbox.a = 1",
        f"{TICK}\nassert not box.a",
    ],
    "short sleeps bring a long one near": [
        "for _ in range(4):\n    time.sleep(0.25)\ntasks.put(0)",
        "try:\n    tasks.get(timeout=1.2)\nexcept queue.Empty:\n    line.append(1)",
        f"{TICK}",
    ],
    "a polling loop's count is read": [
        "while not event.wait(0.1):\n    box.b += 1",
        f"{FIRST}\n    box.a = 1\nevent.set()",
    ],
    "one call is made with two functions": [
        "items.append(1)",
        "items.append(2)",
        "for each in threads[:2]:\n    each.join()\n"
        "line.extend([f(items) for f in (sum, repr)])\nitems.clear()",
    ],
    "a loop never ends on one path": [
        f"{TICK}\nwhile box.a:\n    pass",
        f"{FIRST}\n    box.a = box.b",
    ],
}


def test_the_outcomes_are_those_of_brute_force(tmp_path):
    assert disagreements(list(map(programs.generate, range(30, 55))), tmp_path, "states") == []


@pytest.mark.parametrize(
    ("order", "slack"), [("states", 0), ("states with time", 0), ("states", inf)]
)
def test_sleeps_and_timeouts_give_the_outcomes_of_brute_force(order, slack, tmp_path):
    timed = [programs.generate(seed, timers=True) for seed in range(35, 50)]
    timed = [each for each in timed if order != "states" or slack or not each.daemons]
    assert disagreements(timed, tmp_path, order, slack) == []


@pytest.mark.parametrize(("order", "count"), [("states", 14), ("states on workers", 4)])
def test_like_threads_have_the_outcomes_of_one_run_per_class(order, count, tmp_path):
    chosen = list(map(crowds.generate, range(count)))
    found, compared = disagreements_with_dpor(chosen, tmp_path, order, most_runs=100)
    assert (found, compared > count / 2) == ([], True)


def test_no_shortcut_is_taken_where_it_is_wrong(tmp_path):
    written = [crowds.of_jobs(seed, jobs) for seed, jobs in enumerate(WITNESSES.values())]
    assert disagreements_with_dpor(written, tmp_path) == ([], len(written))


@pytest.mark.parametrize(
    ("sabotage", "witness"),
    [
        ("tails conflict with nothing", "a sum is read between two additions"),
        ("waits hold no locks", "a lock is held while waiting for a later step"),
        ("locks nest in any order", "either nesting rules the other out"),
        ("no use shows an order", "the order of a list is seen"),
        ("no time passes", "short sleeps bring a long one near"),
        ("C code keeps nothing", "only a running total differs"),
    ],
)
def test_breaking_a_check_loses_outcomes(sabotage, witness, tmp_path):
    program = crowds.of_jobs(0, WITNESSES[witness])
    [report], _ = disagreements_with_dpor([program], tmp_path, sabotage=sabotage)
    assert "missed" in report
    assert "Traceback" not in report


def test_like_threads_are_counted_and_not_told_apart(tmp_path):
    """Five threads that are each before one of three blocks, or done, in any order."""
    program = crowds.of_jobs(0, ["\n".join([TICK] * 3)] * 5)
    [answer] = explore([program], tmp_path, "states")
    # Of the 56 multisets, one has no thread left and three have only one.
    assert (answer["limits"], answer["states"]) == ([], 52)
