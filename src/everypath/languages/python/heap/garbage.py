"""Finds the cyclic garbage of a run without collecting it, by the collector's own method.

An object whose references all come from other objects of the run, or from our tables, is garbage
unless one that has other references leads to it.
"""

import gc
from _collections import _count_elements  # type: ignore[import-not-found]
from itertools import chain, compress, repeat
from operator import gt, is_, not_
from sys import getrefcount
from typing import Any

from everypath.model.runs import Step

_ONLY_LISTED = max(map(getrefcount, [[]]))


class Records(list[Any]):
    """A list of ours whose items are alive, and need not be looked at."""

    __slots__ = ()


# Most objects of a run are the tuples of its own record. The others are found from their holders.
_PASSED_OVER = frozenset(map(id, [tuple, Records, Step]))


def unreachable(*ours: dict[int, object]) -> dict[int, object]:
    """By id, as our tables are."""
    # Built-ins do all the looping, since a run may do this at every step.
    objects = _candidates(ours)
    ids = list(map(id, objects))
    references = list(map(getrefcount, objects))
    explained = dict.fromkeys(ids, _ONLY_LISTED)
    _count_elements(explained, map(id, gc.get_referents(*objects)))
    _count_elements(explained, chain(*ours))
    has_others = list(map(gt, references, explained.values()))
    reached = list(compress(objects, has_others))
    found = dict(compress(zip(ids, objects, strict=True), map(not_, has_others)))
    while reached:
        keys = found.keys() & map(id, gc.get_referents(*reached))
        reached = list(map(found.pop, keys))
    return found


def _candidates(ours: tuple[dict[int, object], ...]) -> list[object]:
    """What is left out counts as alive. That is right for a tuple that none of these holds."""
    young = gc.get_objects()
    is_passed_over = map(_PASSED_OVER.__contains__, map(id, map(type, young)))
    objects = list(compress(young, map(not_, is_passed_over)))
    found = dict(zip(map(id, objects), objects, strict=True))
    for table in ours:
        found.pop(id(table), None)
    level = gc.get_referents(*found.values(), *ours)
    while level:
        tuples = list(compress(level, map(is_, map(type, level), repeat(tuple))))
        new = dict(zip(map(id, tuples), tuples, strict=True))
        new = {key: new[key] for key in new.keys() - found.keys()}
        found |= new
        level = gc.get_referents(*new.values())
    return list(found.values())
