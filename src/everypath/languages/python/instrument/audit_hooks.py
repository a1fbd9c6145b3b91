"""Keeps the tested code's audit hooks from meeting ours.

Our hooks call `id`, which is audited, so an instrumented audit hook would call itself for ever.
"""

import re
import sys
from collections.abc import Callable, Iterable
from functools import cache
from types import CodeType, FrameType, FunctionType
from typing import Any

AuditHook = Callable[[str, tuple[Any, ...]], object]

_OUR_EVENTS = frozenset(
    """builtins.id sys._getframe object.__getattr__ gc.get_objects gc.get_referents""".split()
)
_LIKELY = re.compile("audit|event|hook", re.IGNORECASE)


@cache
def filter_later_hooks() -> None:
    add = sys.addaudithook

    def addaudithook(hook: AuditHook) -> None:
        add(lambda event, arguments: event in _OUR_EVENTS or hook(event, arguments))

    sys.addaudithook = addaudithook


def leave_earlier_hooks_alone(objects: Iterable[object]) -> None:
    """Python does not list its audit hooks, but a profiler sees one that allows it being called."""
    likely: dict[CodeType, FunctionType] = {
        each.__code__: each
        for each in objects
        if type(each) is FunctionType and _may_be_one(each.__code__)
    }
    called: list[CodeType] = []

    def note(frame: FrameType, event: str, _argument: object) -> None:
        called.append(frame.f_code)

    for function in likely.values():
        vars(function)["__cantrace__"] = True
    profiler = sys.getprofile()
    sys.setprofile(note)
    id(None)
    sys.setprofile(profiler)
    for function in likely.values():
        del vars(function)["__cantrace__"]
    for code in likely.keys() & called:
        likely[code].__code__ = code.replace(co_filename=__file__)


def _may_be_one(code: CodeType) -> bool:
    if code.co_argcount > 3 or code.co_filename == __file__:
        return False
    return bool(_LIKELY.search(" ".join((code.co_name, *code.co_varnames[:2]))))
