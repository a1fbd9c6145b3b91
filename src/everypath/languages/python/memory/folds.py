"""Shows a search over states how far `list`, `sum` and their kin have got with an iterator.

All that such a call keeps in C follows from the items that it has taken.
"""

from typing import Any, Final

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.runtime import current

_KEEPING: Final = frozenset(map(id, (list, tuple, set, frozenset, sorted, dict)))
# What these make of whole numbers is all that they remember of them.
_FOLDING: Final = frozenset(map(id, (sum, min, max)))
_FORGETTING: Final = frozenset(map(id, (any, all)))


class Fold:
    __slots__ = ("function", "taken")

    def __init__(self, function: Any) -> None:
        self.function = function
        self.taken: list[Any] = []

    def take(self, item: Any) -> Any:
        taken, key = self.taken, id(self.function)
        if key in _FOLDING and len(taken) == 1 and type(taken[0]) is type(item) is int:
            taken[0] = self.function((taken[0], item))
        elif key not in _FORGETTING:
            taken.append(item)
        return item


def shown(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    """The arguments for a C call in a guided run."""
    key = id(function)
    # Where the program can tell when objects die, keep none that the call would not.
    is_known = (
        key in _KEEPING or key in _FORGETTING or (key in _FOLDING and not current.run.tracks_deaths)
    )
    if not is_known or len(args) != 1 or kwargs:
        return args
    traits = traits_of(args[0])
    is_lazy = traits.kind in (kinds.ITERATOR, kinds.GENERATOR) or (
        traits.base is object and traits.member("__next__")
    )
    return (map(Fold(function).take, args[0]),) if is_lazy and not traits.member("keys") else args
