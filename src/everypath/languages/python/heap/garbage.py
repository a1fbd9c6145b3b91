"""Finds the cyclic garbage of a run without collecting it, by the collector's own method.

An object whose references all come from other objects of the run, or from our tables, is garbage
unless one that has other references leads to it.
"""

import gc
from _collections import _count_elements  # type: ignore[import-not-found]
from itertools import chain, compress
from operator import gt, not_
from sys import getrefcount

_ONLY_LISTED = max(map(getrefcount, [[]]))


def unreachable(*ours: dict[int, object]) -> dict[int, object]:
    """By id, as our tables are."""
    # Built-ins do all the looping, since a run may do this at every step.
    objects = gc.get_objects()
    ids = list(map(id, objects))
    for at in sorted([ids.index(id(table)) for table in ours if id(table) in ids], reverse=True):
        del objects[at], ids[at]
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
