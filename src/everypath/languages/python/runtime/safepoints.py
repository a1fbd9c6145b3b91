"""Whether CPython could run its collector between two places in a thread.

It does so only at a call, at an allocation, or as a loop goes round. So a finaliser never comes
between the read and the write of `self.count += 1` in its own thread.
"""

from functools import cache
from opcode import opmap, opname
from sys import _getframe
from types import CodeType
from typing import NamedTuple

from everypath.languages.python.heap import stacks

_STOPPING = frozenset(["BUILD_LIST", "BUILD_MAP", "BUILD_SET", "YIELD_VALUE", "JUMP_BACKWARD"])
# With the number of bits below the name's index in the argument.
_LOADING = {"LOAD_GLOBAL": 1, "LOAD_NAME": 0, "LOAD_FROM_DICT_OR_GLOBALS": 0}
_CACHE = bytes([opmap["CACHE"]])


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
    # `dis` would take most of the time of the run that first meets this code.
    operations, argument = code.co_code[::2], 0
    units = zip(operations, code.co_code[1::2], code.co_positions(), strict=False)
    for at, (operation, low, (line, *_)) in enumerate(units):
        name, argument = opname[operation], argument | low
        if name == "JUMP_BACKWARD":
            after = at + 1 + (operations[at + 1 : at + 2] == _CACHE)
            loops.append(range(2 * (after - argument), 2 * at))
        loads = name in _LOADING and code.co_names[argument >> _LOADING[name]]
        if name in _STOPPING or loads == "@call":
            lines.add(line or 0)
        argument = argument << 8 if name == "EXTENDED_ARG" else 0
    return lines, loops
