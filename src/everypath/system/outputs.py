"""The kinds of file that a flag may name as its output, and the rule for replacing one.

A flag that is given no name takes the next word, which may well be a source file's. So an output
replaces only an empty file, or an earlier output of its kind.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from everypath.model.cover.counts import ProfileError
from everypath.model.errors import EverypathError
from everypath.system.atomic_write import is_stream, write_file

_OPENING_BYTES: Final = 65_536


@dataclass(frozen=True, slots=True)
class OutputKind:
    name: str
    opening: bytes  # a pattern for how such a file begins
    refusal: type[EverypathError] = EverypathError


PAGE: Final = OutputKind(
    "a page that everypath wrote", rb"<!doctype html>.*?<title>[^<]* \xc2\xb7 everypath</title>"
)
GRAPH: Final = OutputKind("a graph that everypath wrote", rb"digraph calls \{\s+rankdir=LR;")
RESULTS: Final = OutputKind(
    "a file of results that everypath wrote",
    rb'\{\s*"results": \[\s*(?:\]\s*\}|\{\s*"target": "(?:[^"\\]|\\.)*",\s*"verdict": )',
)
EXPORTED_TEST: Final = OutputKind(
    "a test that everypath exported", rb"# Written by `everypath export`"
)
PROFILE: Final = OutputKind(
    "a profile", rb"(?:\xef\xbb\xbf)?\s*mode: *(?:set|count|atomic)\b", ProfileError
)
COVERAGE_REPORT: Final = OutputKind(
    "a coverage report that everypath wrote",
    b"|".join(
        (
            PAGE.opening,
            rb"File +Statements\b|Nothing was measured\.",
            rb"TN:\s+SF:",
            rb'<\?xml [^>]*>\s*<coverage [^>]*version="everypath ',
            rb'\{\s*"statements": \{\s*"covered":',
        )
    ),
)


def check_replaceable(path: str | os.PathLike[str], kind: OutputKind) -> None:
    """Raises OSError if the file cannot be read."""
    if os.path.isfile(path) and not is_stream(path):
        with open(path, "rb") as file:
            opening = file.read(_OPENING_BYTES)
        if opening and not re.match(kind.opening, opening, re.DOTALL):
            raise kind.refusal(
                f"{path} exists, and is not {kind.name}. Name another file, or delete it."
            )


def check_destination(path: str, kind: OutputKind) -> None:
    """Raise what `write_output` would, so that a long run is not made in vain."""
    from tempfile import TemporaryFile  # slow to load, and `cover awk` must start quickly

    file = Path(path)
    try:
        if file.is_dir():
            example = {RESULTS: "results.json", EXPORTED_TEST: "test_race.py"}.get(
                kind, "report.html"
            )
            raise EverypathError(f"{path or '.'} is a folder. Name a file, such as {example}.")
        check_replaceable(path, kind)
        if not is_stream(path):
            folder = next(each for each in Path(os.path.realpath(file)).parents if each.exists())
            TemporaryFile(dir=folder).close()
    except OSError as error:
        raise EverypathError(f"{path} cannot be written: {error.strerror}.") from None


def write_output(path: str | Path, text: str, kind: OutputKind) -> None:
    """Writes all of it or nothing."""
    try:
        check_replaceable(path, kind)
        write_file(path, text.encode("utf-8", "backslashreplace"))
    except OSError as error:
        raise EverypathError(f"{path} cannot be written: {error.strerror}.") from None
