"""Notices C code that refused a proxy, which it met where no argument could be pinned."""

import re
from types import ModuleType, NoneType
from typing import Any, Final

from everypath.languages.python.inputs.decisions import current
from everypath.languages.python.inputs.lists import is_disguised
from everypath.languages.python.inputs.proxies import is_proxy
from everypath.model.limits import LimitKind

# A proxy's class has the name of the type that it stands for.
_NAMES: Final = "(?:int|bool|float|str|bytes|range|list|tuple)"
_COMPLAINT: Final = re.compile(
    rf"(?:\b(?:not|got|type|returned)|:) '?{_NAMES}\b|\b{_NAMES}'? (?:found|object)"
    "|user-defined .* raised"  # as sqlite3 puts it
)
_SEEN_THROUGH: Final = (int, bool, float, str, bytes, bytearray, NoneType, type, ModuleType)


def note_if_refusal(error: Exception, function: Any, values: tuple[Any, ...]) -> None:
    """The call, of C code, raised the error. The program may be about to catch it."""
    trace = error.__traceback__
    is_from_c = trace is not None and trace.tb_next is None
    message = error.args[0] if error.args else None
    if not (is_from_c and type(message) is str):
        return
    takes_subclasses = getattr(function, "__module__", None) in ("builtins", None)
    with current().host.unobserved():
        names_a_type = _COMPLAINT.search(message)
    if names_a_type:
        values = (getattr(function, "__self__", None), *values)
    is_about_a_type = isinstance(error, TypeError) or type(error).__name__ == "PicklingError"
    if (names_a_type or is_about_a_type) and _may_hide_a_proxy(values, takes_subclasses):
        current().host.limit(LimitKind.INPUT, f"C code may have refused an input: {message}")


def _may_hide_a_proxy(values: tuple[Any, ...], takes_subclasses: bool) -> bool:
    pending, seen = list(values), set()
    while pending:
        value = pending.pop()
        kind = type(value)
        if id(value) in seen or is_proxy(value) or issubclass(kind, _SEEN_THROUGH):
            continue
        seen.add(id(value))
        if kind is dict:
            pending += value.values()
        elif kind is list or kind is tuple or (takes_subclasses and is_disguised(kind)):
            pending += value
        else:
            return True
    return False
