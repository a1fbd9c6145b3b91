"""Models for the other C functions and types of the standard library."""

import sys
from dataclasses import replace
from functools import partial
from types import FrameType
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory import (
    attributes,
    consumers,
    interpreter_records,
    iteration,
    operators,
)
from everypath.languages.python.memory.accesses import hooked, invoke, observe
from everypath.languages.python.memory.addresses import address
from everypath.languages.python.memory.footprints import (
    MEASURES,
    READS,
    READS_ATTRIBUTES,
    STORES,
    WRITES,
    reading_inside,
)
from everypath.languages.python.memory.native_calls import (
    INSPECTING,
    LAZY,
    OPAQUE,
    READING,
    STORING,
    Uses,
    calling_back,
    taking,
)
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.memory.set_order import order_blind, ranking
from everypath.languages.python.sync.lock_reprs import showing_locks
from everypath.languages.python.world.files import is_standard_stream
from everypath.model.accesses import Site

_MEASURING = Uses(first=MEASURES)
_READING_ATTRIBUTES = Uses(first=READS_ATTRIBUTES, rest=READS_ATTRIBUTES)
_PICKLING = Uses(first=READS_ATTRIBUTES, rest=WRITES)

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
        return sys._getframe(1).f_locals
    return vars(attributes.read_named(args[0], "__dict__", site), *args[1:])


def _dir(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not (args or kwargs):
        return sorted(sys._getframe(1).f_locals.keys())
    if live.watching and args and traits_of(args[0]).has_attributes:
        observe(site, attributes.names_in, args[0])
    return invoke(function, args, kwargs)


def classifying(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`isinstance` and `type`, once some thread has changed a class or asked for subclasses."""
    if len(args) > 2:
        interpreter_records.making_class(site)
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
        observe(site, partial(reading_inside, depth=1), method.__self__)
    return invoke(method, args, {})


def _formatting(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`str.format`, whose fields can name attributes."""
    fields = [
        field.partition("}")[0].partition(":")[0] for field in str.split(method.__self__, "{")
    ]
    dotted = any("." in field for field in fields[1:])
    return (_READING_ATTRIBUTES if dotted else INSPECTING)(site, method, *args, **kwargs)


def symbolic_type(site: Site, _function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if len(args) > 2:
        interpreter_records.making_class(site)
    return STORING(site, type, *_in_module_of(sys._getframe(1), args), **kwargs)


def _in_module_of(caller: FrameType, args: tuple[Any, ...]) -> tuple[Any, ...]:
    """A new class takes its module's name from the frame that calls `type`."""
    if len(args) != 3 or type(args[2]) is not dict:
        return args
    module = caller.f_globals.get("__name__")
    return inputs.plain(args[0]), args[1], {"__module__": module, **args[2]}


def _next(site: Site, function: Any, /, *args: Any) -> Any:
    if args and traits_of(args[0]).kind >= kinds.ITERATOR:
        return iteration.advance(site, args[0], function, args)
    return function(*args)


def _print(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    stream = kwargs.get("file") or attributes.read(sys, "stdout", site).stdout
    if traits_of(stream).kind >= kinds.OPAQUE and not is_standard_stream(stream):
        kwargs["file"] = _HookedStream(stream, site)
    return INSPECTING(site, partial(function, **kwargs), *args)


class _HookedStream:
    """`print` writes each value, separator and line end with a call of its own."""

    def __init__(self, stream: Any, site: Site) -> None:
        self._stream, self._site = stream, site

    def __getattr__(self, name: str) -> Any:
        return hooked(getattr(self._stream, name), self._site)


def _iter(site: Site, function: Any, /, *args: Any) -> Any:
    return (_CALLING_LAZILY if len(args) > 1 else LAZY)(site, function, *args)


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
        "len bool": _MEASURING,
        "enumerate zip reversed": LAZY,
        "iter": _iter,
        "map": _CALLING_LAZILY,
        "filter": calling_back(consumers.filtering, 0),
        "list tuple": READING,
        "sorted min max": ranking(calling_back(consumers.comparing, "key")),
        "sum": consumers.comparing,
        "any all": order_blind(consumers.comparing),
        "dict": consumers.of_pairs(Uses(rest=STORES)),
        "set frozenset": Uses(collects=True),
        "hash slice range object type property staticmethod classmethod method": STORING,
        "mappingproxy memoryview": STORING,
        # These look at their caller's frame, so no frame of ours may come between.
        "locals globals eval exec super compile breakpoint __build_class__": None,
        "isinstance issubclass callable type.__new__": None,
    },
)
declare("sys", {"_getframe _getframemodulename exc_info exception getrefcount": None})
declare("typing _typing", {"*": None})
declare("collections", {"deque": READING, "OrderedDict defaultdict": consumers.of_pairs(Uses())})
declare(
    "itertools",
    {
        "chain": consumers.chaining,
        "chain.from_iterable": consumers.flattening,
        "starmap": calling_back(consumers.starmap, 0),
        "filterfalse": calling_back(consumers.filtering, 0),
        "takewhile dropwhile": _CALLING_LAZILY,
        "groupby accumulate": calling_back(LAZY, 1, "key"),
        "product permutations combinations combinations_with_replacement": READING,
        "*": LAZY,
    },
)
declare("_json", {"Encoder": _json_encoder})
declare("_pickle", {"dumps": Uses(first=READS_ATTRIBUTES), "dump": _PICKLING})
declare("types", {"SimpleNamespace": STORING})
declare("functools", {"partial _lru_cache_wrapper": STORING})
declare("_functools", {"reduce": calling_back(READING, 0)})
declare("_bisect", {"insort_left insort_right": consumers.ordering})
declare("_heapq", {"*": consumers.ordering})
declare("_struct", {"pack_into": Uses(first=READS, rest=WRITES)})
declare("_collections", {"_count_elements": Uses(first=WRITES)})
# These modules' results depend on their arguments alone. Any other's may depend on the world.
declare(
    """builtins sys math cmath _operator operator _functools functools _bisect _struct _json _pickle
    marshal binascii _codecs _hashlib zlib unicodedata _string _sre _abc _stat _weakref weakref
    _collections collections types decimal datetime _contextvars _queue _thread""",
    {"*": INSPECTING},
)
declare("<stdlib>", {"*": replace(INSPECTING, outside=True)})

# Methods.
declare("builtins.str", {"format format_map": showing_locks(_formatting), "join": READING})
declare("builtins.bytes", {"join": consumers.READING_ITEMS})  # which may be bytearrays
declare("builtins.BaseException", {"add_note": Uses(receiver=WRITES)})
declare("_struct.Struct", {"pack_into": Uses(first=WRITES)})
declare("_contextvars.Context", {"run": calling_back(OPAQUE, 0)})
declare("builtins.tuple builtins.frozenset builtins.bytes builtins.str", {"__new__": Uses()})
declare("<class>", {"from_bytes fromhex": Uses(), "fromkeys": READING, "<other>": STORING})
for _constant in "object int float complex range slice function method property".split():
    declare(f"builtins.{_constant}", {"*": STORING})
declare(
    """builtins.str builtins.bytes datetime.date datetime.time datetime.timedelta datetime.timezone
    decimal.Decimal re.Pattern re.Match _struct.Struct""",
    {"*": INSPECTING},
)
# Coroutines, context variables and the like keep state that only one thread should use.
for _owners, _model in ("builtins.<plain> _contextvars.<plain>", STORING), ("<plain>", INSPECTING):
    declare(_owners, {"get __init__": _model, "*": replace(_model, hidden_effect=True)})
declare("<opaque>", {"*": OPAQUE})
