"""Tells a deadlock: who waits for what, and who holds it. A cycle is always shown whole."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from textwrap import wrap

from everypath.model.subjects import bare
from everypath.model.traces import Frame, Trace, Wait
from everypath.report.lines import Line, Style, counted, line
from everypath.report.places import callers, place, short_label, shown, through


def deadlock_lines(trace: Trace, width: int, rows: int) -> list[Line]:
    if not trace.waits:
        return []
    trace = replace(trace, waits=[without_inner_lock(wait) for wait in trace.waits])
    cycle = cycle_of(trace.waits)
    # With no cycle, those who merely wait for a stuck thread to end explain the least.
    others = sorted((w for w in trace.waits if w not in cycle), key=lambda w: _joins(w, trace))
    core = cycle or [wait for wait in others if not _joins(wait, trace)] or others
    others = [wait for wait in others if wait not in core]
    title = "A cycle of waits" if cycle else "Waits that nothing can end"
    heading = line((title + owners([wait.stack for wait in core]), Style.STRONG), width=width)
    rows -= 1
    body = [text for wait in core for text in _in_full(wait, trace, width)]
    if len(body) + bool(others) > rows:
        if cycle:
            body = [_in_brief(wait, trace, width) for wait in cycle]
        else:
            body, others = _in_full(core[0], trace, width), [*core[1:], *others]
    if cycle and len(body) > rows:
        chain = " > ".join(short_label(trace.threads[wait.thread]) for wait in [*cycle, cycle[0]])
        body = _in_full(cycle[0], trace, width)
        body += [line("  ", text) for text in wrap(f"each waits for the next: {chain}", width - 2)]
    room = rows - len(body)
    listed = others if len(others) <= room else others[: max(room - 1, 0)]
    body += [_in_brief(wait, trace, width) for wait in listed]
    if len(listed) < len(others):
        text = f"  and {counted(len(others) - len(listed), 'more waiting thread')}"
        body.append(line((text, Style.FAINT), width=width))
    return [heading, *body]


def owners(stacks: Sequence[Sequence[Frame]]) -> str:
    """The words " in pyee", when the code at these places belongs to a package."""
    found = [_owner(stack) for stack in stacks if stack]
    packages = dict.fromkeys(filter(None, found))
    if not packages:
        return ""
    own = [] if all(found) else ["your code"]
    return f" in {' and '.join([*packages, *own])}"


def _owner(stack: Sequence[Frame]) -> str:
    """An installed package answers for the standard library's code that it calls."""
    packages = [frame.package for frame in reversed(stack) if not frame.plumbing]
    caller = next((name for name in packages if name not in sys.stdlib_module_names), "")
    return caller or (packages[0] if packages else "")


def without_inner_lock(wait: Wait) -> Wait:
    """Condition.wait blocks on a lock that it has just taken itself, which is no self-deadlock."""
    inside = through(wait.stack) and shown(wait.stack) == shown(wait.held_since)
    return replace(wait, holder=None) if inside and wait.holder == wait.thread else wait


def cycle_of(waits: Sequence[Wait]) -> list[Wait]:
    by_thread = {wait.thread: wait for wait in waits}
    for start in waits:
        path: list[int] = []
        thread: int | None = start.thread
        while thread in by_thread and thread not in path:
            path.append(thread)
            thread = by_thread[thread].holder
        if thread in path:
            return [by_thread[member] for member in path[path.index(thread) :]]
    return []


def _joins(wait: Wait, trace: Trace) -> bool:
    return wait.holder is not None and trace.threads[wait.holder] in wait.subject


def holding_of(wait: Wait, trace: Trace) -> str:
    if wait.holder is None or _joins(wait, trace):
        return ""
    if wait.holder == wait.thread:
        return "it holds itself"
    holder = short_label(trace.threads[wait.holder])
    is_stuck = any(other.thread == wait.holder for other in trace.waits)
    return f"{holder} holds" if is_stuck else f"{holder} never released"


def _in_full(wait: Wait, trace: Trace, width: int) -> list[Line]:
    who = (trace.threads[wait.thread], Style.STRONG)
    lines = [line("  ", who, " waits for ", (bare(wait.subject), Style.BAD), width=width)]
    lines += _at("    at ", wait.stack, width)
    if holding := holding_of(wait, trace):
        since = _at(f"    which {holding}, taken at ", wait.held_since, width)
        lines += since or [line(f"    which {holding}", width=width)]
    return lines


def _at(lead: str, stack: Sequence[Frame], width: int) -> list[Line]:
    frame = shown(stack)
    if frame is None:
        return []
    where = f"{place(frame)} in {frame.function}"
    lines = [line(lead, (where, Style.FAINT), "  ", frame.source, width=width)]
    if frame.package and (chain := callers(stack)):
        lines.append(line((f"      from {chain}", Style.FAINT), width=width))
    return lines


def _in_brief(wait: Wait, trace: Trace, width: int) -> Line:
    holding = holding_of(wait, trace)
    frame = shown(wait.stack)
    return line(
        f"  {short_label(trace.threads[wait.thread])} waits for {bare(wait.subject)}",
        f", which {holding}" if holding else "",
        (f"  {place(frame)}" if frame else "", Style.FAINT),
        width=width,
    )
