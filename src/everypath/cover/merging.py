"""Adds profiles up. Counts for different versions of a source file are never mixed."""

import os
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import add

from everypath.model.cover.counts import (
    Block,
    CoverageMap,
    FileCoverage,
    Mode,
    Profile,
    ProfileError,
)


class ChangedSourceError(ProfileError):
    def __init__(self, path: str) -> None:
        super().__init__(f"the profiles were made from different versions of {path}.")
        self.path = path


def merge(profiles: Sequence[Profile]) -> Profile:
    """The sum is in set mode if any part is, because its true counts are then unknown."""
    files: dict[str, FileCoverage] = {}
    for profile in profiles:
        for file in profile.files:
            known = files.get(file.map.path)
            if known is not None and _is_another_inline_program(known.map, file.map):
                path = f"{file.map.path}-{zlib.crc32(file.map.source or b''):08x}"
                file, known = replace(file, map=replace(file.map, path=path)), files.get(path)
            files[file.map.path] = file if known is None else _sum(known, file)
    if all(profile.mode is Mode.COUNT for profile in profiles):
        return Profile(Mode.COUNT, tuple(files.values()))
    return Profile(Mode.SET, tuple(map(_capped, files.values())))


def is_inline(path: str) -> bool:
    """Whether this is a name such as `<cmdline>`, for a program that was in no file."""
    return os.path.basename(path).startswith(("<cmdline>", "<stdin>"))


def _is_another_inline_program(one: CoverageMap, other: CoverageMap) -> bool:
    if not is_inline(one.path):
        return False
    if one.source is None or other.source is None:
        return _shape(one.blocks) != _shape(other.blocks)
    return one.source != other.source


def _sum(one: FileCoverage, other: FileCoverage) -> FileCoverage:
    if one.map.source is None:
        one, other = other, one
    searches = one.searches | other.searches
    if other.map.source is None:
        return replace(_add_blocks(one, other), searches=searches)
    if one.map != other.map:
        raise ChangedSourceError(one.map.path)
    return FileCoverage(
        one.map,
        tuple(map(add, one.blocks, other.blocks)),
        tuple(tuple(map(add, *pair)) for pair in zip(one.branches, other.branches, strict=True)),
        tuple(map(add, one.functions, other.functions)),
        searches,
        one.partial or other.partial,
    )


def _add_blocks(one: FileCoverage, bare: FileCoverage) -> FileCoverage:
    """With no source to compare, only the blocks can show that the file has changed."""
    ours, theirs = _shape(one.map.blocks), _shape(bare.map.blocks)
    described = one.map.source is not None
    if ours != theirs and (described or _overlap(ours - theirs, theirs - ours)):
        raise ChangedSourceError(one.map.path)
    more = dict(zip((block.span for block in bare.map.blocks), bare.blocks, strict=True))
    blocks = one.map.blocks + tuple(block for block in bare.map.blocks if block not in ours)
    counts = one.blocks + (0,) * len(theirs - ours)
    return replace(
        one,
        map=replace(one.map, blocks=blocks),
        blocks=tuple(n + more.get(b.span, 0) for b, n in zip(blocks, counts, strict=True)),
        partial=one.partial or (described and any(bare.blocks)),
    )


def _shape(blocks: Iterable[Block]) -> set[Block]:
    return {Block(block.span, block.statements) for block in blocks}


def _overlap(*sides: set[Block]) -> bool:
    reached = [(0, 0), (0, 0)]
    for start, end, side in sorted(
        ((b.span.line, b.span.column), (b.span.end_line, b.span.end_column), side)
        for side, blocks in enumerate(sides)
        for b in blocks
    ):
        if start < reached[1 - side]:
            return True
        reached[side] = max(reached[side], end)
    return False


def _capped(file: FileCoverage) -> FileCoverage:
    def cap(counts: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(min(count, 1) for count in counts)

    return replace(
        file,
        blocks=cap(file.blocks),
        branches=tuple(map(cap, file.branches)),
        functions=cap(file.functions),
    )
