"""`+=` and its kin, where the target is a container or an array, which they change."""

import operator
from collections.abc import Callable
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.kinds import ATOMS, traits_of
from everypath.languages.python.memory import footprints
from everypath.languages.python.memory.accesses import (
    hooked,
    observe,
    perform,
    save_memory,
)
from everypath.languages.python.memory.footprints import LOOKS_AT, WRITES, Use
from everypath.languages.python.runtime.counts import updating_sites
from everypath.model.accesses import Site

_METHODS = [
    f"__i{name}__"
    for name in "add sub mul matmul truediv floordiv mod pow lshift rshift and xor or".split()
]


def _is_changed(target: object) -> bool:
    traits = traits_of(target)
    is_foreign = traits.kind == kinds.FOREIGN and not traits.is_constant
    return is_foreign or kinds.LIST <= traits.kind <= kinds.BUFFER


def _foreign_uses(target: Any, value: Any) -> list[Use]:
    save_memory(target)
    return [(target, WRITES), (value, LOOKS_AT)]


def operand(target: Any, value: Any, name: str, site: Site) -> Any:
    """The right side of `target += value`, where the target is a local variable.

    A container's change is made here, by its model, and the statement gets an operand that changes
    nothing more.
    """
    if not live.on or id(type(target)) in ATOMS or not _is_changed(target):
        return value
    traits = traits_of(target)
    if not traits.is_native(name):
        return value
    if traits.kind == kinds.FOREIGN:
        uses = _foreign_uses(target, value)
        if live.watching:
            observe(site, footprints.using, target, uses)
        return value
    if _defers_to(value, name) or hooked(getattr(target, name), site)(value) is NotImplemented:
        return value
    base: Any = traits.base
    if name == "__imul__":
        return 1
    return target if name == "__iand__" else target[:0] if traits.kind == kinds.BUFFER else base()


def _defers_to(value: object, name: str) -> bool:
    """A sequence's `+=` and `*=` come only after the other side's `__radd__` or `__rmul__`."""
    reflected = traits_of(value).member("__r" + name[3:])
    return name in ("__iadd__", "__imul__") and bool(reflected) and not isinstance(value, int)


def changing_array(target: Any, site: Site) -> None:
    """The local variable in `target += number`."""
    is_foreign = live.on and traits_of(target).kind == kinds.FOREIGN
    if is_foreign and (name := next(filter(traits_of(target).member, _METHODS), None)):
        operand(target, 0, name, site)


class _Updated:
    """Stands for the target of `+=` and the like, once it has been read."""

    def __init__(self, target: Any, site: Site) -> None:
        self.target = target
        self.site = site


def _method(name: str) -> Callable[[_Updated, Any], Any]:
    apply = getattr(operator, name)

    def method(self: _Updated, value: Any) -> Any:
        target, traits = self.target, traits_of(self.target)
        if traits.kind == kinds.FOREIGN:
            arguments = target, _foreign_uses(target, value)
            return perform(self.site, footprints.using, arguments, apply, (target, value))
        if not traits.member(name):  # so it is `target = target + value`
            plain = name.replace("i", "", 1).strip("_")
            function = getattr(operator, plain, None) or getattr(operator, plain + "_")
            return hooked(function, self.site)(target, value)
        return apply(target, operand(target, value, name, self.site))

    return method


for _name in _METHODS:
    setattr(_Updated, _name, _method(_name))


def updating(target: Any, site: Site) -> Any:
    if type(target) is int or type(target) is float:
        if live.watching:
            updating_sites.add(site)
    elif live.on and id(type(target)) not in ATOMS and _is_changed(target):
        return _Updated(target, site)
    return target
