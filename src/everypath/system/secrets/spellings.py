"""The ways in which programs write a value: escaped, encoded, or in another case.

Saved cases name these, so none may be renamed.
"""

import re
from binascii import b2a_base64
from collections.abc import Callable, Iterator
from functools import partial
from json.encoder import encode_basestring, encode_basestring_ascii
from typing import Final, TypeAlias

Spelling: TypeAlias = tuple[str, ...]  # the names of the changes that are made, in order


def _bytes(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeError:
        return text.encode(errors="surrogatepass")


def _percent(kept: str, text: str) -> str:
    def escape(found: re.Match[str]) -> str:
        return "".join([f"%{byte:02X}" for byte in _bytes(found[0])])

    return re.sub(f"[^A-Za-z0-9_.~{kept}-]", escape, text)


def _unquote(text: str) -> str:
    def unescape(found: re.Match[str]) -> str:
        return bytes.fromhex(found[0].replace("%", "")).decode(errors="replace")

    return re.sub("(%[0-9A-Fa-f]{2})+", unescape, text)


def _base64(skipped: int, text: str) -> str:
    """What it becomes depends on how many bytes come before it, as in Basic authentication."""
    data = _bytes(text)[skipped:]
    return b2a_base64(data, newline=False).decode()[: len(data) * 4 // 3]


_CHANGES: Final[dict[str, Callable[[str], str]]] = {
    "repr": lambda text: repr(text)[1:-1],
    "quoted repr": lambda text: repr(text + '"')[1:-2],
    "bytes repr": lambda text: repr(_bytes(text))[2:-1],
    "json": lambda text: encode_basestring_ascii(text)[1:-1],
    "unicode json": lambda text: encode_basestring(text)[1:-1],
    "latin-1": lambda text: _bytes(text).decode("latin-1"),
    "url": partial(_percent, ""),
    "url path": partial(_percent, "/"),
    "url query": lambda text: _percent(" ", text).replace(" ", "+"),
    "unquoted": _unquote,
    "upper": str.upper,
    "lower": str.lower,
    "hex": lambda text: _bytes(text).hex(),
    **{f"base64 {skipped}": partial(_base64, skipped) for skipped in range(3)},
}
# A report shows a string as its repr, on top of whatever the program did to it.
_OUTER: Final = ("repr", "quoted repr", "bytes repr")


def spell(text: str, spelling: Spelling) -> str:
    for name in spelling:
        text = _CHANGES[name](text)
    return text


def is_spelling(name: object) -> bool:
    return isinstance(name, str) and name in _CHANGES


def spellings(text: str) -> Iterator[tuple[Spelling, str]]:
    """The plainest come first."""
    once = {name: change(text) for name, change in _CHANGES.items()}
    yield (), text
    yield from (((name,), spelt) for name, spelt in once.items())
    for name, spelt in once.items():
        yield from (((name, outer), _CHANGES[outer](spelt)) for outer in _OUTER)
