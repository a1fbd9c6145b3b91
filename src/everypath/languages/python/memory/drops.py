"""Which thread drops an object's last reference. A drop conflicts with its death and weak looks.

No hook sees a drop, but the object's reference count falls between two operations. The thread that
ran between them then keeps a reference of its own, and gives that up in an access. Counting is a
mode of each class, which is turned on once a watched instance has died among threads.

An object also dies with what holds it, so its holders are held and counted too.
"""

from collections.abc import Collection, Sequence
from functools import partial
from gc import get_referrers
from itertools import compress
from operator import sub
from sys import getrefcount, stdlib_module_names
from types import FunctionType, ModuleType
from typing import Final

from everypath.languages.python.heap import identity
from everypath.languages.python.heap.flags import preexisting
from everypath.languages.python.heap.garbage import Records
from everypath.languages.python.heap.kinds import class_namespace, traits_of
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.limits import LimitKind
from everypath.model.states import UNGUIDABLE

DROPPED: Final = "object:drop:a reference to an object whose death can be seen"
HOLDER_DROPPED: Final = "object:drop:a reference to what holds such an object"
# Is on if any class's mode is.
COUNTING: Final = "object:drop:references are counted"
_UNCOUNTED = "that it does not matter when a thread drops a reference that no count shows"
_MOST_HOLDERS = 2_000
name_of = vars(type)["__qualname__"].__get__

# All by id. The number of what each counted object's death writes.
numbers: dict[int, int] = per_run({})
# Its count as of any thread's last operation, and how many of those are about to be given up.
_counts: dict[int, int] = per_run({})
_kept: dict[int, int] = per_run({})
# Those whose counts have changed, and which so may have new holders.
_moved: dict[int, None] = per_run({})
# Whether a thread has dropped each holder and left it alive. If not, its end decides nothing.
_holders: dict[int, bool] = per_run({})
# The numbers of the holders that were let go for a collection.
_let_go: list[int] = per_run([])


def short_name(value: object) -> str:
    name: str = name_of(type(value))
    return name.rpartition(".")[2]


def _mode(class_name: str) -> Site:
    return f"object:drop:references to a {class_name}"


def are_counted(class_name: str) -> bool:
    return current.run.is_on(_mode(class_name))


def count_from_now_on(class_name: str) -> None:
    current.run.turn_on(COUNTING)
    current.run.turn_on(_mode(class_name))
    current.run.rest_on(_UNCOUNTED)


def note_death(class_name: str, *, matters: bool = True) -> None:
    """If other threads run, one of them might have been the last to hold it."""
    if not (current.run.alone or current.run.over):
        current.run.rest_on(_UNCOUNTED)
        if matters:
            count_from_now_on(class_name)


def is_bookkeeping(value: object) -> bool:
    """Whether its death only tidies the standard library's records, unless the program watches it.

    asyncio's finalisers report what was left open, whichever thread runs them.
    """
    package = _package_of(value)
    has_finaliser = type(traits_of(value).member("__del__")) is FunctionType
    return package == "asyncio" or (package in stdlib_module_names and not has_finaliser)


def begin(key: int, number: int) -> None:
    """Count its references whenever it is held."""
    numbers.setdefault(key, number)


def end(key: int) -> None:
    for table in (numbers, _counts, _moved, _holders):
        table.pop(key, None)


def counts_of(keys: Collection[int], held: dict[int, object]) -> list[int]:
    """As if no other table of ours held them."""
    counts = map(getrefcount, map(held.__getitem__, keys))
    return list(map(sub, counts, map(identity.held.__contains__, keys)))


def recount(held: dict[int, object], fetched: Collection[int] = ()) -> list[int]:
    """Returns the ids of the objects that were dropped. One that was fetched is, unless it rose."""
    if not numbers:
        return []
    before, keys = _counts.copy(), list(filter(held.__contains__, numbers))
    _counts.clear()
    _counts.update(zip(keys, counts_of(keys, held), strict=True))
    if _counts == before and not fetched:
        return []
    _moved.update({key: None for key in keys if _counts[key] != before.get(key)})
    return [key for key in keys if _counts[key] < before.get(key, 0) + (key in fetched)]


def hold_holders(held: dict[int, object]) -> None:
    """Whatever leads to an object whose count has changed."""
    level = [key for key in _moved if key in held]
    if not level:
        return
    while level:
        level = _hold_referrers(level, held)
    recount(held)
    _moved.clear()


def _hold_referrers(keys: list[int], held: dict[int, object]) -> list[int]:
    if len(_holders) > _MOST_HOLDERS:
        message = f"over {_MOST_HOLDERS:,} objects lead to those whose deaths can be seen"
        current.run.limit(LimitKind.UNMODELLED, message)
        return []
    found = get_referrers(*map(held.__getitem__, keys))
    # Free-threaded CPython finds the call's own arguments too, and all in the order of addresses.
    found = list(compress(found, [n > identity.ONLY_HELD for n in map(getrefcount, found)]))
    new = []
    for each in sorted(found, key=lambda each: name_of(type(each))):
        key = id(each)
        if key in _holders or key in preexisting or each is held or each is identity.held:
            continue
        if _package_of(each) != "everypath" and not issubclass(type(each), (type, ModuleType)):
            held[key], _holders[key] = each, False
            begin(key, identity.next_number())
            new.append(key)
    return new


def _package_of(value: object) -> str:
    module = class_namespace(type(value)).get("__module__")
    return module.partition(".")[0] if type(module) is str else "builtins"


def note_end_of_holder(value: object) -> None:
    """A thread may have dropped one before it held anything, so count such from their birth."""
    if id(value) in _holders and _package_of(value) not in stdlib_module_names:
        note_death(name_of(type(value)))


def forget_holders(held: dict[int, object], watched: Collection[int]) -> None:
    """Those that are held no more may have died, so this conflicts with their drops."""
    for key in [key for key in _holders if key not in held]:
        if _holders[key] and not current.run.alone:
            _let_go.append(numbers[key])
        del _holders[key]
        if key not in watched:
            end(key)


def keep(held: dict[int, object], fetched: Collection[int] = ()) -> list[object]:
    """References to what the current thread has dropped. Call this before any other may run."""
    keys = recount(held, fetched)
    for key in keys:
        _counts[key] += 1
        _kept[key] = _kept.get(key, 0) + 1
    return Records(map(held.__getitem__, keys))


def give_up(held: dict[int, object], kept: list[object]) -> None:
    """Make an access of that. The last reference to a watched object needs none, as it dies."""
    if not (numbers or kept):
        return
    run = current.run
    run.teach(UNGUIDABLE)  # no state shows who is still to drop what
    keys = list(map(id, kept))
    shared = [key for key in keys if _counts.get(key, 0) > identity.ONLY_HELD + 1]
    _holders.update({key: True for key in shared if key in _holders})
    if shared := [key for key in keys if key in shared or _holders.get(key)]:
        site = HOLDER_DROPPED if all(map(_holders.__contains__, shared)) else DROPPED
        observe(site, partial(_giving_up, shared, run.thread.name))
        if run.is_step(site):
            run.describe(f"its reference to a {short_name(kept[keys.index(shared[0])])}")
    for key in keys:
        _kept[key] -= 1
    kept.clear()
    if keys:
        recount(held)
    if _let_go:
        accesses = [(number, WHOLE, True) for number in _let_go]
        _let_go.clear()
        observe(HOLDER_DROPPED, tuple, accesses)


def _giving_up(keys: list[int], thread: str) -> Sequence[Access]:
    """Two drops commute until only kept references are left. Then they decide where it dies."""
    last = [key for key in keys if _counts.get(key, 0) - _kept[key] == identity.ONLY_HELD]
    return [(numbers[k], WHOLE if k in last else thread, True) for k in keys if k in numbers]
