"""Random draws. One from a small range is a choice; any other is seeded, and is a limit."""

import _random
import random
import sys
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.kinds import Traits
from everypath.languages.python.heap.stacks import caller_of_library
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.memory.accesses import observe, save_for_undo
from everypath.languages.python.memory.footprints import STORES, WRITES, writing_all
from everypath.languages.python.memory.native_calls import Model, Uses
from everypath.model.accesses import Site
from everypath.model.limits import LimitKind

MAX_OPTIONS = 1_024
# A thread's later draws start from varying values, or drawing until one is new would never end.
DRAWS_FROM_ZERO = 16
_USING_STATE = Uses(WRITES, STORES, STORES)
_shared: Any = random.random.__self__  # type: ignore[attr-defined]
_real_seed = random.Random.seed
_real_randbelow = random.Random._randbelow_with_getrandbits  # type: ignore[attr-defined]


def _is_seeded(generator: Any) -> bool:
    """A generator that the test has seeded gives what it always gives."""
    seeded: bool | None = live.run.states.get(("seeded", object_number(generator)))
    if seeded is not None:
        return seeded
    if generator is _shared or isinstance(generator, random.SystemRandom):
        return False
    message = "a random generator made before the test was not varied"
    live.run.limit(LimitKind.RANDOM, message)
    return True


def _source() -> _random.Random:
    run = live.run
    strand = run.scheduler.current
    strand.draws += 1
    strand.effects += 1
    why = "has too many values to try them all" if run.options.vary_random else "was not varied"
    run.limit(LimitKind.RANDOM, f"a random draw {why}", caller_of_library())
    return _random.Random(int.from_bytes(f"{run.plan.seed} {strand.name} {strand.draws}".encode()))


def _choose(options: int) -> int:
    run = live.run
    key = "choices", run.scheduler.current.number
    made = run.states[key] = run.states.get(key, 0) + 1
    first = _random.Random(made).getrandbits(32) if made > DRAWS_FROM_ZERO else 0
    return (first + run.choose(options)) % options


def _changing(generator: Any, site: Site) -> None:
    save_for_undo(generator)
    if live.watching:
        observe(site, writing_all, generator)


def _seed(generator: Any, seed: Any, version: int) -> None:
    _changing(generator, "random:Random.seed")
    live.run.states["seeded", object_number(generator)] = seed is not None
    seed = inputs.plain(seed)
    with Unpatched():
        _real_seed(generator, seed, version)


def _below(generator: Any, bound: Any) -> int:
    bound = inputs.plain(bound)
    if _is_seeded(generator):
        _changing(generator, "random:Random._randbelow")
        with Unpatched():
            return int(_real_randbelow(generator, bound))
    if bound <= MAX_OPTIONS and live.run.options.vary_random:
        return _choose(bound)
    return int(_source().getrandbits(bound.bit_length() + 32) % bound)


def _draw(site: Site, method: Any, /, *args: Any) -> Any:
    if _is_seeded(method.__self__):
        return _USING_STATE(site, method, *args)
    args = tuple(map(inputs.plain, args))
    if args and 0 <= args[0] < MAX_OPTIONS.bit_length() and live.run.options.vary_random:
        return _choose(2 ** args[0])
    return getattr(_source(), method.__name__)(*args)


def _set_state(site: Site, method: Any, /, *args: Any) -> Any:
    live.run.states["seeded", object_number(method.__self__)] = True
    return _USING_STATE(site, method, *args)


def _bytes(_site: Site, _function: Any, /, size: Any, flags: int = 0) -> bytes:
    size = inputs.plain(size)
    return _source().getrandbits(8 * size).to_bytes(size)


def _temporary_name(names: Any) -> Any:
    """Really random, or a run would meet the files of the last. No test depends on the name."""
    with Unpatched():
        return sys.modules["tempfile"]._RandomNameSequence.__next__(names)


def method_model(traits: Traits, name: str) -> Model | None:
    methods: dict[str, Any] = {"random": _draw, "getrandbits": _draw, "setstate": _set_state}
    return methods.get(name) if traits.base is _random.Random else None


MODELS: dict[str, Any] = {
    "random:Random.seed": _seed,
    "random:Random._randbelow_with_getrandbits": _below,
    "tempfile:_RandomNameSequence.__next__": _temporary_name,
}
FUNCTIONS: dict[str, Any] = {"posix.urandom": _bytes, "posix.getrandom": _bytes}
