"""`locate CASE`: the function at fault comes first, for each kind of failure."""

import pytest

import everypath
from everypath.locate.clues import top_suspect
from everypath.model.errors import CaseError
from everypath.tasks.locate_case import locate_case

# In each, the fault is in `faulty`, which makes none of the accesses that race.
SAFE_PARTS = """
import threading

class Store:
    def __init__(self):
        self.lock, self.value = threading.Lock(), 0

    def get(self):
        with self.lock:
            return self.value

    def set(self, value):
        with self.lock:
            self.value = value

def faulty(store):
    store.set(store.get() + 1)

def first(store):
    faulty(store)

def second(store):
    faulty(store)

def check(together):
    store = Store()
    together(lambda: first(store), lambda: second(store))
    return store.get() == 2
"""
LOCK_ORDER = """
import threading

def take(lock):
    lock.acquire()

def faulty(one, other):
    take(one)
    take(other)
    other.release()
    one.release()

def check(together):
    left, right = threading.Lock(), threading.Lock()
    together(lambda: faulty(left, right), lambda: faulty(right, left))
    return True
"""
ONE_INPUT = """
import everypath

def tax(price):
    return price // 10 if price > 20 else 0

def faulty(price):
    if price == 77:
        return -1
    return price

def postage(price):
    return 5 if price < 90 else 0

def check(together):
    price = everypath.integer("price", 10, 100)
    return tax(price) + faulty(price) + postage(price) >= price
"""
NO_RECHECK = """
import threading

items, changed = [], threading.Condition()

def put(item):
    with changed:
        items.append(item)
        changed.notify_all()

def faulty():
    with changed:
        if not items:
            changed.wait()
        return items.pop()

def fill():
    for item in (1, 2):
        put(item)

def check(together):
    together(faulty, faulty, fill)
    return True
"""
TEST = """
import everypath
from library import check

def test_it():
    assert check(everypath.together)
"""


def failure_of(project, library):
    project.write("library.py", library)
    project.write("test_it.py", TEST)
    return everypath.explore("test_it.py").failures[0]


@pytest.mark.parametrize(
    ("library", "line", "reason"),
    [
        (SAFE_PARTS, 16, "comes between its"),
        (LOCK_ORDER, 8, "takes a lock that"),
        (ONE_INPUT, 7, "the other way|in 1 of 1 failing and 0 of"),
    ],
    ids=["atomicity", "deadlock", "input"],
)
def test_the_function_at_fault_comes_first(project, library, line, reason):
    ranking = locate_case(failure_of(project, library).case)
    first = ranking.functions[0]
    defined = library.splitlines().index(next(t for t in library.split("\n") if "def faul" in t))
    assert (first.name, first.file, first.line) == ("faulty", "library.py", defined)
    assert any(words in first.reasons[0] for words in reason.split("|"))
    assert (ranking.lines[0].file, ranking.lines[0].line) == ("library.py", line)
    assert min(ranking.passed, ranking.failed) >= 1
    assert ranking.sources["library.py"].text == library.lstrip("\n")


def test_two_calls_that_each_take_a_lock_are_no_broken_atomic_block(project):
    first, *others = locate_case(failure_of(project, NO_RECHECK).case).functions
    (put,) = (each for each in others if each.name == "put")
    assert first.name == "faulty"
    assert not any("comes between its" in reason for reason in put.reasons)


def test_an_installed_file_is_shown_from_the_root_of_its_library(project):
    project.write("lib/site-packages/shop/store.py", SAFE_PARTS)
    test = TEST.replace("from library", "from shop.store")
    project.write("test_it.py", f"import sys\nsys.path.append('lib/site-packages')\n{test}")
    case = everypath.explore("test_it.py").failures[0].case
    assert " faulty  shop/store.py:16 " in project.run("locate", case).stdout
    assert '"lib/site-packages/shop/store.py"' in project.run("locate", case, "--json").stdout


def test_the_search_names_a_suspect_without_further_runs(project):
    assert top_suspect(failure_of(project, SAFE_PARTS)).frame.function == "faulty"


def test_a_test_that_only_fails_its_own_assertion_has_no_suspect(project):
    project.write("test_it.py", "def test_it(n: int):\n    assert n != 3\n")
    assert top_suspect(everypath.explore("test_it.py").failures[0]) is None


def test_a_case_that_now_passes_has_nothing_to_locate(project):
    case = failure_of(project, ONE_INPUT).case
    project.write("library.py", ONE_INPUT.replace("return -1", "return 77"))
    with pytest.raises(CaseError, match="no longer fails"):
        locate_case(case)


def test_the_process_at_fault_is_found_in_pet(project):
    project.write("idle.pet", "begin z := 1 end.")
    project.write("count.pet", "begin x := 0; x := x + 1; assert x = 1 end.")
    project.write("meddle.pet", "begin x := 5 end.")
    _, [result] = project.json("explore", "idle.pet", "count.pet", "meddle.pet")
    names = [function.name for function in locate_case(result["failures"][0]["case"]).functions]
    assert sorted(names[:2]) == ["count", "meddle"]
