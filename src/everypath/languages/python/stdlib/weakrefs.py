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
from everypath.model.accesses import WHOLE, Site
from everypath.model.limits import LimitKind

_DEATH: Site = "weakref:ref:an object's death"
# Looking through a weak reference is worth this much sweeping.
_SWEEP_CREDIT = 2_000


def make(_site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    live.run.track_deaths()
    made, states = function(*args, **kwargs), live.run.states
    is_plain = type(made) is ReferenceType and args[1:] in ((), (None,))
    if is_plain and ("weak", id(made)) not in states:
        number = next_number()
        states["weak", id(made)] = number, made, ReferenceType(args[0], partial(_died, number))
    return made


def before_looking(reference: Any, site: Site) -> None:
    run = live.run
    run.scheduler.current.outside_reads += 1
    run.sweep_if_due(_SWEEP_CREDIT)
    if live.watching and (known := run.states.get(("weak", id(reference)))):
        observe(site, lambda: ((known[0], WHOLE, False),))


def _died(number: int, _reference: object) -> None:
    if live.watching:
        if live.run.is_step(_DEATH):
            message = "an object dies while another thread may look at it through a weak reference"
            live.run.limit(LimitKind.UNMODELLED, message)
        observe(_DEATH, lambda: ((number, WHOLE, True),))
