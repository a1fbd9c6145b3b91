"""How hooks and models tell a run with the GIL where a thread may lose it.

`runtime/gil.py` finds the frames of the last two functions by their names.
"""

from collections.abc import Callable
from typing import Any

from everypath.languages.python.heap.flags import live
from everypath.languages.python.runtime import current


def may_switch_here() -> None:
    """The running thread may lose the GIL here. It does nothing in a run that has none."""
    if live.gil and live.on:
        current.run.switching.at_safepoint(current.run.thread)


def keeping_gil(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Its frame marks the operations of a C call that has no switch inside."""
    return function(*args, **kwargs)


def releasing_gil(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """And this one's, those of a call that may be switched before, between and after them."""
    may_switch_here()
    try:
        return function(*args, **kwargs)
    finally:
        may_switch_here()
