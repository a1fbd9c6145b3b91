"""`explore --cover`: what all the runs of a search reached, and what is said of the rest."""

import ast
import inspect
import sys
from itertools import product

import pytest

import everypath
from everypath.cover import profiles

SHOP = """
import threading

def logged(function):
    return function

class Shop:
    def __init__(self):
        self.stock = 1
        self.lock = threading.Lock()

    @logged
    def buy(self, amount):
        if self.stock:
            with self.lock:
                if not self.stock:
                    return "too late"
                self.stock -= 1
        if amount > 100:
            return "never"
        return "bulk" if amount == 7 else "one"

    def close(self):
        self.stock = 0
"""
TEST = """
from typing import Annotated
from annotated_types import Interval
import everypath
from shop import Shop

def test_shop(amount: Annotated[int, Interval(ge=1, le=50)]):
    shop = Shop()
    everypath.together(lambda: shop.buy(amount), lambda: shop.buy(1))
"""
FORMS = """
def forms(a, b):
    "A docstring."
    total = 0
    for n in range(a):
        if n == b:
            break
        if n > 5:
            continue
        total += n
    else:
        total -= 1
    while total > 1:
        total -= 2
    try:
        total //= b - 1
        assert b != 1
    except ZeroDivisionError:
        total = 9
    except KeyError:
        total = 8
    finally:
        total += 1
    match total:
        case 10:
            return "ten"
        case 77:
            return "never"
    def inner():
        nonlocal total
        total = 0
    return total
"""


def missed(path, name):
    """The lines of the statements, and the branch outcomes, that no run reached."""
    [file] = [file for file in profiles.read(path).files if file.map.path.endswith(f"/{name}")]
    lines = [b.span.line for b, n in zip(file.map.blocks, file.blocks, strict=True) if not n]
    outcomes = [
        (branch.span.line, outcome.name)
        for branch, counts in zip(file.map.branches, file.branches, strict=True)
        for outcome, count in zip(branch.outcomes, counts, strict=True)
        if not count
    ]
    return lines, outcomes, file.searches


@pytest.fixture
def shop(project):
    project.write("shop.py", SHOP)
    project.write("test_shop.py", TEST)
    return project


@pytest.mark.parametrize("flags", [{}, {"jobs": 2}])
def test_a_line_that_needs_a_race_or_one_input_is_reached(shop, flags):
    assert everypath.explore("test_shop.py", cover="c.out", **flags).verdict == "pass"
    lines, outcomes, searches = missed("c.out", "shop.py")
    assert (lines, outcomes) == ([19, 23], [(18, "true")])
    assert (searches.complete, searches.incomplete) == ({"test_shop.py::test_shop"}, set())


def test_a_search_cut_short_says_so_and_a_checkpoint_keeps_its_reach(shop):
    flags = {"cover": "c.out", "checkpoint": "saved.json", "exhaustive": True}
    everypath.explore("test_shop.py", max_runs=2, **flags)
    assert missed("c.out", "shop.py")[2].incomplete == {"test_shop.py::test_shop"}
    for _ in range(2):  # the second finds nothing left to run
        assert everypath.explore("test_shop.py", **flags).verdict == "pass"
        assert missed("c.out", "shop.py")[0] == [19, 23]


def test_a_checkpoint_made_without_coverage_is_refused(shop):
    everypath.explore("test_shop.py", max_runs=2, checkpoint="saved.json")
    result = everypath.explore("test_shop.py", cover="c.out", checkpoint="saved.json")
    assert "it has --cover as false" in result.message


def test_the_lines_are_those_that_plain_python_runs_on_every_input(project):
    project.write("forms.py", FORMS)
    project.write(
        "test_forms.py",
        """
        import everypath
        from forms import forms

        def test_forms():
            forms(everypath.integer("a", 0, 4), everypath.integer("b", 0, 4))
        """,
    )
    assert everypath.explore("test_forms.py", cover="c.out").verdict == "pass"

    source, namespace, ran = inspect.cleandoc(FORMS), {}, set()
    exec(source, namespace)

    def trace(frame, event, _):
        ran.add(frame.f_lineno)
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        for a, b in product(range(5), repeat=2):
            namespace["forms"](a, b)
    finally:
        sys.settrace(before)
    statements = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]
    silent = ast.Expr | ast.Nonlocal
    unrun = sorted({node.lineno for node in statements if not isinstance(node, silent)} - ran)
    lines, outcomes, _ = missed("c.out", "forms.py")
    assert lines == unrun == [8, 20, 27, 30]
    assert outcomes == [(7, "true")]


def test_what_runs_only_while_a_run_is_abandoned_is_not_reached(project):
    project.write(
        "test_stuck.py",
        """
        import threading

        def wait():
            try:
                threading.Event().wait()
            finally:
                print("never")

        def test_daemon():
            threading.Thread(target=wait, daemon=True).start()
        """,
    )
    assert everypath.explore("test_stuck.py", cover="c.out").verdict == "pass"
    assert missed("c.out", "test_stuck.py")[0] == [7]


def test_a_case_found_with_coverage_replays_without_it(project):
    project.example("test_bank.py")
    [failure] = everypath.explore("test_bank.py", cover="c.out").failures
    assert missed("c.out", "test_bank.py")[2].incomplete
    with pytest.raises(AssertionError, match="overdrawn"):
        everypath.replay(failure.case)


def test_pet_programs_are_covered(project):
    project.write(
        "a.pet",
        """
        begin
          if x > 5 then
            if x < 3 then
              y := 1
            else
              y := 2
        end.
        """,
    )
    assert project.json("explore", "a.pet", "--cover", "c.out")[0] == 0
    assert missed("c.out", "a.pet")[:2] == ([4], [(3, "true")])


def test_a_profile_that_cannot_be_written_is_refused_before_the_search(shop):
    status, [result] = shop.json("explore", "test_shop.py", "--cover", "absent/c.out")
    assert (status, result["runs"]) == (2, 0)
    assert "cannot be written" in result["message"]


def test_a_line_before_a_false_assumption_is_not_called_unreachable(project):
    project.write(
        "test_assuming.py",
        """
        import everypath

        def test_assuming(large: bool):
            if large:
                print("it runs")
            everypath.assume(not large)
        """,
    )
    assert everypath.explore("test_assuming.py", cover="c.out").verdict == "pass"
    assert missed("c.out", "test_assuming.py")[:2] == ([], [])


def test_a_file_that_is_no_profile_is_not_overwritten(shop):
    with pytest.raises(everypath.EverypathError, match="exists, and is not a profile"):
        everypath.explore("test_shop.py", cover="shop.py")
    assert "class Shop" in (shop.path / "shop.py").read_text()
