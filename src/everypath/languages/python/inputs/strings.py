"""Symbolic `str` and `bytes`: their operators. Named methods are in `string_methods`.

A string is a row of parts. A part may be a function that gives its term, and forks if it must,
only when the string is first inspected. So making a message costs nothing until it is read.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Final, TypeAlias

from everypath.languages.python.inputs import algebra
from everypath.languages.python.inputs.booleans import both, clamp, select, untrue
from everypath.languages.python.inputs.decisions import current, pin
from everypath.languages.python.inputs.integers import (
    boolean,
    condition_of,
    integer,
    is_integer,
    number_of,
)
from everypath.languages.python.inputs.iterators import iterator
from everypath.languages.python.inputs.proxies import (
    Proxy,
    answers_itself,
    is_proxy,
    peek,
    pinning,
    plain,
)
from everypath.model.terms import Operand, Term

Part: TypeAlias = Term | str | Callable[[], Operand]

# Models of methods, which the modules that define them fill in. One may return NotImplemented.
METHODS: Final[dict[str, Callable[..., Any]]] = {}


class Numeral:
    """A part that is an integer in decimal."""

    def __init__(self, number: int, spell: Callable[[], Operand]) -> None:
        self.number = number
        self._spell = spell

    def __call__(self) -> Operand:
        return self._spell()


class SymbolicString(Proxy):
    __slots__ = ("parts_",)

    def __init__(self, concrete: str | bytes, parts: tuple[Any, ...]) -> None:
        self.concrete_ = concrete
        self.parts_: tuple[Part, ...] = parts
        self.run_ = current()
        self.recheck_ = None

    def pin_(self) -> None:
        text = codes_of(self.concrete_)
        pin(algebra.same(term_of(self), text))
        self.parts_ = (text,)

    def __getattr__(self, name: str) -> Any:
        if not callable(getattr(self.concrete_, name)):
            return getattr(self.concrete_, name)
        return lambda *args, **kwargs: METHODS["invoke"](self, name, args, kwargs)

    def __len__(self) -> int:
        return int(size(self))

    def __bool__(self) -> bool:
        return any(type(part) is str and part for part in self.parts_) or bool(size(self) > 0)

    def __iter__(self) -> Iterator[Any]:
        return iterator(self, self.elements_())

    def elements_(self) -> Iterator[Any]:
        index, end = 0, size(self)
        while index < end:
            yield _element(self, index)
            index += 1

    def __getitem__(self, key: Any) -> Any:
        if type(key) is slice:
            return _slice(self, key)
        if not is_integer(key):
            if not hasattr(type(key), "__index__"):
                return self.concrete_[peek(key)]
            key = operator.index(key)
        end = size(self)
        if not both(-end <= key, key < end):
            return self.concrete_[peek(key)]
        return _element(self, select(key < 0, key + end, key))

    def __contains__(self, part: Any) -> bool:
        return holds(self, part)

    def __eq__(self, other: Any) -> Any:
        if alike(self, other):
            return equal(self, other)
        return NotImplemented if answers_itself(other, "__eq__") else plain(self) == other

    def __ne__(self, other: Any) -> Any:
        if alike(self, other):
            return untrue(equal(self, other))
        return NotImplemented if answers_itself(other, "__ne__") else plain(self) != other

    def __add__(self, other: Any) -> Any:
        if alike(self, other):
            return joined(self.concrete_[:0], [self, other])
        if hasattr(type(other), "__radd__") and answers_itself(other, "__radd__"):
            return NotImplemented
        return plain(self) + other

    def __radd__(self, other: Any) -> Any:
        return joined(self.concrete_[:0], [other, self]) if alike(self, other) else NotImplemented

    def __mul__(self, count: Any) -> Any:
        if not hasattr(type(count), "__index__"):
            return NotImplemented
        return joined(self.concrete_[:0], [self] * count)

    def __mod__(self, values: Any) -> Any:
        return METHODS["__mod__"](self, values)

    __rmul__ = __mul__
    __hash__ = Proxy.__hash__


class SymbolicStr(SymbolicString, stands_for=str):
    __slots__ = ()


class SymbolicBytes(SymbolicString, stands_for=bytes):
    __slots__ = ()

    __bytes__ = pinning(bytes)

    def __buffer__(self, flags: int) -> memoryview:
        return memoryview(plain(self))


def string(concrete: Any, *parts: Any) -> Any:
    if all(type(part) is str for part in parts):
        return concrete
    return (SymbolicStr if type(concrete) is str else SymbolicBytes)(concrete, parts)


def lifted(value: Any) -> Any:
    """A proxy even for a constant, whose own methods would refuse symbolic arguments."""
    if is_proxy(value):
        return value
    return (SymbolicStr if isinstance(value, str) else SymbolicBytes)(value, (codes_of(value),))


def deferred(concrete: Any, sources: list[Any]) -> Any:
    """A string that depends on the sources in a way that has no term. Inspecting it pins them."""

    def part() -> Operand:
        for source in sources:
            plain(source)
        return codes_of(concrete)

    return string(concrete, part) if any(map(is_proxy, sources)) else concrete


def joined(empty: Any, pieces: Iterable[Any]) -> Any:
    concrete = []
    parts: list[Part] = []
    for piece in pieces:
        concrete.append(peek(piece))
        parts += _parts_of(piece)
    return string(empty.join(concrete), *parts)


def is_string(value: object) -> bool:
    return type(value) in (str, bytes, SymbolicStr, SymbolicBytes)


def alike(text: Any, other: Any) -> bool:
    """Whether `other` is the same kind of string, and compares as one."""
    kind, other_kind = type(peek(text)), type(peek(other))
    return other_kind is kind or (issubclass(other_kind, kind) and other_kind.__eq__ is kind.__eq__)


def codes_of(concrete: str | bytes) -> str:
    return str.__str__(concrete) if isinstance(concrete, str) else concrete.decode("latin-1")


def term_of(text: Any) -> Operand:
    parts = _parts_of(text)
    if len(parts) == 1 and not callable(parts[0]):
        return parts[0]
    text.parts_ = (algebra.concat([part() if callable(part) else part for part in parts]),)
    return term_of(text)


def size(text: Any) -> int:
    return integer(len(peek(text)), algebra.length(term_of(text)))


def code_at(text: Any, index: int) -> int:
    concrete = ord(peek(text)[peek(index) : peek(index) + 1])
    return integer(concrete, algebra.code(term_of(text), number_of(index)))


def cut(text: Any, start: int, stop: int) -> Any:
    """`text[start:stop]`, given that 0 <= start <= stop <= len(text)."""
    term = algebra.cut(term_of(text), number_of(start), number_of(stop - start))
    return string(peek(text)[peek(start) : peek(stop)], term)


def backwards(text: Any) -> Any:
    return string(peek(text)[::-1], algebra.reverse(term_of(text)))


def equal(a: Any, b: Any) -> bool:
    for template, text in ((a, b), (b, a)):
        if type(text) is str and (truth := _spells(template, text)) is not None:
            return truth
    return boolean(peek(a) == peek(b), algebra.same(term_of(a), term_of(b)))


def position(text: Any, part: Any) -> int:
    return integer(peek(text).find(peek(part)), algebra.find(term_of(text), term_of(part)))


def holds(text: Any, part: Any) -> bool:
    if type(peek(text)) is bytes and is_integer(part) and both(part >= 0, part < 256):
        part = string(bytes([peek(part)]), algebra.unit(number_of(part)))
    if alike(text, part):
        return position(text, part) >= 0
    operator.contains(peek(text), peek(part))  # raises for most types, whatever the text
    return plain(part) in plain(text)


def bound(index: int | None, end: int, default: int) -> int:
    """One end of a slice, as a position in a string of that length."""
    if index is None:
        return default
    if is_proxy(index):
        return clamp(select(index < 0, index + end, index), 0, end)
    if index < 0:
        return select(end < -index, 0, end + index)
    return select(end < index, end, index) if index else 0


def _spells(template: Any, text: str) -> bool | None:
    """`f"user{n}" == "user7"` is `n == 7`, and needs no branch on the number of digits."""
    parts: tuple[Any, ...] = _parts_of(template)
    unknown = [index for index, part in enumerate(parts) if type(part) is not str]
    if len(unknown) != 1 or type(parts[unknown[0]]) is not Numeral or len(text) > 500:
        return None
    before, after = "".join(parts[: unknown[0]]), "".join(parts[unknown[0] + 1 :])
    middle = text.removeprefix(before).removesuffix(after)
    if not middle.removeprefix("-").isdecimal() or f"{before}{int(middle)}{after}" != text:
        return False
    return boolean(peek(template) == text, condition_of(parts[unknown[0]].number == int(middle)))


def _parts_of(text: Any) -> tuple[Part, ...]:
    if is_proxy(text) and text.run_.open:
        parts: tuple[Part, ...] = text.parts_
        return parts
    return (codes_of(peek(text)),)


def _element(text: SymbolicString, index: int) -> Any:
    code = code_at(text, index)
    if type(text) is SymbolicBytes:
        return code
    return string(chr(peek(code)), algebra.unit(number_of(code)))


def _slice(text: SymbolicString, key: slice) -> Any:
    step = plain(key.step)
    if not all(end is None or is_integer(end) for end in (key.start, key.stop, step)) or step == 0:
        return plain(text)[key]
    if step in (None, 1):
        end = size(text)
        start, stop = bound(key.start, end, 0), bound(key.stop, end, end)
        if key.start is not None and key.stop is not None:
            stop = select(stop < start, start, stop)
        return cut(text, start, stop)
    if step == -1 and key.start is None and key.stop is None:
        return backwards(text)
    return joined(text.concrete_[:0], [cut(text, i, i + 1) for i in range(len(text))[key]])


def _ordering(name: str, mirror: str) -> Callable[[Any, Any], Any]:
    function = getattr(operator, name)

    def method(self: Any, other: Any) -> Any:
        if not alike(self, other):
            return NotImplemented if answers_itself(other, mirror) else function(plain(self), other)
        index, ours, theirs = 0, size(self), size(other)
        if peek(ours) == peek(theirs) == 1 and not is_proxy(ours) and not is_proxy(theirs):
            return function(code_at(self, 0), code_at(other, 0))
        while both(index < ours, index < theirs):
            a, b = code_at(self, index), code_at(other, index)
            if a != b:
                return function(a, b)
            index += 1
        return function(ours, theirs)

    return method


for _name, _mirror in (("lt", "gt"), ("gt", "lt"), ("le", "ge"), ("ge", "le")):
    setattr(SymbolicString, f"__{_name}__", _ordering(_name, f"__{_mirror}__"))
