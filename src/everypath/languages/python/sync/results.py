"""Whether the caller of a modelled method throws its result away."""

from opcode import opmap
from sys import _getframe
from types import CodeType

from everypath.languages.python.heap import stacks
from everypath.languages.python.heap.unpatched import Unpatched

# By the id of the code, which is kept alive, and the offset of the call.
_answers: dict[tuple[int, int, str], tuple[bool, CodeType]] = {}


def is_result_dropped(method: str) -> bool:
    """True only for a whole statement such as `name.method()` or `a.b.method(1)`."""
    frame = _getframe()
    while frame.f_back and stacks.is_ours(frame.f_code):
        frame = frame.f_back
    if (caller := frame.f_back) is None or stacks.is_ours(code := caller.f_code):
        return False
    key = id(code), caller.f_lasti, method
    if key not in _answers:
        with Unpatched():
            _answers[key] = _drops(code, caller.f_lasti, method), code
    return _answers[key][0]


def _drops(code: CodeType, offset: int, method: str) -> bool:
    following = next(filter(None, code.co_code[offset + 2 :: 2]), None)  # a cache's entries are 0
    callee, _, rest = stacks.subject([(code, offset)]).partition("(")
    return following == opmap["POP_TOP"] and callee.endswith(f".{method}") and "(" not in rest
