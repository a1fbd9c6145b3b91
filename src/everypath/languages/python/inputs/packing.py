"""Between bytes and the integers or text that they encode. A model may return NotImplemented."""

from collections.abc import Sequence
from typing import Any, Final

from everypath.languages.python.inputs import algebra, integers, strings
from everypath.languages.python.inputs.alphabets import ASCII, made_of
from everypath.languages.python.inputs.booleans import both, select
from everypath.languages.python.inputs.integers import is_integer, number_of
from everypath.languages.python.inputs.proxies import peek, plain
from everypath.languages.python.inputs.strings import code_at, cut, joined, size, string, term_of

_CODECS: Final = {
    "utf8": "utf-8",
    "ascii": "ascii",
    "usascii": "ascii",
    "latin1": "latin-1",
    "iso88591": "latin-1",
}
_FIELD_SIZES: Final = {"b": 1, "h": 2, "i": 4, "l": 4, "q": 8}
_ORDERS: Final = {"<": "little", ">": "big", "!": "big"}


def from_codes(codes: Sequence[int]) -> Any:
    """`bytes(codes)`, given that they are in range."""
    return string(bytes(map(peek, codes)), *[algebra.unit(number_of(code)) for code in codes])


def from_bytes(data: Any, byteorder: str = "big", *, signed: bool = False) -> Any:
    if type(peek(data)) is not bytes or plain(byteorder) not in ("big", "little"):
        return NotImplemented
    codes = list(iter(data))
    value = 0
    for code in codes if byteorder == "big" else reversed(codes):
        value = value * 256 + code
    span = 256 ** len(codes)
    return select(2 * value >= span, value - span, value) if signed else value


def to_bytes(number: int, length: int = 1, byteorder: Any = "big", *, signed: bool = False) -> Any:
    length, byteorder, signed = plain(length), plain(byteorder), bool(signed)
    (0).to_bytes(length, byteorder)
    if length == 0:
        return plain(number).to_bytes(0, byteorder, signed=signed)
    if (not signed and number < 0) or not _fits(number, length, signed):
        return peek(number).to_bytes(length, byteorder, signed=signed)
    codes = [number // 256**place % 256 for place in range(length)]
    return from_codes(codes if byteorder == "little" else codes[::-1])


def pack(layout: Any, *numbers: Any) -> Any:
    fields = _fields(layout)
    if fields is None or len(fields) != len(numbers) or not all(map(is_integer, numbers)):
        return NotImplemented
    pairs = list(zip(numbers, fields, strict=True))
    if not both(*[_fits(number, *field) for number, field in pairs]):
        return NotImplemented
    order = _ORDERS.get(layout[:1], "big")
    return joined(b"", [to_bytes(n, width, order, signed=signed) for n, (width, signed) in pairs])


def unpack_from(layout: Any, buffer: Any, offset: int = 0, *, exact: bool = False) -> Any:
    fields = _fields(layout)
    if fields is None or type(peek(buffer)) is not bytes or not is_integer(offset) or offset < 0:
        return NotImplemented
    end = offset + sum(width for width, _ in fields)
    if not (size(buffer) == end if exact else size(buffer) >= end):
        return NotImplemented
    numbers = []
    for width, signed in fields:
        data = cut(buffer, offset, offset + width)
        numbers.append(from_bytes(data, _ORDERS.get(layout[:1], "big"), signed=signed))
        offset += width
    return tuple(numbers)


def unpack(layout: Any, buffer: Any) -> Any:
    return unpack_from(layout, buffer, exact=True)


def _fits(number: int, length: int, signed: bool) -> bool:
    low = -(256**length // 2) if signed else 0
    return both(number >= low, number < low + 256**length)


def _fields(layout: Any) -> list[tuple[int, bool]] | None:
    """The size and signedness of each field, if all are integers of standard size."""
    if type(layout) is not str:
        return None
    ordered = layout[:1] in _ORDERS
    fields, count = [], ""
    for letter in layout[1:] if ordered else layout:
        if letter in "0123456789":
            count += letter
        elif letter.lower() in _FIELD_SIZES and (ordered or letter in "bB"):
            fields += [(_FIELD_SIZES[letter.lower()], letter.islower())] * int(count or 1)
            count = ""
        else:
            return None
    return None if count else fields


def _codec(encoding: str) -> str | None:
    return _CODECS.get(plain(encoding).lower().replace("-", "").replace("_", ""))


def _encode(text: Any, encoding: str = "utf-8", errors: str = "strict") -> Any:
    codec = _codec(encoding)
    if codec and made_of(text, "\x00\xff" if codec == "latin-1" else ASCII):
        return string(peek(text).encode("latin-1"), term_of(text))
    if codec != "utf-8":
        return NotImplemented
    codes, index = [], 0
    while index < size(text):
        code = code_at(text, index)
        tail = 0 if code < 0x80 else 1 if code < 0x800 else 2 if code < 0x10000 else 3
        if tail == 2 and both(code >= 0xD800, code <= 0xDFFF):
            return NotImplemented
        codes.append((0, 0xC0, 0xE0, 0xF0)[tail] + code // 64**tail)
        codes += [0x80 + code // 64**place % 64 for place in reversed(range(tail))]
        index += 1
    return from_codes(codes)


def _decode(data: Any, encoding: str = "utf-8", errors: str = "strict") -> Any:
    codec = _codec(encoding)
    if codec == "latin-1" or (codec and made_of(data, ASCII)):
        return string(peek(data).decode("latin-1"), term_of(data))
    return NotImplemented


integers.METHODS["to_bytes"] = to_bytes
strings.METHODS.update(encode=_encode, decode=_decode)
