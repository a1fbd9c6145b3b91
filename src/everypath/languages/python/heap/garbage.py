"""Finds the cyclic garbage of a run without collecting it, by the collector's own method.

An object whose references all come from other objects of the run, or from our tables, is garbage
unless one that has other references leads to it.
"""

import gc
from _collections import _count_elements  # type: ignore[import-not-found]
from itertools import chain
from sys import getrefcount

_ONLY_LISTED = max(map(getrefcount, [[]]))


def unreachable(*ours: dict[int, object]) -> dict[int, object]:
    """By id, as our tables are."""
    tables = set(map(id, ours))
    objects = [each for each in gc.get_objects() if id(each) not in tables]
    references = list(map(getrefcount, objects))
    explained: dict[int, int] = {}
    _count_elements(explained, map(id, gc.get_referents(*objects)))
    _count_elements(explained, chain(*ours))
    found: dict[int, object] = {}
    reached = []
    for value, count in zip(objects, references, strict=True):
        if count - _ONLY_LISTED > explained.get(id(value), 0):
            reached.append(value)
        else:
            found[id(value)] = value
    while reached:
        keys = found.keys() & map(id, gc.get_referents(*reached))
        reached = list(map(found.pop, keys))
    return found
