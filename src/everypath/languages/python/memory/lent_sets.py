"""Sets that are handed to C code with no model, which is taken to see their order.

It gets a copy whose order is chosen if it does go through that. Where no copy will do, the verdict
names the assumption.
"""

from collections.abc import Iterable, Iterator
from gc import get_referents
from sys import getrefcount
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live, rebound
from everypath.languages.python.interpreter import FROZEN_DICTS
from everypath.languages.python.memory.accesses import Native
from everypath.languages.python.memory.set_order import has_varying_set, in_order
from everypath.languages.python.runtime import current
from everypath.model.accesses import Site

_HOLDING = frozenset(map(id, (tuple, list, dict, *FROZEN_DICTS)))
# These look at a value's exact type, or pass it on to the program.
_ENCODERS = frozenset(["_pickle", "marshal", "_json", "_operator", "_sqlite3", "sqlite3"])
_ASSUMPTION = "that the order in which C code finds a set does not matter"


def _in_chosen_order(copy: Any) -> Iterator[Any]:
    members = type(copy).__base__(copy)  # type: ignore[misc]
    ordered: Iterable[Any] = in_order(members) if live.on else members
    return iter(ordered)


_COPIES = {
    id(base): type(base.__name__, (base,), {"__iter__": _in_chosen_order, "__slots__": ()})
    for base in (set, frozenset)
}


def may_hold_set(value: object) -> bool:
    cls = type(value)
    return id(cls) in _HOLDING or issubclass(cls, (set, frozenset))


def note_unvaried(values: Iterable[Any]) -> None:
    """C code gets these as they are."""
    if has_varying_set(values):
        current.run.rest_on(_ASSUMPTION)


def lending(
    site: Site, call: Native, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    receiver = getattr(function, "__self__", None)
    traits = kinds.traits_of(receiver)
    is_algebra = traits.kind in (kinds.VIEW, kinds.SET) or traits.base is frozenset
    if is_algebra or not has_varying_set([*args, *kwargs.values()]):
        return call(function, args, kwargs)
    keeps = f"<{site} keeps a set>"
    modules = getattr(function, "__module__", None), traits.base.__module__
    if keeps in rebound or not _ENCODERS.isdisjoint(modules):
        current.run.rest_on(_ASSUMPTION)
        return call(function, args, kwargs)
    lent = [_COPIES[id(type(each))](each) if id(type(each)) in _COPIES else each for each in args]
    copies = [new for new, old in zip(lent, args, strict=True) if new is not old]
    others = [each for each in args if id(type(each)) not in _COPIES]
    note_unvaried([*others, *kwargs.values(), *get_referents(*copies)])
    before = list(map(getrefcount, copies))
    result = call(function, tuple(lent), kwargs)
    if list(map(getrefcount, copies)) != before:
        rebound.add(keeps)
        current.run.start_over()
    return result
