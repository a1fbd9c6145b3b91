"""The parts of an `import` statement: the call of `__import__`, and each name that is taken."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from inspect import CO_OPTIMIZED
from sys import _getframe
from types import CodeType, ModuleType
from typing import Any

from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import namespace_number
from everypath.languages.python.interpreter import LAZY_IMPORT
from everypath.languages.python.memory import attributes
from everypath.languages.python.memory.accesses import hooked, observe
from everypath.languages.python.memory.variables import Named
from everypath.model.accesses import WHOLE, Access, Site


def importer(
    module: str, names: tuple[str, ...] | None, level: int, site: Site
) -> Callable[[], Any]:
    """The statement calls the result, so that no frame of ours lies under the module's body."""
    frame = _getframe(1)
    if "__import__" not in frame.f_builtins:
        raise ImportError("__import__ not found")
    own = None if frame.f_code.co_flags & CO_OPTIMIZED else frame.f_locals
    function = hooked(frame.f_builtins["__import__"], site)
    return partial(function, module, frame.f_globals, own, names, level)


def import_from(module: Any, name: str, site: Site) -> Any:
    attributes.read(module, name, site)
    if type(module) is ModuleType and name in vars(module):
        value = vars(module)[name]
        if type(value) is not LAZY_IMPORT:
            return value
    found: dict[str, Any] = {}
    _take(module, name, found)
    return found[name]


def import_each(
    module: Any, names: tuple[str, ...], sites: tuple[Site, ...]
) -> list[Iterator[Any]]:
    """For each name, an iterator whose only item is its value."""
    return [map(import_from, [module], [n], [s]) for n, s in zip(names, sites, strict=True)]


def import_all(module: Any, site: Site) -> None:
    receiver = _Receiver(module, Named("", site, depth=2))
    receiver.look()
    _take(module, "*", receiver)


class _Receiver:
    """Stands for the namespace that `import *` fills."""

    def __init__(self, module: Any, variable: Named) -> None:
        self._module = module
        self._variable = variable

    def look(self) -> None:
        if live.watching:
            observe(self._variable.site, _reading_every_name, self._module)

    def __getitem__(self, name: str) -> Any:
        raise KeyError(name)

    def __setitem__(self, name: str, value: Any) -> None:
        self._variable.name = name
        self._variable.value = value
        self.look()


def _reading_every_name(module: Any) -> list[Access]:
    return [(namespace_number(module), WHOLE, False)]


def _take(module: Any, name: str, namespace: Any) -> None:
    """Python's own statement knows where else to look for a name, and how to word an error."""
    exec(_statement(name), {"__builtins__": {"__import__": lambda *_: module}}, namespace)


@cache
def _statement(name: str) -> CodeType:
    if name == "*":
        return compile("from _ import *", __file__, "exec")
    return compile("from _ import _name", __file__, "exec").replace(co_names=("_", name))
