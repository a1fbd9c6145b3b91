"""Finds the frames of a thread that are part of the state, and describes the thread."""

import threading
from enum import Enum, auto
from math import inf
from sys import _getframe
from types import CodeType, FrameType
from typing import Any, Final

from everypath.languages.python.heap.stacks import ENTRY_POINTS, is_ours
from everypath.languages.python.instrument.selection import is_test_runner
from everypath.languages.python.memory import thread_locals
from everypath.languages.python.memory.interpreter_records import TARGET_FIELDS
from everypath.languages.python.runtime.operations import Operation, Timer, Wait
from everypath.languages.python.runtime.threads import ThreadState
from everypath.languages.python.states import stacks, values
from everypath.languages.python.states.frames import Unseen
from everypath.languages.python.states.stacks import Look, Variables
from everypath.languages.python.states.walks import Describer, Walk, lasting
from everypath.languages.python.sync.joining import AllEnded

# What a `Thread` has only in order to start, or to be told from others.
_UNUSED: Final = frozenset(
    """_target _args _kwargs _name _ident _native_id _started _stderr _invoke_excepthook _handle
    _os_thread_handle _context _tstate_lock _is_stopped _initialized""".split()
)
_STANDARD: Final = _UNUSED | {"_daemonic"}
_SCHEDULING_FILES: Final = tuple(
    f"/{name}.py"
    for name in """runtime/scheduler runtime/execution runtime/carriers memory/spin_loops
    memory/beats states/steering states/surveys states/threads states/guide""".split()
)


class _Use(Enum):
    SCHEDULING = auto()  # it keeps nothing that the thread's next operation does not show
    MODEL = auto()
    TESTED = auto()
    PLACE_ONLY = auto()  # what it keeps is among the run's roots
    ENTRY = auto()


_uses: dict[int, _Use] = {}


def looks_of(thread: ThreadState, variables: Variables, *, is_current: bool) -> list[Look]:
    """Innermost first."""
    if thread.done:
        return []
    if _is_closing_a_generator(thread.handling):
        raise Unseen
    frame: FrameType | None = _getframe() if is_current else thread.handle.gr_frame
    waitable = getattr(thread.pending, "waitable", None)
    loop = waitable if type(waitable) is AllEnded else None
    while frame and (id(frame) != loop.frame if loop else _use_of(frame.f_code) is _Use.SCHEDULING):
        frame = frame.f_back
    looks: list[Look] = []
    while frame and (use := _use_of(frame.f_code)) is not _Use.ENTRY:
        if use is _Use.PLACE_ONLY:
            looks.append((lasting(frame.f_code), frame.f_lasti, []))
        else:
            if variables != "live" and use is not _Use.TESTED:
                stacks.check_not_calling_back(frame)
            looks.append(stacks.look_at(frame, variables if use is _Use.TESTED else "live"))
        frame = frame.f_back
    if frame is None:  # the test runs greenlets of its own
        raise Unseen
    # The iterator of a loop that joins threads would tell them apart.
    if loop and id(loop.threads[0]) not in (slots := looks[0][2]):
        slots[:] = [each for each in slots if each != loop.iterator]
    return looks


def _is_closing_a_generator(error: BaseException | None) -> bool:
    """That may be the generator's finaliser, whose caller has operands that are half freed."""
    met: set[int] = set()
    while error is not None and type(error) is not GeneratorExit and id(error) not in met:
        met.add(id(error))
        error = error.__context__
    return type(error) is GeneratorExit


def _use_of(code: CodeType) -> _Use:
    return _uses.get(id(code)) or _uses.setdefault(id(code), _find_use(code))


def _find_use(code: CodeType) -> _Use:
    lasting(code)
    path = code.co_filename
    if not is_ours(code):
        return _Use.PLACE_ONLY if is_test_runner(path) else _Use.TESTED
    if code.co_name in ENTRY_POINTS:
        return _Use.ENTRY
    if path.endswith(_SCHEDULING_FILES) or code.co_qualname in ("observe", "_observe_slowly"):
        return _Use.SCHEDULING
    return (
        _Use.PLACE_ONLY if "/harness/pytest/" in path or code.co_name == "_call_run" else _Use.MODEL
    )


def thread_state(walk: Walk, thread: ThreadState) -> object:
    survey = walk.survey
    instance = survey.instances.get(thread)
    names = survey.keeps_names and (thread.name, thread.ident, thread.children, thread.joined)
    if thread.done:
        return names, walk.one(instance)
    looks = [(code, offset, walk.at(slots)) for code, offset, slots in survey.looks[thread]]
    clock = survey.run.clock
    late = not clock.is_timeless and max(thread.now - clock.idle_time, 0)
    in_a_row = clock.slack == inf and thread.early_in_a_row
    flags = thread.daemon, thread.stopped, thread.atomic_depth, in_a_row, late, thread.signal_mask
    own = [walk.of(pair) for pair in thread_locals.instances_of(thread)] if thread.locals else ()
    parts = walk.of((instance, thread.handling))
    context = values.context(walk, thread.context) if thread.context else ()
    return names, flags, looks, operation(walk, thread.pending), parts, own, context


def operation(walk: Walk, pending: Operation | None) -> object:
    if type(pending) is not Wait:
        return pending and pending.site
    timing = pending.timer and timer(walk, pending.timer)
    return pending.site, walk.one(pending.waitable), pending.is_enabled(), timing


def timer(walk: Walk, running: Timer) -> object:
    if walk.survey.run.clock.is_timeless:
        return running.duration
    return running.duration, running.deadline, running.due, running.offered


def all_ended(walk: Walk, group: AllEnded) -> object:
    return walk.survey.bag(walk, group, group.threads) or walk.of(group.threads)


def describer_of(cls: type[threading.Thread]) -> Describer:
    """Once it has started, such an object mostly stands for its thread."""
    whole, anonymous = values.describer_of(cls), values.describer_of(cls, _UNUSED)
    # A subclass's own `run` may read its target at any time.
    has_own_run = cls.run is not threading.Thread.run

    def describe(walk: Walk, thread: Any) -> object:
        survey, fields = walk.survey, vars(thread)
        if (state := survey.states.get(id(thread))) is None:
            return whole(walk, thread)
        given = TARGET_FIELDS if has_own_run or survey.keeps_targets else ()
        is_plain = cls is threading.Thread and fields.keys() <= _STANDARD
        if is_plain and not (survey.keeps_names or given):
            return walk.one(state)
        name = survey.keeps_names and walk.one(fields["_name"])
        return walk.one(state), name, walk.of([*map(fields.get, given)]), anonymous(walk, thread)

    return describe
