"""Whether CPython could run its collector between two places in a thread.

It does so only at a call, at an allocation, or as a loop goes round. So a finaliser never comes
between the read and the write of `self.count += 1` in its own thread.
"""

import dis
from functools import cache
from sys import _getframe
from types import CodeType
from typing import NamedTuple

from everypath.languages.python.heap import stacks
from everypath.languages.python.heap.flags import Unobserved

_ALLOCATING = frozenset(["BUILD_LIST", "BUILD_MAP", "BUILD_SET", "YIELD_VALUE"])


class Place(NamedTuple):
    frame: int  # its id, since holding it would keep its variables alive
    code: CodeType
    offset: int
    line: int


def here() -> Place | None:
    frame = next(stacks.frames_of_test(_getframe()), None)
    return frame and Place(id(frame), frame.f_code, frame.f_lasti, frame.f_lineno or 0)


def lies_between(first: Place | None, second: Place | None) -> bool:
    if not (first and second and first.frame == second.frame and first.code is second.code):
        return True
    lines, loops = _safepoints(first.code)
    if first.offset == second.offset:  # within one call of C code, unless a loop came back to it
        return any(first.offset in loop for loop in loops)
    low, high = sorted((first.line, second.line))
    return second.offset < first.offset or any(low <= line <= high for line in lines)


@cache
def _safepoints(code: CodeType) -> tuple[set[int], list[range]]:
    """The lines that have one, and the offsets of each loop. The program's calls have a hook."""
    lines, loops = set(), []
    with Unobserved():
        for each in dis.get_instructions(code):
            goes_round = each.opname == "JUMP_BACKWARD"
            if goes_round:
                loops.append(range(each.argval, each.offset))
            if each.positions and (
                goes_round or each.opname in _ALLOCATING or each.argval == "@call"
            ):
                lines.add(each.positions.lineno or 0)
    return lines, loops
