"""Which generators from before the runs were seeded by the system, and so may give any value."""

import _random
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import Watcher
from everypath.languages.python.sandbox.interception import wrap_method

_unseeded: dict[int, Watcher] = {}  # by id


@cache
def watch_seeds() -> None:
    for name in ("seed", "setstate"):
        wrap_method(_random.Random, name, _seeding)


def _seeding(original: Callable[..., Any], generator: Any, /, *args: Any) -> Any:
    result = original(generator, *args)
    if not live.on:
        _unseeded.pop(id(generator), None)
        if all(each is None for each in args) and type(generator).__weakrefoffset__:
            _unseeded[id(generator)] = Watcher(generator, partial(_unseeded.pop, id(generator)))
    return result


def is_unseeded(generator: object) -> bool:
    return id(generator) in _unseeded


def seed_for_run(generator: object, seeding: Callable[[], object]) -> None:
    """The run's own seed is undone afterwards."""
    before = _unseeded.pop(id(generator), None)
    try:
        seeding()
    finally:
        _unseeded.pop(id(generator), None)
        _unseeded.update({id(generator): before} if before else {})
