"""Puts reports on standard output, in colour where that is wanted."""

import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click

from everypath.model.results import Result
from everypath.report.documents import to_json
from everypath.report.lines import Line, Style, in_ascii

_LOOKS: dict[Style, dict[str, Any]] = {
    Style.FAINT: {"dim": True},
    Style.STRONG: {"bold": True},
    Style.GOOD: {"fg": "green", "bold": True},
    Style.DOUBTFUL: {"fg": "yellow", "bold": True},
    Style.BAD: {"fg": "red", "bold": True},
    Style.VALUE: {"fg": "cyan"},
}
_WIDEST = 120


def width() -> int:
    return min(shutil.get_terminal_size((100, 24)).columns, _WIDEST)


def print_lines(lines: Iterable[Line]) -> None:
    coloured = _wants_colour()
    text = "\n".join(
        "".join(
            click.style(text, **_LOOKS[style]) if coloured and style in _LOOKS else text
            for text, style in line
        )
        for line in lines
    )
    encoding = getattr(sys.stdout, "encoding", None) or "ascii"
    if not encoding.lower().startswith("utf"):
        text = in_ascii(text)
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding), color=coloured)


def print_json(results: Sequence[Result]) -> None:
    click.echo(to_json(results))


def _wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    is_terminal = sys.stdout is not None and sys.stdout.isatty()
    return bool(os.environ.get("FORCE_COLOR")) or (is_terminal and os.environ.get("TERM") != "dumb")
