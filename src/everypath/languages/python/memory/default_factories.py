"""Default factories of dataclasses and attrs classes, which generated code calls with no hook.

`field(default_factory=time.time)` would otherwise read the real clock.
"""

from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodWrapperType
from typing import Any

from everypath.languages.python.heap.kinds import Traits, class_mro, class_namespace
from everypath.languages.python.memory.special_methods import through_hook

_NATIVE = (BuiltinFunctionType, MethodWrapperType, partial)


def hook_defaults(traits: Traits) -> None:
    traits.has_hooked_factories = True
    for namespace in map(class_namespace, class_mro(traits.cls)):
        initialiser = namespace.get("__init__")
        if type(initialiser) is FunctionType and initialiser.__code__.co_filename.startswith("<"):
            _hook_in(initialiser, namespace.get("__dataclass_fields__", {}))


def _hook_in(initialiser: FunctionType, fields: dict[str, Any]) -> None:
    site = f"{initialiser.__module__}:{initialiser.__qualname__}:default_factory()"
    factories = {id(field.default_factory) for field in fields.values()}
    for cell in initialiser.__closure__ or ():
        if id(cell.cell_contents) in factories and type(cell.cell_contents) in _NATIVE:
            cell.cell_contents = through_hook(cell.cell_contents, site)
    namespace = initialiser.__globals__
    for name in [name for name in namespace if name.startswith("__attr_factory_")]:
        if type(namespace[name]) in _NATIVE:
            namespace[name] = through_hook(namespace[name], site)
