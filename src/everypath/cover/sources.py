"""Finds the source files that a profile names."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Final

from everypath.cover.merging import is_inline
from everypath.model.cover.counts import CoverageMap
from everypath.model.errors import TargetError
from everypath.model.sources import read_bytes

_MODULE: Final = re.compile(rb'^\s*module\s+"?([^\s"]+)', re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Found:
    path: str  # on disk, or else as the profile has it
    source: bytes | None  # the version that was measured
    has_changed: bool = False


def find(shape: CoverageMap, folders: Sequence[str]) -> Found:
    """Go names a file by its import path, which the go.mod above one of the folders explains."""
    path = next(filter(os.path.isfile, _candidates(shape.path, folders)), None)
    try:
        data = None if path is None or is_inline(path) else read_bytes(path)
    except TargetError:
        data = None
    path = os.path.abspath(path) if path else shape.path
    if data is None:
        return Found(path, shape.source)
    if shape.source is not None:
        return Found(path, shape.source, data != shape.source)
    return Found(path, data) if _fits(shape, data) else Found(path, None, True)


def _candidates(path: str, folders: Sequence[str]) -> list[str]:
    if os.path.isabs(path):
        return [path]
    modules = filter(None, map(_go_module, folders))
    inside = [root + path[len(name) :] for name, root in modules if path.startswith(name + "/")]
    return [*inside, *(os.path.join(folder, path) for folder in folders)]


@cache
def _go_module(folder: str) -> tuple[str, str] | None:
    for root in (Path(folder), *Path(folder).parents):
        try:
            found = _MODULE.search(read_bytes(str(root / "go.mod")))
        except TargetError:
            continue
        return found and (os.fsdecode(found[1]), str(root))
    return None


def _fits(shape: CoverageMap, data: bytes) -> bool:
    widths = [len(line) for line in data.split(b"\n")]
    return all(
        line <= len(widths) and column <= widths[line - 1] + 2
        for span in (block.span for block in shape.blocks)
        for line, column in ((span.line, span.column), (span.end_line, span.end_column))
    )
