"""One run, as the failure page shows it.

Its events are those of the trace, in the same order, then the exception if there is one, and
then the branches on inputs.
Frames, stacks and variables repeat from event to event, so each is sent once and then numbered.
"""

import re
from collections import defaultdict
from collections.abc import Hashable
from typing import Final, TypeVar

from everypath.model.nearby_runs import TracedRun
from everypath.model.runs import Pair
from everypath.model.subjects import bare
from everypath.model.traces import Action, Frame, Trace, TraceEvent, Wait, meeting
from everypath.report.deadlocks import cycle_of, holding_of, without_inner_lock
from everypath.report.lines import clip, printable
from everypath.report.places import place, short_label
from everypath.report.steps import before_exception
from everypath.report.tracebacks import explained_text
from everypath.report.wording import describe

_RUNS_A_TASK: Final = "Handle._run"
_COLOUR: Final = re.compile(r"\x1b\[[0-9;]*m")
_LONGEST_BRANCH: Final = 200
_UNORDERED: Final = "The branches are in order, but may have come before the other rows above them."
_T = TypeVar("_T", bound=Hashable)


class _Numbers(dict[_T, int]):
    def __missing__(self, key: _T) -> int:
        return self.setdefault(key, len(self))


class RunView:
    """A traced run's events, and the order in which they are shown."""

    def __init__(self, traced_run: TracedRun, race: Pair | None = None) -> None:
        """`race` is the one that the failure depends on."""
        self.traced_run = traced_run
        trace = traced_run.trace
        self._by_step: dict[int | None, list[int]] = defaultdict(list)
        for number, event in enumerate(trace.events):
            self._by_step[event.step].append(number)
        self.race = self._meeting(race) if race else None
        self.races = [pair for pair in map(self._meeting, traced_run.races) if pair]
        self.events = list(trace.events)
        self.order = [
            number
            for number, event in enumerate(trace.events)
            if not event.pending or trace.waits or number in (self.race or ())
        ]
        self._deadlock = _deadlock(trace)
        stuck = self._deadlock["cycle"] or self._deadlock["waits"]
        self._stuck = {wait["thread"] for wait in stuck}
        self._turning_points = {*(self.race or ()), *(wait["taken"] for wait in stuck)}
        self.raising: int | None = None
        if raised := trace.raised:
            self.raising = len(self.events)
            name = (
                traced_run.fault.message.partition(":")[0].partition("\n")[0]
                if traced_run.fault
                else ""
            )
            self.events.append(
                TraceEvent(
                    raised.thread, Action.END, name, "", raised.stack, variables=raised.values
                )
            )
            self.order.insert(self._place_of_raise(raised.thread), self.raising)
        if len(trace.threads) == 1:  # asyncio's tasks have lanes, and a branch names none
            self._add_branches()

    def is_notable(self, number: int) -> bool:
        event = self.events[number]
        return (
            number == self.raising or number in self._turning_points or event.pending or event.early
        )

    def view(self) -> dict[str, object]:
        trace = self.traced_run.trace
        frames, stacks = _Numbers[Frame](), _Numbers[tuple[int, ...]]()
        pairs, scopes = _Numbers[tuple[str, str]](), _Numbers[tuple[int, ...]]()

        def stack_number(stack: tuple[Frame, ...]) -> int:
            return stacks[tuple(frames[frame] for frame in visible(stack))]

        events = [
            {
                "thread": event.thread,
                "stack": stack_number(event.stack),
                "scope": scopes[tuple(pairs[pair] for pair in event.variables)],
                "step": event.step,
                **self._wording(number, event),
            }
            for number, event in enumerate(self.events)
        ]
        has_branches = any(event.action is Action.BRANCH for event in self.events)
        busy = 1 + max([m.thread for m in self.events] + [w.thread for w in trace.waits], default=0)
        return {
            "threads": [(printable(short_label(t)), printable(t)) for t in trace.threads[:busy]],
            "inputs": [(name, printable(text)) for name, text in trace.input_texts.items()],
            "events": events,
            "frames": [(frame.path, frame.line, frame.function, place(frame)) for frame in frames],
            "stacks": list(stacks),
            "pairs": [(name, printable(text)) for name, text in pairs],
            "scopes": list(scopes),
            "race": self.race,
            "races": self.races,
            "raising": self.raising,
            "traceback": explained_text(trace.raised) if trace.raised else "",
            "values": trace.raised.values if trace.raised else (),
            "output": _COLOUR.sub("", trace.output),
            "limits": [limit.message for limit in self.traced_run.limits]
            + [_UNORDERED] * (has_branches and any(m.step is None for m in trace.events)),
            **self._deadlock,
        }

    def _wording(self, number: int, event: TraceEvent) -> dict[str, object]:
        if number == self.raising:
            return {"kind": "raise", "verb": "raises", "words": f" {printable(event.subject)}"}
        if event.action is Action.BRANCH:
            code = {"kind": "branch", "verb": "branch", "words": f" {printable(event.subject)}"}
            return {**code, "value": printable(event.value)}
        text = describe(event, deadlocked=bool(self.traced_run.trace.waits))
        value = event.value if text.endswith(f" {event.value}") else ""
        text, subject = text.removesuffix(value), bare(event.subject)[:20]
        # The words before the subject are ours, and those from there on are the program's.
        split = f" {text}".rfind(f" {subject}") if subject else -1
        verb = text[:split].rstrip() if split >= 0 else text
        waiting = "stuck" if event.thread in self._stuck else "pending"
        return {
            "kind": waiting if event.pending else event.action,
            "verb": printable(verb),
            "words": printable(text.removeprefix(verb)),
            **({"value": printable(value)} if value else {}),
            **({"saw": event.saw} if event.saw is not None else {}),
        }

    def _meeting(self, steps: Pair) -> Pair | None:
        events = self.traced_run.trace.events
        firsts, seconds = (self._by_step[step] for step in sorted(steps))
        found = meeting([events[n] for n in firsts], [events[n] for n in seconds])
        if found is None:
            return None
        first = next(n for n in firsts if events[n] is found[0])
        return first, next(n for n in seconds if events[n] is found[1])

    def _add_branches(self) -> None:
        """Each goes before the step that followed it, or else before the exception."""
        for steps, frame, condition in self.traced_run.branches:
            later = (
                index
                for index, number in enumerate(self.order)
                for step in [self.events[number].step]
                if number == self.raising or (step is not None and step >= steps)
            )
            self.order.insert(next(later, len(self.order)), len(self.events))
            code = clip(frame.source or f"in {frame.function}", _LONGEST_BRANCH)
            fact = clip(condition, _LONGEST_BRANCH)
            self.events.append(TraceEvent(0, Action.BRANCH, code, fact, (frame,)))

    def _place_of_raise(self, thread: int) -> int:
        """Right after the thread's last event; or with none, before its end."""
        count = before_exception(self.traced_run.trace)
        later = (
            index
            for index, number in enumerate(self.order)
            if (number >= count if count else self.events[number].thread == thread)
        )
        return next(later, len(self.order))


def visible(stack: tuple[Frame, ...]) -> list[Frame]:
    """Without threading, queue or the like, or the loop or pool that runs the user's code."""
    frames = [frame for frame in stack if not frame.plumbing] or list(stack[-1:])
    task = max((n for n, frame in enumerate(frames) if frame.function == _RUNS_A_TASK), default=0)
    return frames[next((n for n in range(task, len(frames)) if not frames[n].package), 0) :]


def _deadlock(trace: Trace) -> dict[str, list[dict[str, object]]]:
    if not trace.waits:
        return {"cycle": [], "waits": []}
    waits = list(map(without_inner_lock, trace.waits))
    cycle = cycle_of(waits)
    last = {event.thread: number for number, event in enumerate(trace.events)}
    taken = {
        (event.thread, event.location): number
        for number, event in enumerate(trace.events)
        if event.action is Action.ACQUIRE and not event.pending
    }

    def view(wait: Wait) -> dict[str, object]:
        number = last.get(wait.thread)
        location = None if number is None else trace.events[number].location
        return {
            "thread": wait.thread,
            "subject": printable(bare(wait.subject)),
            "holding": printable(holding_of(wait, trace)),
            "event": number,
            "taken": None if wait.holder is None else taken.get((wait.holder, location)),
        }

    others = [wait for wait in waits if wait not in cycle]
    return {"cycle": list(map(view, cycle)), "waits": list(map(view, others))}
