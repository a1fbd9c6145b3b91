"""From the counts of blocks to the counts of stretches of text, and of lines."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

from everypath.model.cover.counts import FileCoverage
from everypath.model.sources import Span

# Blocks take in comments and closing braces, which are not lines that run.
_NO_CODE: Final = re.compile(rb"(?:[\s{};\\]|else\b)*+(?:#|//|\Z)")


@dataclass(frozen=True, slots=True)
class Stretch:
    span: Span
    count: int


@dataclass(frozen=True, slots=True)
class LineCount:
    most: int  # of the blocks on the line
    is_missed: bool  # a statement on it never ran


def stretches(file: FileCoverage) -> list[Stretch]:
    """The blocks in order, cut so that none overlap. A block within another has the say."""
    edges = sorted(
        (
            (block.span.line, block.span.column),
            (-block.span.end_line, -block.span.end_column),
            count,
        )
        for block, count in zip(file.map.blocks, file.blocks, strict=True)
    )
    found: list[Stretch] = []
    begun: list[tuple[tuple[int, int], int]] = []
    at = (0, 0)
    for start, (line, column), count in [*edges, ((2**63, 0), (0, 0), 0)]:
        while begun and at < start:
            end, inner = begun[-1]
            if at < (until := min(end, start)):
                found.append(Stretch(Span(*at, *until), inner))
                at = until
            if end <= start:
                begun.pop()
        begun.append(((-line, -column), count))
        at = start
    return found


def line_counts(file: FileCoverage, source: bytes | None) -> dict[int, LineCount]:
    """For each line that holds a statement, a decision or the head of a function, in order."""
    texts = None if source is None else source.split(b"\n")
    cut = stretches(file)
    starts = {(stretch.span.line, stretch.span.column) for stretch in cut}
    ran: dict[int, list[int]] = defaultdict(list)
    for stretch in cut:
        span = stretch.span
        for line in _spanned(span, starts) if texts is None else _coded(span, texts):
            ran[line].append(stretch.count)
    # A pattern is in no block. Its line has run if it was tried, even if its action never did.
    tried: dict[int, list[int]] = defaultdict(list)
    for branch, outcomes in zip(file.map.branches, file.branches, strict=True):
        tried[branch.span.line].append(sum(outcomes))
    for function, calls in zip(file.map.functions, file.functions, strict=True):
        tried[function.span.line].append(calls)
    return {
        line: LineCount(max([0, *ran[line]]) or max([0, *tried[line]]), 0 in ran[line])
        for line in sorted(ran.keys() | tried.keys())
    }


def _coded(span: Span, texts: Sequence[bytes]) -> Iterator[int]:
    for line in range(span.line, min(span.end_line, len(texts)) + 1):
        text = texts[line - 1]
        start = max(span.column - 1, 0) if line == span.line else 0
        end = span.end_column - 1 if line == span.end_line else len(text)
        if start < end and not _NO_CODE.match(text, start, end):
            yield line


def _spanned(span: Span, starts: set[tuple[int, int]]) -> range:
    """With no text to read: a block that runs up to the next has only an indent on that line."""
    only_touches = span.end_column <= 1 or (span.end_line, span.end_column) in starts
    return range(span.line, max(span.end_line - only_touches, span.line) + 1)
