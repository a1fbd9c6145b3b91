"""`+=` and its kin, where the target is a container or an array, which they change."""

import operator
from collections.abc import Callable
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.kinds import ATOMS, traits_of
from everypath.languages.python.memory import footprints, operators, weak_proxies
from everypath.languages.python.memory.accesses import (
    hooked,
    observe,
    perform,
    save_memory,
)
from everypath.languages.python.memory.footprints import (
    READS_DEEPLY,
    WRITES,
    Locks,
    Use,
    as_operand,
)
from everypath.languages.python.runtime.counts import updating_sites
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import Site

NAMES = "iadd isub imul imatmul itruediv ifloordiv imod ipow ilshift irshift iand ixor ior"
_METHODS = [f"__{name}__" for name in NAMES.split()]


# By site: whether all that it has done in this run is to add a whole number to another, in place.
additions: dict[Site, bool] = per_run({}, "none")


def addend(value: Any, site: Site) -> Any:
    """The right side of `+=` or `-=`, where the target may be shared."""
    if live.watching:
        additions[site] = type(value) is int and additions.get(site, True)
    return value


def _is_changed(target: object) -> bool:
    traits = traits_of(target)
    is_foreign = traits.kind == kinds.FOREIGN and not traits.is_constant
    return is_foreign or kinds.LIST <= traits.kind <= kinds.BUFFER


def _foreign_uses(target: Any, value: Any) -> list[Use]:
    save_memory(target)
    return [(target, WRITES), as_operand(value, READS_DEEPLY)]


def operand(target: Any, value: Any, name: str, site: Site) -> Any:
    """The right side of `target += value`, where the target is a local variable.

    A container's change is made here, by its model, and the statement gets an operand that changes
    nothing more.
    """
    if not live.on or (id(type(target)) in ATOMS and id(type(value)) in ATOMS):
        return value
    if traits_of(target).forwards:
        target = weak_proxies.behind(target, site)
    traits = traits_of(target)
    if not (_is_changed(target) and traits.is_native(name)):
        if live.watching and not traits.member(name):
            _read_operands(target, value, name.replace("i", "", 1), site)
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


def _read_operands(target: Any, value: Any, method: str, site: Site) -> None:
    """With no method to change it in place, it is `target = target + value`."""
    traits, name = traits_of(target), method.strip("_")
    name += "_" * (name in ("or", "and"))
    is_native = traits.is_native(method) or not traits.member(method)
    if is_native and (uses := operators.operand_uses(name, target, value)):
        locks = Locks.NONE if name == "mod" else operators.locks_of(name, target, value)
        observe(site, footprints.using, uses[0][0], uses, locks)


def _reads_operand(target: object) -> bool:
    """A number or a text reads less, and the rewriter sees to that."""
    traits = traits_of(target)
    return traits.kind >= kinds.TUPLE or traits.base is bytes or traits.forwards


def _defers_to(value: object, name: str) -> bool:
    """A sequence's `+=` and `*=` come only after the other side's `__radd__` or `__rmul__`."""
    reflected = traits_of(value).member("__r" + name[3:])
    return name in ("__iadd__", "__imul__") and bool(reflected) and not isinstance(value, int)


def changing_array(target: Any, site: Site) -> None:
    """The local variable in `target += number`."""
    is_foreign = live.on and traits_of(target).kind == kinds.FOREIGN
    if is_foreign and (name := next(filter(traits_of(target).member, _METHODS), None)):
        operand(target, 0, name, site)
    elif live.on and _is_changed(target):  # as in `letters += "a" + rest`
        save_memory(target)
        if live.watching:
            observe(site, footprints.using, target, [(target, WRITES)])


class _Updated:
    """Stands for the target of `+=` and the like, once it has been read."""

    def __init__(self, target: Any, site: Site) -> None:
        self.target = target
        self.site = site


def _method(name: str) -> Callable[[_Updated, Any], Any]:
    apply = getattr(operator, name)

    def method(self: _Updated, value: Any) -> Any:
        target, traits = self.target, traits_of(self.target)
        if traits.kind == kinds.FOREIGN and not traits.is_constant:
            arguments = target, _foreign_uses(target, value)
            return perform(self.site, footprints.using, arguments, apply, (target, value))
        return apply(target, operand(target, value, name, self.site))

    return method


for _name in _METHODS:
    setattr(_Updated, _name, _method(_name))


def updating(target: Any, site: Site, *, is_own: bool = True) -> Any:
    """With `is_own`, the result will be stored just where the target was read from."""
    if not is_own or type(target) is not int:
        additions[site] = False
    if type(target) is int or type(target) is float:
        if live.watching:
            updating_sites.add(site)
    elif live.on and type(target) is not str and _reads_operand(target):
        return _Updated(target, site)
    return target
