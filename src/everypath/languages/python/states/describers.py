"""Chooses how the instances of a class are described: the built-in way, and with their models."""

import _thread
import threading
from itertools import chain
from typing import Any, Final

from everypath.languages.python.heap import identity
from everypath.languages.python.heap.kinds import class_mro
from everypath.languages.python.memory import set_order, thread_locals
from everypath.languages.python.memory.addresses import Address
from everypath.languages.python.runtime import readings
from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.runtime.lost_time import Reading
from everypath.languages.python.runtime.operations import Operation, Timer, Wait
from everypath.languages.python.runtime.resources import Resource
from everypath.languages.python.runtime.threads import ThreadState
from everypath.languages.python.states import threads, values
from everypath.languages.python.states.frames import Unseen
from everypath.languages.python.states.walks import Describer, Walk, lasting_code
from everypath.languages.python.sync.joining import AllEnded

_NEVER_MODELLED: Final = frozenset(map(id, (int, float, str, bytes, list, tuple, dict, set, range)))


class Describers(dict[int, Describer]):
    """By the id of a class. Those of a class that a run has made are not kept."""

    def of(self, cls: type) -> Describer:
        if id(cls) in self:
            return self[id(cls)]
        describe = _own_describer(cls)
        if id(cls) not in _NEVER_MODELLED:
            describe = _with_models(describe)
        if lasting_code(id(cls)):
            self[id(cls)] = describe
        return describe


def _own_describer(cls: type) -> Describer:
    if issubclass(cls, threading.Thread):
        return threads.describer_of(cls)
    if issubclass(cls, _thread._local):
        return lambda walk, local: walk.of(thread_locals.contents(local))
    is_ours = str(cls.__module__).startswith("everypath.")
    skipped = [vars(each).get("bookkeeping", ()) for each in class_mro(cls) if is_ours]
    describe = values.describer_of(cls, frozenset(chain(*skipped)))
    return _with_subject(describe) if issubclass(cls, Resource) else describe


def _with_subject(describe: Describer) -> Describer:
    """A model may keep its state in the real object, which nothing else need lead to."""

    def with_subject(walk: Walk, model: Any) -> object:
        return describe(walk, model), walk.at([walk.survey.subjects.get(id(model), 0)])

    return with_subject


def _with_models(describe: Describer) -> Describer:
    def with_models(walk: Walk, value: Any) -> object:
        models, rank = walk.survey.resources.get(id(value)), set_order.rank_of(value)
        if models or rank:
            return describe(walk, value), walk.of(models or ()), rank
        return describe(walk, value)

    return with_models


def _address(walk: Walk, address: Address) -> object:
    """An id stands for its object, for as long as that lives."""
    if identity.stable_addresses.get(int(address)) != address.stable_address:
        raise Unseen
    return walk.at([int(address)])


def _timed(walk: Walk, value: Any) -> object:
    """A number or a date that remembers which readings of the clock it came from."""
    trend = readings.trend_of(value)
    terms = trend and (walk.of(trend.slopes), list(trend.slopes.values()), trend[1:])
    return walk.one(readings.plain(value)), terms


def _reading(walk: Walk, reading: Reading) -> object:
    thread = walk.one(walk.survey.run.threads[reading.thread])
    return thread, reading.place, reading.time, reading.number, reading.slack, reading.is_alone


describers: Final = Describers(
    {
        id(ThreadState): threads.thread_state,
        id(Execution): lambda _walk, _run: None,
        id(Address): _address,
        id(Reading): _reading,
        **dict.fromkeys(readings.BASES, _timed),
        id(Timer): threads.timer,
        id(AllEnded): threads.all_ended,
        id(Operation): threads.operation,
        id(Wait): threads.operation,
    }
)
