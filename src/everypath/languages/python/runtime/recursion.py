"""Makes room on the stack for the hooks' frames, once they have caused a RecursionError."""

import sys

from everypath.languages.python.heap.stacks import is_ours

MAX_STRETCH = 16
# Fewer frames of ours than this are no more than a test runner would add.
_NOTICEABLE = 50

# How many times the program's own limit the interpreter's now is.
stretch = 1


def stretch_to(factor: int) -> None:
    global stretch
    if factor > stretch:
        sys.setrecursionlimit(sys.getrecursionlimit() // stretch * factor)
        stretch = factor


def is_our_doing(error: BaseException | None) -> bool:
    if type(error) is not RecursionError:
        return False
    frames, entry = [], error.__traceback__
    while entry:
        frames.append(is_ours(entry.tb_frame.f_code))
        entry = entry.tb_next
    room = sys.getrecursionlimit() // stretch - _NOTICEABLE
    return frames.count(True) > _NOTICEABLE and frames.count(False) < room
