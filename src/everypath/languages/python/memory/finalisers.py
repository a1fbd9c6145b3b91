"""The code that the interpreter calls when an object dies, and the order in which it does."""

from collections.abc import Sequence
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any

from everypath.languages.python.heap.flags import live, preexisting
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.heap.undo import DEFINITIONS
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import Access, Site

# By file and line, since a function's code is replaced when it is instrumented.
_noted: set[tuple[str, int, str]] = per_run(set(), "none")


def note(finaliser: Any) -> None:
    """It is a `__del__`, or the callback of a weak reference."""
    while type(finaliser) is MethodType or type(finaliser) is partial:
        finaliser = finaliser.__func__ if type(finaliser) is MethodType else finaliser.func
    if type(finaliser) is not FunctionType:
        finaliser = traits_of(finaliser).member("__call__")
    if type(finaliser) is FunctionType:
        code = finaliser.__code__
        _noted.add((code.co_filename, code.co_firstlineno, code.co_name))


def is_noted(code: CodeType) -> bool:
    return (code.co_filename, code.co_firstlineno, code.co_name) in _noted


def may_die(value: object) -> bool:
    is_lasting = id(value) in preexisting and issubclass(type(value), DEFINITIONS)
    return value is not None and not is_lasting


def adding_callback(site: Site, referent: object, callback: object = None, *_: object) -> None:
    """The newest is called first, so two threads that each add one conflict."""
    if callback is not None:
        note(callback)
        if live.watching and may_die(referent) and traits_of(referent).weak:
            observe(f"{site} callback", _on_callbacks, referent)


def _on_callbacks(referent: object) -> Sequence[Access]:
    return ((object_number(referent), "<callbacks>", True),)
