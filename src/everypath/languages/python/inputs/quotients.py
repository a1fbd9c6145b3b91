"""The `float` that dividing two integers gives.

Rounding it to an integer and comparing it with a constant are exact. Any other use pins it.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, Final

from everypath.languages.python.inputs import integers
from everypath.languages.python.inputs.booleans import both, select, some, untrue
from everypath.languages.python.inputs.decisions import current, give_up
from everypath.languages.python.inputs.proxies import Proxy, is_proxy, peek, pinning, plain

# Below this, rounding to a float cannot carry a quotient across an integer or a half.
_EXACT: Final = 2**51
_LARGEST: Final = 2**1000


class Quotient(Proxy, stands_for=float):
    __slots__ = ("bottom_", "top_")

    def __init__(self, concrete: float, top: int, bottom: int) -> None:
        """`bottom` is positive."""
        self.concrete_ = concrete
        self.top_ = top
        self.bottom_ = bottom
        self.run_ = current()
        self.recheck_ = None

    def pin_(self) -> None:
        plain(self.top_)
        plain(self.bottom_)

    def __bool__(self) -> bool:
        return bool(self.top_)

    def __floor__(self) -> int:
        return self.top_ // self.bottom_ if _is_small(self) else math.floor(plain(self))

    def __ceil__(self) -> int:
        return -(-self.top_ // self.bottom_) if _is_small(self) else math.ceil(plain(self))

    def __trunc__(self) -> int:
        return select(self.top_ < 0, self.__ceil__(), self.__floor__())

    def __round__(self, digits: int | None = None) -> Any:
        if digits is not None or not _is_small(self):
            return round(plain(self), plain(digits))
        nearest, rest = divmod(2 * self.top_ + self.bottom_, 2 * self.bottom_)
        return nearest - both(rest == 0, nearest % 2 == 1)

    __int__ = pinning(int)
    __float__ = pinning(float)
    __neg__ = pinning(operator.neg)
    __pos__ = pinning(operator.pos)
    __abs__ = pinning(abs)


def divide(top: int, bottom: int) -> Any:
    if not bottom:
        return peek(top) / 0
    if not both(top > -_LARGEST, top < _LARGEST):
        give_up("integers too large for a float were not tried in a division")
    concrete = peek(top) / peek(bottom)
    if bottom < 0:
        top, bottom = -top, -bottom
    return Quotient(concrete, top, bottom) if is_proxy(top) or is_proxy(bottom) else concrete


def _is_small(quotient: Quotient) -> bool:
    return both(quotient.top_ > -_EXACT, quotient.top_ < _EXACT)


def _beyond(quotient: Quotient, bound: float, sign: int) -> bool:
    """Whether it rounds to a float above the bound, or with a sign of -1 below it."""
    a, b = bound.as_integer_ratio()
    c, d = math.nextafter(bound, sign * math.inf).as_integer_ratio()
    top, bottom = a * d + c * b, 2 * b * d  # half way to the next float
    common = math.gcd(top, bottom)
    past = sign * (quotient.top_ * (bottom // common) - quotient.bottom_ * (top // common))
    return past > 0 if top / bottom == bound else past >= 0


def _comparison(function: Callable[[Any, Any], bool]) -> Callable[[Quotient, Any], Any]:
    def method(self: Quotient, other: Any) -> Any:
        if type(other) not in (int, bool, float) or not abs(other) < _EXACT:
            return function(plain(self), other)
        above, below = _beyond(self, float(other), 1), _beyond(self, float(other), -1)
        sides = [(above, 1), (below, -1), (untrue(some(above, below)), 0)]
        return some(*[side for side, sign in sides if function(sign, 0)])

    return method


def _arithmetic(function: Callable[[Any, Any], Any], reflected: bool) -> Callable[..., Any]:
    return pinning((lambda a, b: function(b, a)) if reflected else function)


integers.METHODS["__truediv__"] = divide
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    setattr(Quotient, f"__{_name}__", _comparison(getattr(operator, _name)))
for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "divmod"):
    setattr(Quotient, f"__{_name}__", _arithmetic(getattr(operator, _name, divmod), False))
    setattr(Quotient, f"__r{_name}__", _arithmetic(getattr(operator, _name, divmod), True))
