"""Notes, for a search over states, which sites only append to a list or cannot tell an order."""

from collections.abc import Callable
from types import BuiltinFunctionType
from typing import Any, Final

from everypath.languages.python.heap.flags import live
from everypath.languages.python.memory.registry import Model
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import Site

# By site: whether all of its calls in this run have done so.
appending: Final[dict[Site, bool]] = per_run({}, "none")
blind: Final[dict[Site, bool]] = per_run({}, "none")
_callees: Final[dict[Site, object]] = per_run({}, "none")
_GROUPS: Final = (list, set, dict, *map(type, ({}.keys(), {}.values(), {}.items())))


def note_callee(site: Site, function: Any) -> None:
    """What holds of one function need not hold of another that the same call is made with."""
    name = function.__name__ if type(function) is BuiltinFunctionType else id(function)
    if _callees.setdefault(site, name) != name:
        appending[site] = blind[site] = False


def noting_append(model: Model) -> Model:
    def append(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
        if live.guided:
            appending[site] = appending.get(site, True) and type(method.__self__) is list
        return model(site, method, *args, **kwargs)

    return append


def blind_if(holds: Callable[[list[Any]], bool], model: Model) -> Model:
    """For a function of one group whose result is the same in any order, if that holds of it."""

    def call(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if current.run.watches_orders:
            is_simple = len(args) == 1 and kwargs.keys() <= {"reverse"} and type(args[0]) in _GROUPS
            is_blind = is_simple and not current.run.is_step(site) and holds(list(args[0]))
            blind[site] = blind.get(site, True) and is_blind
        return model(site, function, *args, **kwargs)

    return call


def is_plain(value: Any) -> bool:
    """Whether its text says all of it, and no other such value is equal to it."""
    if type(value) is tuple:
        return all(map(is_plain, value))
    return type(value) in (int, str, bytes) or value is None


def have_no_ties(items: list[Any]) -> bool:
    return all(map(is_plain, items))


def are_whole_numbers(items: list[Any]) -> bool:
    return all(type(item) is int for item in items)


def make_one_set(items: list[Any]) -> bool:
    """A set of numbers goes by its table, in which members that collide go by their turn."""
    if all(type(item) is str for item in items):
        return True
    if not are_whole_numbers(items):
        return False
    # A table has at least eight places, and more than it has members.
    members = {*items}
    return len({each % 8 for each in members}) == len(members) or members <= {
        *range(len(members) + 1)
    }
