"""Models for the C functions and types of the standard library."""

import sys
import warnings
from dataclasses import replace
from functools import partial
from types import FrameType
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap import identity, kinds
from everypath.languages.python.heap.flags import live, old
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.instrument.expressions import OPERATOR_NAMES
from everypath.languages.python.memory import attributes, consumers, items, iteration, operators
from everypath.languages.python.memory.accesses import hooked, invoke, observe
from everypath.languages.python.memory.footprints import (
    MEASURES,
    READS,
    READS_ATTRIBUTES,
    STORES,
    WRITES,
    reading_inside,
)
from everypath.languages.python.memory.native_calls import (
    CHANGING_FIRST,
    INSPECTING,
    LAZY,
    READING,
    STORING,
    Model,
    Uses,
    named,
    taking,
)
from everypath.languages.python.memory.set_order import address
from everypath.languages.python.stdlib import weakrefs
from everypath.languages.python.sync import threads, timing
from everypath.languages.python.sync.lock_reprs import showing_locks
from everypath.languages.python.world import foreign, randomness, unmodelled
from everypath.languages.python.world.files import is_standard_stream
from everypath.model.accesses import Site

# These look at their caller's frame, so no frame of ours may come between.
_FRAME_BOUND = frozenset(
    """builtins.locals builtins.globals builtins.eval builtins.exec builtins.super
    builtins.compile builtins.__import__ builtins.breakpoint builtins.__build_class__
    builtins.isinstance builtins.issubclass builtins.callable sys._getframe sys._getframemodulename
    sys.exc_info sys.exception sys.getrefcount _warnings.warn""".split()
)
_PURE_MODULES = frozenset(
    """builtins sys math cmath _operator operator itertools _functools functools _heapq _bisect
    _struct _json _pickle marshal binascii _codecs _hashlib zlib unicodedata _string _sre _abc
    _stat _weakref weakref _collections collections types decimal datetime _contextvars _queue
    _thread""".split()
)
_MEASURING = Uses(first=MEASURES)
_READING_ATTRIBUTES = Uses(first=READS_ATTRIBUTES, rest=READS_ATTRIBUTES)
_PICKLING = Uses(first=READS_ATTRIBUTES, rest=WRITES)
_OUTSIDE = Uses(first=INSPECTING.first, rest=INSPECTING.rest, outside=True)
_FOREIGN = Uses(first=WRITES, rest=WRITES, outside=True, invoker=foreign.watch.as_needed)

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


def attribute_function(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if kwargs or len(args) < 2 or not isinstance(args[1], str):
        return function(*args, **kwargs)
    name = inputs.plain(args[1])
    return function(_ATTRIBUTE_HOOKS[function.__name__](args[0], name, site), name, *args[2:])


def attribute_method(site: Site, method: Any, /, *args: Any) -> Any:
    unbound = vars(method.__objclass__)[method.__name__]
    return attribute_function(site, unbound, method.__self__, *args)


def slot_method(site: Site, method: Any, /, *args: Any) -> Any:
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
    """`isinstance` and `type`, once some thread has been seen to change an object's class."""
    if args:
        attributes.read(args[0], "__class__", site)
    if function is type:
        return STORING(site, type, *_in_module_of(sys._getframe(1), args), **kwargs)
    return function(*args, **kwargs)


def _json_encoder(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The encoder goes on to read whatever its `default` returns."""

    def default(value: Any) -> Any:
        result = operators.look_deeply(hooked(args[1], site)(value), site)
        return inputs.plain_inside(result) if live.symbolic else result

    return invoke(function, (args[0], default, *args[2:]) if len(args) > 1 else args, kwargs)


def reducing(site: Site, method: Any, /, *args: Any) -> Any:
    """`object.__reduce_ex__` and its kin, which is how `copy` reads an object's slots."""
    if live.watching:
        observe(site, partial(reading_inside, depth=1), method.__self__)
    return invoke(method, args, {})


def formatting(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`str.format`, whose fields can name attributes."""
    fields = [
        field.partition("}")[0].partition(":")[0] for field in str.split(method.__self__, "{")
    ]
    dotted = any("." in field for field in fields[1:])
    return (_READING_ATTRIBUTES if dotted else INSPECTING)(site, method, *args, **kwargs)


def symbolic_type(site: Site, _function: Any, /, *args: Any, **kwargs: Any) -> Any:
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


def _collect(_site: Site, _function: Any, /, generation: int = 2) -> int:
    if live.run.tracer:
        live.run.tracer.settle()  # it holds the last thing written
    kinds.forget_classes(old)
    return identity.collect_cycles(generation)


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


def before_warning(site: Site) -> None:
    """`warnings.warn` counts its caller's frames, so it has no model. This is what it reads."""
    if live.watching:
        for name in ("filters", "showwarning", "_showwarnmsg_impl"):
            attributes.read(warnings, name, site)
        operators.look(warnings.filters, site)


def _subscripting(site: Site, function: Any, /, container: Any, *args: Any) -> Any:
    return function(items.item(container, site), *args)


def _applying(hook: Any, site: Site, _function: Any, /, left: Any, right: Any) -> Any:
    return hook(left, right, site)


def _containing(site: Site, _function: Any, /, container: Any, wanted: Any) -> Any:
    return iteration.contains(wanted, container, site)


def _in_place(site: Site, function: Any, /, target: Any, value: Any) -> Any:
    return function(operators.updating(target, site), value)


_MODELS: dict[str, Model] = {
    **named(
        "builtins",
        ("getattr hasattr setattr delattr", attribute_function),
        ("vars", _vars),
        ("dir", _dir),
        ("repr str ascii format", showing_locks(INSPECTING)),
        ("next", _next),
        ("print", _print),
        ("id", taking(1, lambda _site, _function, value: address(inputs.plain(value)))),
        ("len bool", _MEASURING),
        ("iter enumerate zip map reversed", LAZY),
        ("filter", consumers.filtering),
        ("list tuple", READING),
        ("sorted min max sum any all", consumers.comparing),
        ("dict", consumers.of_pairs(Uses(rest=STORES))),
        ("set frozenset", Uses(collects=True)),
        ("hash slice range object type property staticmethod classmethod method", STORING),
        ("mappingproxy memoryview", STORING),
    ),
    **named(
        "collections", ("deque", READING), ("OrderedDict defaultdict", consumers.of_pairs(Uses()))
    ),
    **named(
        "itertools",
        ("chain", consumers.chaining),
        ("starmap", consumers.starmap),
        ("filterfalse", consumers.filtering),
        ("product permutations combinations combinations_with_replacement", READING),
    ),
    **named("_json", ("Encoder", _json_encoder)),
    **named("_pickle", ("dumps", Uses(first=READS_ATTRIBUTES)), ("dump", _PICKLING)),
    **named("types", ("SimpleNamespace", STORING)),
    **named("functools", ("partial _lru_cache_wrapper", STORING)),
    **named("_functools", ("reduce", READING)),
    **named("_bisect", ("insort_left insort_right", consumers.ordering)),
    **named("_struct", ("pack_into", Uses(first=READS, rest=WRITES))),
    **named("_collections", ("_count_elements", Uses(first=WRITES))),
    **named("weakref", ("ReferenceType", weakrefs.make)),
    **named("_weakref", ("proxy", weakrefs.make), ("_remove_dead_weakref", CHANGING_FIRST)),
    **named("gc", ("collect", _collect)),
    **named(
        "_operator",
        ("getitem delitem", taking(2, _subscripting)),
        ("setitem", taking(3, _subscripting)),
        ("contains", taking(2, _containing)),
        ("iadd isub imul ior iand ixor iconcat", taking(2, _in_place)),
        *[(name, taking(2, partial(_applying, operators.binary(name)))) for name in OPERATOR_NAMES],
    ),
    **timing.FUNCTIONS,
    **threads.FUNCTIONS,
    **randomness.FUNCTIONS,
    **unmodelled.FUNCTIONS,
}


def function_model(module: str, name: str) -> Model | None:
    """None for a function that must be called directly."""
    qualified = f"{module}.{name}"
    if qualified in _FRAME_BOUND or module in ("typing", "_typing"):
        return None
    if qualified in _MODELS:
        return _MODELS[qualified]
    if module == "itertools":
        return LAZY
    if module == "_heapq":
        return consumers.ordering
    if module in _PURE_MODULES:
        return INSPECTING
    if module in foreign.STANDARD_MODULES:
        return replace(_OUTSIDE, invoker=foreign.watch.closely)
    return _OUTSIDE if module.partition(".")[0] in sys.stdlib_module_names else _FOREIGN
