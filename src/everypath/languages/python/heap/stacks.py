"""Where the tested code is, with our own frames left out."""

import linecache
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice, takewhile
from types import CodeType, FrameType

from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.instrument.origins import Span, excerpt, line_of
from everypath.languages.python.instrument.selection import (
    OUR_FOLDER,
    is_plumbing,
    is_test_runner,
    package_of,
)
from everypath.model.traces import Frame, shown_name
from everypath.system.file_names import file_name

# A frame's code and the offset of its instruction: cheap to take, and holds no variables.
Position = tuple[CodeType, int]
# Where a trace is to show an operation. None is wherever it is performed.
Places = list[Position] | None

ENTRY_POINTS = ("run_main", "run_thread")
# By the id of the code, which is kept alive, and the offset. A trace has each many times.
_frames: dict[tuple[int, int], tuple[Frame, CodeType]] = {}
_spans: dict[tuple[int, int], tuple[Span, CodeType]] = {}


def is_ours(code: CodeType) -> bool:
    return code.co_filename.startswith(OUR_FOLDER)


def frames_of_test(frame: FrameType | None) -> Iterator[FrameType]:
    """Innermost first, as far out as the test or the thread's own `run`."""
    while frame:
        code = frame.f_code
        if code.co_filename.startswith(OUR_FOLDER):
            if code.co_name in ENTRY_POINTS:
                return
        elif not is_test_runner(code.co_filename):
            yield frame
        frame = frame.f_back


def place(frame: FrameType | None = None) -> str:
    """Such as "bank.py:12". Safe in mid-run."""
    return place_and_owner(frame or sys._getframe())[0]


def place_and_owner(frame: FrameType) -> tuple[str, tuple[str, str]]:
    """The owner is the place's path and function."""
    if outer := shown_frame(frame):
        path, function = outer.f_code.co_filename, outer.f_code.co_qualname
        owner = path, shown_name(function)
        return f"{name_in_run(path)}:{outer.f_lineno}", owner
    return "the test's start or end", ("", "")


def shown_frame(frame: FrameType) -> FrameType | None:
    """The innermost frame of the tested code that is not inside threading, queue or the like."""
    for outer in frames_of_test(frame):
        if not is_plumbing(outer.f_code.co_filename):
            return outer
    return None


def caller_of_library() -> FrameType | None:
    """The innermost frame outside the standard library."""
    for frame in frames_of_test(sys._getframe()):
        if package_in_run(frame.f_code.co_filename) not in sys.stdlib_module_names:
            return frame
    return None


def caller_of_packages() -> FrameType | None:
    """The innermost frame outside the installed packages too."""
    frames = frames_of_test(sys._getframe())
    return next((each for each in frames if not package_in_run(each.f_code.co_filename)), None)


def calling_files() -> set[str]:
    return {frame.f_code.co_filename for frame in frames_of_test(sys._getframe())}


@cache
def mentions(filename: str, attributes: frozenset[str]) -> bool:
    """Whether a file outside the standard library has one of these in its text."""
    if package_in_run(filename) in sys.stdlib_module_names:
        return False
    with Unpatched():
        text = "".join(linecache.getlines(filename))
        return not attributes.isdisjoint(re.findall(r"\.(\w+)", text))


def is_in_standard_library(besides: tuple[str, ...] = ()) -> bool:
    """Whether the innermost frame of the tested code, outside those modules, is the library's."""
    for frame in frames_of_test(sys._getframe()):
        if (package := package_in_run(frame.f_code.co_filename)) not in besides:
            return package in sys.stdlib_module_names
    return True


@cache
def package_in_run(filename: str) -> str:
    """`package_of`, safe and quick in mid-run."""
    with Unpatched():
        return package_of(filename)


@cache
def name_in_run(filename: str) -> str:
    """`file_name`, safe and quick in mid-run."""
    with Unpatched():
        return file_name(filename)


def positions(innermost: FrameType | None = None) -> list[Position]:
    """Outermost first."""
    frames = frames_of_test(innermost or sys._getframe())
    return [(frame.f_code, frame.f_lasti) for frame in frames][::-1]


def is_in_event_loop(places: list[Position]) -> bool:
    """Whether this is asyncio's own bookkeeping, or a weak set's on its behalf."""
    packages = [package_in_run(code.co_filename) for code, _ in places]
    while packages and packages[-1] in ("_weakrefset", "weakref"):
        packages.pop()
    return not packages or packages[-1] == "asyncio"


def is_for_pytest(places: list[Position]) -> bool:
    """Whether only the standard library is at work, called by pytest rather than by the test."""
    return all(package_of(code.co_filename) in sys.stdlib_module_names for code, _ in places)


def stack(places: Iterable[Position], opened: Collection[CodeType] = ()) -> tuple[Frame, ...]:
    """The `opened` functions do not count as plumbing."""
    return tuple(
        [
            replace(frame, plumbing=False) if code in opened else frame
            for code, offset in places
            for frame in [_frame(code, offset)]
        ]
    )


def entry_to_plumbing(places: list[Position]) -> CodeType | None:
    """The function of threading, queue or the like that the innermost other frame has called."""
    inside = list(takewhile(lambda place: is_plumbing(place[0].co_filename), reversed(places)))
    return inside[-1][0] if inside else None


def _frame(code: CodeType, offset: int) -> Frame:
    if (id(code), offset) not in _frames:
        path, line = code.co_filename, span(code, offset)[0]
        source = line_of(code, line).strip()
        function = shown_name(code.co_qualname)
        frame = Frame(path, line, function, source, package_of(path), is_plumbing(path))
        _frames[id(code), offset] = frame, code
    return _frames[id(code), offset][0]


def subject(places: list[Position], opened: Collection[CodeType] = ()) -> str:
    """The source text of the innermost expression being evaluated, outside plumbing."""
    shown = [at for at in places if at[0] in opened or not is_plumbing(at[0].co_filename)] or places
    if not shown:
        return ""
    code, offset = shown[-1]
    text = excerpt(code, span(code, offset))
    return text.removeprefix("with ").removesuffix(": ...") if code in opened else text


def span(code: CodeType, offset: int) -> Span:
    if (id(code), offset) not in _spans:
        first, last, start, end = next(islice(code.co_positions(), max(offset, 0) // 2, None))
        found = first or code.co_firstlineno, last or 0, start or 0, end or 0
        _spans[id(code), offset] = found, code
    return _spans[id(code), offset][0]
