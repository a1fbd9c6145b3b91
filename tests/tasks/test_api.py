"""`everypath.explore` and `everypath.replay`."""

import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import everypath
from everypath.model.results import Failure

pytestmark = pytest.mark.usefixtures("project")


def counting_to(expected):
    counter = [0]

    def bump():
        counter[0] += 1

    def count():
        everypath.together(bump, bump)
        assert counter[0] in expected, f"got {counter[0]}"

    return count, counter


def test_a_closure_is_explored_without_touching_the_caller():
    count, counter = counting_to({1, 2})
    code, finders, descriptors = count.__code__, list(sys.meta_path), os.listdir("/dev/fd")
    result = everypath.explore(count, exhaustive=True)
    assert (result.verdict, result.runs) == ("pass", 4)
    assert counter == [0] and count.__code__ is code
    assert sys.meta_path == finders and len(os.listdir("/dev/fd")) <= len(descriptors)


def test_replay_raises_what_each_closure_raised_with_its_traceback():
    wants_two = everypath.explore(counting_to({2})[0])
    wants_one = everypath.explore(counting_to({1})[0])
    for result, message in ((wants_two, "got 1"), (wants_one, "got 2")):
        with pytest.raises(AssertionError, match=message) as caught:
            everypath.replay(result.failures[0].case)
        assert "assert counter[0] in expected" in caught.value.__notes__[-1]


def test_a_closures_case_is_refused_by_another_process(project):
    case = everypath.explore(counting_to({2})[0]).failures[0].case
    done = project.run("replay", case)
    assert done.returncode == 2 and "in the process that explored it" in done.stdout


def test_an_exception_that_cannot_be_pickled_keeps_its_type():
    class OnlyHereError(Exception):
        pass

    def fail(n: int):
        if n == 1234:
            raise OnlyHereError("found")

    [failure] = everypath.explore(fail).failures
    assert failure.inputs == {"n": 1234}
    with pytest.raises(OnlyHereError, match="found"):
        everypath.replay(failure.case)


def test_replaying_a_deadlock_says_who_waits():
    def lock_twice():
        lock = threading.Lock()
        with lock, lock:
            pass

    [failure] = everypath.explore(lock_twice).failures
    with pytest.raises(everypath.DeadlockError, match="main waits for"):
        everypath.replay(failure.case)


def test_a_target_string_must_name_one_test(project):
    project.example("test_philosophers.py")
    assert everypath.explore("test_philosophers.py::test_lower_fork_first").verdict == "pass"
    several = everypath.explore("test_philosophers.py")
    assert several.verdict == "error" and "Name one" in several.message


def test_a_scripts_own_function_is_explored_and_replayed(project):
    script = project.write(
        "script.py",
        """
        import everypath

        def check(n: int):
            print("from the test")
            assert n != 77

        if __name__ == "__main__":
            print("before", end=" ")
            [failure] = everypath.explore(check).failures
            print(failure.case)
        """,
    )
    before, case = subprocess.check_output([sys.executable, script], text=True).split()
    assert before == "before"
    assert project.run("replay", case).returncode == 1


def test_bad_arguments_raise():
    with pytest.raises(TypeError, match="no flag 'tme'"):
        everypath.explore(print, tme=5)
    with pytest.raises(ValueError, match="time must be"):
        everypath.explore(print, time=-1)
    with pytest.raises(everypath.EverypathError, match="cannot be read"):
        everypath.replay("missing.json")


def test_importing_everypath_and_its_command_loads_nothing_heavy():
    def loaded(module):
        program = f"import sys, {module}; print(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())

    assert not loaded("everypath") & {"z3", "greenlet", "click", "rich", "everypath.api"}
    assert not loaded("everypath.cli.main") & {"z3", "greenlet", "rich"}


def test_the_package_shows_only_its_public_names_and_the_manual_has_each():
    assert dir(everypath) == everypath.__all__
    manual = (Path(__file__).parents[2] / "docs/commands.md").read_text(encoding="utf-8")
    section = manual.partition("## From Python")[2]
    attributes = [name for kind in (everypath.Result, Failure) for name in dir(kind)]
    for name in everypath.__all__ + [name for name in attributes if not name.startswith("_")]:
        assert re.search(rf"`(with )?(everypath\.)?{name}\b", section), name
