"""Weak references. A look through one conflicts with the death of its object.

A death is noticed only once it has happened, so a thread cannot be stopped just before it, and a
race with one is a limit. A reference with a callback needs none of this: the callback takes steps.
"""

from functools import partial
from typing import Any
from weakref import ReferenceType

from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import next_number
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.memory.native_calls import CHANGING_FIRST, STORING, calling_back
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import WHOLE, Site
from everypath.model.limits import LimitKind

_DEATH: Site = "weakref:ref:an object's death"
# Looking through a weak reference is worth this much sweeping.
_SWEEP_CREDIT = 2_000
# By the id of a plain reference: its location's number, itself, and one that tells of the death.
_known: dict[int, tuple[int, object, object]] = per_run({})


def _make(_site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    current.run.track_deaths()
    made = function(*args, **kwargs)
    if type(made) is ReferenceType and args[1:] in ((), (None,)) and id(made) not in _known:
        number = next_number()
        _known[id(made)] = number, made, ReferenceType(args[0], partial(_died, number))
    return made


@models("weakref.ReferenceType", "__new__")
def _make_subclass(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    current.run.track_deaths()
    return STORING(site, function, *args, **kwargs)


@models("weakref.ReferenceType", "__call__")
def _look(site: Site, method: Any, /, *args: Any) -> Any:
    run = current.run
    run.thread.outside_reads += 1
    run.sweep_if_due(_SWEEP_CREDIT)
    if live.watching and (known := _known.get(id(method.__self__))):
        observe(site, lambda: ((known[0], WHOLE, False),))
    return method(*args)


def _died(number: int, _reference: object) -> None:
    if live.watching:
        if current.run.is_step(_DEATH):
            message = "an object dies while another thread may look at it through a weak reference"
            current.run.limit(LimitKind.UNMODELLED, message)
        observe(_DEATH, lambda: ((number, WHOLE, True),))


declare("weakref", {"ReferenceType": calling_back(_make, 1)})
declare("_weakref", {"proxy": _make, "_remove_dead_weakref": CHANGING_FIRST})
