"""The JSON file beside a profile. It holds all that Go's readers would reject.

That is each file's source, branches, functions and searches. It repeats the block counts, so that
a reader can tell when another tool has written to the profile since.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Final

from everypath.model.cover.counts import (
    Block,
    Branch,
    CoverageMap,
    FileCoverage,
    Function,
    Outcome,
    Profile,
    ProfileError,
    Searches,
)
from everypath.model.sources import Span

SUFFIX: Final = ".everypath"
VERSION: Final = 1


def encode(profile: Profile) -> bytes:
    document = {"version": VERSION, "files": [_encode_file(file) for file in profile.files]}
    return json.dumps(document, separators=(",", ":")).encode() + b"\n"


def attach(profile: Profile, details: Sequence[FileCoverage]) -> Profile:
    """Give a profile, as read from Go's format, the details that still belong to it."""
    described = {file.map.path: file for file in details}
    files = [_joined(file, described.pop(file.map.path, None)) for file in profile.files]
    # A file with patterns but no statements has no line in the profile.
    files += [file for file in described.values() if not file.blocks]
    return Profile(profile.mode, tuple(files))


def _joined(bare: FileCoverage, full: FileCoverage | None) -> FileCoverage:
    if full is None:
        return bare
    now = {(b.span, b.statements): n for b, n in zip(bare.map.blocks, bare.blocks, strict=True)}
    counts = tuple(now.get((block.span, block.statements), -1) for block in full.map.blocks)
    if len(counts) != len(now) or any(map(int.__lt__, counts, full.blocks)):
        return bare  # the profile was overwritten
    return replace(full, blocks=counts, partial=full.partial or counts != full.blocks)


def _encode_file(file: FileCoverage) -> dict[str, Any]:
    shape = file.map
    return {
        "path": shape.path,
        "source": None if shape.source is None else shape.source.decode(errors="surrogateescape"),
        "blocks": [
            [_place(block.span), block.statements, block.section, count]
            for block, count in zip(shape.blocks, file.blocks, strict=True)
        ],
        "branches": [
            [_place(b.span), [[o.name, o.missed, n] for o, n in zip(b.outcomes, ns, strict=True)]]
            for b, ns in zip(shape.branches, file.branches, strict=True)
        ],
        "functions": [
            [_place(function.span), function.name, count]
            for function, count in zip(shape.functions, file.functions, strict=True)
        ],
        "complete": sorted(file.searches.complete),
        "incomplete": sorted(file.searches.incomplete),
        "partial": file.partial,
    }


def _place(span: Span) -> list[int]:
    return [span.line, span.column, span.end_line, span.end_column]


def decode(data: bytes, name: str) -> list[FileCoverage]:
    remedy = "Delete it to use the profile without its branches."
    try:
        document = json.loads(data)
        if (version := document["version"]) != VERSION:
            raise ProfileError(
                f"{name} is of version {version}, and this everypath reads version {VERSION}."
            )
        return [_decode_file(file) for file in document["files"]]
    except json.JSONDecodeError as error:
        raise ProfileError(f"{name}:{error.lineno}: this is not valid JSON. {remedy}") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ProfileError(f"{name} is damaged. {remedy}") from None


def _decode_file(file: dict[str, Any]) -> FileCoverage:
    blocks, branches, functions = file["blocks"], file["branches"], file["functions"]
    shape = CoverageMap(
        _text(file["path"]),
        None if file["source"] is None else _text(file["source"]).encode(errors="surrogateescape"),
        tuple(Block(_span(at), _number(size), _number(section)) for at, size, section, _ in blocks),
        tuple(
            Branch(_span(at), tuple(Outcome(_text(name), _text(why)) for name, why, _ in outcomes))
            for at, outcomes in branches
        ),
        tuple(Function(_text(name), _span(at)) for at, name, _ in functions),
    )
    return FileCoverage(
        shape,
        tuple(_number(block[-1]) for block in blocks),
        tuple(tuple(_number(outcome[-1]) for outcome in outcomes) for _, outcomes in branches),
        tuple(_number(function[-1]) for function in functions),
        Searches(*(frozenset(map(_text, file[key])) for key in ("complete", "incomplete"))),
        bool(file["partial"]),
    )


def _span(place: list[object]) -> Span:
    return Span(*map(_number, place))


def _number(value: object) -> int:
    if not isinstance(value, int) or value < 0:
        raise TypeError
    return value


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    value.encode(errors="surrogateescape")  # JSON can spell what no report could write
    return value
