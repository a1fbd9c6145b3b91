"""Random draws. One from a small range is a choice; any other is seeded, and is a limit."""

import _random
import random
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from types import FrameType, FunctionType
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.heap.stacks import caller_of_library
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.instrument.expressions import ONLY_COMPARED
from everypath.languages.python.memory.accesses import hooked, observe, save_for_undo
from everypath.languages.python.memory.footprints import (
    STORES,
    WRITES,
    Locks,
    reading_all,
    writing_all,
)
from everypath.languages.python.memory.native_calls import Uses
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current, seeds
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.world import fresh_names
from everypath.model.accesses import Site
from everypath.model.limits import LimitKind

MAX_OPTIONS = 1_024
# A thread's later draws start from varying values, or drawing until one is new would never end.
DRAWS_FROM_ZERO = 16
_USING_STATE = Uses(WRITES, STORES, STORES, locks=Locks.OWN)
_shared: Any = random.random.__self__  # type: ignore[attr-defined]
_NUMPY_FUNCTIONS = ("seed", "set_bit_generator", "sample", "ranf")
_real_seed = random.Random.seed
# Exactly 0 is left out, since `random() <= 0` is a common way to say never.
_EXTREMES = 2**-53, 1 - 2**-53
_NUMBERS = ("fractions", "everypath")
# By the module that draws: what a draw below a bound gives, or with None `random()`.
known_draws: dict[object, Callable[[FrameType, int | None], float]] = {}
_seeded: dict[int, bool] = per_run({}, "settled")
# The generators whose state was saved though nothing had seeded them, and those states.
_unvaried: set[int] = per_run(set(), "settled")
_unvaried_states: set[object] = per_run(set())
# By thread: how many seeded draws it has made, and how many choices.
_draws: Counter[int] = per_run(Counter(), "settled")
_choices: Counter[int] = per_run(Counter(), "none")


def _begins_unseeded(generator: Any) -> bool:
    return generator is _shared or seeds.is_unseeded(generator)


def _is_seeded(generator: Any, site: Site) -> bool:
    """A generator that the test has seeded gives what it always gives."""
    # Other draws commute, but another thread may be about to seed it.
    if live.watching and not _seeded.get(object_number(generator)):
        observe(f"{site} unseeded", reading_all, generator)
    seeded = _seeded.get(object_number(generator))
    if object_number(generator) in _unvaried:
        message = "a random generator whose state was saved before any seed was not varied"
        current.run.limit(LimitKind.RANDOM, message, caller_of_library())
    if seeded is not None:
        return seeded
    if _begins_unseeded(generator) or isinstance(generator, random.SystemRandom):
        return False
    message = "a random generator made before the test was not varied"
    current.run.limit(LimitKind.RANDOM, message)
    return True


def _source() -> _random.Random:
    run = current.run
    why = "has too many values to try them all" if run.options.vary_random else "was not varied"
    run.limit(LimitKind.RANDOM, f"a random draw {why}", caller_of_library())
    return _seeded_source()


def _seeded_source() -> _random.Random:
    run = current.run
    thread = run.thread
    _draws[thread.number] += 1
    thread.effects += 1
    return _random.Random(
        int.from_bytes(f"{run.plan.seed} {thread.name} {_draws[thread.number]}".encode())
    )


def _choose(options: int) -> int:
    run = current.run
    made = _choices[run.thread.number] = _choices[run.thread.number] + 1
    first = _random.Random(made).getrandbits(32) if made > DRAWS_FROM_ZERO else 0
    return (first + run.choose(options)) % options


def _known_draw(generator: Any, bound: int | None) -> float | None:
    caller = None if _seeded.get(object_number(generator)) else caller_of_library()
    known = caller and known_draws.get(caller.f_globals.get("__name__"))
    return known(caller, bound) if caller and known else None


def _changing(generator: Any, site: Site) -> None:
    save_for_undo(generator)
    if live.watching:
        observe(site, writing_all, generator)


@models("random.Random", "seed")
def _seed(site: Site, _function: Any, /, generator: Any, seed: Any, version: int) -> None:
    if type(seed) is bytearray:
        seed = hooked(bytes, site)(seed)
    _changing(generator, site)
    _seeded[object_number(generator)] = seed is not None
    _unvaried.discard(object_number(generator))
    seed = inputs.plain(seed)
    with Unpatched():
        seeds.seed_for_run(generator, partial(_real_seed, generator, seed, version))


@models("random.Random", "_randbelow_with_getrandbits")
def _below(site: Site, _function: Any, /, generator: Any, bound: Any) -> int:
    bound = inputs.plain(bound)
    if (known := _known_draw(generator, bound)) is not None:
        return int(known)
    if _is_seeded(generator, site):
        while True:  # each draw is a step, and one that is too large is drawn again
            drawn = hooked(generator.getrandbits, "random:Random._randbelow")(bound.bit_length())
            if drawn < bound or not bound:
                return int(drawn)
    if bound <= MAX_OPTIONS and current.run.options.vary_random:
        return _choose(bound)
    return int(_source().getrandbits(bound.bit_length() + 32) % bound)


@models("_random.Random", "random getrandbits")
def _draw(site: Site, method: Any, /, *args: Any) -> Any:
    if not args and (known := _known_draw(method.__self__, None)) is not None:
        return known
    if _is_seeded(method.__self__, site):
        return _USING_STATE(site, method, *args)
    if ONLY_COMPARED in site and current.run.options.vary_random:
        return _EXTREMES[_choose(2)]  # whatever it is compared with, these two stand for all
    args = tuple(map(inputs.plain, args))
    if args and 0 <= args[0] < MAX_OPTIONS.bit_length() and current.run.options.vary_random:
        return _choose(2 ** args[0])
    return getattr(_source(), method.__name__)(*args)


def threshold(value: Any) -> Any:
    """What `random()` is compared with. Its extremes stand for all draws only beside a number."""
    traits = traits_of(value)
    methods = [traits.member(f"__{name}__") for name in ("lt", "le", "gt", "ge")]
    own = [each for each in methods if type(each) is FunctionType]
    if live.on and any(each.__module__.partition(".")[0] not in _NUMBERS for each in own):
        message = "a random draw is compared by code that may tell more than its size"
        current.run.limit(LimitKind.RANDOM, message)
    return value


@models("_random.Random", "setstate")
def _set_state(site: Site, method: Any, /, *args: Any) -> Any:
    _USING_STATE(site, method, *args)
    number = object_number(method.__self__)
    _seeded[number] = True
    (_unvaried.add if args[0] in _unvaried_states else _unvaried.discard)(number)


@models("_random.Random", "getstate")
def _get_state(site: Site, method: Any, /) -> Any:
    """Its draws must now follow from that state, so they can no longer be choices."""
    generator, number = method.__self__, object_number(method.__self__)
    _changing(generator, site)
    if not _seeded.get(number, not _begins_unseeded(generator)):
        _random.Random.seed(generator, current.run.plan.seed + len(_unvaried_states))
        _seeded[number] = True
        _unvaried.add(number)
    if number in _unvaried or number not in _seeded:
        _unvaried_states.add(method())
    return method()


@models("posix", "urandom getrandom")
def _bytes(_site: Site, _function: Any, /, size: Any, flags: int = 0) -> bytes:
    size = inputs.plain(size)
    if not fresh_names.is_being_made(size):
        return some_bytes(size)
    name = _seeded_source().getrandbits(8 * size).to_bytes(size)
    fresh_names.note(name)
    return name


def some_bytes(size: int) -> bytes:
    return _source().getrandbits(8 * size).to_bytes(size)


def note_foreign_call(function: Any, args: tuple[Any, ...]) -> None:
    """NumPy seeds a generator from the system as it is made, which may be before any run."""
    if (module := sys.modules.get("numpy.random.mtrand")) is None:
        return
    name, shared = getattr(function, "__name__", ""), vars(module).get("_rand")
    owner = getattr(function, "__self__", None)
    if name in _NUMPY_FUNCTIONS and vars(module).get(name) is function:
        owner = shared
        if live.watching:  # it is no argument, so the call's own footprint leaves it out
            observe("numpy:global generator", writing_all, shared)
    elif owner is None and args:
        owner = args[0]
    if not traits_of(owner).base.__module__.startswith("numpy.random."):
        return
    if name in ("seed", "set_bit_generator"):
        _seeded[object_number(owner)] = True
    if name.endswith("_state") or _seeded.get(object_number(owner)):
        return
    if owner is shared or _has_system_seed(owner):
        message = "a random generator of NumPy's that the test did not seed was not varied"
        current.run.limit(LimitKind.RANDOM, message, caller_of_library())


def _has_system_seed(generator: Any) -> bool:
    """Such a seed has 128 bits."""
    with Unpatched():
        bits = getattr(generator, "_bit_generator", generator)
        seed = getattr(getattr(bits, "_seed_seq", bits), "entropy", None)
    return type(seed) is int and seed.bit_length() > 96


@models("tempfile._RandomNameSequence", "__next__")
def _temporary_name(_site: Site, function: Any, /, names: Any) -> Any:
    """Really random, or a run would meet the files of the last."""
    current.run.rest_on("that the name of a temporary file does not matter")
    with Unpatched():
        return function(names)
