"""Reports the first entry into code that is not instrumented yet, at no cost to other code.

The call hook instruments most code before it is entered. This catches the rest: properties,
operators and callbacks. Python 3.12 has `sys.monitoring` for it; on 3.11 a test is put into
the bytecode of each function that waits to be instrumented.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from opcode import opmap
from types import CodeType, FrameType, FunctionType

# Called with the frame being entered. Returns whether that code need never be reported again.
Alarm = Callable[[FrameType], bool]


class EntryMonitor:
    def __init__(self) -> None:
        self.tool = -1  # its id in `sys.monitoring`
        self._alarm: Alarm = lambda frame: False
        # By the id of the plain code, which is kept alive.
        self._wired: dict[int, tuple[CodeType, CodeType]] = {}
        self._quiet: dict[int, CodeType] = {}
        # By the id of the wired code.
        self._plain: dict[int, CodeType] = {}

    def arm(self, alarm: Alarm) -> None:
        self._alarm = alarm
        if sys.version_info >= (3, 12):
            monitoring = sys.monitoring
            tool = next(number for number in (4, 3, 5) if monitoring.get_tool(number) is None)
            monitoring.use_tool_id(tool, "everypath")
            self.tool = tool
            events = monitoring.events
            for event in (events.PY_START, events.PY_RESUME):
                monitoring.register_callback(tool, event, self._started)
            monitoring.set_events(tool, events.PY_START | events.PY_RESUME)

    if sys.version_info >= (3, 12):

        def _started(self, _code: CodeType, _offset: int) -> object:
            return sys.monitoring.DISABLE if self._alarm(sys._getframe(1)) else None

    @contextmanager
    def without_wires(self) -> Iterator[None]:
        """For one short run before any are laid. A trace function reports entries instead."""
        if sys.version_info < (3, 12):
            sys.settrace(self.tracing)
        try:
            yield
        finally:
            sys.settrace(None)

    def tracing(self, frame: FrameType, _event: str, _argument: object) -> None:
        if id(code := frame.f_code) not in self._quiet and self._alarm(frame):
            self._quiet[id(code)] = code

    def lay(self, functions: list[FunctionType]) -> None:
        if sys.version_info < (3, 12):
            for function in functions:
                if not self._is_wired(function.__code__):
                    function.__code__ = self._wire(function.__code__)

    def make_ready(self, codes: Iterable[CodeType]) -> None:
        if sys.version_info < (3, 12):
            for code in codes:
                self._wire(code)

    def watched(self, code: CodeType) -> CodeType:
        """For code that will never have hooks, so that the functions it makes report too."""
        if sys.version_info >= (3, 12):
            return code
        code = self.plain(code)
        constants = [self.watched(c) if type(c) is CodeType else c for c in code.co_consts]
        wired = _with_monitor(code.replace(co_consts=tuple(constants)), self)
        self._wired[id(wired)] = wired, code
        self._plain[id(wired)] = code
        return wired

    def plain(self, code: CodeType) -> CodeType:
        """The code as it was compiled. Of a copy of wired code, only the constants are restored."""
        if not self._is_wired(code):
            return code
        return self._plain.get(id(code)) or code.replace(co_consts=code.co_consts[:-1])

    def _is_wired(self, code: CodeType) -> bool:
        constants = code.co_consts
        return bool(constants) and constants[-1] is self

    def _wire(self, code: CodeType) -> CodeType:
        if id(code) not in self._wired:
            wired = _with_monitor(code, self)
            self._wired[id(code)] = wired, code
            self._plain[id(wired)] = code
        return self._wired[id(code)][0]

    def __bool__(self) -> bool:
        return self._alarm(sys._getframe(1))


def _with_monitor(code: CodeType, entry_monitor: EntryMonitor) -> CodeType:
    """The same 3.11 code, but taking the truth of `entry_monitor` first. Its jumps are relative."""
    high, low = divmod(len(code.co_consts), 256)
    test = [("EXTENDED_ARG", high), ("LOAD_CONST", low), ("UNARY_NOT", 0), ("POP_TOP", 0)]
    inserted = bytes(byte for name, argument in test for byte in (opmap[name], argument))
    old = code.co_code
    start = 2 * old[::2].index(opmap["RESUME"]) + 2
    # A location entry of the kind "line only", for as many instructions, on the first line.
    location = bytes([0x80 | 13 << 3 | len(test) - 1, 0])
    return code.replace(
        co_code=old[:start] + inserted + old[start:],
        co_consts=(*code.co_consts, entry_monitor),
        co_stacksize=code.co_stacksize + 1,
        co_linetable=location + code.co_linetable,
        co_exceptiontable=bytes(_shifted(code.co_exceptiontable, len(test))),
    )


def _shifted(table: bytes, distance: int) -> Iterator[int]:
    """Entries are four varints, in 6-bit digits: start, length, target and depth."""
    field = number = 0
    for byte in table:
        number = number << 6 | byte & 63
        if byte & 64:
            continue
        number += distance * (field in (0, 2))
        shifts = range(max(number.bit_length() - 1, 0) // 6 * 6, -1, -6)
        for shift in shifts:
            opens_entry = field == 0 and shift == shifts[0]
            yield opens_entry << 7 | (shift > 0) << 6 | number >> shift & 63
        field, number = (field + 1) % 4, 0


entry_monitor = EntryMonitor()
