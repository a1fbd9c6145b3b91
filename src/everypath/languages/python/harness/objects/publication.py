"""Finds results that were handed out half made, as by double-checked locking done wrong.

A result is otherwise described when the run is over, and by then its maker has finished it.
"""

import gc
import sys
from bisect import bisect_right
from collections.abc import Iterator
from operator import itemgetter
from types import BuiltinFunctionType, FrameType, FunctionType, ModuleType
from typing import Final, NamedTuple

from everypath.languages.python.harness.objects.results import Describer
from everypath.languages.python.heap import guards, identity
from everypath.languages.python.heap.flags import Unobserved, log
from everypath.languages.python.heap.kinds import ATOMS, class_namespace, traits_of
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.runtime.execution import Execution
from everypath.model.accesses import HELD, WHOLE, Site
from everypath.model.scenarios import Value

# The mode in which a call that returns another thread's new object looks at it at once.
_LOOKING: Final[Site] = "check:mode:look at new results"
_SITE: Final[Site] = "check:scenario:a result is looked at"
_DEEPEST = 8
_CODE = type, ModuleType, FunctionType, BuiltinFunctionType, FrameType


class _Moment(NamedTuple):
    steps: int
    logged: int


class _Call(NamedTuple):
    thread: int
    began: _Moment
    older: set[int]  # the numbers of the objects that any call could reach by then


class Publications:
    def __init__(self, run: Execution, subject: object) -> None:
        self._run, self._subject = run, subject
        self._is_looking = run.is_on(_LOOKING)
        self._began = self._now()
        self._oldest = self._reachable() if self._is_looking else set()
        self._calls: dict[int, _Call] = {}  # those under way, by position
        self._returned: list[tuple[int, object]] = []
        # By position: the result as it was returned, its numbers, and who made it and since when.
        self._new: dict[int, tuple[Value, set[int], int, _Moment]] = {}
        self.half_made: dict[int, Value] = {}

    def begin(self, position: int) -> None:
        if self._is_looking:
            self._calls[position] = _Call(self._run.thread.number, self._now(), self._reachable())

    def end(self, position: int, result: object) -> None:
        run = self._run
        own = self._calls.pop(position, None)
        if own:
            self._judge(position, own)
        if id(type(result)) in ATOMS or result is self._subject:
            return
        self._returned.append((run.thread.number, result))
        numbers = _numbers(result) if own else set()
        if numbers and numbers.isdisjoint(self._oldest):
            observe(_SITE, tuple, [(number, WHOLE, False) for number in numbers])
        for other, call in self._calls.items():
            writes = self._written(run.thread.number, call.began)
            # It is that call's, if it is new and this thread has not put it anywhere.
            if numbers and numbers.isdisjoint(call.older) and call.older.isdisjoint(writes):
                with Unobserved():
                    value = Describer(self._subject).value(result)
                self._new[position] = value, numbers, other, self._now()

    def close(self) -> None:
        """Asks for the mode if one thread has changed what another has returned."""
        run = self._run
        for thread, result in () if self._is_looking else self._returned:
            tables = identity.object_numbers, identity.namespace_numbers
            numbers = {table.get(id(result)) for table in tables}
            others = [each.number for each in run.threads[1:] if each.number != thread]
            if any(not numbers.isdisjoint(self._written(each, self._began)) for each in others):
                run.turn_on(_LOOKING)

    def _reachable(self) -> set[int]:
        """From the object, its class and its module. A fork has no survey of states to ask."""
        cls = type(self._subject)
        spaces = class_namespace(cls), getattr(sys.modules.get(cls.__module__), "__dict__", {})
        met: dict[int, object] = {}
        with Unobserved():
            layer = [self._subject, *[v for s in spaces for k, v in s.items() if k[:2] != "__"]]
            for _ in range(_DEEPEST):
                new = {id(each): each for each in layer if id(each) not in met and _is_data(each)}
                met |= new
                layer = gc.get_referents(*new.values())
            return {number for each in met.values() for number in _numbers(each)}

    def _judge(self, position: int, call: _Call) -> None:
        for returned, (value, numbers, maker, since) in self._new.items():
            if maker == position and not numbers.isdisjoint(self._written(call.thread, since)):
                self.half_made[returned] = value

    def _written(self, thread: int, since: _Moment) -> Iterator[int]:
        record = self._run.record
        for step in record.steps[since.steps :]:
            if step.thread == thread:
                yield from (
                    owner for owner, part, writes in step.accesses if writes and part is not HELD
                )
        for index, (owner, _, writes, _) in enumerate(log[since.logged :], since.logged):
            at = bisect_right(record.segments, index, key=itemgetter(0)) - 1 if writes else 0
            if writes and record.segments[at][1] == thread:
                yield owner

    def _now(self) -> _Moment:
        return _Moment(len(self._run.record.steps), len(log))


def _is_data(value: object) -> bool:
    """To number the insides of a modelled object would count as using them."""
    cls = type(value)
    return not (id(cls) in ATOMS or issubclass(cls, _CODE) or id(value) in guards.inside)


def _numbers(value: object) -> set[int]:
    own = {identity.object_number(value)}
    has_fields = traits_of(value).has_attributes and id(value) not in guards.claimed
    return own | {identity.namespace_number(value)} if has_fields else own
