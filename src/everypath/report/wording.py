"""A trace event, or a fault, in a few words."""

import sys

from everypath.model.subjects import LONGEST_SUBJECT, bare, is_call, is_inside_call
from everypath.model.traces import INTERRUPTED, Action, TraceEvent
from everypath.report.lines import clip, printable
from everypath.report.places import shown


def gil_text(can_happen: bool) -> str:
    release = "Python {}.{}".format(*sys.version_info)
    if can_happen:
        return f"can happen on the default (GIL) build of {release}"
    return f"needs free-threading: with the GIL, {release} cannot switch there"


def describe(event: TraceEvent, *, deadlocked: bool, under_source: bool = False) -> str:
    """Such as "read self.balance = 100". Under its source line, it need not repeat that line."""
    action, frame = event.action, shown(event.stack)
    subject = clip(bare(event.subject), LONGEST_SUBJECT)
    if action in (Action.WAIT, Action.TIMEOUT) and frame is not None and frame.plumbing:
        subject = f"the wait in {frame.function}"
    if action is Action.SIGNAL:
        return "has yet to send or handle a signal" if event.pending else event.subject
    if event.value == INTERRUPTED:
        return f"is interrupted in {subject}"
    if action is Action.END:
        return "has yet to end" if event.pending else "ends"
    if action in (Action.WAIT, Action.TIMEOUT):
        if event.pending:
            return f"is still in {subject}"
        if action is Action.WAIT:
            return f"{subject} {event.value}" if has_result(event) else f"wakes from {subject}"
        return f"{subject} {'ends early' if event.early else 'runs out'}"
    if has_result(event):
        return f"{subject} {event.value}"
    is_inside = is_inside_call(event)
    if is_inside and action in (Action.ACQUIRE, Action.RELEASE):
        return f"{'is still in' if event.pending else 'calls'} {subject}"
    if is_inside and action in (Action.READ, Action.WRITE) and not event.value:
        return f"{'has yet to call' if event.pending else 'calls'} {subject}"
    if event.pending:
        return f"{'waits' if deadlocked else 'has yet'} to {action} {subject}"
    if not event.value:
        return f"{action} {subject}"
    if action not in (Action.READ, Action.WRITE) or not is_call(subject):
        return f"{action} {subject} = {event.value}"
    # The value is that of what the call touched, so "=" would pass it off as the call's result.
    outcome = f"{'saw' if action is Action.READ else 'left'} {event.value}"
    is_the_line = frame is not None and 2 * len(event.subject) > len(frame.source)
    return (
        f"{action}: {outcome}" if under_source and is_the_line else f"{action} {subject}: {outcome}"
    )


def fault_text(kind: str, message: str) -> str:
    """The first line of its message, which says so if it is a deadlock."""
    text = printable(message.strip().partition("\n")[0])
    return f"deadlock: {text}" if kind == "deadlock" and "deadlock" not in text.lower() else text


def has_result(event: TraceEvent) -> bool:
    """Whether its value tells what a modelled call does, as in "returns 3"."""
    return event.value.startswith(("returns ", "receives ", "sends "))
