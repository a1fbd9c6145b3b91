"""The text report, on results that are built here."""

import re
from dataclasses import replace

import pytest

from everypath.model.limits import Limit, LimitKind
from everypath.model.plans import Plan
from everypath.model.results import Failure, Result, Verdict
from everypath.model.runs import FailureKind
from everypath.model.traces import Action, Frame, Raised, Trace, TraceEvent, Wait
from everypath.report.lines import cells, height, plain
from everypath.report.text import replay_lines, result_lines, summary_lines

WIDTHS = [20, 40, 60, 80, 100, 120]
CASE = ".everypath/cases/test_x-12345678.json"


def frame(line, source="self.count += 1", package="", plumbing=False):
    path = f"/site-packages/{package}/core.py" if package else "/project/test_x.py"
    return Frame(path, line, "bump", source, package, plumbing)


def labels(count):
    return ["main", *(f"Thread-{number} (bump)" for number in range(1, count))]


def failed(trace, kind=FailureKind.ASSERTION, message="AssertionError: lost", race=None):
    failure = Failure(kind, message, "signature", 1, Plan(), trace, race, CASE)
    return Result("test_x.py::test_x", Verdict.FAIL, 3, 0, 0.02, (failure,))


def text(result, width=100):
    return plain(result_lines(result, width))


def raised(stack, message="AssertionError: lost"):
    frames = "".join(
        f'  File "{f.path}", line {f.line}, in {f.function}\n    {f.source}\n' for f in stack
    )
    printed = f"Traceback (most recent call last):\n{frames}{message}\n"
    return Raised(0, tuple(stack), printed, (("counter.count", "1"),))


def lost_update(value="0"):
    bump, check = (frame(5),), (frame(9, "assert counter.count == 2"),)
    events = [
        TraceEvent(0, Action.START, "Thread-1 (bump)", "", (frame(7, "thread.start()"),), 0),
        TraceEvent(1, Action.READ, "self.count", value, bump, 1, 1),
        TraceEvent(2, Action.READ, "self.count", value, bump, 2, 1),
        TraceEvent(2, Action.WRITE, "self.count", "1", bump, 3, 1),
        TraceEvent(1, Action.WRITE, "self.count", "1", bump, 4, 1),
        TraceEvent(0, Action.READ, "counter.count", "1", check, None, 1),
    ]
    return Trace(labels(3), events, {"n": 2}, {"n": "2"}, raised(check))


def huge_race(threads):
    """Thousands of long lines, with one race in the middle of them."""
    events = [
        TraceEvent(
            step // 7 % threads,
            Action.WRITE,
            f"noise{step}",
            "表" * 200,
            (frame(step, "x" * 300, "lib"),),
            step,
            step + 1,
        )
        for step in range(3000)
    ]
    events[900] = TraceEvent(1, Action.READ, "a", "1", (frame(900, package="lib"),), 900, 0)
    events[2000] = TraceEvent(2, Action.WRITE, "b", "2", (frame(2000, package="lib"),), 2000, 0)
    stack = [frame(1), *(frame(n, "y" * 300, "lib") for n in range(40))]
    message = "AssertionError: " + "long " * 100 + "\nmore" * 50
    inputs = {f"input{n}": "9" * 30 for n in range(30)}
    trace = Trace(labels(threads), events, {}, inputs, raised(stack, message), [], "out\n" * 99)
    return failed(trace, message=message, race=(900, 2000))


def ring(size):
    waits = [
        Wait(
            n, f"lock fork{n}", (frame(4, "with right:"),), n % size + 1, (frame(3, "with left:"),)
        )
        for n in range(1, size + 1)
    ]
    join = Wait(0, "Thread-1 (bump) to end", (frame(9, "thread.join()"),), 1)
    events = [
        TraceEvent(w.holder, Action.ACQUIRE, "left", "", w.held_since, w.thread) for w in waits
    ]
    trace = Trace(labels(size + 1), events, waits=[join, *waits])
    return failed(trace, FailureKind.DEADLOCK, "deadlock: a cycle")


def test_a_lost_update_reads_as_one_column_for_each_thread():
    assert text(failed(lost_update(), race=(1, 3))).splitlines() == [
        "FAIL test_x.py::test_x: AssertionError: lost",
        "  found in 3 runs, 0.02 s; needs 1 preemption",
        "",
        "Input  n = 2",
        "",
        "     main                 Thread-1 (bump)      Thread-2 (bump)",
        "     │                    test_x.py:5  self.count += 1",
        "  1▶ │                      read self.count = 0",
        "     │                    │                    test_x.py:5  self.count += 1",
        "     │                    │                      read self.count = 0",
        "  2▶ │                    │                      write self.count = 1",
        "     │                    test_x.py:5  self.count += 1",
        "     │                      write self.count = 1",
        "     test_x.py:9  assert counter.count == 2",
        "       read counter.count = 1",
        "       raises AssertionError",
        "",
        "The race: in the other order, these two do not fail this way",
        "  1▶ Thread-1 read self.count = 0  test_x.py:5 in bump",
        "  2▶ Thread-2 write self.count = 1  test_x.py:5 in bump",
        "",
        "Traceback in main",
        '  File "/project/test_x.py", line 9, in bump',
        "    assert counter.count == 2",
        "AssertionError: lost",
        "  counter.count = 1",
        "",
        "Suspect  bump (test_x.py:5): Thread-2's write at test_x.py:5 comes between its read and "
        "write of",
        "         self.count",
        f"Replay  everypath replay {CASE}",
    ]


@pytest.mark.parametrize("threads", [3, 40])
@pytest.mark.parametrize("width", WIDTHS)
def test_a_huge_race_fits_in_fifty_rows_and_shows_both_steps(width, threads):
    lines = result_lines(huge_race(threads), width)
    assert height(lines, width) <= 50
    assert all(cells(row) <= width for row in plain(lines[1:-1]).splitlines())
    assert "1▶ Thread-1 read" in plain(lines) and "2▶ Thread-2 write" in plain(lines)
    assert "The race in lib" in plain(lines)


@pytest.mark.parametrize("threads", [3, 40])
def test_a_full_report_folds_nothing_and_a_folded_one_names_it_once(threads):
    result = huge_race(threads)
    assert text(result).count("replay --full") == 1
    report = plain(replay_lines(result, 100, full=True))
    written = [int(number) for number in re.findall(r"write noise(\d+)", report)]
    assert written == [step for step in range(3000) if step not in (900, 2000)]
    assert (report.count('lib/core.py", line'), report.count("\n  out")) == (40, 99)
    assert "input29" in report and "┆" not in report and "--full" not in report


def test_a_full_report_has_a_row_for_each_turn_of_a_loop_and_for_what_follows_the_exception():
    trace = lost_update()
    trace.events[1:2] *= 5
    trace.events.append(TraceEvent(2, Action.END, "", "", (), 5))
    steps = plain(replay_lines(failed(trace), 100, full=True)).partition("Traceback")[0]
    assert steps.count("read self.count = 0") == 6 and "start Thread-1" in steps
    assert steps.split()[-5:] == ["raises", "AssertionError", "│", "│", "ends"]


def test_a_long_traceback_keeps_the_users_frame_and_the_innermost():
    report = text(huge_race(3))
    assert 'test_x.py", line 1,' in report and 'File "lib/core.py", line 39' in report
    assert "more frames" in report


@pytest.mark.parametrize("size", [1, 2, 5, 30, 100])
@pytest.mark.parametrize("width", WIDTHS[2:])
def test_a_cycle_of_waits_is_shown_whole(size, width):
    lines = result_lines(ring(size), width)
    words = plain(lines).partition("A cycle of waits")[2].split()
    assert {f"Thread-{n}" for n in range(1, size + 1)} <= set(words)
    assert height(lines, width) <= 50


def test_a_deadlock_says_who_holds_what_and_since_where():
    report = text(ring(2))
    assert "Thread-1 (bump) waits for lock fork1" in report
    assert "which Thread-2 holds, taken at test_x.py:3 in bump  with left:" in report
    assert "which it holds itself" in text(ring(1))


def test_a_step_inside_threading_is_shown_at_its_caller():
    trace = lost_update()
    stack = (frame(5, "jobs.put(1)", "lib"), frame(77, "self._put(item)", "queue", plumbing=True))
    trace.events[1] = replace(trace.events[1], stack=stack)
    report = text(failed(trace, race=(1, 3)))
    assert "core.py:5  jobs.put(1)" in report and "core.py:77" not in report
    assert "The race in lib and your code" in report


def test_the_first_line_says_when_a_sleep_must_end_early():
    trace = lost_update()
    trace.events.insert(1, TraceEvent(0, Action.TIMEOUT, "sleep(0.1)", "", (frame(8),), early=True))
    for width in WIDTHS:
        assert "end early" in text(failed(trace), width).splitlines()[0]


def test_escapes_and_markup_in_the_users_text_stay_text():
    nasty = "\x1b[2J[red]\r\u202e"
    trace = lost_update(value=nasty)
    trace.output = trace.threads[1] = nasty
    report = text(failed(trace, message=f"ValueError: {nasty}", race=(1, 3)))
    assert all(row.isprintable() for row in report.split("\n"))
    assert r"\x1b[2J[red]" in report


def test_only_a_finished_search_claims_every_path():
    passed = Result("t", Verdict.PASS, 4, trusted=("logging",))
    assert "every path was tried (4 runs" in text(passed) and "logging" in text(passed)
    assert "every path" not in plain(replay_lines(passed, 100))
    plain_run = text(replace(passed, explored=False))
    assert "nothing to explore" in plain_run and "PASS" not in plain_run


def test_an_incomplete_search_says_why():
    result = Result("t", Verdict.INCOMPLETE, 9, limits=(Limit(LimitKind.TIME, "10 s ran out"),))
    assert "not every path" in text(result) and "time: 10 s ran out" in text(result)


def test_the_summary_counts_unexplored_tests_apart():
    results = [Result("a", Verdict.PASS), Result("b", Verdict.PASS, explored=False), ring(2)]
    summary = plain(summary_lines(results)).strip()
    assert summary == "1 failed, 1 proved, 1 had nothing to explore"


def test_a_wait_on_a_condition_is_not_a_lock_held_by_the_waiter():
    stack = (frame(5, "ready.wait()"), frame(355, "waiter.acquire()", "threading", plumbing=True))
    trace = Trace(labels(1), waits=[Wait(0, "ready.wait()", stack, 0, stack)])
    report = text(failed(trace, FailureKind.DEADLOCK, "deadlock"))
    assert "main waits for ready.wait()" in report
    assert "holds" not in report and "cycle" not in report


def test_a_racing_step_that_never_ran_comes_after_the_exception():
    trace = lost_update()
    trace.events.append(
        TraceEvent(1, Action.WRITE, "self.done", "", (frame(6),), 5, 1, pending=True)
    )
    report = text(failed(trace, race=(3, 5)))
    assert report.index("raises AssertionError") < report.index("has yet to write self.done")


def test_a_race_in_a_library_names_the_calls_that_led_to_it():
    trace = lost_update()
    stack = (replace(frame(2), function="checkout"), frame(5, package="lib"))
    trace.events[1] = replace(trace.events[1], stack=stack)
    assert "from checkout" in text(failed(trace, race=(1, 3)))
