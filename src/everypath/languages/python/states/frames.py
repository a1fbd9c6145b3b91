"""Reads the variables and the value stack of a frame, which Python itself does not show.

They lie in CPython's `_PyInterpreterFrame`, whose layout is found by looking at a frame of our own.
Only slots that both the frame and its bytecode say are in use are ever followed.
"""

import sys
from ctypes import c_size_t, py_object, sizeof
from types import CodeType, FrameType
from typing import Any, Final

from everypath.languages.python.memory.accesses import perform
from everypath.languages.python.states.bytecode import Stop, stops_of

WORD: Final = sizeof(c_size_t)
words: Final[Any] = (c_size_t * (sys.maxsize // WORD)).from_address(0)
_cell: Final = (c_size_t * 1)()
_in_cell: Final[Any] = (py_object * 1).from_buffer(_cell)
HEADER_WORDS: Final = object.__basicsize__ // WORD
# Since 3.14, the low bit of a slot says how it is counted, and the next marks a plain number.
_IS_TAGGED: Final = sys.version_info >= (3, 14)
NUMBER_TAG: Final = 2

# The variables of `perform` that serve only to record its call.
_RECORDING: Final = ("footprint", "arguments", "last_step")

# By id. The code is kept, so that its id stands for it.
_stops: dict[int, tuple[CodeType, dict[int, Stop]]] = {}


class Unseen(Exception):
    """Some of the state cannot be seen."""


def at_address(address: int) -> Any:
    _cell[0] = address
    return _in_cell[0]


def fields_of(value: object) -> int:
    """Where an object's own fields begin, in `words`."""
    return id(value) // WORD + HEADER_WORDS


def is_new(code: CodeType) -> bool:
    return id(code) not in _stops


def stop_of(frame: FrameType) -> Stop:
    code = frame.f_code
    if (found := _stops.get(id(code))) is None:
        found = _stops[id(code)] = (
            code,
            stops_of(code, _RECORDING if code is perform.__code__ else ()),
        )
    if (stop := found[1].get(frame.f_lasti)) is None:
        raise Unseen
    return stop


def slots_of(frame: FrameType, stop: Stop) -> list[int]:
    """The addresses in its variables and on its stack. An empty slot has 0."""
    start = words[fields_of(frame) + 1] // WORD
    first, top = start + _layout[0], words[start + _layout[1]]
    if _IS_TAGGED:
        count = top // WORD - first
    elif (count := top & 0xFFFF_FFFF) == 0xFFFF_FFFF:  # it is in C code, and has all its operands
        count = stop.variables + stop.before
    if not stop.variables <= count <= stop.variables + stop.before + 1:
        raise Unseen
    slots: list[int] = words[first : first + count]
    return [slot & ~1 for slot in slots] if _IS_TAGGED else slots


def namespace_of(frame: FrameType) -> int:
    """Before 3.13, the address of the dict that `locals()` gives, where `exec` assigns; or 0."""
    start = words[fields_of(frame) + 1] // WORD
    fields: list[int] = words[start : start + _layout[0]]
    # It follows the built-ins, which may be the globals too.
    after = 2 if frame.f_builtins is frame.f_globals else 1
    return fields[fields.index(id(frame.f_builtins)) + after]


def _find_layout(first: object, second: object) -> tuple[int, int]:
    """Where a frame's slots begin, and which of its fields says how many are in use."""

    def look() -> tuple[int, int]:
        start = words[fields_of(sys._getframe(1)) + 1] // WORD
        fields = [each & ~1 for each in words[start : start + 16]]
        begin = fields.index(marks[0])
        if fields[begin + 1] != marks[1]:
            raise ValueError
        if not _IS_TAGGED:
            return begin, begin - 1
        stack = range((start + begin) * WORD, (start + begin + 16) * WORD)
        return begin, next(at for at in range(begin) if fields[at] in stack)

    marks = id(first), id(second)
    return look()


def _shows_what_it_should() -> bool:
    def look(_value: object) -> bool:
        frame = sys._getframe(1)
        stop = stop_of(frame)
        return slots_of(frame, stop)[stop.variables : stop.variables + stop.after - 1] == [id(mark)]

    mark = object()
    # The first call is made by the interpreter itself, and the second by C code.
    return (mark, look(mark))[1] and (mark, next(map(look, [mark])))[1]


try:
    _layout = _find_layout(object(), object())
    ARE_READABLE = WORD == 8 and sys.byteorder == "little" and _shows_what_it_should()
except (ValueError, StopIteration, Unseen):
    ARE_READABLE = False
