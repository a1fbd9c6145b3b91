"""The race that is marked is the cause, though harmless ones also cure the failure."""

import threading
from pathlib import Path

import pytest

import everypath
from everypath.report.failures import failure_lines
from everypath.report.lines import plain
from everypath.report.steps import racing_events

PLANTED = Path(__file__).parents[2] / "benchmarks" / "planted" / "tuning.py"

pytestmark = pytest.mark.usefixtures("project")


def failure_in(test):
    [failure] = everypath.explore(test).failures
    return failure


def marked(failure):
    return [event.stack[-1].function for event in racing_events(failure) or ()]


@pytest.mark.parametrize(
    ("name", "functions"),
    [
        ("lock_order_behind_a_flag", ["Ledger.move", "Ledger.move"]),
        ("a_torn_pair_that_is_checked_by_a_later_thread", ["Average.read", "Average.add"]),
        ("used_before_it_is_made", ["Exporter.export", "Exporter.prepare"]),
    ],
)
def test_the_marked_race_is_in_the_functions_at_fault(name, functions):
    failure = failure_in(f"{PLANTED}::test_{name}")
    assert (marked(failure), failure.switches) == (functions, 1)


def test_a_lost_update_among_three_threads_is_marked_and_its_late_write_is_not_folded():
    failure = failure_in(f"{PLANTED}::test_results_and_logging_afterwards")
    assert marked(failure) == ["Tickets.issue", "Tickets.issue"]
    steps = plain(failure_lines("test", failure, "", 100)).partition("The race")[0]
    assert "┆" in steps and steps.count("write self.last = 1") == 2


def test_a_reversal_that_passes_beats_one_that_fails_in_another_way():
    def test():
        state = {"is_closed": False, "is_running": True}
        told = threading.Event()

        def close():
            told.set()
            state["is_running"] = False
            state["is_closed"] = True

        thread = threading.Thread(target=close)
        thread.start()
        told.wait()
        was_closed, was_running = state["is_closed"], state["is_running"]
        thread.join()
        assert was_closed or not was_running
        assert was_closed

    failures = everypath.explore(test, keep_going=True).failures
    subjects = [{event.subject for event in racing_events(failure)} for failure in failures]
    assert subjects == [{'state["is_closed"]'}] * 2


def test_no_race_is_marked_if_the_cause_is_a_thread_that_has_not_begun():
    def test():
        state = {"is_open": False, "rows": None}
        lock = threading.Lock()

        def open_up():
            state["is_open"] = True

        def prepare():
            with lock:
                state["rows"] = []

        def export():
            if state["is_open"]:
                len(state["rows"])

        everypath.together(open_up, prepare, export)

    failure = failure_in(test)
    assert (failure.race, failure.switches) == (None, 0)
