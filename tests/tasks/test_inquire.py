"""The runs next to a saved failure: the nearest passing one, and those with two steps swapped."""

from contextlib import closing

import pytest

import everypath
from everypath.model.errors import CaseError, TargetError
from everypath.model.traces import Action
from everypath.tasks.inquire import OpenCase
from everypath.workers import supervisor


def opened(file):
    return closing(OpenCase.load(everypath.explore(file.name).failures[0].case))


def test_the_nearest_passing_run_reverses_the_race_and_keeps_the_input(project):
    with opened(project.example("test_bank.py")) as case:
        found = case.compare()
        failing, passing = found.failing, found.passing
        assert failing.fault.message == "AssertionError: overdrawn"
        assert passing.fault is None
        assert passing.trace.inputs == failing.trace.inputs == {"amount": 51}
        assert found.race in failing.races

        cured = case.swap(failing, found.race)
        assert (cured.is_swapped, cured.traced_run.fault) == (True, None)

        start, read = (m.step for m in failing.trace.events[0:3:2])
        assert not case.swap(failing, (start, read)).is_swapped
        with pytest.raises(CaseError, match="in one thread"):
            case.swap(failing, (0, 1))
        with pytest.raises(CaseError, match="has no steps"):
            case.swap(failing, (0, 1000))

    events = failing.trace.events
    reads = [event for event in events if event.action is Action.READ]
    assert [m.saw and events[m.saw].value for m in reads] == [None, None, None, "49", "-2"]
    assert all(dict(m.variables)[m.subject] == m.value for m in reads)


def test_a_failure_of_inputs_alone_is_compared_with_another_input(project):
    with opened(project.example("test_leap_year.py")) as case:
        found = case.compare()
    assert found.race is None
    assert found.passing.trace.inputs != found.failing.trace.inputs


def test_a_test_that_always_fails_has_no_passing_run(project):
    file = project.write(
        "test_doomed.py",
        """
        import everypath

        def test_doomed():
            items = []
            everypath.together(lambda: items.append(1), lambda: items.append(2))
            assert len(items) == 3
        """,
    )
    with opened(file) as case:
        found = case.compare()
    assert found.passing is None
    assert found.runs > 1


def test_showing_variables_keeps_no_object_alive(project):
    file = project.write(
        "test_mortal.py",
        """
        import threading, weakref

        class Thing:
            pass

        def test_mortal():
            thing = Thing()
            reference = weakref.ref(thing)
            thread = threading.Thread(target=print)
            thread.start()
            thread.join()
            del thing
            assert reference() is not None
        """,
    )
    with opened(file) as case:
        assert case.compare().failing.fault


def test_a_rerun_may_be_silent_for_as_long_as_a_replay(project, monkeypatch):
    file = project.write(
        "test_slow.py",
        """
        import collections, itertools, os

        def test_slow():
            if os.path.exists("stuck"):
                collections.deque(itertools.repeat(0), maxlen=0)
            assert False
        """,
    )
    with opened(file) as case:
        assert case.compare().failing.fault
        monkeypatch.setattr(supervisor, "UNBUDGETED_RUN", 0.5)
        project.write("stuck", "")
        with pytest.raises(TargetError, match=r"did not answer for 0\.5 s") as caught:
            case.compare()
    assert "--time" not in str(caught.value)
