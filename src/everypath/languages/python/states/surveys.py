"""The state of a whole run, as a key that is equal for runs which can go on in the same ways.

Threads that nothing tells apart are put in the order of their own descriptions, so that states are
equal if they differ only in which thread is which. Those with the same description are *twins*.
"""

import _thread
import marshal
import threading
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from hashlib import blake2b
from itertools import chain
from sys import _getframe
from types import CodeType, FrameType
from typing import Any, Final, Literal

from everypath.languages.python.heap import identity
from everypath.languages.python.heap.flags import preexisting
from everypath.languages.python.heap.identity import SIZE, THREADS
from everypath.languages.python.heap.kinds import class_mro
from everypath.languages.python.heap.stacks import ENTRY_POINTS, is_ours
from everypath.languages.python.instrument.selection import is_test_runner
from everypath.languages.python.memory import deaths, set_order, thread_locals
from everypath.languages.python.runtime import lessons, resources
from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.runtime.operations import Operation, Timer, Wait
from everypath.languages.python.runtime.resources import Resource
from everypath.languages.python.runtime.threads import ThreadState
from everypath.languages.python.sandbox.phases import sandbox
from everypath.languages.python.states import stacks, values
from everypath.languages.python.states.frames import Unseen, at_address
from everypath.languages.python.states.openings import Opening
from everypath.languages.python.states.stacks import Look
from everypath.languages.python.states.walks import Describer, Walk, lasting, lasting_code
from everypath.languages.python.sync.joining import AllEnded
from everypath.languages.python.sync.threads import Life
from everypath.model.states import Guide

# What a `Thread` has only in order to start, or to be told from others.
_THREAD_FIELDS: Final = frozenset(
    """_target _args _kwargs _name _ident _native_id _started _stderr _invoke_excepthook _handle
    _os_thread_handle _context _tstate_lock _is_stopped _initialized""".split()
)
_ALL_THREAD_FIELDS: Final = _THREAD_FIELDS | {"_daemonic"}
# The frames of our own code here keep nothing that the thread's next operation does not show.
_SCHEDULING: Final = ("/runtime/", "/states/", "/search/", "/memory/spin_loops.py")
_SKIPPED, _RECORDING, _MODEL, _TESTED, _ENTRY, _PLACE_ONLY = range(6)
_uses: dict[int, int] = {}


class Survey:
    """Making one raises `Unseen` if some of the state cannot be seen."""

    def __init__(self, run: Execution, opening: Opening, guide: Guide, unordered: set[int]) -> None:
        self._opening, self.unordered = opening, unordered
        self.variables: stacks.Variables = "holding" if run.tracks_deaths else "live"
        if guide.knows(lessons.FRAMES_ARE_READ):
            self.variables = "all"
        self.keeps_names = guide.knows(lessons.THREADS_ARE_NAMED)
        self.run = run
        addresses = self._addresses = dict(
            zip(identity.object_numbers.values(), identity.object_numbers, strict=True)
        )
        # By the address of their object.
        self.resources: dict[int, list[Resource]] = {}
        self.instances: dict[ThreadState, object] = {}
        self.states: dict[int, ThreadState] = {}
        for number, resource in resources.all_in_run():
            if address := addresses.get(number):
                if type(resource) is not Life:
                    self.resources.setdefault(address, []).append(resource)
                elif resource.state:
                    self.states[address] = resource.state
                    self.instances[resource.state] = at_address(address)
        # By thread: the codes of the unordered groups that it is in.
        self._bags: dict[ThreadState, list[int]] = {thread: [] for thread in run.threads}
        self.looks = {thread: self._looks(thread) for thread in run.threads}
        walk = Walk(self, _describers, None)
        head = walk.one(run.main), self._outside_threads(walk)
        walk.finish()
        parts = self._add_other_threads(walk)
        self._codes, walk.survey = walk.codes, None
        self._names: dict[int, tuple[int | None, Hashable]] = {}
        self._check_watched_objects()
        order = [each for each in run.threads if each not in self._twins]
        order.sort(key=lambda thread: walk.codes[id(thread)])
        order += self._twins
        self.ranks = [order.index(thread) for thread in run.threads]
        self.kinds = [self.ranks[self._twins.get(each, each).number] for each in run.threads]
        tail = [self._bags[thread] for thread in order], self._stamps()
        self.key = blake2b(
            marshal.dumps((head, walk.records, parts, tail), 2), digest_size=16
        ).digest()

    def location(self, owner: int, part: Hashable, viewer: int | None) -> Hashable:
        if owner == THREADS and type(part) is int:
            owner, part = part, "<life>"
        if (name := self._names.get(owner) or self._name(owner)) is None:
            return None
        holder, rest = name
        if holder is not None:
            is_own = holder == viewer
            holder = self.ranks[holder] if viewer is None else -1 if is_own else self.kinds[holder]
        return holder, rest, self._part(part) if type(part) is tuple else part

    def opaque(self, value: object) -> object:
        self.run.teach(lessons.HAS_OPAQUE_OBJECTS)
        return self._opening.describe(value)

    def bag(self, walk: Walk, group: object, members: list[Any]) -> object:
        """The description of a group in no order, if it is one of threads."""
        states = list(map(self.states.get, map(id, members)))
        if walk.is_tentative or self.keeps_names or None in states:
            return None
        for state in states:
            self._bags[state].append(walk.one(group))  # type: ignore[index]
        return "threads"

    def _name(self, number: int) -> tuple[int | None, Hashable] | None:
        """The thread that alone leads to the object, if it may have twins, and its name there."""
        if number < 0:
            return (name := self._name(-number)) and (name[0], ("unlocked", name[1]))
        if number <= identity.FILES:
            return None, str(number)
        kind, address = "", self._addresses.get(number, 0)
        if not address or not (address in self._places or self._code(address)):
            tables = self._other_tables().items()
            kind, address = next(((k, t[number]) for k, t in tables if number in t), ("", 0))
        holder, code = self._places.get(address) or (None, address and self._code(address))
        if not code:
            return None
        self._names[number] = name = holder, (code, kind)
        return name

    def _code(self, address: int) -> int | None:
        return self._codes.get(address) or lasting_code(address)

    def _other_tables(self) -> dict[str, dict[int, int]]:
        if not hasattr(self, "_tables"):
            numbers = identity.namespace_numbers
            self._tables = {
                "attributes": dict(zip(numbers.values(), numbers, strict=True)),
                "life": deaths.watched_by_location(),
                "model": {each.number: id(each) for _, each in resources.all_in_run()},
            }
        return self._tables

    def _part(self, part: Any) -> Hashable:
        if type(part) is not tuple:
            return part  # type: ignore[no-any-return]
        if len(part) == 2 and part[0] is SIZE:
            return SIZE, self.location(part[1], None, None)
        return tuple(map(self._part, part))

    def _looks(self, thread: ThreadState) -> list[Look]:
        if thread.done:
            return []
        frame: FrameType | None = (
            _getframe() if thread is self.run.thread else thread.handle.gr_frame
        )
        looks: list[Look] = []
        waitable = getattr(thread.pending, "waitable", None)
        joining = waitable if type(waitable) is AllEnded else None
        while frame and (
            id(frame) != joining.frame if joining else _use_of(frame.f_code) <= _RECORDING
        ):
            frame = frame.f_back
        while frame and (use := _use_of(frame.f_code)) != _ENTRY:
            if use == _PLACE_ONLY:
                looks.append((lasting(frame.f_code), frame.f_lasti, []))
            elif use == _TESTED:
                looks.append(stacks.look_at(frame, self.variables))
            else:
                looks.append(stacks.look_at(frame, "none" if use == _RECORDING else "live"))
            frame = frame.f_back
        if frame is None:  # the test runs greenlets of its own
            raise Unseen
        # The loop's own iterator would tell the threads apart.
        if joining and id(joining.threads[0]) not in (slots := looks[0][2]):
            slots[slots.index(joining.iterator)] = 0
        return looks

    def _outside_threads(self, walk: Walk) -> object:
        """What the run has done to older objects, and what its models keep."""
        run = self.run
        changes = sorted(run.undo.changes(), key=lambda change: (lasting(change[0]), change[1]))
        changed = [
            (lasting(owner), name, _describer(walk, type(owner), old=True)(walk, owner))
            if name == ""
            else (lasting(owner), name, walk.one(value))
            for owner, name, value in changes
        ]
        older = sorted(filter(preexisting.__contains__, self.resources), key=lasting_code)  # type: ignore[arg-type]
        modelled = [(lasting_code(each), walk.of(self.resources[each])) for each in older]
        tables = resources.plain_tables(), set_order.chosen_orders()
        if self._opening.has_changed(identity.FILES):
            raise Unseen
        files = sandbox.is_written and self._opening.way
        return files, changed, modelled, tables, walk.of(run.roots()), run.clock.state()

    def _add_other_threads(self, walk: Walk) -> list[bytes]:
        """Those that nothing leads to are described each on its own, once they share nothing new."""
        self._twins: dict[ThreadState, ThreadState] = {}
        # By address: the one such thread that leads to the object, and its number there.
        self._places: dict[int, tuple[int, int]] = {}
        loose = [thread for thread in self.run.threads if id(thread) not in walk.codes]
        if self.keeps_names:
            walk.of(loose)
        loose.sort(key=lambda thread: [look[:2] for look in self.looks[thread]])
        shared = _shared([look[2] for look in self.looks[thread]] for thread in loose)
        while True:
            walk.at(shared)
            walk.finish()
            loose = [thread for thread in loose if id(thread) not in walk.codes]
            own = [(*self._describe_alone(walk, thread), thread) for thread in loose]
            own.sort(key=lambda each: (each[0], self._bags[each[2]]))
            if not (shared := _shared([map(id, alone.met)] for _, alone, _ in own)):
                break
        firsts: dict[object, ThreadState] = {}
        for description, alone, thread in own:
            for code, value in enumerate(alone.met, 1):
                self._places[id(value)] = thread.number, code
            self._twins[thread] = firsts.setdefault((description, *self._bags[thread]), thread)
        # They keep what they met alive, and so its address its own. No cycle may outlast them.
        self._walks = [walk, *[alone for _, alone, _ in own]]
        return [description for description, _, _ in own]

    def _describe_alone(self, base: Walk, thread: ThreadState) -> tuple[bytes, Walk]:
        walk = Walk(self, _describers, base)
        walk.one(thread)
        walk.finish()
        walk.survey = None
        return marshal.dumps(walk.records, 2), walk

    def _check_watched_objects(self) -> None:
        """Garbage that a weak reference shows is state too, and nothing leads to it."""
        for address in deaths.watched_by_location().values() if self.run.tracks_deaths else ():
            if address not in self._places and not self._code(address):
                raise Unseen

    def _stamps(self) -> object:
        clock = self.run.clock
        later = [
            (self.location(n, None, None), at)
            for n, at in (clock.stamps or {}).items()
            if at > clock.idle_time
        ]
        return sorted([repr(each) for each in later if each[0]])


def _shared(groups: Iterable[Iterable[Iterable[int]]]) -> list[int]:
    """The addresses that are in several groups, in the order of their first."""
    counts = Counter(chain.from_iterable(dict.fromkeys(chain(*group)) for group in groups))
    return [address for address, count in counts.items() if count > 1]


def _use_of(code: CodeType) -> int:
    if (use := _uses.get(id(code))) is None:
        lasting(code)
        path, use = code.co_filename, _TESTED
        if is_ours(code):
            use = _MODEL
            if code.co_name in ENTRY_POINTS:
                use = _ENTRY
            elif any(part in path.rpartition("everypath")[2] for part in _SCHEDULING):
                use = _SKIPPED
            elif path.endswith(("/memory/accesses.py", "/memory/callbacks.py")):
                use = _RECORDING
            elif "/harness/pytest/" in path or code.co_name == "_call_run":
                use = _PLACE_ONLY
        elif is_test_runner(path):
            use = _PLACE_ONLY
        _uses[id(code)] = use
    return use


def _thread_state(walk: Walk, thread: ThreadState) -> object:
    survey: Survey = walk.survey
    instance = survey.instances.get(thread)
    names = survey.keeps_names and (thread.name, thread.ident, thread.children)
    if thread.done:
        return names, walk.one(instance)
    looks = [(code, offset, walk.at(slots)) for code, offset, slots in survey.looks[thread]]
    late = max(thread.now - survey.run.clock.idle_time, 0)
    flags = thread.daemon, thread.stopped, thread.atomic_depth, thread.early_in_a_row, late
    own = [walk.of(pair) for pair in thread_locals.instances_of(thread)] if thread.locals else ()
    parts = walk.of((instance, thread.handling))
    context = values.context(walk, thread.context) if thread.context else ()
    return names, flags, looks, _operation(walk, thread.pending), parts, own, context


def _operation(walk: Walk, operation: Operation | None) -> object:
    if type(operation) is not Wait:
        return operation and operation.site
    timer = operation.timer and _timer(walk, operation.timer)
    return operation.site, walk.one(operation.waitable), operation.is_enabled(), timer


def _timer(_walk: Walk, timer: Timer) -> object:
    return timer.duration, timer.deadline, timer.due, timer.offered


def _all_ended(walk: Walk, group: AllEnded) -> object:
    return walk.survey.bag(walk, group, group.threads) or walk.of(group.threads)


def _thread_object(cls: type) -> Describer:
    is_plain = cls is threading.Thread
    whole, anonymous = values.describer_of(cls), values.describer_of(cls, _THREAD_FIELDS)

    def describe(walk: Walk, thread: Any) -> object:
        survey: Survey = walk.survey
        if (state := survey.states.get(id(thread))) is None:
            return whole(walk, thread)
        if is_plain and not survey.keeps_names and vars(thread).keys() <= _ALL_THREAD_FIELDS:
            return walk.one(state)
        # A subclass's own `run` may read its target at any time.
        given = [] if cls.run is threading.Thread.run else _given_to(thread)  # type: ignore[attr-defined]
        name = survey.keeps_names and walk.one(vars(thread)["_name"])
        return walk.one(state), name, walk.of(given), anonymous(walk, thread)

    return describe


def _given_to(thread: Any) -> Iterator[object]:
    return map(vars(thread).get, ("_target", "_args", "_kwargs"))


def _describer(walk: Walk, cls: type, *, old: bool = False) -> Describer:
    if old:
        return _describers.get(id(cls)) or _describer(walk, cls)
    if issubclass(cls, threading.Thread):
        own = _thread_object(cls)
    elif issubclass(cls, _thread._local):
        own = _local
    elif getattr(cls, "hides_state", False) is True:
        own = values.unseen
    else:
        own = values.describer_of(cls, _bookkeeping(cls))
    describe = own if own is values.unseen or id(cls) in _UNMODELLED else _with_models(own)
    if id(cls) in preexisting or lasting_code(id(cls)):
        _describers[id(cls)] = describe
    return describe


def _with_models(describe: Describer) -> Describer:
    def with_models(walk: Walk, value: object) -> object:
        models = walk.survey.resources.get(id(value))
        rank = set_order.rank_of(value)
        if models or rank:
            return describe(walk, value), walk.of(models or ()), rank
        return describe(walk, value)

    return with_models


def _bookkeeping(cls: type) -> frozenset[str]:
    if not getattr(cls, "__module__", "").startswith("everypath."):
        return frozenset()
    return frozenset(chain(*[vars(each).get("bookkeeping", ()) for each in class_mro(cls)]))


def _local(walk: Walk, local: Any) -> object:
    return walk.of(thread_locals.contents(local))


_UNMODELLED: Final = frozenset(
    map(id, (int, float, str, bytes, list, tuple, dict, set, range, type(iter([]))))
)
_describers: Final[dict[int, Describer]] = {
    0: _describer,  # type: ignore[dict-item]
    id(ThreadState): _thread_state,
    id(Execution): lambda _walk, _run: None,
    id(Timer): _timer,
    id(AllEnded): _all_ended,
    id(Operation): _operation,
    id(Wait): _operation,
}
