"""Describes the built-in kinds of object. Any that is not known here hides its state."""

import contextvars
import functools
import io
import itertools
import operator
import re
import types
from _queue import SimpleQueue
from _weakref import getweakrefs
from collections import OrderedDict, defaultdict, deque
from gc import get_referents
from typing import Any, Final
from weakref import ReferenceType

from everypath.languages.python.heap import identity, kinds
from everypath.languages.python.heap.kinds import class_mro, class_namespace, traits_of_class
from everypath.languages.python.heap.stacks import ENTRY_POINTS, is_ours
from everypath.languages.python.interpreter import FROZEN_DICTS
from everypath.languages.python.memory import set_order
from everypath.languages.python.memory.finalisers import may_die
from everypath.languages.python.memory.order_marks import is_plain
from everypath.languages.python.states import event_loops, frames, stacks
from everypath.languages.python.states.frames import Unseen
from everypath.languages.python.states.walks import Describer, Walk, lasting

_ONLY_TEXT: Final = {str}
_FIELD_TYPES: Final = (types.MemberDescriptorType, types.GetSetDescriptorType)
_OF_CLASSES: Final = [
    vars(type)[name].__get__ for name in ("__name__", "__qualname__", "__bases__")
]
_callback_of: Final = vars(ReferenceType)["__callback__"].__get__
_ADDRESSES: Final = range(1 << 16, 1 << 57)
_cache_info: Final[Any] = functools._lru_cache_wrapper.cache_info


def _itself(_walk: Walk, value: Any) -> object:
    return value


def _nothing(_walk: Walk, _value: Any) -> object:
    return None


def _opaque(walk: Walk, value: Any) -> object:
    """An extension may change its objects unseen, but then no state has a key."""
    return walk.survey.opaque(value), _referents(walk, value)


def _value(walk: Walk, value: Any) -> object:
    """A constant of C's, whose text says all."""
    return traits_of_class(type(value)).base.__repr__(value), _referents(walk, value)


def _referents(walk: Walk, value: Any) -> object:
    """Only for a class whose fields are all objects, and of which at most one may be empty."""
    return walk.of(get_referents(value))


def _read(walk: Walk, value: Any, getters: list[Any]) -> list[int]:
    """An empty field has the code of address 0, which no object has."""
    codes = []
    for get in getters:
        try:
            codes.append(walk.one(get(value)))
        except AttributeError:
            codes += walk.at([0])
    return codes


def _in_place(base: type) -> Describer:
    """For a class that keeps nothing outside its own fields, unless they point to it."""
    size = base.__basicsize__ // frames.WORD - frames.HEADER_WORDS

    def describe(walk: Walk, value: Any) -> object:
        start, parts = frames.fields_of(value), {*map(id, get_referents(value))}
        words = frames.words[start : start + size]
        if any(word in _ADDRESSES and word not in parts for word in words):
            raise Unseen
        return [walk.at([word]) if word in parts else word for word in words]

    return describe


def _abstract_class_data(walk: Walk, value: Any) -> object:
    """A registry and two caches, each made when it is first needed."""
    start = frames.fields_of(value)
    return list(map(bool, frames.words[start : start + 3])), _referents(walk, value)


def _fields(*names: str) -> Describer:
    return lambda walk, value: walk.of([getattr(value, name, None) for name in names])


def _reduced(walk: Walk, value: Any) -> object:
    """What pickle would make it again from, and the container that an iterator has not copied."""
    _, arguments, *state = value.__reduce__()  # which raises if its container has changed
    behind = [each for each in get_referents(value) if type(each) in (dict, set)]
    return walk.of(arguments), walk.of(state), walk.of(behind)


def _range(_walk: Walk, value: range) -> object:
    return value.start, value.stop, value.step


def _range_iterator(walk: Walk, value: Any) -> object:
    _, (numbers,), index = value.__reduce__()
    return _range(walk, numbers[index:])


def _list(walk: Walk, value: Any) -> object:
    if id(value) in walk.survey.unordered:
        return "unordered", walk.of(_sorted(value))
    return walk.of(list.__iter__(value))


def _sorted(items: Any) -> list[Any]:
    """In an order of their own, as far as they have one."""
    return sorted(items, key=lambda item: ascii(item) if is_plain(item) else "")


def _dict(walk: Walk, value: Any, base: Any = dict) -> object:
    keys = list(base.keys(value))
    if id(value) in walk.survey.unordered:
        # The look-up of a key that is not plain would run the program's code.
        values = dict(zip(map(id, keys), base.values(value), strict=True))
        return "unordered", walk.of(keys := _sorted(keys)), walk.of([values[id(k)] for k in keys])
    names = tuple(keys) if set(map(type, keys)) == _ONLY_TEXT else walk.of(keys)
    return names, walk.of(list(base.values(value)))


def _set(walk: Walk, value: Any) -> object:
    base: Any = set if isinstance(value, set) else frozenset
    members = list(base.__iter__(value))
    if id(value) in walk.survey.unordered:
        return "unordered", walk.of(_sorted(members))
    if set(map(type, members)) <= _ONLY_TEXT:
        return tuple(sorted(members))
    if not set_order.is_chosen(members):
        # Where a later member goes depends on the table, and on the gaps that removals left.
        fill, _, mask, table, _, finger = frames.words[
            (start := frames.fields_of(value)) : start + 6
        ]
        slots = frames.words[table // 8 + 1 : table // 8 + 2 * mask + 2 : 2]
        return walk.of(members), fill, finger & mask, slots
    if bag := walk.survey.bag(walk, value, members):
        return bag
    codes, addresses = walk.codes, identity.stable_addresses
    members.sort(key=lambda each: (codes.get(id(each), 0), addresses.get(id(each), 0)))
    return [walk.of(members)]


def _queue(walk: Walk, value: Any) -> object:
    items = [SimpleQueue.get_nowait(value) for _ in range(SimpleQueue.qsize(value))]
    for item in items:
        SimpleQueue.put(value, item)
    return walk.of(items)


def _stream(base: type) -> Describer:
    members = vars(base)

    def describe(_walk: Walk, value: Any) -> object:
        if members["closed"].__get__(value):
            return None
        newlines = "newlines" in members and members["newlines"].__get__(value)
        return members["__getstate__"](value)[:-1], newlines

    return describe


def _cache(walk: Walk, value: Any) -> object:
    """Its referents are its entries, oldest first, and a table that may be of links to those."""
    info, parts = _cache_info(value), get_referents(value)
    # Nothing else notes the changes to an older cache's table.
    tables = [each for each in parts if type(each) is dict and not _holds_links(each)]
    others = [each for each in parts if type(each) is not dict]
    return tuple(info), walk.of(others), [_dict(walk, each) for each in tables]


def _holds_links(table: dict[Any, Any]) -> bool:
    return any(type(each).__name__ == "_lru_list_elem" for each in table.values())


def _function(walk: Walk, value: types.FunctionType) -> object:
    code, closure, namespace = lasting(value.__code__), value.__closure__, value.__dict__
    parts = value.__defaults__, value.__kwdefaults__, value.__doc__, namespace or None
    # Its annotations are among these. To ask for them by name might evaluate them.
    rest = [
        each
        for each in get_referents(value)
        if type(each) is not str and each is not closure and each is not namespace
    ]
    names = value.__name__, value.__qualname__, value.__module__
    return code, names, walk.of(parts), walk.of(rest), walk.of(closure or ())


def _class(walk: Walk, value: type) -> object:
    name, qualified, bases = [get(value) for get in _OF_CLASSES]
    ancestry = walk.of(bases), walk.of(class_mro(value))
    return name, qualified, ancestry, walk.one(class_namespace(value))


def _resumable(prefix: str) -> Describer:
    def describe(walk: Walk, value: Any) -> object:
        frame, names = getattr(value, f"{prefix}_frame"), (value.__name__, value.__qualname__)
        if frame is None or getattr(value, f"{prefix}_running"):  # it is among its thread's frames
            return names, frame is None
        code, offset, slots = stacks.look_at(frame, walk.survey.variables, is_suspended=True)
        handled = [each for each in get_referents(value) if isinstance(each, BaseException)]
        return names, code, offset, walk.at(slots), walk.of(handled)

    return describe


def _exception(base: type) -> Describer:
    getters = [
        member.__get__
        for each in class_mro(base)[:-1]
        for name, member in vars(each).items()
        if type(member) in _FIELD_TYPES and name not in ("__dict__", "__weakref__")
    ]
    return lambda walk, value: (_read(walk, value, getters), _referents(walk, value))


def _frame(walk: Walk, value: types.FrameType) -> object:
    """It may have finished, and then no thread's description has its variables."""
    code, variables = value.f_code, walk.survey.variables
    if variables == "all":
        raise Unseen
    if is_ours(code):
        return lasting(code), code.co_name in ENTRY_POINTS or walk.one(value.f_back)
    held = get_referents(value) if variables == "holding" else ()
    place = lasting(code), value.f_lasti, walk.one(value.f_back)
    return place, walk.of(filter(stacks.may_hold, held))


def _traceback(walk: Walk, value: types.TracebackType) -> object:
    return walk.one(value.tb_frame), value.tb_lasti, value.tb_lineno, walk.one(value.tb_next)


def context(walk: Walk, value: contextvars.Context) -> object:
    items = sorted(value.items(), key=lambda item: item[0].name)
    return [walk.of(item) for item in items]


def _weak_reference(walk: Walk, value: Any) -> object:
    referent = ReferenceType.__call__(value)
    # Callbacks are called in the order of their object's references.
    turn = _callback_of(value) is not None and may_die(referent) and _turn_of(value, referent)
    return walk.one(referent), turn, _referents(walk, value)


def _turn_of(reference: object, referent: object) -> int:
    others = [id(each) for each in getweakrefs(referent) if type(each) is not identity.Watcher]
    calling = [at for at in others if get_referents(frames.at_address(at))]
    return calling.index(id(reference)) if id(reference) in calling else 0


_SEQUENCES: Final[tuple[Any, ...]] = ([], (), "", "é", b"", bytearray(), set(), {})
_VIEWS: Final[tuple[Any, ...]] = ({}.keys(), {}.values(), {}.items())
_BY_CLASS: Final[dict[type, Describer]] = {
    **dict.fromkeys([int, float, str, bytes, complex], _itself),
    **dict.fromkeys([type(iter(each)) for each in _SEQUENCES + _VIEWS], _reduced),
    **dict.fromkeys([type(reversed([0])), reversed, enumerate, zip, map, filter], _reduced),
    **dict.fromkeys([operator.itemgetter, operator.attrgetter], _reduced),
    **dict.fromkeys([types.CellType, types.MethodType, types.MappingProxyType], _referents),
    **dict.fromkeys([staticmethod, classmethod, super, types.UnionType], _referents),
    **dict.fromkeys(map(type, _VIEWS), _referents),
    **dict.fromkeys([types.BuiltinFunctionType, types.MethodWrapperType], _fields("__self__")),
    **dict.fromkeys([set, frozenset], _set),
    object: _nothing,
    types.SimpleNamespace: _nothing,
    types.ModuleType: _nothing,
    list: _list,
    tuple: lambda walk, value: walk.of(tuple.__iter__(value)),
    deque: lambda walk, value: (walk.of(deque.__iter__(value)), deque.maxlen.__get__(value)),
    dict: _dict,
    **{base: functools.partial(_dict, base=base) for base in FROZEN_DICTS},
    OrderedDict: lambda walk, value: _dict(walk, value, OrderedDict),
    defaultdict: lambda walk, value: (_dict(walk, value), walk.one(value.default_factory)),
    bytearray: lambda _walk, value: bytes(bytearray.__iter__(value)),
    range: _range,
    type(iter(range(0))): _range_iterator,
    slice: _fields("start", "stop", "step"),
    itertools.count: lambda _walk, value: itertools.count.__repr__(value),
    re.Pattern: lambda _walk, value: (value.pattern, value.flags),
    SimpleQueue: _queue,
    **{base: _stream(base) for base in (io.StringIO, io.BytesIO)},
    functools._lru_cache_wrapper: _cache,
    functools.partial: _fields("func", "args", "keywords"),
    property: _fields("fget", "fset", "fdel", "__doc__"),
    types.GenericAlias: _fields("__origin__", "__args__", "__unpacked__"),
    types.FunctionType: _function,
    types.CodeType: lambda _walk, value: lasting(value),
    types.FrameType: _frame,
    types.TracebackType: _traceback,
    types.GetSetDescriptorType: _fields("__objclass__"),
    types.MemberDescriptorType: _fields("__objclass__"),
    types.GeneratorType: _resumable("gi"),
    types.CoroutineType: _resumable("cr"),
    type: _class,
    contextvars.Context: context,
    contextvars.ContextVar: _referents,
    ReferenceType: _weak_reference,
}
_BY_NAME: Final[dict[str, Describer]] = {
    **{f"datetime.{name}": _value for name in "date time datetime timedelta timezone".split()},
    "decimal.Decimal": _value,
    "decimal.Context": _value,
    "builtins.sentinel": _value,
    "builtins.lazy_import": _value,
    "_abc._abc_data": _abstract_class_data,
    **event_loops.BY_NAME,
}
_NAMED: Final = (
    types.BuiltinFunctionType,
    types.MethodWrapperType,
    types.GetSetDescriptorType,
    types.MemberDescriptorType,
)


def describer_of(cls: type, skipped: frozenset[str] = frozenset()) -> Describer:
    """For its instances: what its base in C keeps, and then their attributes, but for these."""
    traits = traits_of_class(cls)
    base: Any = (
        types.BuiltinFunctionType if issubclass(cls, types.BuiltinFunctionType) else traits.base
    )
    native = _native_describer(cls, base)
    if base in _NAMED:
        return lambda walk, value: (value.__name__, native(walk, value))
    slots = [
        member.__get__
        for each in class_mro(cls)[: class_mro(cls).index(traits.base)]
        for name, member in class_namespace(each).items()
        if type(member) is types.MemberDescriptorType and name not in skipped
    ]
    namespace = None if base is type or base is types.FunctionType else traits.namespace
    if not (slots or namespace):
        return native

    def describe(walk: Walk, value: Any) -> object:
        parts = _read(walk, value, slots) if slots else ()
        if namespace and skipped:
            kept = {name: each for name, each in namespace(value).items() if name not in skipped}
            return native(walk, value), parts, tuple(kept), walk.of(kept.values())
        return native(walk, value), parts, namespace and walk.one(namespace(value))

    return describe


def _native_describer(cls: type, base: Any) -> Describer:
    if issubclass(cls, BaseException) and base.__module__ in ("builtins", "_queue"):
        return _exception(base)
    if traits_of_class(cls).kind == kinds.LOCK and base.__module__ == "_thread":
        return _nothing  # its model has its state
    if _BY_CLASS.get(base) is _itself and cls is not base:
        return lambda _walk, value: base.__getnewargs__(value)
    if issubclass(base, tuple) and hasattr(base, "n_fields"):  # C's named tuples have only objects
        return _referents
    if base.__module__ == "itertools" and base not in _BY_CLASS:
        return _in_place(base)
    return _BY_CLASS.get(base) or _BY_NAME.get(f"{base.__module__}.{base.__name__}", _opaque)
