"""Styled lines, into which the user's text can go without ever being taken for an escape."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import TypeAlias

_ASCII = str.maketrans("│…▶┆", "|~>:")


class Style(Enum):
    PLAIN = auto()
    FAINT = auto()
    STRONG = auto()
    GOOD = auto()
    DOUBTFUL = auto()
    BAD = auto()
    VALUE = auto()


Span: TypeAlias = tuple[str, Style]
Line: TypeAlias = tuple[Span, ...]

BLANK: Line = ()


def line(*parts: str | Span, width: int | None = None) -> Line:
    """Join the parts, and cut the end off if it is wider than `width`."""
    spans = [(part, Style.PLAIN) if isinstance(part, str) else part for part in parts]
    spans = [(printable(text), style) for text, style in spans if text]
    if width is None or sum(cells(text) for text, _ in spans) <= width:
        return tuple(spans)
    kept: list[Span] = []
    for text, style in spans:
        if cells(text) >= width:
            return (*kept, (clip(text + "…", width), style))
        kept.append((text, style))
        width -= cells(text)
    return tuple(kept)


def plain(lines: Iterable[Line]) -> str:
    return "\n".join("".join(text for text, _ in spans) for spans in lines)


def height(lines: Iterable[Line], width: int) -> int:
    """How many rows they fill on a terminal that wraps."""
    return sum(max(1, -(-cells(plain([spans])) // width)) for spans in lines)


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text.replace("\t", "    "))


def in_ascii(text: str) -> str:
    """With other characters, of the same width, for those that reports are drawn with."""
    return text.translate(_ASCII)


def cells(text: str) -> int:
    if text.isascii() or in_ascii(text).isascii():
        return len(text)
    from rich.cells import cell_len  # a small module, without the rest of rich

    return cell_len(text)


def clip(text: str, width: int) -> str:
    if cells(text) <= width:
        return text
    text = text[: max(width, 0)]
    while text and cells(text) >= width:
        text = text[:-1]
    return text + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")
