"""The variables of the frame that a report shows, and the attributes of the objects in them."""

import sys
from collections.abc import Iterator
from inspect import CO_OPTIMIZED
from itertools import islice
from types import FunctionType, ModuleType
from typing import TypeAlias

from everypath.languages.python.instrument.selection import package_of
from everypath.languages.python.runtime import kinds, stacks
from everypath.languages.python.runtime.live import Unobserved
from everypath.languages.python.runtime.showing import show

Variables: TypeAlias = tuple[tuple[str, str], ...]

MOST_VARIABLES = 40
MOST_ATTRIBUTES = 8
_CODE = (type, FunctionType, ModuleType)


def variables_here() -> Variables:
    with Unobserved():
        frame = stacks.shown_frame(sys._getframe())
        if frame is None:
            return ()
        code, snapshot = frame.f_code, frame.f_locals
        scope = dict(snapshot)
        if type(snapshot) is dict and code.co_flags & CO_OPTIMIZED:
            snapshot.clear()  # before Python 3.13 it is a copy, which would keep objects alive
        used = [(name, frame.f_globals[name]) for name in code.co_names if name in frame.f_globals]
        scope |= {name: value for name, value in used if not issubclass(type(value), _CODE)}
        return tuple(islice(_texts(scope), MOST_VARIABLES))


def _texts(scope: dict[str, object]) -> Iterator[tuple[str, str]]:
    for name, value in scope.items():
        if name.isidentifier():
            yield name, show(value)
            for attribute, held in islice(_attributes(value), MOST_ATTRIBUTES):
                yield f"{name}.{attribute}", show(held)


def _attributes(value: object) -> Iterator[tuple[str, object]]:
    """Those of a thread, a lock or the like are of no help."""
    module = sys.modules.get(type(value).__module__)
    path = vars(module).get("__file__") if module else None
    namespace = kinds.traits_of(value).namespace
    if namespace and path and package_of(path) not in (*sys.stdlib_module_names, "everypath"):
        yield from list(namespace(value).items())
