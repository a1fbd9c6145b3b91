"""The safepoints on the way back from an exception's handler, which matter only with the GIL.

Since Python 3.12, code that is reached only through a handler comes last in its function. The jump
back from there can be a safepoint. Where it lies is the compiler's choice, so it is watched for.
"""

import sys
from opcode import opmap
from types import CodeType
from typing import Any, Final

from everypath.languages.python.heap.flags import live
from everypath.languages.python.instrument.entry_monitor import entry_monitor
from everypath.languages.python.runtime.gil_marks import may_switch_here

_MONITORING: Final[Any] = getattr(sys, "monitoring", None)
_watched: dict[int, CodeType] = {}


def watch(depth: int = 1) -> None:
    """The frame at that depth is handling an exception."""
    if _MONITORING and live.gil and id(code := sys._getframe(depth).f_code) not in _watched:
        _watched[id(code)] = code
        _MONITORING.register_callback(entry_monitor.tool, _MONITORING.events.JUMP, _jumped)
        _MONITORING.set_local_events(entry_monitor.tool, code, _MONITORING.events.JUMP)


def end_run() -> None:
    while _watched:
        _MONITORING.set_local_events(entry_monitor.tool, _watched.popitem()[1], 0)


def _jumped(code: CodeType, offset: int, _target: int) -> None:
    if code.co_code[offset] == opmap["JUMP_BACKWARD"]:
        may_switch_here()
