"""Each lock of a deadlock has one name, in its waits and in its steps."""

from contextlib import closing

import pytest

import everypath
from everypath.model.traces import Action, Frame, Trace, TraceEvent, Wait
from everypath.search.failures.lock_names import with_lock_names
from everypath.tasks.inquire import OpenCase

STACK = (Frame("test_x.py", 1, "move", "with one, other:"),)


def crossed(texts, words="{}"):
    """Two threads take locks 1 and 2, and each waits for the other's."""
    steps = [(1, 1, False), (2, 2, False), (1, 2, True), (2, 1, True)]
    events = [
        TraceEvent(thread, Action.ACQUIRE, text, "", STACK, location=lock, pending=pending)
        for text, (thread, lock, pending) in zip(texts.split(), steps, strict=True)
    ]
    waits = [Wait(e.thread, words.format(e.subject), STACK, e.location, STACK) for e in events[2:]]
    return Trace(["main", "one", "two"], events, waits=waits)


@pytest.mark.parametrize(
    ("texts", "first", "second"),
    [
        ("a b b a", "a", "b"),
        ("own own other other", "lock #1", "lock #2"),
        ("a.acquire() a.acquire() a.acquire() a.acquire()", "a #1", "a #2"),
        ("self.mutex self.mutex peer.mutex peer.mutex", "mutex #1", "mutex #2"),
        ("of(x) of(x) of(y) of(y)", "lock #1", "lock #2"),
        ("a b alias a", "a", "lock #1"),
    ],
)
def test_a_text_is_numbered_unless_it_and_its_lock_have_only_each_other(texts, first, second):
    trace = with_lock_names(crossed(texts))
    assert [event.subject for event in trace.events] == [first, second, second, first]
    assert [wait.subject for wait in trace.waits] == [second, first]


@pytest.mark.parametrize(
    ("words", "said"), [("the monitor of {}", "the monitor of lock #2"), ("lock {}", "lock #2")]
)
def test_a_wait_keeps_the_words_of_its_language(words, said):
    assert with_lock_names(crossed("o o t t", words)).waits[0].subject == said


def test_the_forks_have_the_same_names_in_the_runs_beside_the_deadlock(project):
    def forks(trace):
        taken = [event for event in trace.events if event.action is Action.ACQUIRE]
        return [[event.subject[-1] for event in taken if event.thread == n] for n in (1, 2, 3)]

    file = project.example("test_philosophers.py")
    [failure] = everypath.explore(f"{file.name}::test_left_fork_first").failures
    assert [wait.subject for wait in failure.trace.waits[1:]] == ["lock #2", "lock #3", "lock #1"]
    with closing(OpenCase.load(failure.case)) as case:
        found = case.compare()
        swapped = case.swap(found.failing, found.race).traced_run
    for run in (failure, found.failing, found.passing, swapped):
        assert forks(run.trace) == [["1", "2"], ["2", "3"], ["3", "1"]]
