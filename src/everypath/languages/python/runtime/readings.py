"""Numbers and dates that come from the clock, and tell when they are compared.

Each is an instance of a subclass that passes for the real type, so C code reads it as it is. It
carries its trend through arithmetic. A run that confirms or replays a failure has plain values.
"""

import math
import operator
import sys
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, Final

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live
from everypath.languages.python.inputs.proxies import answers_itself, is_proxy
from everypath.languages.python.runtime import lost_time, trends
from everypath.languages.python.runtime.trends import Trend, total

_MICROSECOND: Final = timedelta(microseconds=1)
_PLAIN: Final[dict[type, Callable[[Any], Any]]] = {
    float: float.__float__,
    int: int.__int__,
    timedelta: timedelta.__pos__,
    datetime: lambda value: datetime.combine(datetime.date(value), datetime.timetz(value)),
}
_OPERANDS: Final = frozenset(map(id, (*_PLAIN, bool)))
# The real type of each subclass, by the subclass's id, and the reverse.
BASES: Final[dict[int, type]] = {}
_SUBCLASSES: Final[dict[int, Any]] = {}
_MIRRORS: Final = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}


def plain(value: Any) -> Any:
    base = BASES.get(id(type(value)))
    return value if base is None else _PLAIN[base](value)


def trend_of(value: Any) -> Trend | None:
    return getattr(value, "trend_", None) if id(type(value)) in BASES else None


def following(trend: Trend | None, value: Any) -> Any:
    """The plain value, made to carry the trend if it can."""
    cls = _SUBCLASSES.get(id(type(value)))
    if trend is None or cls is None or not live.on:
        return value
    if type(value) is datetime:
        result = cls.combine(value.date(), value.timetz())
    else:
        result = cls(0, 0, value // _MICROSECOND) if type(value) is timedelta else cls(value)
    result.trend_ = trend
    return result


def _is_left_to(other: Any, base: type, mirror: str) -> bool:
    """Whether an operand of another type can be asked, as the plain value would have it be."""
    is_kin = is_proxy(other) or issubclass(type(other), (base, int))
    return not is_kin and answers_itself(other, f"__{mirror}__")


def _size(value: Any) -> float:
    """A plain value in the unit of its slopes."""
    if type(value) is timedelta:
        return value.total_seconds()
    return float(value) if abs(value) < 1e300 else math.inf if value > 0 else -math.inf


def _comparison(name: str, base: type) -> Callable[[Any, Any], Any]:
    holds = getattr(operator, name)

    def method(self: Any, other: Any) -> Any:
        a, b = plain(self), plain(other)
        if id(type(b)) not in _OPERANDS:
            is_left = _is_left_to(b, base, _MIRRORS[name])
            return NotImplemented if is_left else holds(plain(self), b)
        truth = holds(a, b)
        if live.on and (trend := total(trend_of(self), trend_of(other), -1)):
            try:
                difference = _size(a - b)
            except (TypeError, OverflowError):  # they are unequal whatever the time
                return truth
            trends.compared(trend, difference, holds)
        return truth

    return method


def _product(x: Trend | None, y: Trend | None, a: Any, b: Any) -> Trend | None:
    if x and y:
        return total(x.curved(), y)
    trend, factor = x or y, _size(b if x else a)
    return trend.scaled(factor) if trend and factor and math.isfinite(factor) else None


def _quotient(x: Trend | None, y: Trend | None, _a: Any, b: Any) -> Trend | None:
    return total(x, y.curved()) if y else _product(x, None, None, 1 / _size(b))


def _floor(x: Trend | None, y: Trend | None, a: Any, b: Any) -> Trend | None:
    trend = _quotient(x, y, a, b)
    if type(a) is timedelta and type(b) is int:
        return trend
    return trend and trend.rounded(_size(a) / _size(b) % 1)


def _remainder(x: Trend | None, y: Trend | None, _a: Any, _b: Any) -> Trend | None:
    return total(x and x.curved(), y and y.curved())


_ARITHMETIC: Final[dict[str, Callable[[Trend | None, Trend | None, Any, Any], Trend | None]]] = {
    "add": lambda x, y, _a, _b: total(x, y),
    "sub": lambda x, y, _a, _b: total(x, y, -1),
    "mul": _product,
    "truediv": _quotient,
    "floordiv": _floor,
    "mod": _remainder,
    "pow": _remainder,
}


def _arithmetic(name: str, base: type, reflected: bool) -> Callable[..., Any]:
    apply, derive = getattr(operator, name), _ARITHMETIC[name]
    mirror = name if reflected else f"r{name}"

    def method(self: Any, other: Any, *modulus: Any) -> Any:
        left, right = (other, self) if reflected else (self, other)
        a, b = plain(left), plain(right)
        if modulus:
            return pow(plain(left), b, *modulus)
        if id(type(a)) not in _OPERANDS or id(type(b)) not in _OPERANDS:
            is_left = _is_left_to(other, base, mirror)
            return NotImplemented if is_left else apply(plain(left), plain(right))
        result, x, y = apply(a, b), trend_of(left), trend_of(right)
        return following(derive(x, y, a, b), result) if live.on and (x or y) else result

    return method


def whole(value: Any, function: Callable[[Any], Any], shift: float = 0) -> Any:
    trend, number = trend_of(value), plain(value)
    result = function(number)
    if trend and type(number) is float:
        trend = trend.rounded((number + shift) % 1)
    return following(trend, result)


def _round(self: Any, digits: Any = None) -> Any:
    if digits is None:
        return whole(self, round, 0.5)
    result, trend = round(plain(self), digits), trend_of(self)
    if not trend or not -18 < digits < 18:
        return following(trend, result)
    unit = 10.0**digits
    return following(
        trend.scaled(unit).rounded((plain(self) * unit + 0.5) % 1).scaled(1 / unit), result
    )


def _keeping(name: str) -> Callable[..., Any]:
    """A method whose result moves with its object, second for second."""
    return lambda self, *args, **kwargs: following(
        trend_of(self), getattr(plain(self), name)(*args, **kwargs)
    )


def _replace(self: Any, *args: Any, **fields: Any) -> Any:
    result, trend = plain(self).replace(*args, **fields), trend_of(self)
    changed = fields.keys() - {"tzinfo", "fold"}
    if trend and changed == {"microsecond"} and not args:
        return following(trend.rounded(plain(self).microsecond / 1e6), result)
    return following(trend and trend.curved() if changed or args else trend, result)


def _field(name: str, unit: float) -> property:
    """The days, seconds or microseconds of a `timedelta`."""

    def get(self: Any) -> Any:
        trend, fraction = trend_of(self), _size(plain(self)) / unit % 1
        return following(
            trend and trend.scaled(1 / unit).rounded(fraction), getattr(plain(self), name)
        )

    return property(get)


def _plain_field(name: str) -> property:
    return property(lambda self: getattr(plain(self), name))


_SIGNED: Final[dict[str, Any]] = {
    "__bool__": lambda self: self != type(plain(self))(),
    "__neg__": lambda self: following(total(None, trend_of(self), -1), -plain(self)),
    "__pos__": lambda self: self,
    "__abs__": lambda self: following(
        total(None, trend_of(self), -1 if _size(plain(self)) < 0 else 1), abs(plain(self))
    ),
    "__divmod__": lambda self, other: (self // other, self % other),
}
_NUMERIC: Final[dict[str, Any]] = _SIGNED | {
    "__round__": _round,
    "__floor__": lambda self: whole(self, math.floor),
    "__ceil__": lambda self: whole(self, math.ceil),
    "__trunc__": lambda self: whole(self, math.trunc),
}
_MEMBERS: Final[dict[type, dict[str, Any]]] = {
    float: _NUMERIC,
    int: _NUMERIC,
    timedelta: _SIGNED
    | {
        "total_seconds": _keeping("total_seconds"),
        "days": _field("days", 86_400),
        "seconds": _field("seconds", 1),
        "microseconds": _field("microseconds", 1e-6),
    },
    datetime: {
        "timestamp": _keeping("timestamp"),
        "astimezone": _keeping("astimezone"),
        "replace": _replace,
        **{name: _plain_field(name) for name in ("hour", "minute", "second", "microsecond")},
        # sqlite3 looks its adapters up by the exact type.
        "__conform__": lambda self, protocol: sys.modules["_sqlite3"].adapt(
            plain(self), protocol, None
        ),
    },
}


def _hash(self: Any) -> int:
    """Readings that differ in their hashes are never compared."""
    if live.on and (trend := trend_of(self)) and not trend.period:
        lost_time.note_distinct()
    return hash(plain(self))


def _subclass(base: type) -> type:
    def reduce(self: Any, protocol: int) -> Any:
        value = plain(self)
        return (base, (value,)) if base in (int, float) else value.__reduce_ex__(protocol)

    members = _MEMBERS[base] | {
        "__class__": property(lambda _: base),
        "__hash__": _hash,
        "__repr__": lambda self: repr(plain(self)),
        "__format__": lambda self, spec: format(plain(self), spec),
        "__reduce_ex__": reduce,
        **{f"__{name}__": _comparison(name, base) for name in _MIRRORS},
        **{
            f"__{'r' * reflected}{name}__": _arithmetic(name, base, reflected)
            for name in _ARITHMETIC
            for reflected in (False, True)
            if hasattr(base, f"__{name}__")
        },
    }
    if base is not int:  # whose subclasses can have no slots
        members["__slots__"] = ("trend_",)
    return type(base.__name__, (base,), members | {"__module__": base.__module__})


for _base in _PLAIN:
    _class = _SUBCLASSES[id(_base)] = _subclass(_base)
    BASES[id(_class)] = _base
    kinds.treat_alike(_class, _base)
