"""Models of the methods of `str` and `bytes`. A method with no model pins the string."""

from collections.abc import Callable
from typing import Any, Final

from everypath.languages.python.inputs import alphabets
from everypath.languages.python.inputs.alphabets import ASCII, complement, leading, made_of
from everypath.languages.python.inputs.booleans import both, select, some, untrue
from everypath.languages.python.inputs.containers import plain_inside
from everypath.languages.python.inputs.integers import fits, is_integer
from everypath.languages.python.inputs.lists import settle
from everypath.languages.python.inputs.proxies import is_proxy, peek, plain
from everypath.languages.python.inputs.strings import (
    METHODS,
    alike,
    backwards,
    bound,
    cut,
    deferred,
    equal,
    is_string,
    joined,
    position,
    size,
    string,
    term_of,
)
from everypath.model.terms import Term

# These take values of any type, and check them themselves.
_UNCHECKED: Final = frozenset({"join", "format", "format_map"})
# These give a string and raise nothing, whatever the text, so the pin can wait.
_TOTAL: Final = frozenset(
    {"lower", "upper", "title", "capitalize", "casefold", "swapcase", "hex"}
    | {"center", "ljust", "rjust", "zfill", "expandtabs"}
)
_CLASS_TESTS: Final = ("isdigit", "isdecimal", "isnumeric", "isalpha", "isalnum", "isspace")


def invoke(text: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if name in _UNCHECKED:
        return METHODS[name](text, *args, **kwargs)
    if name.startswith("__") and hasattr(type(text), name):
        return getattr(text, name)(*args, **kwargs)
    method = getattr(peek(text), name)
    values = [*args, *kwargs.values()]
    if name in METHODS and all(_is_understood(value) for value in values):
        _check_types(method, args, kwargs)
        result = METHODS[name](text, *args, **kwargs)
        if result is not NotImplemented:
            return result
    if name not in _TOTAL:
        plain(text)
    result = method(*plain_inside(args), **plain_inside(kwargs))
    return deferred(result, [text]) if name in _TOTAL else result


def _check_types(method: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    try:
        method(*map(_peek_inside, args), **{name: peek(value) for name, value in kwargs.items()})
    except (ValueError, LookupError, OverflowError):
        return  # unlike a TypeError, these depend on the values, and so are left to the model


def _is_understood(value: Any) -> bool:
    if isinstance(value, tuple):
        settle(value)
        return all(map(is_string, value))
    return value is None or is_string(value) or is_integer(value)


def _peek_inside(value: Any) -> Any:
    return tuple(map(peek, value)) if isinstance(value, tuple) else peek(value)


def _window(text: Any, start: int | None, end: int | None) -> tuple[Any, int, bool]:
    """The part to search, where it starts, and whether even an empty match fits in it."""
    length = size(text)
    first, last = bound(start, length, 0), bound(end, length, length)
    is_inside = True if start is None else both(start <= length, first <= last)
    if start is not None and end is not None:
        last = select(last < first, first, last)
    return cut(text, first, last), first, is_inside


def _affix_test(at_end: bool) -> Callable[..., Any]:
    def model(text: Any, affixes: Any, start: int | None = None, end: int | None = None) -> Any:
        affixes = affixes if isinstance(affixes, tuple) else (affixes,)
        if not all(alike(text, affix) for affix in affixes):
            return NotImplemented
        text, _, is_inside = _window(text, start, end)
        length, matches = size(text), []
        for affix in affixes:
            room = size(affix) <= length
            if is_proxy(room) or room:
                first = length - size(affix) if at_end else 0
                matches.append(both(room, equal(cut(text, first, first + size(affix)), affix)))
        return both(is_inside, some(*matches))

    return model


def _search(from_end: bool, raises: bool) -> Callable[..., Any]:
    def model(text: Any, part: Any, start: int | None = None, end: int | None = None) -> Any:
        if not alike(text, part):
            return NotImplemented
        window, offset, is_inside = _window(text, start, end)
        if from_end:
            found = position(backwards(window), backwards(part))
            index = size(window) - found - size(part)
        else:
            found = index = position(window, part)
        if raises and not both(is_inside, found >= 0):
            return peek(text)[:0].index("?" if type(peek(text)) is str else b"?")
        if raises or (start is None and not from_end):
            return offset + index
        return select(both(is_inside, found >= 0), offset + index, -1)

    return model


def _split(text: Any, sep: Any = None, maxsplit: int = -1) -> Any:
    if not fits(maxsplit):
        return peek(text).split(peek(sep), peek(maxsplit))
    if sep is None:
        return _split_on_spaces(text, maxsplit)
    if not sep:
        return peek(text).split(peek(sep))
    pieces: list[Any] = []
    while len(pieces) != maxsplit and (found := position(text, sep)) >= 0:
        pieces.append(cut(text, 0, found))
        text = cut(text, found + size(sep), size(text))
    return [*pieces, text]


def _split_on_spaces(text: Any, maxsplit: int) -> list[Any]:
    pieces: list[Any] = []
    letters = complement(alphabets.ranges_for(text, "isspace"))
    while size(text := _lstrip(text)) > 0:
        if len(pieces) == maxsplit:
            return [*pieces, text]
        end = leading(text, letters)
        pieces.append(cut(text, 0, end))
        text = cut(text, end, size(text))
    return pieces


def _rsplit(text: Any, sep: Any = None, maxsplit: int = -1) -> Any:
    pieces = _split(backwards(text), None if sep is None else backwards(sep), maxsplit)
    return [backwards(piece) for piece in reversed(pieces)]


def _splitlines(text: Any, keepends: bool = False) -> Any:
    is_text = type(peek(text)) is str
    ends = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029" if is_text else "\n\r"
    lines = []
    while size(text) > 0:
        end = after = leading(text, complement(alphabets.ranges_of(ends)))
        if end < size(text):
            rest = cut(text, end, size(text))
            after += 2 if METHODS["startswith"](rest, "\r\n" if is_text else b"\r\n") else 1
        lines.append(cut(text, 0, after if keepends else end))
        text = cut(text, after, size(text))
    return lines


def _partition(text: Any, sep: Any) -> Any:
    first, *rest = _split(text, sep, 1)
    return (first, sep, *rest) if rest else (text, peek(text)[:0], peek(text)[:0])


def _rpartition(text: Any, sep: Any) -> Any:
    *rest, last = _rsplit(text, sep, 1)
    return (*rest, sep, last) if rest else (peek(text)[:0], peek(text)[:0], text)


def _replace(text: Any, old: Any, new: Any, count: int = -1) -> Any:
    return _join(new, _split(text, old, count)) if old else NotImplemented


def _count(text: Any, part: Any, start: int | None = None, end: int | None = None) -> Any:
    if not alike(text, part) or not part:
        return NotImplemented
    return len(_split(_window(text, start, end)[0], part)) - 1


def _join(separator: Any, items: Any) -> Any:
    pieces = list(items)
    if not all(alike(separator, piece) for piece in pieces):
        return plain(separator).join([plain(piece) for piece in pieces])
    return joined(peek(separator)[:0], [x for piece in pieces for x in (separator, piece)][1:])


def _lstrip(text: Any, letters: Any = None) -> Any:
    if letters is None:
        ranges = alphabets.ranges_for(text, "isspace")
    else:
        ranges = alphabets.ranges_of(plain(letters))
    return cut(text, leading(text, ranges), size(text))


def _rstrip(text: Any, letters: Any = None) -> Any:
    return cut(text, 0, size(_lstrip(backwards(text), letters)))


def _removeprefix(text: Any, prefix: Any) -> Any:
    return cut(text, size(prefix), size(text)) if METHODS["startswith"](text, prefix) else text


def _removesuffix(text: Any, suffix: Any) -> Any:
    return cut(text, 0, size(text) - size(suffix)) if METHODS["endswith"](text, suffix) else text


def _recase(name: str, letters: str, amount: int) -> Callable[[Any], Any]:
    def model(text: Any) -> Any:
        concrete = getattr(peek(text), name)()

        def part() -> Any:
            term = term_of(text)
            if isinstance(term, Term) and (type(concrete) is bytes or made_of(text, ASCII)):
                return Term("shift", (term, *map(ord, letters), amount))
            return term_of(deferred(concrete, [text]))

        return string(concrete, part)

    return model


def _class_test(name: str) -> Callable[[Any], bool]:
    return lambda text: both(size(text) > 0, made_of(text, alphabets.ranges_for(text, name)))


def _case_test(name: str, letter: str) -> Callable[[Any], bool]:
    def model(text: Any) -> bool:
        allowed = alphabets.ranges_for(text, name, beside=letter)
        uncased = complement(alphabets.ranges_for(text, name))
        return both(made_of(text, allowed), untrue(made_of(text, uncased)))

    return model


METHODS.update(
    {name: _class_test(name) for name in _CLASS_TESTS},
    invoke=invoke,
    startswith=_affix_test(at_end=False),
    endswith=_affix_test(at_end=True),
    removeprefix=_removeprefix,
    removesuffix=_removesuffix,
    find=_search(from_end=False, raises=False),
    rfind=_search(from_end=True, raises=False),
    index=_search(from_end=False, raises=True),
    rindex=_search(from_end=True, raises=True),
    split=_split,
    rsplit=_rsplit,
    splitlines=_splitlines,
    partition=_partition,
    rpartition=_rpartition,
    replace=_replace,
    count=_count,
    join=_join,
    strip=lambda text, letters=None: _rstrip(_lstrip(text, letters), letters),
    lstrip=_lstrip,
    rstrip=_rstrip,
    lower=_recase("lower", "AZ", 32),
    upper=_recase("upper", "az", -32),
    casefold=_recase("casefold", "AZ", 32),
    islower=_case_test("islower", "a"),
    isupper=_case_test("isupper", "A"),
    isascii=lambda text: made_of(text, ASCII),
    isprintable=lambda text: made_of(text, alphabets.ranges_for(text, "isprintable")),
)
