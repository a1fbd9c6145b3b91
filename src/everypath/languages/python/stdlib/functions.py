"""Models for the other C functions and types of the standard library."""

import sys
from collections import OrderedDict
from copyreg import dispatch_table
from dataclasses import replace
from functools import partial
from types import FrameType, FunctionType
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live, rebound
from everypath.languages.python.heap.identity import namespace_number
from everypath.languages.python.heap.kinds import ATOMS, traits_of
from everypath.languages.python.interpreter import FROZEN_DICTS
from everypath.languages.python.memory import (
    attributes,
    consumers,
    granularity,
    interpreter_records,
    iteration,
    operators,
    stages,
    twins,
)
from everypath.languages.python.memory.accesses import hooked, invoke, observe
from everypath.languages.python.memory.addresses import address
from everypath.languages.python.memory.consumers import lazily, walking
from everypath.languages.python.memory.footprints import (
    LOOKS_AT,
    MEASURES,
    READS,
    READS_ATTRIBUTES,
    READS_DEEPLY,
    STORES,
    WRITES,
    Locks,
    reading_all,
    reading_inside,
)
from everypath.languages.python.memory.native_calls import (
    INSPECTING,
    LAZY,
    OPAQUE,
    READING,
    STORING,
    UNKNOWN,
    Uses,
    calling_back,
    taking,
)
from everypath.languages.python.memory.order_marks import (
    are_whole_numbers,
    blind_if,
    have_no_ties,
    make_one_set,
)
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.memory.results import comparing_keys
from everypath.languages.python.memory.set_order import hashing, order_blind, ranking
from everypath.languages.python.memory.stand_ins import Field, Items, is_keyed_lazily
from everypath.languages.python.runtime import current
from everypath.languages.python.sync.lock_reprs import showing_locks
from everypath.languages.python.world.files import is_standard_stream
from everypath.model.accesses import Site
from everypath.model.limits import LimitKind

_MEASURING = Uses(first=MEASURES, locks=Locks.ALL)
_READING_ATTRIBUTES = Uses(first=READS_ATTRIBUTES, rest=READS_ATTRIBUTES)

_ACCESSORS = {"__get__": ("fget", 1), "__set__": ("fset", 2), "__delete__": ("fdel", 1)}
_ATTRIBUTE_HOOKS: dict[str, Any] = {
    "getattr": attributes.read_named,
    "hasattr": attributes.read_named,
    "__getattribute__": attributes.read_named,
    "setattr": attributes.write,
    "__setattr__": partial(attributes.write, itself=True),
    "delattr": attributes.delete,
    "__delattr__": attributes.delete,
    "__get__": attributes.read_named,
    "__set__": partial(attributes.write, itself=True),
    "__delete__": attributes.delete,
}


@models("builtins", "getattr hasattr setattr delattr")
def _attribute_function(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if kwargs or len(args) < 2 or not isinstance(args[1], str):
        return function(*args, **kwargs)
    name = inputs.plain(args[1])
    if live.symbolic and name.startswith("__"):
        args = (inputs.owner_of(args[0], name), *args[1:])
    return function(_ATTRIBUTE_HOOKS[function.__name__](args[0], name, site), name, *args[2:])


@models("*", "__getattribute__ __setattr__ __delattr__")
def _attribute_method(site: Site, method: Any, /, *args: Any) -> Any:
    unbound = vars(method.__objclass__)[method.__name__]
    return _attribute_function(site, unbound, method.__self__, *args)


@models("builtins.member_descriptor", "__get__ __set__ __delete__")
def _slot_method(site: Site, method: Any, /, *args: Any) -> Any:
    """Such as `Point.x.__set__(point, 1)`."""
    if args:
        _ATTRIBUTE_HOOKS[method.__name__](args[0], method.__self__.__name__, site)
    return method(*args)


def _vars(site: Site, _function: Any, /, *args: Any) -> Any:
    if not args:
        interpreter_records.looking_around(sys._getframe(1))
        return sys._getframe(1).f_locals
    return vars(attributes.read_named(args[0], "__dict__", site), *args[1:])


def _dir(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not (args or kwargs):
        interpreter_records.looking_around(sys._getframe(1))
        return sorted(sys._getframe(1).f_locals.keys())
    if args and traits_of(args[0]).kind == kinds.LOCAL:
        args = attributes.read(args[0], "__dict__", site), *args[1:]
    if live.watching and args and traits_of(args[0]).has_attributes:
        observe(site, attributes.names_in, args[0])
    return invoke(function, args, kwargs)


def classifying(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`isinstance` and `type`, once some thread has changed a class or asked for subclasses."""
    if len(args) > 2:
        interpreter_records.making_class(site)
        operators.look(args[-1], site)
        return function(*args[:-3], *_in_module_of(sys._getframe(1), args[-3:]), **kwargs)
    if args:
        attributes.read(args[0], "__class__", site)
    return STORING(site, type, *args, **kwargs) if function is type else function(*args, **kwargs)


def _json_encoder(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The encoder goes on to read whatever its `default` returns."""

    def default(value: Any) -> Any:
        result = operators.look_deeply(hooked(args[1], site)(value), site)
        return inputs.plain_inside(result) if live.symbolic else result

    return invoke(function, (args[0], default, *args[2:]) if len(args) > 1 else args, kwargs)


@models("builtins.object builtins.<record>", "__reduce_ex__ __getstate__")
def _reducing(site: Site, method: Any, /, *args: Any) -> Any:
    """`object.__reduce_ex__` and its kin, which is how `copy` reads an object's slots."""
    if live.watching:
        owner = method.__self__
        observe(site, partial(reading_inside, depth=1), owner)
        if traits_of(owner).member("__slots__") and current.run.is_step(site):  # read one by one
            granularity.doubt(site, reading_inside(owner, 1), owner)
    return invoke(method, args, {})


@models("builtins.BaseException functools.partial", "__reduce__ __reduce_ex__ __getstate__")
def _reducing_holder(site: Site, method: Any, /, *args: Any) -> Any:
    """It hands out its `__dict__` if that was ever asked for, as our hooks do."""
    parts, owner = _reducing(site, method, *args), method.__self__
    namespace = traits_of(owner).namespace
    if type(parts) is not tuple or len(parts) != 3 or not namespace or (names := namespace(owner)):
        return parts
    if type(state := parts[2]) is tuple and len(state) == 4 and state[3] is names:
        return *parts[:2], (*state[:3], None)
    return parts[:2] if state is names else parts


def _formatting(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`str.format`, whose fields can name attributes."""
    fields = [
        field.partition("}")[0].partition(":")[0] for field in str.split(method.__self__, "{")
    ]
    if live.watching and not live.symbolic and any("." in f or "[" in f for f in fields[1:]):
        if method.__name__ == "format_map" and len(args) == 1:
            return method(Field(args[0], site), **kwargs)
        named = {name: Field(value, site) for name, value in kwargs.items()}
        return method(*[Field(value, site) for value in args], **named)
    if method.__name__ == "format_map" and len(args) == 1 and is_keyed_lazily(args[0]):
        return invoke(method, (Items(args[0], site, deeply=True),), kwargs)
    dotted = any("." in field for field in fields[1:])
    names = [name for field in fields[1:] if (name := field.partition("!")[0])]
    model = INSPECTING if len(set(names)) == len(names) else UNKNOWN  # it locks for each field
    return (_READING_ATTRIBUTES if dotted else model)(site, method, *args, **kwargs)


def symbolic_type(site: Site, _function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if len(args) > 2:
        interpreter_records.making_class(site)
        operators.look(args[-1], site)
    return STORING(site, type, *_in_module_of(sys._getframe(1), args), **kwargs)


def _in_module_of(caller: FrameType, args: tuple[Any, ...]) -> tuple[Any, ...]:
    """A new class takes its module's name from the frame that calls `type`."""
    if len(args) != 3 or type(args[2]) not in (dict, *FROZEN_DICTS):
        return args
    module = caller.f_globals.get("__name__")
    return inputs.plain(args[0]), args[1], {"__module__": module, **args[2]}


def _next(site: Site, function: Any, /, *args: Any) -> Any:
    if args and traits_of(args[0]).kind >= kinds.ITERATOR:
        return iteration.advance(site, args[0], function, args)
    return function(*args)


def _print(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if (stream := kwargs.get("file")) is None:
        stream = attributes.read(sys, "stdout", site + "<stream>").stdout
    if stream is not None and not is_standard_stream(stream):
        kwargs["file"] = _HookedStream(stream, site)
    return INSPECTING(site, partial(function, **kwargs), *args)


class _HookedStream:
    """`print` writes each value, separator and line end with a call of its own."""

    def __init__(self, stream: Any, site: Site) -> None:
        self._stream, self._site = stream, site

    def __getattr__(self, name: str) -> Any:
        stream = attributes.read_named(self._stream, name, self._site + "<method>")
        return hooked(getattr(stream, name), self._site)


def _iter(site: Site, function: Any, /, *args: Any) -> Any:
    return (_UNTIL_SENTINEL if len(args) > 1 else LAZY)(site, function, *args)


def _bytes(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """It copies a buffer, and goes through anything else. `bytearray` trusts a list's length."""
    is_buffer = args and traits_of(args[0]).kind >= kinds.BUFFER
    is_unchecked = args and type(args[0]) is list and issubclass(function, bytearray)
    return (UNKNOWN if is_buffer or is_unchecked else _WALKING)(site, function, *args, **kwargs)


def _json_items(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The encoder copies a dict's items under its lock only to sort them."""
    is_flat = (
        args and type(args[0]) is dict and ATOMS.issuperset(map(id, map(type, args[0].values())))
    )
    return (INSPECTING if is_flat and function.__self__.sort_keys else UNKNOWN)(
        site, function, *args, **kwargs
    )


def _changing_constant(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The uses of such an object are not recorded, since nothing else changes it."""
    owner = method.__self__
    if not current.run.alone and traits_of(owner).base is type(owner):
        message = f"{method.__qualname__} is called while other threads could be using the object"
        current.run.limit(LimitKind.UNMODELLED, message)
    return UNKNOWN(site, method, *args, **kwargs)


def _pickling(model: Uses, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """It looks each class and function up by its name, to see that it is the same one."""
    if "obj" in kwargs and not args:
        args = (kwargs.pop("obj"),)
    for module, name in _rebound_in(args[0]) if args else ():
        attributes.read(module, name, site + "<name>")
    if live.watching:
        model = model.touching(reading_all(dispatch_table))
    return model(site, function, *args, **kwargs)


def _unpickling(model: Uses, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Which names it looks up is known only afterwards, from what it made."""
    made = model(site, function, *args, **kwargs)
    for module, name in _rebound_in(made):
        granularity.doubt(site + "<name>", ((namespace_number(module), name, False),), module)
    return made


def _rebound_in(value: Any) -> list[tuple[Any, str]]:
    """The modules and names of its classes and functions, where threads assign such a name."""
    passed: list[Any] = []
    if live.watching and rebound:
        reading_inside(value, -1, passed=passed)
    named = [v if issubclass(type(v), type | FunctionType) else type(v) for v in passed]
    places = dict.fromkeys([(v.__module__, v.__qualname__.partition(".")[0]) for v in named])
    return [(sys.modules[m], name) for m, name in places if name in rebound and m in sys.modules]


def _namespace(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return (_COPYING_PAIRS if args else STORING)(site, function, *args, **kwargs)


def _ordered(site: Site, cls: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Unlike `dict`, it goes through a subclass of `dict` key by key."""
    is_subclass = len(args) == 1 and type(args[0]) is not dict and issubclass(type(args[0]), dict)
    if not (is_subclass and current.run.is_step(site)):
        return _READING_PAIRS(site, cls, *args, **kwargs)
    made = cls()
    twins.update_in_order(site, OrderedDict.update.__get__(made), *args, **kwargs)
    return made


@models("builtins.property", "__get__ __set__ __delete__")
def _accessor(site: Site, method: Any, /, *args: Any) -> Any:
    name, count = _ACCESSORS[method.__name__]
    function = vars(property)[name].__get__(method.__self__)
    is_get = name == "fget"
    fits = (len(args) in (1, 2) and args[0] is not None) if is_get else len(args) == count
    if function is None or not fits:
        return method(*args)
    result = hooked(function, site)(*args[:count])
    return result if is_get else None


def _translating(site: Site, method: Any, /, *args: Any) -> Any:
    """A table with `__missing__` is changed by a look-up."""
    if len(args) == 1 and traits_of(args[0]).is_native("__missing__"):
        return invoke(method, (Items(args[0], site),), {})
    return UNKNOWN(site, method, *args)


def _counting(site: Site, function: Any, /, *args: Any) -> Any:
    is_step = len(args) == 2 and current.run.is_step(site)
    return (twins.count_elements if is_step else _COUNTING)(site, function, *args)


_KEEPING = replace(OPAQUE, first=STORES, rest=STORES)
_PICKLING = Uses(first=READS_ATTRIBUTES, rest=READS_DEEPLY)
_COPYING_PAIRS = consumers.of_pairs(Uses(rest=STORES, iterates=True, locks=Locks.ALL))
_READING_PAIRS = consumers.of_pairs(READING)
_COUNTING = Uses(first=WRITES, iterates=True)
_WALKING = walking(READING)
_SOURCES = slice(1, None)
_UNTIL_SENTINEL = calling_back(consumers.until_sentinel, 0)
_CALLING_LAZILY = calling_back(LAZY, 0)

declare(
    "builtins",
    {
        "vars": _vars,
        "dir": _dir,
        "repr str ascii format": showing_locks(INSPECTING),
        "next": _next,
        "print": _print,
        "id": taking(1, lambda _site, _function, value: address(inputs.plain(value))),
        "len": blind_if(lambda _: True, replace(_MEASURING, invoker=stages.length)),
        "bool": _MEASURING,
        "enumerate zip": lazily(LAZY),
        "reversed": LAZY,
        "iter": _iter,
        "map": lazily(_CALLING_LAZILY, _SOURCES),
        "filter": lazily(consumers.filtering, _SOURCES),
        "list": walking(READING, list),
        "tuple": walking(READING, tuple),
        "bytes bytearray": _bytes,
        "sorted min max": blind_if(have_no_ties, comparing_keys(ranking(consumers.comparing))),
        "sum": blind_if(are_whole_numbers, consumers.comparing),
        "any all": order_blind(consumers.comparing),
        "dict frozendict": _COPYING_PAIRS,
        "set frozenset": blind_if(make_one_set, walking(Uses(collects=True, locks=Locks.ALL), set)),
        "hash": hashing(STORING),
        "slice range object type property staticmethod classmethod method": STORING,
        "mappingproxy": STORING,
        # These look at their caller's frame, so no frame of ours may come between.
        "locals globals eval exec super compile breakpoint __build_class__": None,
        "sentinel __lazy_import__": None,
        "isinstance issubclass callable type.__new__": None,
    },
)
declare("sys", {"_getframe _getframemodulename exc_info exception": None})
declare("typing _typing", {"*": None})
declare("collections", {"deque": _WALKING, "OrderedDict": _ordered, "defaultdict": _READING_PAIRS})
declare(
    "itertools",
    {
        "chain": consumers.chaining,
        "chain.from_iterable": consumers.flattening,
        "starmap": lazily(calling_back(consumers.starmap, 0), _SOURCES),
        "filterfalse takewhile dropwhile": lazily(consumers.filtering, _SOURCES),
        "compress": lazily(consumers.selecting),
        "groupby": lazily(consumers.grouping, slice(1)),
        "accumulate": lazily(calling_back(consumers.accumulating, 1, "func"), slice(1)),
        "product": walking(READING, tuple, slice(None)),
        "permutations combinations combinations_with_replacement": walking(READING, tuple),
        "repeat": STORING,
        "*": lazily(LAZY),
    },
)
declare("_json", {"Encoder": _json_encoder})
declare("_json.Encoder", {"__call__": _json_items})
declare(
    "math",
    {"fsum": _WALKING, "prod": consumers.comparing, "sumprod": walking(READING, None, slice(None))},
)
declare(
    "_pickle",
    {"dumps dump": partial(_pickling, _PICKLING), "loads load": partial(_unpickling, UNKNOWN)},
)
declare("_pickle.Pickler", {"dump": partial(_pickling, replace(_PICKLING, receiver=WRITES))})
declare("_pickle.Unpickler", {"load": partial(_unpickling, OPAQUE)})
declare("types", {"SimpleNamespace": _namespace})
declare("functools", {"partial _lru_cache_wrapper": STORING})
declare("_functools", {"reduce": calling_back(walking(READING, None, slice(1, 2)), 0)})
declare(
    "_bisect",
    {"bisect_left bisect_right insort_left insort_right": comparing_keys(consumers.bisecting)},
)
declare("_heapq", {"*": consumers.sifting})
declare("_struct", {"pack_into": Uses(first=READS, rest=WRITES)})
declare("_collections", {"_count_elements": _counting})

# Methods.
declare(
    "builtins.str",
    {
        "format format_map": showing_locks(_formatting),
        "join": walking(READING, tuple),
        "translate": _translating,
    },
)
declare("builtins.bytes", {"join": replace(consumers.READING_ITEMS, locks=Locks.NONE)})
declare(
    "builtins.BaseException",
    {"__init__ __setstate__": Uses(WRITES, STORES, STORES, locks=Locks.OWN)},
)
declare("_struct.Struct", {"pack_into": Uses(first=WRITES), "__init__": _changing_constant})

declare("builtins.tuple", {"__new__": walking(READING, tuple, _SOURCES)})
declare("builtins.frozenset builtins.frozendict builtins.bytes array.array", {"__new__": Uses()})
declare("builtins.str", {"__new__": INSPECTING})
declare(
    "<class>",
    {
        "from_bytes fromhex": Uses(),
        "fromkeys": walking(replace(READING, rest=STORES), set),
        "<other>": STORING,
    },
)
for _constant in "object int float complex range slice function method property".split():
    declare(f"builtins.{_constant}", {"*": STORING})
declare(
    """builtins.str builtins.bytes datetime.date datetime.time datetime.timedelta datetime.timezone
    decimal.Decimal re.Pattern _struct.Struct""",
    {"*": UNKNOWN},
)
# Coroutines, context variables and the like keep state that only one thread should use.
for _owners, _model in ("builtins.<plain> _contextvars.<plain>", STORING), ("<plain>", UNKNOWN):
    declare(_owners, {"get __init__": _model, "*": replace(_model, hidden_effect=True)})
declare("<opaque>", {"*": OPAQUE})
declare("_asyncio.<opaque>", {"*": _KEEPING})
declare(
    "xml.etree.ElementTree.Element",
    {"get items keys find findall findtext iter iterfind itertext": Uses(LOOKS_AT, STORES, STORES)},
)
