"""Keeps the tested code's audit hooks from meeting ours.

Our hooks call `id`, which is audited, so an instrumented audit hook would call itself for ever.
"""

import re
import sys
from collections.abc import Callable, Iterable
from functools import cache, partial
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


def hooks_among(objects: Iterable[object]) -> list[FunctionType]:
    """Python does not list its audit hooks, but a profiler sees one that allows it being called."""
    likely = [each for each in objects if type(each) is FunctionType and _may_be_one(each.__code__)]
    called: list[CodeType] = []

    def note(frame: FrameType, event: str, _argument: object) -> None:
        called.append(frame.f_code)

    for function in likely:
        vars(function)["__cantrace__"] = True
    profiler = sys.getprofile()
    sys.setprofile(note)
    sys.audit("builtins.id", 0)
    # cProfile's own profiler is no function.
    getattr(profiler, "enable", partial(sys.setprofile, profiler))()
    for function in likely:
        del vars(function)["__cantrace__"]
    return [each for each in likely if each.__code__ in called]


def leave_alone(hook: FunctionType) -> None:
    hook.__code__ = hook.__code__.replace(co_filename=__file__)


def _may_be_one(code: CodeType) -> bool:
    if code.co_argcount > 3 or code.co_filename == __file__:
        return False
    return bool(_LIKELY.search(" ".join((code.co_name, *code.co_varnames[:2]))))
