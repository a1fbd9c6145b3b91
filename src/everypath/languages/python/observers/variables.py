"""The variables of the frame that a report shows, and the attributes of the objects in them."""

import sys
from collections.abc import Iterator
from functools import cache
from inspect import CO_OPTIMIZED
from itertools import islice
from types import FunctionType, ModuleType
from typing import TypeAlias

from everypath.languages.python.heap import kinds, stacks
from everypath.languages.python.heap.flags import Unobserved
from everypath.languages.python.heap.reprs import show

Variables: TypeAlias = tuple[tuple[str, str], ...]

MAX_VARIABLES = 40
MAX_ATTRIBUTES = 8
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
        return tuple(islice(_texts(scope), MAX_VARIABLES))


def _texts(scope: dict[str, object]) -> Iterator[tuple[str, str]]:
    for name, value in scope.items():
        if name.isidentifier():
            yield name, show(value)
            for attribute, held in islice(_attributes(value), MAX_ATTRIBUTES):
                yield f"{name}.{attribute}", show(held)


def _attributes(value: object) -> Iterator[tuple[str, object]]:
    traits = kinds.traits_of(value)
    if traits.namespace and _is_tested(str(traits.member("__module__"))):
        yield from list(traits.namespace(value).items())


@cache
def _is_tested(module: str) -> bool:
    """The attributes of a thread, a lock or the like are of no help."""
    path = vars(sys.modules[module]).get("__file__") if module in sys.modules else None
    package = stacks.package_in_run(path) if path else "everypath"
    return package != "everypath" and package not in sys.stdlib_module_names
