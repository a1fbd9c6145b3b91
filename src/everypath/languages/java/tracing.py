"""Turns the probe's notes of a run into a trace for people."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any, Final, NamedTuple

from everypath.languages.java.sources import Place, Sources
from everypath.model.accesses import Access, conflict, writes_seen
from everypath.model.terms import Value
from everypath.model.traces import Action, Frame, Raised, Trace, TraceEvent, Wait

_MAX_FRAMES: Final = 200


class _Note(NamedTuple):
    thread: int
    action: str
    subject: str
    value: str
    stack: int  # which of the trace's stacks
    accesses: Sequence[Access]
    step: int
    is_logged: bool
    is_early: bool
    is_pending: bool
    variables: tuple[tuple[str, str], ...]


def trace_of(answer: tuple[Any, ...], inputs: dict[str, Value], sources: Sources) -> Trace:
    names, places_of_notes, rows, waits, thrower, thrown, variables, output = answer

    def stack(places: Sequence[Place]) -> tuple[Frame, ...]:
        return tuple(map(sources.frame, reversed(places[:_MAX_FRAMES])))

    stacks = list(map(stack, places_of_notes))
    notes = [_as_spelt(_Note(*row), stacks) for row in rows]
    shown = _of_interest(notes)
    events = [
        TraceEvent(
            note.thread,
            Action[note.action],
            note.subject,
            note.value,
            stacks[note.stack],
            note.step if note.step >= 0 else None,
            note.accesses[0][0] if note.accesses else None,
            note.is_early,
            note.is_pending,
            saw if note.action == "READ" and not note.is_pending else None,
            note.variables,
        )
        for note, saw in zip(shown, writes_seen([note.accesses for note in shown]), strict=True)
    ]
    labels = [_label(name, number, events) for number, name in enumerate(names)]
    trace = Trace(labels, events, dict(inputs), output=output)
    trace.input_texts = {name: str(value).lower() for name, value in inputs.items()}
    for thread, subject, places, holder, held_since in waits:
        if holder >= 0 and subject == f"{names[holder]} to end":
            subject = f"{labels[holder]} to end"
        holding = holder if holder >= 0 else None
        trace.waits.append(Wait(thread, subject, stack(places), holding, stack(held_since)))
    if thrown:
        frames = stack(thrown[0][1])
        text = _stack_trace([(heading, stack(places)) for heading, places in thrown])
        reads = [(n, stacks[n.stack]) for n in notes[-50:] if n.thread == thrower]
        trace.raised = Raised(thrower, frames, text, _values(frames, reads, variables))
    return trace


def _as_spelt(note: _Note, stacks: list[tuple[Frame, ...]]) -> _Note:
    """Without -g a class does not name its local variables, but its source line does."""
    if "…" not in note.subject or not stacks[note.stack]:
        return note
    pattern = r"[\w.]+".join(map(re.escape, note.subject.split("…")))
    found = set(re.findall(pattern, stacks[note.stack][-1].source))
    return note._replace(subject=found.pop()) if len(found) == 1 else note


def _of_interest(notes: list[_Note]) -> list[_Note]:
    """The steps, and the logged accesses that conflict with another thread's."""
    users: dict[int, dict[Access, set[int]]] = defaultdict(lambda: defaultdict(set))
    for note in notes:
        for access in note.accesses:
            users[access[0]][access].add(note.thread)

    @cache
    def is_shared(access: Access, thread: int) -> bool:
        return conflict([access], [a for a, by in users[access[0]].items() if by != {thread}])

    return [
        note
        for note in notes
        if not note.is_logged or any(is_shared(access, note.thread) for access in note.accesses)
    ]


def _label(name: str, thread: int, events: list[TraceEvent]) -> str:
    """As in "Thread-0 (withdraw)", after the first method of the program's that it is seen in."""
    frames = (frame for event in events if event.thread == thread for frame in event.stack)
    methods = (f.function.rpartition(".")[2] for f in frames if not (f.package or f.plumbing))
    method = next((m for m in methods if m not in ("<lambda>", "run", "call")), "")
    return f"{name} ({method})" if thread and method else name


def _stack_trace(thrown: list[tuple[str, tuple[Frame, ...]]]) -> str:
    """As Java prints it, with the source of each frame of the program's."""
    lines = []
    for index, (heading, frames) in enumerate(thrown):
        lines.append(f"Caused by: {heading}" if index else heading)
        for frame in reversed(frames):
            lines.append(f"  at {frame.function}({os.path.basename(frame.path)}:{frame.line})")
            lines += [f"    {frame.source}"] if frame.source and not frame.package else []
    return "\n".join(lines)


def _values(
    frames: tuple[Frame, ...],
    notes: list[tuple[_Note, tuple[Frame, ...]]],
    variables: Sequence[tuple[str, str]],
) -> tuple[tuple[str, str], ...]:
    """What the failing line read, and the local variables that it names."""
    own = [frame for frame in frames if not (frame.package or frame.plumbing)][-1:]
    values: dict[str, str] = {}
    for note, stack in reversed(notes):
        if list(stack[-1:]) != own:
            break
        if note.value and note.action == "READ":
            values = {note.subject: note.value} | values
    words = (
        re.findall(r"(?<![\w.])\w+(?![\w.\[(])", own[0].source)
        if own and own[0] == frames[-1]
        else []
    )
    return (*values.items(), *[pair for pair in variables if pair[0] in words])
