"""Symbolic `int`, and `bool`, which is one."""

import math
import operator
import sys
from collections.abc import Callable
from typing import Any, Final

from everypath.languages.python.inputs import algebra
from everypath.languages.python.inputs.algebra import add, combine, compare, either, opposite, sub
from everypath.languages.python.inputs.decisions import branch, current, pin
from everypath.languages.python.inputs.proxies import (
    Proxy,
    answers_itself,
    as_key,
    is_proxy,
    peek,
    pinning,
    plain,
)
from everypath.model.terms import Operand, Term

# Models of named methods, and of `/`, which the modules that know their result types fill in.
METHODS: Final[dict[str, Callable[..., Any]]] = {}

_LARGEST_POWER: Final = 16


class SymbolicInt(Proxy, stands_for=int):
    __slots__ = ("term_",)

    def __init__(self, concrete: int, term: Operand) -> None:
        self.concrete_ = concrete
        self.term_ = term
        self.run_ = current()
        self.recheck_ = None

    def pin_(self) -> None:
        pin(compare("eq", self.term_, self.concrete_))
        self.term_ = self.concrete_

    def show_(self) -> None:
        if self.run_.open and self.run_.magnitudes.of(number_of(self)) == math.inf:
            self.run_.host.rest_on("that no integer has too many digits to be formatted")

    def __getattr__(self, name: str) -> Any:
        # A Decimal asks for the numerator when it is compared, from C, and needs a real int.
        if name == "real" or (name == "numerator" and name in sys._getframe(1).f_code.co_names):
            return self.__pos__()
        if name in ("imag", "denominator", "from_bytes"):
            return getattr(self.concrete_, name)
        if name in METHODS:
            return lambda *args, **kwargs: METHODS[name](self, *args, **kwargs)
        return super().__getattr__(name)

    def __bool__(self) -> bool:
        return branch(condition_of(self), bool(self.concrete_))

    def __index__(self) -> int:
        return int(as_key(self))

    def __pos__(self) -> int:
        return integer(+self.concrete_, number_of(self))

    def __neg__(self) -> int:
        return integer(-self.concrete_, sub(0, number_of(self)))

    def __invert__(self) -> int:
        return integer(~self.concrete_, sub(-1, number_of(self)))

    def __abs__(self) -> int:
        term = number_of(self)
        return integer(abs(self.concrete_), either(compare("lt", term, 0), sub(0, term), term))

    def __round__(self, digits: int | None = None) -> int:
        if digits is None or operator.index(digits) >= 0:
            return self.__pos__()
        return int(round(plain(self), plain(digits)))

    __trunc__ = __floor__ = __ceil__ = __pos__
    __int__ = pinning(int)
    __float__ = pinning(float)


class SymbolicBool(SymbolicInt, stands_for=bool):
    """Its term is a condition."""

    __slots__ = ()

    def pin_(self) -> None:
        self.term_ = branch(self.term_, self.concrete_)


def integer(concrete: int, term: Operand) -> int:
    return SymbolicInt(concrete, term) if isinstance(term, Term) else concrete  # type: ignore[return-value]


def boolean(concrete: bool, term: Operand) -> bool:
    return SymbolicBool(concrete, term) if isinstance(term, Term) else concrete  # type: ignore[return-value]


def is_integer(value: object) -> bool:
    return type(value) in (int, bool, SymbolicInt, SymbolicBool)


def number_of(value: Any) -> Operand:
    kind = type(value)
    if kind is SymbolicInt and value.run_.open:
        return value.term_  # type: ignore[no-any-return]
    if kind is SymbolicBool and value.run_.open:
        return either(value.term_, 1, 0)
    return int.__int__(peek(value))


def condition_of(value: Any) -> Operand:
    if type(value) is SymbolicBool and value.run_.open:
        return value.term_
    return opposite(compare("eq", number_of(value), 0))


def fits(value: int, largest: int = sys.maxsize) -> bool:
    """Whether C can hold it in a signed integer. It branches only if that is in doubt."""
    if not is_proxy(value) or current().magnitudes.of(number_of(value)) <= largest:
        return bool(-largest - 1 <= peek(value) <= largest)
    return bool(value <= largest and value >= -largest - 1)


def narrow(value: int, low: int, high: int) -> int:
    """The concrete value of one known to lie in the range. Unlike a pin, it has no cap."""
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if value <= middle else (middle + 1, high)
    return low


def _exact(function: Callable[[int, int], int], name: str) -> Callable[[int, int], int]:
    def model(a: int, b: int) -> int:
        if name in ("floordiv", "mod"):
            bool(b)  # a zero divisor is a branch
        result = function(peek(a), peek(b))
        if type(result) is bool:
            conditions = [condition_of(a), condition_of(b)]
            if name == "bitxor":
                return boolean(result, opposite(compare("eq", number_of(a), number_of(b))))
            return boolean(
                result, (algebra.all_of if name == "bitand" else algebra.any_of)(conditions)
            )
        x, y = number_of(a), number_of(b)
        term = add(x, y) if name == "add" else sub(x, y) if name == "sub" else combine(name, x, y)
        return integer(result, term)

    return model


def _shift(function: Callable[[int, int], int], name: str) -> Callable[[int, int], int]:
    def model(a: int, count: int) -> int:
        if count < 0:
            return function(peek(a), peek(count))
        result = function(peek(a), plain(count))
        if peek(count) > 4096:
            return function(plain(a), peek(count))
        return integer(result, combine(name, number_of(a), 1 << peek(count)))

    return model


def _power(base: Any, exponent: int) -> Any:
    exponent = plain(exponent)
    if not 0 <= exponent <= _LARGEST_POWER:
        return plain(base) ** exponent
    return math.prod([base] * exponent)


def _comparison(function: Callable[[Any, Any], bool]) -> Callable[[int, int], bool]:
    name, swapped, negated = {
        operator.eq: ("eq", False, False),
        operator.ne: ("eq", False, True),
        operator.lt: ("lt", False, False),
        operator.le: ("le", False, False),
        operator.gt: ("lt", True, False),
        operator.ge: ("le", True, False),
    }[function]

    def model(a: int, b: int) -> bool:
        x, y = number_of(a), number_of(b)
        term = compare(name, y, x) if swapped else compare(name, x, y)
        return boolean(function(peek(a), peek(b)), opposite(term) if negated else term)

    return model


def called_by_name(method: Any) -> Any:
    """`n.__add__(0.5)` gives up, where the operator goes on to ask the float."""
    if not (is_proxy(number := method.__self__) and is_integer(number)):
        return method
    if method.__func__.__qualname__ != f"{_method.__name__}.<locals>.method":
        return method
    return lambda other, *rest: method(other, *rest) if isinstance(other, int) else NotImplemented


def _method(
    function: Callable[..., Any], model: Callable[[Any, Any], Any], mirror: str, reflected: bool
) -> Callable[..., Any]:
    """`mirror` names the method that the other operand would be asked for."""
    compares = function.__name__ in _MIRRORS

    def method(self: Any, other: Any, *modulus: Any) -> Any:
        kind = type(other)
        if modulus:
            return pow(plain(self), plain(other), plain(modulus[0]))
        if is_integer(other) or (
            issubclass(kind, int) and getattr(kind, mirror) is getattr(int, mirror)
        ):
            return model(other, self) if reflected else model(self, other)
        if kind is float and compares:
            if not math.isfinite(other):
                return function(0, other)
            numerator, denominator = other.as_integer_ratio()
            return model(self * denominator, numerator)
        if type(peek(other)) is float:
            if kind is not float:
                return NotImplemented
        elif answers_itself(other, mirror):
            return NotImplemented
        return function(other, plain(self)) if reflected else function(plain(self), other)

    return method


_MIRRORS: Final = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
_ARITHMETIC: Final[dict[str, tuple[Callable[..., Any], Callable[[Any, Any], Any]]]] = {
    "add": (operator.add, _exact(operator.add, "add")),
    "sub": (operator.sub, _exact(operator.sub, "sub")),
    "mul": (operator.mul, _exact(operator.mul, "mul")),
    "floordiv": (operator.floordiv, _exact(operator.floordiv, "floordiv")),
    "mod": (operator.mod, _exact(operator.mod, "mod")),
    "and": (operator.and_, _exact(operator.and_, "bitand")),
    "or": (operator.or_, _exact(operator.or_, "bitor")),
    "xor": (operator.xor, _exact(operator.xor, "bitxor")),
    "lshift": (operator.lshift, _shift(operator.lshift, "mul")),
    "rshift": (operator.rshift, _shift(operator.rshift, "floordiv")),
    "pow": (operator.pow, _power),
    "divmod": (divmod, lambda a, b: (a // b, a % b) if b else divmod(peek(a), 0)),
    "truediv": (operator.truediv, lambda a, b: METHODS["__truediv__"](a, b)),
}

for _name, (_function, _model) in _ARITHMETIC.items():
    setattr(SymbolicInt, f"__{_name}__", _method(_function, _model, f"__r{_name}__", False))
    setattr(SymbolicInt, f"__r{_name}__", _method(_function, _model, f"__{_name}__", True))
for _name, _mirror in _MIRRORS.items():
    _function = getattr(operator, _name)
    setattr(
        SymbolicInt,
        f"__{_name}__",
        _method(_function, _comparison(_function), f"__{_mirror}__", False),
    )
