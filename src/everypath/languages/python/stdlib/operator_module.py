"""The `operator` module, whose functions go through the same hooks as the operators."""

from functools import partial
from operator import concat, itemgetter, methodcaller
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.instrument.expressions import OPERATOR_NAMES
from everypath.languages.python.memory import attributes, in_place, items, membership, operators
from everypath.languages.python.memory.accesses import hooked
from everypath.languages.python.memory.native_calls import UNKNOWN, taking
from everypath.languages.python.memory.registry import declare
from everypath.model.accesses import Site


def _subscripting(site: Site, function: Any, /, container: Any, *args: Any) -> Any:
    return function(items.item(container, site), *args)


def _applying(hook: Any, site: Site, _function: Any, /, left: Any, right: Any) -> Any:
    return hook(left, right, site)


def _containing(site: Site, _function: Any, /, container: Any, wanted: Any) -> Any:
    return membership.contains(wanted, container, site)


def _updating(site: Site, function: Any, /, target: Any, value: Any) -> Any:
    if traits_of(target).kind == kinds.FOREIGN:
        return function(in_place.updating(target, site), value)
    return function(target, in_place.operand(target, value, f"__{function.__name__}__", site))


def _concatenating(site: Site, function: Any, /, left: Any, right: Any) -> Any:
    name = "__add__" if function is concat else "__iadd__"
    traits = traits_of(left)
    if kinds.LIST <= traits.kind <= kinds.BUFFER and traits.is_native(name):
        return hooked(getattr(left, name), site)(right)
    return UNKNOWN(site, function, left, right)


def _calling(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return hooked(args[0], site)(*args[1:], **kwargs) if args else function(**kwargs)


def _apply_getter(site: Site, call: Any, /, target: Any) -> Any:
    getter = call.__self__
    if type(getter) is itemgetter:
        return getter(items.item(target, site))
    maker, arguments = getter.__reduce__()
    if type(getter) is methodcaller:
        if type(maker) is partial:
            name, keywords = maker.args[0], maker.keywords
        else:
            name, arguments, keywords = arguments[0], arguments[1:], {}
        method = getattr(attributes.read_named(target, name, site), name)
        return hooked(method, site)(*arguments, **keywords)
    values = []
    for path in arguments:
        value = target
        for name in path.split("."):
            value = getattr(attributes.read_named(value, name, site), name)
        values.append(value)
    return values[0] if len(values) == 1 else tuple(values)


declare(
    "_operator",
    {
        "getitem delitem": taking(2, _subscripting),
        "setitem": taking(3, _subscripting),
        "contains": taking(2, _containing),
        in_place.NAMES: taking(2, _updating),
        "concat iconcat": taking(2, _concatenating),
        "call": _calling,
        **{name: taking(2, partial(_applying, operators.binary(name))) for name in OPERATOR_NAMES},
    },
)
for _getter in ("attrgetter", "itemgetter", "methodcaller"):
    declare(f"operator.{_getter}", {"__call__": taking(1, _apply_getter)})
