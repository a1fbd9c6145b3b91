"""Gives each lock of a deadlock one name, which no other lock has.

The source may have one text for many locks, as `self.lock`, and many texts for one lock.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace

from everypath.model.subjects import LONGEST_SUBJECT, bare, is_call, is_inside_call, last_name
from everypath.model.traces import Action, Trace, TraceEvent, Wait

_NOUN = "lock"
_NUMBER = re.compile(r" #\d+$")
_LONGEST_TEXT = LONGEST_SUBJECT - len(" #9999")


def with_lock_names(trace: Trace, beside: Trace | None = None) -> Trace:
    """Changes only a deadlock, or a run that is to be shown beside one that has its names."""
    if trace.waits:
        return _renamed(trace, _names(trace))
    return _renamed(trace, _borrowed(trace, beside)) if beside and beside.waits else trace


def _borrowed(trace: Trace, deadlock: Trace) -> dict[int | None, str]:
    """The same steps take locks of the same names."""
    theirs = {use: event.subject for use, event in _uses(deadlock) if _NUMBER.search(event.subject)}
    by_name: dict[str, int | None] = {}
    for use, event in _uses(trace):
        if use in theirs:
            by_name.setdefault(theirs[use], event.location)
    return {lock: name for name, lock in reversed(by_name.items())}


def _names(trace: Trace) -> dict[int | None, str]:
    """By location, for the locks that their source text does not tell apart."""
    texts: dict[int | None, set[str]] = defaultdict(set)
    for event in filter(_spells_a_lock, trace.events):
        texts[event.location].add(bare(event.subject))
    users = Counter(text for own in texts.values() for text in own)
    awaited = _awaited(trace)
    stuck = {event.location for event in awaited.values()}
    # A wait at a call, such as `jobs.get()`, may be for something that is no lock.
    held = {awaited[w.thread].location for w in trace.waits if w.held_since and w.thread in awaited}
    unclear = [
        lock
        for lock, own in texts.items()
        if sum(users[text] for text in own) > 1 and (lock in held or not all(map(is_call, own)))
    ]
    unclear.sort(key=lambda lock: lock not in stuck)
    return {lock: f"{_common(texts[lock])} #{number}" for number, lock in enumerate(unclear, 1)}


def _common(texts: set[str]) -> str:
    """What all these texts agree on."""
    for forms in (texts, set(map(last_name, texts))):
        if len(forms) == 1 and len(text := min(forms)) <= _LONGEST_TEXT:
            return text
    return _NOUN


def _renamed(trace: Trace, names: Mapping[int | None, str]) -> Trace:
    awaited = _awaited(trace)

    def step(event: TraceEvent) -> TraceEvent:
        name = names.get(event.location)
        return replace(event, subject=name) if name and _spells_a_lock(event) else event

    def waiting(wait: Wait) -> Wait:
        event = awaited.get(wait.thread)
        if event is None or event.location not in names:
            return wait
        # A language may have words of its own around the text, as in "the monitor of this".
        before, text, after = bare(wait.subject).rpartition(bare(event.subject))
        name = names[event.location]
        before = before.removesuffix(f"{_NOUN} ") if name.startswith(f"{_NOUN} ") else before
        return replace(wait, subject=before + name + after) if text else wait

    return replace(trace, events=[*map(step, trace.events)], waits=[*map(waiting, trace.waits)])


def _awaited(trace: Trace) -> dict[int, TraceEvent]:
    return {e.thread: e for e in trace.events if e.pending and _spells_a_lock(e)}


def _uses(trace: Trace) -> Iterator[tuple[Hashable, TraceEvent]]:
    """Each step on a lock, with a key that the same step has in another run."""
    seen = Counter[Hashable]()
    for event in filter(_spells_a_lock, trace.events):
        deed = trace.threads[event.thread], event.action, event.stack
        seen[deed] += 1
        yield (deed, seen[deed]), event


def _spells_a_lock(event: TraceEvent) -> bool:
    is_locking = event.action in (Action.ACQUIRE, Action.RELEASE) and event.location is not None
    return is_locking and bool(event.subject) and not is_inside_call(event)
