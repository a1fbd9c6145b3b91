"""The sources that runs went through: the user's own files whole, and parts of the others."""

import os
from collections import defaultdict
from collections.abc import Iterable
from importlib.util import decode_source
from typing import Final

from everypath.model.errors import TargetError
from everypath.model.sources import Source, read_bytes
from everypath.model.traces import Frame
from everypath.report.html.sources import source_view
from everypath.report.places import short_path
from everypath.system.secrets.known import known

_CONTEXT: Final = 25
_LONGEST_WHOLE: Final = 2_000


def sources_of(frames: Iterable[Frame], directory: str) -> dict[str, dict[str, str]]:
    """By path. A file that cannot be read has only the frames' lines."""
    by_path: dict[str, list[Frame]] = defaultdict(list)
    for frame in dict.fromkeys(frames):
        by_path[frame.path].append(frame)
    return {
        path: {"name": short_path(path, some[0].package), "html": _view(path, some, directory)}
        for path, some in by_path.items()
    }


def _view(path: str, frames: list[Frame], directory: str) -> str:
    source = _read(path, directory)
    lines = {frame.line: frame.source for frame in frames}
    if not source.text:
        text = "\n".join(lines.get(number, "") for number in range(1, max(lines) + 1))
        return str(source_view(Source(path, text), "line", lines=lines))
    if not frames[0].package and source.text.count("\n") <= _LONGEST_WHOLE:
        return str(source_view(source, "line"))
    near = {number + step for number in lines for step in range(-_CONTEXT, _CONTEXT + 1)}
    return str(source_view(source, "line", lines=near))


def _read(path: str, directory: str) -> Source:
    try:
        text = decode_source(read_bytes(os.path.join(directory, path)))
        return Source(path, known.mask().lines(text))
    except (TargetError, SyntaxError, ValueError):
        return Source(path, "")
