"""Fits an exception's traceback, and the values on its line, into a few lines."""

import re

from everypath.model.traces import Frame, Raised, Trace
from everypath.report.lines import Line, Style, cells, counted, line
from everypath.report.places import short_path

_FILE = re.compile(r'(File ")([^"]+)(", line \d+)')
_CARETS = re.compile(r"[ |]*[~^]+")
_THREAD_RUN = re.compile(r'^  File "threading\.py", line \d+, in run\n(?:    .*\n)*(?=  File)')
_HEADING = "Traceback (most recent call last):"
_JAVA_FRAME = "  at "
_VALUES = 3


def traceback_lines(trace: Trace, message: str, width: int, rows: int) -> list[Line]:
    raised = trace.raised
    if raised is None:
        return []
    texts = [*raised.explanation, *(f"{name} = {value}" for name, value in raised.values[:_VALUES])]
    values = [line("  ", (text, Style.VALUE), width=width) for text in texts]
    rows -= 1 + len(values)
    body = traceback_text(raised).split("\n")
    if len(body) > rows:
        body = [text for text in body if text and not _CARETS.fullmatch(text)]
    if len(body) > rows:
        is_java = any(text.startswith(_JAVA_FRAME) for text in body)
        body = _abridged_java(body, rows) if is_java else _abridged(raised, message, rows)
    heading = f"Traceback in {trace.threads[raised.thread]}"
    lines = [line((heading, Style.STRONG), width=width)]
    return lines + [line(_fit(text, width), width=width) for text in body] + values


def traceback_text(raised: Raised) -> str:
    """With short paths, and without its heading."""
    packages = {frame.path: frame.package for frame in raised.stack}
    text = _FILE.sub(lambda m: m[1] + short_path(m[2], packages.get(m[2], "")) + m[3], raised.text)
    return _THREAD_RUN.sub("", text.removeprefix(_HEADING + "\n")).rstrip()


def explained_text(raised: Raised) -> str:
    """With what a failed assert compared."""
    return "\n  ".join([traceback_text(raised), *raised.explanation])


def _fit(text: str, width: int) -> str:
    """A long path loses its start, rather than the line number and function after it."""
    excess = cells(text) - width
    found = _FILE.search(text)
    if excess <= 0 or found is None or (cut := found[2].rfind("/")) <= 0:
        return text
    return f"{text[: found.start(2)]}…{text[found.start(2) + min(excess + 1, cut) :]}"


def _abridged(raised: Raised, message: str, rows: int) -> list[str]:
    """Where it began in the user's own code, and the innermost frames."""
    ending = message.split("\n")
    if len(ending) > 3:
        ending = [*ending[:2], f"┆ {counted(len(ending) - 2, 'more line')}"]
    frames = list(raised.stack)
    while len(frames) > 1 and frames[0].plumbing:
        del frames[0]
    room = rows - len(ending)
    if 2 * len(frames) <= room:
        return _frames(frames) + ending
    inner = max((room - 3) // 2, 1)
    outer = frames[:-inner]
    first = [next((f for f in reversed(outer) if not f.package), outer[0])] if room >= 5 else []
    gap = [f"  ┆ {counted(len(outer) - len(first), 'more frame')}"] if outer != first else []
    return _frames(first) + gap + _frames(frames[-inner:]) + ending


def _abridged_java(body: list[str], rows: int) -> list[str]:
    """Java puts the innermost frame first, so the top of the trace and of its root cause stay."""
    cause = max((n for n, text in enumerate(body) if text.startswith("Caused by: ")), default=0)
    parts = [body[:cause], body[cause:]] if cause else [body]
    room = max(rows // len(parts), 4)
    lines = []
    for part in parts:
        start = next((n for n, text in enumerate(part) if text.startswith(_JAVA_FRAME)), len(part))
        kept = [*part[: min(start, room - 3)], *part[start:]]
        lines += part if len(part) <= room else [*kept[: room - 1], "  ┆"]
    return lines


def _frames(frames: list[Frame]) -> list[str]:
    lines = []
    for frame in frames:
        path = short_path(frame.path, frame.package)
        lines += [f'  File "{path}", line {frame.line}, in {frame.function}', f"    {frame.source}"]
    return lines
