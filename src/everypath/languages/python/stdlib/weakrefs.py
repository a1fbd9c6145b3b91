"""Weak references. A look through one conflicts with the death of its object."""

from typing import Any
from weakref import ReferenceType, finalize

from everypath.languages.python.heap import stacks
from everypath.languages.python.heap.flags import preexisting
from everypath.languages.python.heap.undo import DEFINITIONS
from everypath.languages.python.memory import deaths, finalisers
from everypath.languages.python.memory.native_calls import CHANGING_FIRST, STORING, calling_back
from everypath.languages.python.memory.own_references import referring_weakly
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current
from everypath.languages.python.stdlib import collector
from everypath.model.accesses import Site
from everypath.model.limits import LimitKind

# Looking through a weak reference is worth this much sweeping.
_SWEEP_CREDIT = 2_000
_WEAK_CONTAINERS = ("weakref", "_weakrefset")
_dereference = ReferenceType.__call__
_callback_of = vars(ReferenceType)["__callback__"].__get__


def _made(reference: Any, referent: object, callback: object) -> Any:
    current.run.track_deaths()
    number = deaths.weak_location(referent, calls_back=callback is not None)
    deaths.locations[id(reference)] = number
    if callback is not None and not stacks.is_in_standard_library():
        deaths.note_own_callback(reference, referent)
    elif issubclass(type(callback), finalize):
        deaths.note_finaliser(referent)
    elif not stacks.is_in_standard_library(besides=_WEAK_CONTAINERS):
        deaths.note_own_reference(referent)
    return reference


def _make(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if args:
        finalisers.adding_callback(site, *args)
        referring_weakly(site, args[0])
    made = function(*args, **kwargs)
    if issubclass(type(made), ReferenceType):
        return _made(made, _dereference(made), _callback_of(made))
    _made(made, args[0], args[1] if args[1:] else None)
    deaths.weak_location(args[0], is_look=True)  # a proxy has uses that no hook sees
    return made


@models("weakref.ReferenceType", "__new__")
def _make_subclass(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if args[1:]:
        finalisers.adding_callback(site, *args[1:])
        referring_weakly(site, args[1])
    made = STORING(site, function, *args, **kwargs)
    return _made(made, args[1], _callback_of(made))


@models("weakref.ReferenceType", "__call__")
def _look(site: Site, method: Any, /, *args: Any) -> Any:
    run, reference = current.run, method.__self__
    run.thread.outside_reads += 1
    run.sweep_if_due(_SWEEP_CREDIT)
    deaths.let_die()  # or what only we hold would pass for garbage
    if key := _meet(reference):
        collector.before_look(site, key)
    deaths.look_through(reference, site)
    return method(*args)


def _meet(reference: Any) -> int | None:
    """Code that is not observed may have made it. Returns its object's id, if that is new."""
    run, referent = current.run, _dereference(reference)
    if referent is None:
        if not (run.alone or id(reference) in deaths.locations or id(reference) in preexisting):
            message = "an object from before the test died, and another thread may have seen it"
            run.limit(LimitKind.UNMODELLED, message)
        return None
    deaths.locations[id(reference)] = deaths.weak_location(referent, is_look=True)
    if id(referent) not in preexisting:
        return id(referent)
    if not issubclass(type(referent), DEFINITIONS):
        run.older_referents.add(id(referent))
    return None


declare("weakref", {"ReferenceType": calling_back(_make, 1)})
declare("_weakref", {"proxy": _make, "_remove_dead_weakref": CHANGING_FIRST})
