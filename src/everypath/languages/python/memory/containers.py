"""The methods of built-in containers, iterators and generators."""

from array import array
from collections import OrderedDict, deque
from dataclasses import replace
from functools import partial
from types import GeneratorType
from typing import Any

from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.heap.reprs import MISSING
from everypath.languages.python.instrument.expressions import OPERATOR_NAMES
from everypath.languages.python.memory import (
    consumers,
    deaths,
    exports,
    footprints,
    items,
    iteration,
    membership,
    operators,
    stages,
    twins,
)
from everypath.languages.python.memory.accesses import (
    hooked,
    invoke,
    observe,
    perform,
    save_for_undo,
)
from everypath.languages.python.memory.footprints import (
    MEASURES,
    READS,
    READS_DEEPLY,
    STORES,
    WRITES,
    Locks,
)
from everypath.languages.python.memory.native_calls import STORING, Uses, taking
from everypath.languages.python.memory.order_marks import noting_append
from everypath.languages.python.memory.registry import Model, declare
from everypath.languages.python.memory.results import comparing_keys
from everypath.languages.python.memory.set_order import in_order, member
from everypath.languages.python.memory.stand_ins import Keys
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Footprint
from everypath.model.accesses import Site

_READ = Uses(READS, locks=Locks.ALL)
_READ_IN_TURN = Uses(READS, locks=Locks.EACH)
_COMPARE = Uses(READS_DEEPLY, READS_DEEPLY, locks=Locks.ALL)
_UNLOCKED_READ = Uses(READS_DEEPLY, READS_DEEPLY)
_MEASURE = Uses(MEASURES, invoker=stages.length)
_CHANGE = Uses(WRITES, STORES, STORES, locks=Locks.ALL)
_ABSORB = Uses(WRITES, iterates=True, locks=Locks.ALL)
_UNLOCKED_CHANGE = Uses(WRITES, iterates=True)
_MERGE = Uses(WRITES, READS, STORES, iterates=True, locks=Locks.ALL, staging=stages.merging)
_COLLECT = Uses(WRITES, collects=True, locks=Locks.ALL, staging=stages.resizing)
_SHIFT = replace(_CHANGE, staging=stages.shifting)
_APPEND_AND_DROP = replace(_CHANGE, staging=stages.resizing)
_bound_of = vars(deque)["maxlen"].__get__
_RESIZE = replace(_ABSORB, staging=stages.resizing)


def _gathering(model: Model, into: type | None, whole: Model | None = None) -> Model:
    """A change that holds its own lock while it goes through a source, and not the source's.

    The source is gone through first. `whole` is the model for one that is copied under its lock.
    With the GIL there is no lock, and Python code in the source lets others see the real change.
    """

    def gathered(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
        if live.gil or not (site in live.slow and current.run.is_step(site) and len(args) == 1):
            return model(site, method, *args, **kwargs)
        source = args[0]
        walk = source if source is method.__self__ else iteration.consumed(source, site, into)
        if walk is source and not (into is None and type(source) in (str, bytes, range)):
            return ((type(source) is not GeneratorType and whole) or model)(
                site, method, source, **kwargs
            )
        taken: list[Any] = []
        try:
            taken.extend(walk)
        except Exception:
            model(site, method, taken)
            raise
        return model(site, method, taken, **kwargs)

    return gathered


def _each_source(model: Model) -> Model:
    """`a.update(b, c)` locks for each argument anew."""

    def in_turn(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
        if len(args) < 2 or kwargs or not current.run.is_step(site):
            return model(site, method, *args, **kwargs)
        for source in args:
            model(site, method, source)
        return None

    return in_turn


def _if_racing(twin: Model, model: Model) -> Model:
    def either(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
        is_step = site in live.slow and current.run.is_step(site)
        return (twin if is_step else model)(site, method, *args, **kwargs)

    return either


def _one_key(footprint: Footprint, site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    if kwargs or not args:
        return _CHANGE(site, method, *args, **kwargs)
    return items.keyed(site, footprint, method.__self__, method, *args)


def _subscript(choose: Any, site: Site, method: Any, /, *args: Any) -> Any:
    return _one_key(choose(method.__self__), site, method, *args)


def _add_member(site: Site, method: Any, /, *args: Any) -> Any:
    return _one_key(footprints.adding, site, method, *map(member, args))


def _pop(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    if args or kwargs:
        is_list = issubclass(type(method.__self__), list)
        return (_SHIFT if is_list else _CHANGE)(site, method, *args, **kwargs)
    if traits_of(method.__self__).base is array:
        return _CHANGE(site, method)
    save_for_undo(method.__self__)
    return perform(site, footprints.popping, (method.__self__,), method, ())


def _append_to_deque(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    is_bounded = _bound_of(method.__self__) is not None
    return (_APPEND_AND_DROP if is_bounded else _CHANGE)(site, method, *args, **kwargs)


def _pop_member(site: Site, method: Any, /) -> Any:
    members = method.__self__
    save_for_undo(members)
    if live.watching:
        observe(site, footprints.popping, members)
    ordered = in_order(members)
    if ordered is members:
        return method()
    set.remove(members, ordered[0])
    return ordered[0]


def _search_list(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    if kwargs or not args or not current.run.is_step(site):
        return _COMPARE(site, method, *args, **kwargs)
    bounds = args[1:]
    if bounds and not (method.__name__ == "index" and _are_places(bounds)):
        return _UNLOCKED_READ(site, method, *args)
    found = membership.scan(site, method.__self__, *args)
    if method.__name__ == "count":
        return len(list(found))
    index = next(found, None)
    if method.__name__ == "__contains__":
        return index is not None
    return invoke([].index, args, {}) if index is None else index


def _are_places(bounds: tuple[Any, ...]) -> bool:
    return len(bounds) <= 2 and all(type(each) is int and each >= 0 for each in bounds)


def _remove(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """It compares the entries with its argument, as `in` does."""
    values = method.__self__
    is_list = issubclass(type(values), list)
    if not (live.watching and args and membership.compares_deeply(args[0], values)):
        return (_SHIFT if is_list else _CHANGE)(site, method, *args, **kwargs)
    save_for_undo(values)
    uses = (values, WRITES), (values, READS_DEEPLY), (args[0], READS_DEEPLY)
    call = stages.staged(site, values, stages.shifting) if is_list else invoke
    return perform(site, footprints.using, (values, uses, Locks.ALL), call, (method, args, kwargs))


def _sort(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not live.watching:
        return _CHANGE(site, method, *args, **kwargs)
    compared = (method.__self__,)
    return consumers.changing_and_comparing(site, method, args, kwargs, compared, stages.sorting)


def _merge(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not (live.watching and len(args) == 1):
        return _MERGE(site, method, *args, **kwargs)
    if kwargs and current.run.is_step(site):  # it locks again for the keywords
        _merge(site, method, *args)
        return _MERGE(site, method, kwargs)
    source = consumers.pairs(args[0], site)
    is_gathered = current.run.is_step(site) and not live.gil  # as in `_gathering`
    if is_gathered and source is not args[0] and type(args[0]) is not GeneratorType:
        source = source.pairs() if type(source) is Keys else [*source]
    return _MERGE(site, method, source, **kwargs)


def _update(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    mapping = method.__self__
    if traits_of(mapping).base is OrderedDict and current.run.is_step(site):
        return twins.update_in_order(site, method, *args, **kwargs)
    if not (live.watching and items.is_globals(mapping)):
        return _merge(site, method, *args, **kwargs)
    before = mapping.copy()
    result = _merge(site, method, *args, **kwargs)
    for name, value in mapping.items():
        if before.get(name, MISSING) is not value:
            current.run.rebind(name)
    return result


def _applying(name: str, site: Site, method: Any, /, *args: Any) -> Any:
    """An operator's method locks as the operator does."""
    locks = operators.locks_of(name, method.__self__, args[0]) if args else Locks.NONE
    how = READS_DEEPLY if name in operators.COMPARISONS else READS
    return Uses(how, how, locks=locks)(site, method, *args)


def _release(site: Site, method: Any, /, *args: Any) -> Any:
    """It ends one view, and lets what is viewed be resized again."""
    save_for_undo(method.__self__)
    deaths.file_is_closed(method.__self__)
    return perform(site, footprints.releasing, (method.__self__,), method, args)


def _walk(site: Site, method: Any, /) -> Any:
    ordered = in_order(method.__self__) is not method.__self__
    return iteration.SetWalk(method.__self__, site) if ordered else _MEASURE(site, method)


def _advance(site: Site, method: Any, /, *args: Any) -> Any:
    return iteration.advance(site, method.__self__, method, args)


_EXTENDING_LIST = _gathering(replace(_ABSORB, staging=stages.appending), list, _ABSORB)
_CHANGING_SET = _gathering(_COLLECT, set)

declare("<tuple> <record>", {"*": _COMPARE})
declare(
    "<view>",
    {
        "__len__ __iter__ __reversed__ __contains__ __repr__ copy": _COMPARE,
        "get": lambda site, method, *args: hooked(footprints.viewed(method.__self__).get, site)(
            *args
        ),
        "keys values items": STORING,
        "*": _UNLOCKED_READ,
    },
)
declare(
    "<list> <deque> <buffer> <dict> <set>",
    {
        "__len__ __bool__ __reversed__ __sizeof__": _MEASURE,
        "__iter__": taking(0, _walk),
        "copy __copy__": _READ,
        **{f"__{name.strip('_')}__": partial(_applying, name) for name in OPERATOR_NAMES},
        "__ror__ __rand__ __rsub__ __rxor__ __rmul__": _READ_IN_TURN,
        "__repr__ __str__ __format__": replace(_COMPARE, locks=Locks.EACH),
        "__reduce__ __reduce_ex__": _COMPARE,
        "__getitem__": partial(_subscript, items.getting),
        "__setitem__": partial(_subscript, items.setting),
        "__delitem__": partial(_subscript, items.deleting),
        "clear rotate move_to_end": _CHANGE,
        "popleft popitem": _pop,
        "*": _UNLOCKED_CHANGE,  # when in doubt, a method changes its object, and not in one step
    },
)
declare(
    "<list>",
    {
        "append": noting_append(_CHANGE),
        "__imul__": _CHANGE,
        "insert": replace(_CHANGE, staging=stages.inserting),
        "reverse": replace(_CHANGE, staging=stages.reversing),
        "extend __iadd__": _EXTENDING_LIST,
        "index count __contains__": _search_list,
        "sort": comparing_keys(_sort),
    },
)
declare("<list> <deque>", {"remove": _remove, "pop": _pop})
declare(
    "<deque>",
    {
        "append appendleft": _append_to_deque,
        "insert reverse": _CHANGE,
        "extend extendleft __iadd__": _gathering(_RESIZE, None),
        "index count __contains__": _COMPARE,
    },
)
declare("array.array", {"append": _if_racing(taking(1, twins.append_to_array), _CHANGE)})
declare(
    "<buffer>",
    {
        "append insert reverse remove resize take_bytes __iadd__ __imul__": _ABSORB,
        "extend": _gathering(_ABSORB, None),
        "pop": _pop,
        "cast toreadonly": exports.viewing,
        "__enter__": _MEASURE,
        "release __exit__": _release,
        # What is left of the methods of `bytes`, and of `memoryview`, only read.
        " ".join(
            {*dir(bytes), *dir(memoryview), "buffer_info", "tounicode"}
            - {*dir(list), *dir(int), "cast", "toreadonly", "release", "__enter__", "__exit__"}
        ): _READ,
        "index count __contains__": _READ,
    },
)
declare(
    "<dict>",
    {
        "get __contains__": partial(_one_key, footprints.looking_up),
        "setdefault": partial(_one_key, footprints.adding),
        "__missing__": taking(1, items.missing),
        "pop": partial(_one_key, footprints.removing),
        "keys values items": STORING,
        "update __init__ __ior__": _update,
    },
)
declare(
    "<set>",
    {
        "__contains__": partial(_one_key, footprints.looking_up),
        "add": _add_member,
        "remove discard": partial(_one_key, footprints.removing),
        "pop": taking(0, _pop_member),
        "update difference_update": _each_source(_CHANGING_SET),
        "symmetric_difference_update __ior__ __ixor__ __isub__": _CHANGING_SET,
        "intersection_update": _if_racing(twins.intersection_update, _ABSORB),
        "__iand__": _ABSORB,
        "union symmetric_difference": consumers.walking(
            Uses(READS, collects=True, locks=Locks.EACH), set, slice(None)
        ),
        "difference intersection issubset issuperset isdisjoint": consumers.walking(
            _READ, set, slice(None)
        ),
    },
)
declare(
    "builtins.frozendict",
    {
        "get __getitem__ __contains__": partial(_one_key, footprints.looking_up),
        "keys values items copy __len__ __iter__ __reversed__ __hash__ __getnewargs__": STORING,
        "__or__ __ror__": replace(_READ, receiver=STORES),
    },
)
declare(
    "builtins.frozenset",
    {
        "union symmetric_difference difference intersection issubset issuperset isdisjoint": (
            consumers.walking(replace(_READ, receiver=STORES), set, slice(None))
        )
    },
)
declare(
    "<iterator> <generator>", {"__next__": _advance, "__iter__": STORING, "*": _UNLOCKED_CHANGE}
)
declare("<iterator>", {"__reduce__ __reduce_ex__": consumers.reducing})
declare("<generator>", {"send throw close": _advance})
