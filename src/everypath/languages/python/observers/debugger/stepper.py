"""Steers a run for the debugger, and makes steps of the lines that it watches.

Lines are seen through `sys.settrace`, so that code needs no other instrumentation. Each move has
its own breakpoints, so an earlier part of the schedule stays the same when a formula watches more.
"""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from types import CodeType, FrameType
from typing import Any, Final

from everypath.languages.python.heap import stacks
from everypath.languages.python.heap.flags import Unobserved, live, reentry
from everypath.languages.python.instrument.selection import OUR_FOLDER, is_test_runner, package_of
from everypath.languages.python.observers.debugger.places import is_at, is_called, shown
from everypath.languages.python.observers.debugger.scopes import Scope, Scopes
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.runtime.interrupts import LOOK
from everypath.languages.python.runtime.strategy import SchedulingStrategy
from everypath.languages.python.runtime.threads import ThreadState
from everypath.model.debug.requests import (
    Breakpoints,
    DebugRequest,
    DebugState,
    DebugThread,
    DebugTrace,
    Place,
)
from everypath.model.traces import Action

_LINE: Final = "a watched line"
_FORCED_STEP: Final = 0.05
# The tested code's `__hash__` or `__eq__` may run under these, where no thread may be switched.
_UNSWITCHABLE: Final = ("scheduler.py", "operations.py", "footprints.py", "execution.py")


@dataclass(slots=True)
class _Thread:
    aliases: tuple[str, ...]
    last: tuple[Place, ...] = ()
    deed: str = ""
    lines: int = 0
    position: tuple[int, int, int] = (0, 0, 0)
    guided: int = 0  # its steps that the plan's schedule has too
    is_due: bool = True  # to pause at its next line
    is_on_watched: bool = False


class Stepper(SchedulingStrategy):
    def __init__(self, run: Execution, request: DebugRequest) -> None:
        super().__init__(run.plan, run.threads, run.record.steps)
        self._run = run
        self._request = request
        self._home = os.path.abspath(request.path)
        self._trace = run.record.debug_trace = DebugTrace()
        self._threads: dict[int, _Thread] = {}
        self._test: FrameType | None = None
        self._breakpoints = (
            Breakpoints(request.schedule_racy)
            if not request.moves
            else request.moves[0].breakpoints
        )
        self._moves = 0
        self._ahead: float = request.ahead
        self._last_moves = {move.thread: index for index, move in enumerate(request.moves)}
        self._mover = ""
        self._forced: tuple[int, ...] = ()
        self._made: list[tuple[int, int]] = []
        self._choices_made = 0
        self._baseline: object = None
        self._traced: dict[CodeType, bool] = {}
        all_breakpoints = {request.breakpoints, *(move.breakpoints for move in request.moves)}
        self._files = tuple(
            {file for breakpoints in all_breakpoints for file, _ in breakpoints.lines if file}
        )
        self._functions = {
            name for breakpoints in all_breakpoints for name in breakpoints.functions
        }
        # Each entry of the schedule, as a thread and which of its steps that is.
        counts = {name: count(1) for name in run.plan.schedule}
        self._turns = [(name, next(counts[name])) for name in run.plan.schedule]
        self.enter()

    @property
    def schedule_is_used_up(self) -> bool:
        return True

    def enter(self) -> None:
        """A thread begins. Before Python 3.12, each greenlet has to turn tracing on."""
        sys.settrace(self._on_call)

    def close(self) -> None:
        """The run is over, and its threads have yet to be unwound."""
        if not self._trace.was_stopped and self._moves >= len(self._request.moves):
            with Unobserved():
                self._look([])
        self._test = None
        sys.settrace(None)

    def pick(self, ready: int, early: int) -> int:
        request, racy = self._request, self._run.plan.racy
        enabled = [state for state in self._states if (ready | early) & state.bit]
        breakpoints = self._breakpoints if self._moves else Breakpoints(racy)
        for state in enabled:
            # A site that is a step only for later moves is passed straight through.
            if state.pending and state.pending.site in racy - breakpoints.racy:
                return self._count(state)
        with Unobserved():
            chosen = self._natural(enabled, ready)
            self._breakpoints, self._forced = request.breakpoints, ()
            if self._moves < len(request.moves):
                name, self._forced, self._breakpoints = request.moves[self._moves]
                chosen = next((state for state in enabled if state.name == name), chosen)
                self.guided &= chosen.name == name
            elif not self._trace.was_stopped:
                self._look([chosen, *(state for state in enabled if state is not chosen)])
                # Where only one thread can move, the next state is sure to be asked for.
                self._ahead -= 1 if len(enabled) > 1 else _FORCED_STEP
                if self._ahead < 0:
                    self._trace.was_stopped, self._run.fuel = True, 0
            thread = self._thread(chosen)
            if self._moves >= self._last_moves.get(chosen.name, 0):
                thread.last, thread.deed = self._places(chosen), self._deed(chosen)
            self._moves += 1
            self._mover, self._made = chosen.name, []
            self._baseline = self._fingerprint(chosen)
            # Other threads may see this write before the next change to what is watched.
            thread.is_on_watched |= bool(self._breakpoints.expressions) and _writes(chosen)
        return self._count(chosen)

    def choose(self, options: int, *, is_sampled: bool = True) -> int:
        usual = self._run.plan.choices[self._choices_made : self._choices_made + 1]
        choice = min([*self._forced[len(self._made) :], *usual, 0][0], options - 1)
        self._choices_made += 1
        self._made.append((choice, options))
        return choice

    def _is_scheduled(self, state: ThreadState) -> bool:
        site = state.pending.site if state.pending else _LINE
        return site != _LINE and (
            site in self._request.schedule_racy or site not in self._run.plan.racy
        )

    def _count(self, state: ThreadState) -> int:
        self._thread(state).guided += self._is_scheduled(state)
        return state.number

    def _natural(self, enabled: list[ThreadState], ready: int) -> ThreadState:
        """The schedule's first step that has yet to be taken, after any that it does not have."""
        enabled = sorted(enabled, key=lambda s: (not ready & s.bit, s.name != self._mover))
        if self._turns and self._moves >= len(self._request.moves):
            if extra := [state for state in enabled if not self._is_scheduled(state)]:
                return extra[0]
            waiting = {(s.name, self._thread(s).guided + 1): s for s in enabled}
            return next((waiting[turn] for turn in self._turns if turn in waiting), enabled[0])
        return enabled[0]

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        code = frame.f_code
        if code.co_filename.startswith(OUR_FOLDER) or not live.on:
            return None
        if (is_traced := self._traced.get(code)) is None:
            with Unobserved():
                is_traced = self._traced[code] = (
                    self._is_own(code)
                    or code.co_filename.endswith(self._files)
                    or self._is_in(code, self._functions)
                )
        if not is_traced or self._run.over:
            return None
        thread = self._thread(self._run.thread)
        thread.position = (0, 0, 0)
        if code.co_name == self._request.test and self._test is None:
            self._test, thread.is_due = frame, True
        if not thread.lines and self._run.thread.number:
            thread.aliases += (code.co_name,)
        thread.is_due |= self._is_in(code, self._breakpoints.functions)
        return self._on_line

    def _on_line(self, frame: FrameType, event: str, argument: Any) -> Any:
        run = self._run
        if not live.on or current.run is not run or run.over or event == "exception":
            return self._on_line
        state, breakpoints = run.thread, self._breakpoints
        thread = self._thread(state)
        # Instrumented code can come to a line twice on one visit. A loop comes by a jump back.
        before, thread.position = thread.position, (id(frame), frame.f_lineno, frame.f_lasti)
        if event == "line" and before[:2] == thread.position[:2] and before[2] < frame.f_lasti:
            return self._on_line
        with Unobserved():
            if event == "line":
                thread.lines += 1
                place = self._place(frame)
                is_watched = any(is_at((place,), *line) for line in breakpoints.lines)
                pauses = thread.is_due or thread.is_on_watched or is_watched
                pauses |= breakpoints.every_line and place.is_own
            else:
                is_watched, pauses = False, thread.is_on_watched
            pauses = pauses or (
                state.name == self._mover and self._fingerprint(state) != self._baseline
            )
            pauses = pauses and run.switching.may_preempt(state) and _may_switch(frame)
        if pauses:
            thread.is_due, thread.is_on_watched = False, is_watched
            sys.call_tracing(self._pause, ())
        if event == "return":
            thread.is_due |= self._is_in(frame.f_code, self._breakpoints.functions)
        if sys.version_info < (3, 13):
            # Python writes this copy of the variables back, over what other threads assigned.
            frame.f_locals  # noqa: B018
        return self._on_line

    def _pause(self) -> None:
        entering = list(reentry)
        self._run.force_step(_LINE)
        reentry[:] = entering

    def _look(self, enabled: list[ThreadState]) -> None:
        scopes, request, threads = self._scopes(), self._request, []
        for state in self._states:
            thread, upcoming = self._thread(state), shown(self._places(state))
            threads.append(
                DebugThread(
                    state.name,
                    thread.aliases,
                    thread.last,
                    thread.deed,
                    upcoming,
                    state.done,
                    thread.lines,
                )
            )
        self._trace.states.append(
            DebugState(
                len(self._steps),
                tuple(threads),
                self._mover,
                tuple(self._made),
                tuple(state.name for state in enabled),
                tuple(map(scopes.truth, request.breakpoints.expressions)),
                scopes.variables() if request.wants_variables else {},
            )
        )

    def _deed(self, state: ThreadState) -> str:
        operation, frames = state.pending, self._frames(state)
        if operation is None or operation.site == _LINE or not frames:
            return ""
        action = operation.action or (Action.WRITE if _writes(state) else Action.READ)
        if action is Action.SIGNAL:
            return "send a signal" if operation.site != LOOK else "look for signals"
        subject = stacks.subject([(frame.f_code, frame.f_lasti) for frame in reversed(frames)])
        is_statement = subject.startswith("with ") or subject.endswith("...")
        return str(action) if is_statement else f"{action} {subject}"

    def _thread(self, state: ThreadState) -> _Thread:
        if state.number not in self._threads:
            label, _, rest = state.label.partition(" (")
            target = getattr(state.instance, "_target", None) or type(state.instance)
            function = getattr(target, "__name__", "") if state.number else self._request.test
            aliases = label, state.label, rest.removesuffix(")"), function
            self._threads[state.number] = _Thread(tuple(filter(None, dict.fromkeys(aliases))))
        return self._threads[state.number]

    def _fingerprint(self, state: ThreadState) -> object:
        scopes = self._scopes() if self._breakpoints.expressions else None
        return (
            [scopes.fingerprint(e, state.number) for e in self._breakpoints.expressions]
            if scopes
            else []
        )

    def _scopes(self) -> Scopes:
        threads = [
            Scope(self._thread(s).aliases, partial(self._own_frames, s)) for s in self._states
        ]
        return Scopes(threads, self._test)

    def _own_frames(self, state: ThreadState) -> list[FrameType]:
        return [frame for frame in self._frames(state) if self._is_own(frame.f_code)]

    def _frames(self, state: ThreadState) -> list[FrameType]:
        if state.done:
            return []
        is_running = state is self._run.thread
        return list(stacks.frames_of_test(sys._getframe() if is_running else state.handle.gr_frame))

    def _places(self, state: ThreadState) -> tuple[Place, ...]:
        return tuple(map(self._place, self._frames(state)))

    def _place(self, frame: FrameType) -> Place:
        code = frame.f_code
        return Place(code.co_filename, _line_of(frame), code.co_qualname, self._is_own(code))

    def _is_own(self, code: CodeType) -> bool:
        path = code.co_filename
        if path not in self._trace.files and (path == self._home or _is_users(path)):
            self._trace.files.add(path)
        return path in self._trace.files

    def _is_in(self, code: CodeType, functions: Iterable[str]) -> bool:
        return any(is_called(code.co_qualname, name) for name in functions)


@cache
def _is_users(path: str) -> bool:
    return not (path.startswith(("<", OUR_FOLDER)) or package_of(path) or is_test_runner(path))


def _writes(state: ThreadState) -> bool:
    return bool(state.pending and any(writes for *_, writes in state.pending.accesses()))


def _line_of(frame: FrameType) -> int:
    """Some instructions that the compiler adds have no line, and belong with those before them."""
    if frame.f_lineno:
        return frame.f_lineno
    earlier = (
        line for start, _, line in frame.f_code.co_lines() if line and start <= frame.f_lasti
    )
    return [frame.f_code.co_firstlineno, *earlier][-1]


def _may_switch(frame: FrameType | None) -> bool:
    while frame and frame.f_code.co_name not in ("run_main", "run_thread"):
        if stacks.is_ours(frame.f_code) and frame.f_code.co_filename.endswith(_UNSWITCHABLE):
            return False
        frame = frame.f_back
    return True
