"""Go's cover profile: a `mode:` line, then `PATH:L1.C1,L2.C2 STATEMENTS COUNT` for each block."""

import os
import re
from typing import Final

from everypath.model.cover.counts import (
    Block,
    CoverageMap,
    FileCoverage,
    Mode,
    Profile,
    ProfileError,
)
from everypath.model.sources import Span

_MODES: Final = {"set": Mode.SET, "count": Mode.COUNT, "atomic": Mode.COUNT}
_BLOCK: Final = re.compile(r"(.+):N\.N,N\.N[ \t]+N[ \t]+N".replace("N", "([0-9]{1,19})"))
_LAST_LINE: Final = 1_000_000


def encode(profile: Profile) -> bytes:
    rows = [
        (block, file.map.path, count)
        for file in profile.files
        for block, count in zip(file.map.blocks, file.blocks, strict=True)
    ]
    lines = [f"mode: {profile.mode}\n"]
    for block, path, count in sorted(rows, key=lambda row: row[0].section):
        if "\n" in path:
            raise ProfileError(f"{path!r} has a line break in its name, which no profile can hold.")
        at = block.span
        place = f"{at.line}.{at.column},{at.end_line}.{at.end_column}"
        lines.append(f"{path}:{place} {block.statements} {count}\n")
    return os.fsencode("".join(lines))


def decode(data: bytes, name: str) -> Profile:
    """Lines for the same block add up, so appended and concatenated profiles can be read."""
    mode: Mode | None = None
    files: dict[str, dict[Span, tuple[int, int]]] = {}
    for number, line in enumerate(os.fsdecode(data).split("\n"), 1):
        if not (line := line.removeprefix("\ufeff").strip()):
            continue
        try:
            found = _BLOCK.fullmatch(line)
            if mode is None or (found is None and line.startswith("mode:")):
                mode = _read_mode(line, mode)
            elif found is None:
                raise ValueError("expected PATH:LINE.COLUMN,LINE.COLUMN STATEMENTS COUNT")
            else:
                _add_block(files.setdefault(found[1], {}), *map(int, found.groups()[1:]))
        except ValueError as error:
            raise ProfileError(f"{name}:{number}: {error}, in {line[:100]!r}.") from None
    if mode is None:
        raise ProfileError(f"{name}:1: expected 'mode: set' or 'mode: count', but it is empty.")
    return Profile(mode, tuple(_file(path, blocks, mode) for path, blocks in files.items()))


def _read_mode(line: str, earlier: Mode | None) -> Mode:
    label, _, word = line.partition(":")
    if label != "mode" or word.strip() not in _MODES:
        raise ValueError("expected 'mode: set', 'mode: count' or 'mode: atomic'")
    mode = _MODES[word.strip()]
    if earlier not in (None, mode):
        raise ValueError(f"the profile began in mode {earlier}")
    return mode


def _add_block(blocks: dict[Span, tuple[int, int]], *numbers: int) -> None:
    *place, statements, count = numbers
    span = Span(*place)
    if not 1 <= span.line <= _LAST_LINE or span.end_line > _LAST_LINE:
        raise ValueError(f"lines count from 1 to {_LAST_LINE:,}")
    if place[2:] < place[:2]:
        raise ValueError("the block ends before it starts")
    known, before = blocks.get(span, (statements, 0))
    if known != statements:
        raise ValueError(f"an earlier line gave this block a statement count of {known}")
    blocks[span] = statements, before + count


def _file(path: str, blocks: dict[Span, tuple[int, int]], mode: Mode) -> FileCoverage:
    shape = tuple(Block(span, statements) for span, (statements, _) in blocks.items())
    counts = tuple(min(count, 1) if mode is Mode.SET else count for _, count in blocks.values())
    return FileCoverage(CoverageMap(path, None, shape), counts)
