"""Keeps the source of code that comes from no file, as from `exec` or a template engine.

Code is looked up by its value, so that a copy made with `replace` or `marshal` is found too.
"""

import ast
import linecache
import sys
from collections import defaultdict
from dataclasses import dataclass
from types import CodeType

from everypath.languages.python.instrument.code_objects import fingerprint, with_nested

# First and last line, and first and last column.
Span = tuple[int, int, int, int]


@dataclass(frozen=True, slots=True, eq=False)
class Origin:
    """What `compile` was given, and what it made."""

    source: str | bytes | ast.AST
    mode: str
    flags: int
    optimize: int
    code: CodeType


_kept: dict[CodeType, Origin] = {}
_by_instructions: dict[object, list[tuple[CodeType, Origin]]] = defaultdict(list)
# By the id of instrumented code, which is kept alive.
_shown: dict[int, tuple[Origin, CodeType]] = {}


def keep(origin: Origin) -> Origin:
    """Returns the first that made equal code, since a run may compile the same text every time."""
    first = _kept.setdefault(origin.code, origin)
    if first is origin:
        for code in with_nested(origin.code):
            _by_instructions[code.co_code, code.co_names].append((code, origin))
    return first


def find(code: CodeType) -> tuple[CodeType, Origin] | None:
    """The code that it is, or is a copy of, with its origin."""
    alike = _by_instructions.get((code.co_code, code.co_names))
    if not alike:
        return None
    wanted = fingerprint(code), _parameters(code)

    def distance(pair: tuple[CodeType, Origin]) -> tuple[bool, ...]:
        other = pair[0]
        return other is not code, other.co_filename != code.co_filename, other != code

    nearest = sorted(alike, key=distance)
    return next((p for p in nearest if (fingerprint(p[0]), _parameters(p[0])) == wanted), None)


def _parameters(code: CodeType) -> tuple[int, ...]:
    stars = code.co_flags & 0b1100
    return code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, stars


def show_as(code: CodeType, origin: Origin) -> None:
    """Reports are to quote that origin for this instrumented code."""
    _shown.update({id(each): (origin, each) for each in with_nested(code)})


def line_of(code: CodeType, line: int) -> str:
    """The text of one of its lines."""
    source = _shown[id(code)][0].source if id(code) in _shown else None
    if isinstance(source, str | bytes):
        text = source.encode(errors="replace") if isinstance(source, str) else source
        return b"".join(text.splitlines(True)[max(line - 1, 0) : line]).decode(errors="replace")
    if source is None:
        return linecache.getline(_file_of(code.co_filename), line)
    on_line = [n for n in ast.walk(source) if getattr(n, "lineno", 0) == line]
    return ast.unparse(on_line[0]).partition("\n")[0] if on_line else ""


def _file_of(filename: str) -> str:
    """A frozen module's code is named after the module."""
    module = sys.modules.get(filename[8:-1]) if filename.startswith("<frozen ") else None
    return getattr(module, "__file__", filename)


def excerpt(code: CodeType, span: Span) -> str:
    """The text of an expression, or its first line."""
    first, last, start, end = span
    source = _shown[id(code)][0].source if id(code) in _shown else None
    if isinstance(source, ast.AST):
        there = [node for node in ast.walk(source) if _span(node) == span]
        return ast.unparse(there[0]).partition("\n")[0] if there else line_of(code, first)
    line = line_of(code, first).encode()
    text = line[start : end if last == first else None].decode(errors="replace").strip()
    return text if last == first else f"{text} ..."


def _span(node: ast.AST) -> tuple[object, ...]:
    names = "lineno", "end_lineno", "col_offset", "end_col_offset"
    return tuple([getattr(node, name, None) for name in names])
