"""The order of a set whose members' hashes differ from one real run to the next.

Those are objects that hash by address, strings, and whatever holds one. The order is chosen when
the program first goes through them, and a run keeps to it in every set that they are in.
A few members are tried in every order. Otherwise there is one order and its reverse.
"""

from collections.abc import Iterable
from datetime import date, time
from gc import get_referents
from itertools import compress, pairwise, permutations, repeat
from math import factorial, prod
from operator import itemgetter
from sys import _getframe, stdlib_module_names, version_info
from types import BuiltinFunctionType, MethodType
from typing import Any
from weakref import ReferenceType

from everypath.languages.python import inputs
from everypath.languages.python.heap import kinds, stacks
from everypath.languages.python.heap.flags import Unobserved, live
from everypath.languages.python.heap.identity import stable_address, stable_addresses
from everypath.languages.python.heap.kinds import ATOMS, traits_of
from everypath.languages.python.heap.reprs import MISSING, show, stored_attribute
from everypath.languages.python.interpreter import FROZEN_DICTS
from everypath.languages.python.memory.accesses import hooked
from everypath.languages.python.memory.interpreter_records import CHECKS
from everypath.languages.python.memory.registry import Model
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import Site

# Orders multiply the runs of a search, so there are at most this many,
MOST_ORDERS = 6
# and only two once a run has taken this many steps, or where a library goes through the set.
MOST_STEPS = 40

_SETS = (set, frozenset)
_ADDRESS_HASHES = [cls.__hash__ for cls in (object, ReferenceType, MethodType, BuiltinFunctionType)]
_SEEDED_HASHES = [cls.__hash__ for cls in (str, bytes)]
_FIXED_TYPES = frozenset(map(id, (int, bool, float, complex)))
if version_info >= (3, 12):  # before that, None hashes by its address
    _FIXED_TYPES |= {id(type(None))}
_VARYING_RESULTS = frozenset(["str", "repr", "hex", "type"])
_SHOWN = frozenset(map(id, (tuple, list, dict, *FROZEN_DICTS)))
# How far into values to look for what varies.
_DEEPEST = 4
# A larger number in a field that `__hash__` names is taken for a hash.
_HASH_BITS = 44
_SITE: Site = "builtins:set:its order"
# Modules and functions of the standard library that do the same whatever the order of their sets.
_BLIND_CODE = frozenset(
    """unittest.mock dataclasses enum typing abc inspect re._parser re._compiler
    concurrent.futures._base:wait concurrent.futures._base:_AcquireFutures
    concurrent.futures._base:_create_and_install_waiters asyncio.tasks:wait asyncio.tasks:_wait
    asyncio.tasks:all_tasks concurrent.futures.thread:ThreadPoolExecutor
    _weakrefset:WeakSet._commit_removals""".split()
)

# By `_key`: the look that first met the member, and its place among those met then.
_ranks: dict[object, tuple[int, int]] = per_run({}, "none")
# Each look that met new members: how many orders it could choose from, and which it chose.
_looks: list[tuple[int, int]] = per_run([], "none")
# The looks that tried every order of what they met.
_complete: set[int] = per_run(set(), "plain")
# The sets that are being used in a way that shows no order, each with the thread that does so.
_unseen: list[tuple[int, int]] = per_run([])
# The first place where a module's body could see such an order.
_fixed_at: list[str] = []


def is_set(value: object) -> bool:
    return issubclass(type(value), _SETS) and traits_of(value).is_native("__iter__")


def member(value: Any) -> Any:
    """The value is about to join a set."""
    if live.on and _hashes_by_address(value):
        stable_address(value)
    return value


def joining(values: Any) -> Any:
    """These are about to join a set."""
    traits = traits_of(values)
    base: Any = traits.base
    # One set takes another's members without asking for its iterator.
    direct = traits.is_native("__iter__") or issubclass(base, _SETS)
    if not direct or traits.kind >= kinds.ITERATOR:
        return map(member, values) if traits.member("__iter__") and not live.symbolic else values
    if traits.kind >= kinds.TUPLE:
        for value in base.__iter__(values):
            member(value)
    return values


def in_order(values: Any) -> Any:
    """The program goes through the value. A set whose order varies gives a list of its members."""
    members = _varying_members(values)
    if members is None:
        return values
    is_unseen = (current.run.thread.number, id(values)) in _unseen
    return members if is_unseen or current.run.over else _arranged(members)


def is_chosen(members: list[Any]) -> bool:
    """Whether the order of a set of these is a choice, and so no part of the set's own state."""
    return any(map(_hashes_by_address, members))


def rank_of(value: object) -> tuple[int, int] | None:
    """Its place in the orders that the run has chosen, if it hashes by address."""
    return _ranks.get((id, stable_addresses.get(id(value)))) if _ranks else None


def chosen_orders() -> object:
    """All else that the run has chosen."""
    others = [
        repr(item) for item in _ranks.items() if type(item[0]) is not tuple or item[0][0] is not id
    ]
    return tuple(_looks), sorted(others)


def has_varying_set(values: Iterable[Any]) -> bool:
    """Among them, or in their tuples, lists and dicts."""
    level = list(values)
    for _ in range(_DEEPEST):
        types = list(map(type, level))
        if ATOMS.issuperset(map(id, types)):
            break
        if any(map(_varying_members, compress(level, map(issubclass, types, repeat(_SETS))))):
            return True
        level = get_referents(*compress(level, map(_SHOWN.__contains__, map(id, types))))
    return False


def note_text(values: Iterable[Any]) -> None:
    """C code has made a text of these, in the one order that their sets really have."""
    if has_varying_set(values):
        current.run.rest_on("that the order of a set in a text does not matter")


def seen_at_import(values: Any) -> Any:
    """A module's body, which no run repeats, goes through the value or hands it to a function."""
    if not _fixed_at and issubclass(type(values), _SETS):
        frame = _getframe(1)
        with Unobserved():
            if _varying_members(values):
                _fixed_at.append(f"{frame.f_globals.get('__name__')}, line {frame.f_lineno}")
    return values


def begin_run() -> None:
    for place in _fixed_at:
        current.run.rest_on(f"that the order of a set at import time does not matter ({place})")


def hashing(model: Model) -> Model:
    """For `hash`. What a `__hash__` makes of it only orders sets."""

    def noting(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if args and "__hash__" not in site and not _is_standard(site):
            if _varies(args[0]):
                current.run.rest_on("that a hash which differs between real runs does not matter")
            for each in args[0] if type(args[0]) is tuple else args[:1]:
                CHECKS["int"](each)  # the hash of a UUID is as random as its number
        return model(site, function, *args, **kwargs)

    return noting


def _is_standard(site: Site) -> bool:
    return site.partition(":")[0].partition(".")[0] in stdlib_module_names


def iterated_places(function: Any, count: int) -> range:
    """Which of that many arguments a built-in goes through. It only passes the others on."""
    name = getattr(function, "__name__", "")
    if name in ("repeat", "reversed") or (name in ("min", "max", "iter") and count > 1):
        return range(0)
    if name == "reduce":
        return range(count)[1:2]
    return range(min(count, 1) if name in ("fromkeys", "sum") else count)


def order_blind(model: Model) -> Model:
    """For a function whose result is the same in any order, such as `all`."""

    def blind(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not (args and is_set(args[0])):
            return model(site, function, *args, **kwargs)
        use = current.run.thread.number, id(args[0])
        _unseen.append(use)
        try:
            return model(site, function, *args, **kwargs)
        finally:
            _unseen.remove(use)

    return blind


def ranking(model: Model) -> Model:
    """For `sorted`, `min` and `max`, which show a set's order only among members that tie."""
    blind = order_blind(model)

    def rank(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        members = _varying_members(args[0]) if len(args) == 1 else None
        if members is None:
            return model(site, function, *args, **kwargs)
        key = kwargs.pop("key", None)
        pairs = {id(each): (each, each) for each in members} if key is None else {}

        def noting(each: Any) -> Any:
            return pairs.setdefault(id(each), (each, hooked(key, site)(each)))[1]

        result = blind(site, function, *args, **kwargs, **({} if key is None else {"key": noting}))
        if current.run.over or not _has_ties([rank for _, rank in pairs.values()]):
            return result
        ordered = [pairs[id(each)] for each in _arranged([each for each, _ in pairs.values()])]
        result = function(ordered, **kwargs, key=itemgetter(1))
        return [each for each, _ in result] if function is sorted else result[0]

    return rank


def _has_ties(keys: list[Any]) -> bool:
    with Unobserved():
        try:
            return not all(low < high for low, high in pairwise(sorted(keys)))
        except Exception:  # `min` and `max` need not have compared the same pairs
            return True


def _varying_members(values: Any) -> list[Any] | None:
    """In an order that is the same in every run."""
    if not is_set(values):
        return None
    base: Any = traits_of(values).base
    members = list(base.__iter__(values))
    types = set(map(id, map(type, members)))
    if len(members) < 2 or types <= _FIXED_TYPES or not any(map(_varies, members)):
        return None
    if not types <= ATOMS and any(map(_hashes_by_address, members)):
        members.sort(key=lambda each: stable_addresses.get(id(each)) or _unranked(each))
    return members


def _unranked(value: object) -> int:
    return -id(value) if _hashes_by_address(value) else 0


def _hashes_by_address(value: Any) -> bool:
    if id(type(value)) in ATOMS:
        return False
    method = traits_of(value).member("__hash__")
    if method is tuple.__hash__:
        return any(map(_hashes_by_address, tuple.__iter__(value)))
    uses_id = "id" in _names_in(method) and stored_attribute(value, "id") is MISSING
    return uses_id or method in _ADDRESS_HASHES


def _names_in(method: object) -> tuple[str, ...]:
    return getattr(getattr(method, "__code__", None), "co_names", ())


def _varies(value: Any, depth: int = _DEEPEST) -> bool:
    value = inputs.peek(value)
    if id(type(value)) in _FIXED_TYPES or not depth:
        return False
    traits = traits_of(value)
    method = traits.member("__hash__")
    if value is None or method in _SEEDED_HASHES or _hashes_by_address(value):
        return True
    if traits.kind == kinds.TUPLE:
        base: Any = traits.base
        parts = base.items(value) if base in FROZEN_DICTS else base.__iter__(value)
        return any(_varies(each, depth - 1) for each in parts)
    names = _names_in(method)
    if not names:
        return issubclass(traits.base, (date, time))  # which hash their bytes
    # A `__hash__` in Python is judged by what it names, such as the fields of a dataclass.
    stored = [stored_attribute(value, name) for name in names]
    fields = [each for each in stored if each is not MISSING]
    if not fields or not _VARYING_RESULTS.isdisjoint(names):
        return True
    if any(type(each) is int and each.bit_length() > _HASH_BITS for each in fields):
        # It was worked out beforehand, from the other attributes or from an address.
        namespace = traits.namespace(value) if traits.namespace else {}
        kept = [*namespace.values(), *get_referents(value)]
        fields = [each for each in kept if each is not namespace and each is not traits.cls]
        if all(type(each) is int and each.bit_length() > _HASH_BITS for each in fields):
            return True
    return any(_varies(each, depth - 1) for each in fields)


def _key(value: Any) -> object:
    """Equal for equal members, and keeps none of them alive."""
    value = inputs.peek(value)
    if id(type(value)) in ATOMS:
        return value
    if type(value) is tuple:
        return tuple(map(_key, value))
    if _hashes_by_address(value):
        return id, stable_address(value)
    with Unobserved():
        return hash, hash(value)


def _arranged(members: list[Any]) -> list[Any]:
    frame = next(stacks.frames_of_test(_getframe()), None)
    if frame is None or _is_blind(frame.f_globals.get("__name__"), frame.f_code.co_qualname):
        return members
    keys = list(map(_key, members))
    new = [key for key in keys if key not in _ranks]
    if new:
        is_cheap = len(current.run.record.steps) <= MOST_STEPS
        is_own = not stacks.package_in_run(frame.f_code.co_filename)
        _rank(new, MOST_ORDERS if is_cheap and is_own else 2, is_whole=len(new) == len(keys))
    ranks = list(map(_ranks.__getitem__, keys))
    if abs(min(ranks)[0]) not in _complete or min(ranks)[0] != max(ranks)[0]:
        current.run.rest_on("that two opposite orders of a set stand for all of its orders")
    ordered = [each for _, each in sorted(zip(ranks, members, strict=True), key=itemgetter(0))]
    if new and current.run.observer and _looks[-1][1]:
        with Unobserved():
            text = show(ordered)
        current.run.show_choice(_SITE, f"another order of a set, {text}")
    return ordered


def _is_blind(module: object, function: str) -> bool:
    outer = function.partition(".")[0]
    return not _BLIND_CODE.isdisjoint((module, f"{module}:{outer}", f"{module}:{function}"))


def _rank(keys: list[object], most_orders: int, *, is_whole: bool) -> None:
    """The last answer to the first choice reverses whatever no later choice orders."""
    orders = factorial(min(len(keys), MOST_ORDERS))
    look = len(_looks) + 1
    if is_whole and orders * prod(map(itemgetter(0), _looks)) <= most_orders:
        _complete.add(look)
        _looks.append((orders, current.run.choose(orders)))
        keys = list(list(permutations(keys))[_looks[-1][1]])
    else:
        _looks.append((1, _is_reversed()) if _looks else (2, current.run.choose(2)))
        keys = keys[::-1] if _is_reversed() else keys
    look = -look if _is_reversed() else look
    _ranks.update({key: (look, place) for place, key in enumerate(keys)})


def _is_reversed() -> bool:
    orders, taken = _looks[0]
    return taken == orders - 1
