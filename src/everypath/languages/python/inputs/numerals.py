"""Between integers and their decimal text."""

from typing import Any, Final

from everypath.languages.python.inputs import algebra, alphabets
from everypath.languages.python.inputs.booleans import both, select
from everypath.languages.python.inputs.integers import number_of
from everypath.languages.python.inputs.proxies import peek, plain
from everypath.languages.python.inputs.strings import (
    METHODS,
    Numeral,
    code_at,
    cut,
    deferred,
    size,
    string,
)
from everypath.model.terms import Operand

# Longer numerals are pinned, which keeps the number of paths finite.
_MAX_DIGITS: Final = 24


def numeral(number: int) -> Any:
    """`str(number)`. Inspecting it branches on the sign and on the number of digits."""

    def part() -> Operand:
        sign, rest = ("-", -number) if number < 0 else ("", number)
        for count in range(1, _MAX_DIGITS + 1):
            if rest < 10**count:
                digits = [rest // 10**place % 10 + ord("0") for place in reversed(range(count))]
                return algebra.concat([sign, *[algebra.unit(number_of(d)) for d in digits]])
        return str(plain(number))

    number.show_()  # type: ignore[attr-defined]
    return string(str(peek(number)), Numeral(number, part))


def parse(text: Any) -> int:
    """`int(text)`, with the spaces, signs, underscores and foreign digits that it allows."""
    spaces = " \t\n\r\v\f"
    digits = "09"
    if type(peek(text)) is str:
        wide = alphabets.ranges_for(text, "isspace")
        pairs = zip(map(ord, wide[::2]), map(ord, wide[1::2]), strict=True)
        spaces += "".join(chr(c) for a, b in pairs for c in range(a, b + 1) if c > 127)
        digits = alphabets.ranges_for(text, "isdecimal")
    body = text if alphabets.made_of(text, "09") else METHODS["strip"](text, spaces)
    end, index, value, sign = size(body), 0, 0, 1
    if body is not text and end > 0 and alphabets.made_of(cut(body, 0, 1), "++--"):
        index, sign = 1, select(code_at(body, 0) == ord("-"), -1, 1)
    after_digit = False
    while index < end:
        if index > _MAX_DIGITS:
            return int(plain(text))
        code = code_at(body, index)
        if body is text or both(code >= ord("0"), code <= ord("9")):
            value, after_digit = value * 10 + code - ord("0"), True
        elif after_digit and code == ord("_"):
            after_digit = False
        elif alphabets.made_of(cut(body, index, index + 1), digits):
            value, after_digit = value * 10 + _digit(code, digits), True
        else:
            raise _invalid(text)
        index += 1
    if not after_digit:
        raise _invalid(text)
    return select(sign < 0, -value, value)


def _digit(code: int, digits: str) -> int:
    """Each script's digits are a run of ten codes, from its zero up."""
    zero = 0
    for first in map(ord, digits[::2]):
        zero = select(code >= first, first, zero)
    return (code - zero) % 10


def _invalid(text: Any) -> ValueError:
    message = f"invalid literal for int() with base 10: {peek(text)!r:.200}"
    return ValueError(deferred(message, [text]))
