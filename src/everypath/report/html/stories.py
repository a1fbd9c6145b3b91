"""One run, as the failure page shows it.

Its events are the trace's moments, in the same order, then the exception if there is one, and
then the branches on inputs.
Frames, stacks and variables repeat from event to event, so each is sent once and then numbered.
"""

import re
from collections import defaultdict
from collections.abc import Hashable
from typing import Final, TypeVar

from everypath.model.nearby_runs import TracedRun
from everypath.model.runs import Pair
from everypath.model.traces import Action, Frame, Trace, TraceEvent, Wait, meeting
from everypath.report.deadlocks import cycle_of, holding_of, without_inner_lock
from everypath.report.lines import clip, printable
from everypath.report.places import place, short_label
from everypath.report.steps import before_exception
from everypath.report.tracebacks import traceback_text
from everypath.report.wording import bare, describe

_RUNS_A_TASK: Final = "Handle._run"
_COLOUR: Final = re.compile(r"\x1b\[[0-9;]*m")
_LONGEST_BRANCH: Final = 200
_UNORDERED: Final = "The branches are in order, but may have come before the other rows above them."
_T = TypeVar("_T", bound=Hashable)


class _Numbers(dict[_T, int]):
    def __missing__(self, key: _T) -> int:
        return self.setdefault(key, len(self))


class Telling:
    """A story's events, and the order in which they are told."""

    def __init__(self, story: TracedRun, race: Pair | None = None) -> None:
        """`race` is the one that the failure depends on."""
        self.story = story
        trace = story.trace
        self._by_step: dict[int | None, list[int]] = defaultdict(list)
        for number, moment in enumerate(trace.moments):
            self._by_step[moment.step].append(number)
        self.race = self._meeting(race) if race else None
        self.races = [pair for pair in map(self._meeting, story.races) if pair]
        self.moments = list(trace.moments)
        self.order = [
            number
            for number, moment in enumerate(trace.moments)
            if not moment.pending or trace.waits or number in (self.race or ())
        ]
        self._deadlock = _deadlock(trace)
        stuck = self._deadlock["cycle"] or self._deadlock["waits"]
        self._stuck = {wait["thread"] for wait in stuck}
        self._turning_points = {*(self.race or ()), *(wait["taken"] for wait in stuck)}
        self.raising: int | None = None
        if raised := trace.raised:
            self.raising = len(self.moments)
            name = story.fault.message.partition(":")[0].partition("\n")[0] if story.fault else ""
            self.moments.append(
                TraceEvent(
                    raised.thread, Action.END, name, "", raised.stack, variables=raised.values
                )
            )
            self.order.insert(self._place_of_raise(raised.thread), self.raising)
        if len(trace.threads) == 1:  # asyncio's tasks have lanes, and a branch names none
            self._add_branches()

    def is_notable(self, number: int) -> bool:
        moment = self.moments[number]
        return (
            number == self.raising
            or number in self._turning_points
            or moment.pending
            or moment.early
        )

    def view(self) -> dict[str, object]:
        trace = self.story.trace
        frames, stacks = _Numbers[Frame](), _Numbers[tuple[int, ...]]()
        pairs, scopes = _Numbers[tuple[str, str]](), _Numbers[tuple[int, ...]]()

        def stack_number(stack: tuple[Frame, ...]) -> int:
            return stacks[tuple(frames[frame] for frame in visible(stack))]

        events = [
            {
                "thread": moment.thread,
                "stack": stack_number(moment.stack),
                "scope": scopes[tuple(pairs[pair] for pair in moment.variables)],
                "step": moment.step,
                **self._wording(number, moment),
            }
            for number, moment in enumerate(self.moments)
        ]
        has_branches = any(moment.action is Action.BRANCH for moment in self.moments)
        busy = 1 + max(
            [m.thread for m in self.moments] + [w.thread for w in trace.waits], default=0
        )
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
            "traceback": traceback_text(trace.raised) if trace.raised else "",
            "values": trace.raised.values if trace.raised else (),
            "output": _COLOUR.sub("", trace.output),
            "limits": [limit.message for limit in self.story.limits]
            + [_UNORDERED] * (has_branches and any(m.step is None for m in trace.moments)),
            **self._deadlock,
        }

    def _wording(self, number: int, moment: TraceEvent) -> dict[str, object]:
        if number == self.raising:
            return {"kind": "raise", "verb": "raises", "words": f" {printable(moment.subject)}"}
        if moment.action is Action.BRANCH:
            code = {"kind": "branch", "verb": "branch", "words": f" {printable(moment.subject)}"}
            return {**code, "value": printable(moment.value)}
        text = describe(moment, deadlocked=bool(self.story.trace.waits))
        value = moment.value if text.endswith(f" {moment.value}") else ""
        text, subject = text.removesuffix(value), bare(moment.subject)[:20]
        # The words before the subject are ours, and those from there on are the program's.
        split = f" {text}".rfind(f" {subject}") if subject else -1
        verb = text[:split].rstrip() if split >= 0 else text
        waiting = "stuck" if moment.thread in self._stuck else "pending"
        return {
            "kind": waiting if moment.pending else moment.action,
            "verb": printable(verb),
            "words": printable(text.removeprefix(verb)),
            **({"value": printable(value)} if value else {}),
            **({"saw": moment.saw} if moment.saw is not None else {}),
        }

    def _meeting(self, steps: Pair) -> Pair | None:
        moments = self.story.trace.moments
        firsts, seconds = (self._by_step[step] for step in sorted(steps))
        found = meeting([moments[n] for n in firsts], [moments[n] for n in seconds])
        if found is None:
            return None
        first = next(n for n in firsts if moments[n] is found[0])
        return first, next(n for n in seconds if moments[n] is found[1])

    def _add_branches(self) -> None:
        """Each goes before the step that followed it, or else before the exception."""
        for steps, frame, condition in self.story.branches:
            later = (
                index
                for index, number in enumerate(self.order)
                for step in [self.moments[number].step]
                if number == self.raising or (step is not None and step >= steps)
            )
            self.order.insert(next(later, len(self.order)), len(self.moments))
            code = clip(frame.source or f"in {frame.function}", _LONGEST_BRANCH)
            fact = clip(condition, _LONGEST_BRANCH)
            self.moments.append(TraceEvent(0, Action.BRANCH, code, fact, (frame,)))

    def _place_of_raise(self, thread: int) -> int:
        """Right after the thread's last moment; or with none, before its end."""
        count = before_exception(self.story.trace)
        later = (
            index
            for index, number in enumerate(self.order)
            if (number >= count if count else self.moments[number].thread == thread)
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
    last = {moment.thread: number for number, moment in enumerate(trace.moments)}
    taken = {
        (moment.thread, moment.location): number
        for number, moment in enumerate(trace.moments)
        if moment.action is Action.ACQUIRE and not moment.pending
    }

    def view(wait: Wait) -> dict[str, object]:
        number = last.get(wait.thread)
        location = None if number is None else trace.moments[number].location
        return {
            "thread": wait.thread,
            "subject": printable(bare(wait.subject)),
            "holding": printable(holding_of(wait, trace)),
            "event": number,
            "taken": None if wait.holder is None else taken.get((wait.holder, location)),
        }

    others = [wait for wait in waits if wait not in cycle]
    return {"cycle": list(map(view, cycle)), "waits": list(map(view, others))}
