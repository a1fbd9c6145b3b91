"""Which frame of a stack to show, and short names for places and threads."""

import os
import re
from collections.abc import Sequence

from everypath.model.traces import Frame
from everypath.system.file_names import LIBRARY, file_name


def shown(stack: Sequence[Frame]) -> Frame | None:
    """The innermost frame that is not inside threading, queue or the like."""
    return next((f for f in reversed(stack) if not f.plumbing), stack[-1] if stack else None)


def through(stack: Sequence[Frame]) -> Frame | None:
    """The frame of threading, queue or the like that the shown one called, if it did."""
    outermost = None
    for frame in reversed(stack):
        if not frame.plumbing:
            return outermost
        outermost = frame
    return None


def place(frame: Frame) -> str:
    """As in "test_bank.py:12" or "logging/__init__.py:1301"."""
    return f"{file_name(frame.path)}:{frame.line}"


def callers(stack: Sequence[Frame]) -> str:
    """Who called the shown frame, nearest first. A library's own line is often a mere wrapper."""
    frames = [frame for frame in reversed(stack) if not frame.plumbing]
    return " < ".join(frame.function for frame in frames[1:])


def short_path(path: str, package: str = "") -> str:
    """From the root of its library, or else from the current folder."""
    top = package.partition(".")[0]
    if top and (found := re.search(rf"/({re.escape(top)}(?:/.*|\.py))$", path)):
        return LIBRARY.sub("", path) if LIBRARY.match(path) else found[1]
    return LIBRARY.sub("", path).removeprefix(os.getcwd() + os.sep)


def in_library(path: str) -> str:
    """From the root of its library, if it is in one."""
    return LIBRARY.sub("", path)


def short_label(label: str) -> str:
    """Makes "Thread-1" of "Thread-1 (withdraw)"."""
    return label.partition(" (")[0]
