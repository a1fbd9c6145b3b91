"""Operators and statements that look inside a container without naming a method."""

import operator
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from functools import partial
from gc import get_referents
from types import FunctionType, MethodType
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.kinds import ATOMS, traits_of
from everypath.languages.python.memory import footprints, registry
from everypath.languages.python.memory.accesses import (
    note_if_foreign,
    observe,
    perform,
    save_for_undo,
)
from everypath.languages.python.memory.callbacks import going_on
from everypath.languages.python.memory.footprints import (
    COMPUTES,
    MEASURES,
    READS,
    READS_ATTRIBUTES,
    READS_DEEPLY,
    READS_ITEMS,
    WRITES,
    Use,
)
from everypath.languages.python.memory.set_order import in_order
from everypath.languages.python.runtime.counts import updating_sites
from everypath.model.accesses import Site

_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_IN_PLACE = [
    f"__i{name}__"
    for name in "add sub mul matmul truediv floordiv mod pow lshift rshift and xor or".split()
]
_ABSORBING = (list, deque, dict, OrderedDict, defaultdict)  # `+=` or `|=` takes any iterable


def is_looked_into(value: object, how: int) -> bool:
    """Whether C code that uses the value in that way touches anything that can change."""
    if how == READS_ATTRIBUTES:
        return True
    kind = traits_of(value).kind
    if kind == kinds.TUPLE:
        deep = how in (READS_DEEPLY, READS_ITEMS)
        return deep and not ATOMS.issuperset(map(id, map(type, _items(value))))
    return kind > kinds.RECORD or (kind >= kinds.HOLDER and how == READS_DEEPLY)


def _items(value: Any) -> Any:
    return tuple.__iter__(value) if issubclass(type(value), tuple) else ()


def _is_data(value: object, how: int) -> bool:
    """Operators leave iterators and opaque objects as they are, numerical arrays aside."""
    kind = traits_of(value).kind
    return (kind <= kinds.BUFFER or kind == kinds.FOREIGN) and is_looked_into(value, how)


def _as_operand(value: object, site: Site, how: int) -> Use:
    if traits_of(value).kind != kinds.FOREIGN:
        return value, how
    note_if_foreign(value, site)
    return value, COMPUTES


def _look(value: Any, site: Site, how: int) -> None:
    if id(type(value)) not in ATOMS and _is_data(value, how):
        observe(site, footprints.using, value, (_as_operand(value, site, how),))


def test(value: Any, site: Site) -> Any:
    if live.watching and type(value) is not bool:
        _look(value, site, MEASURES)
    return value


def look(value: Any, site: Site) -> Any:
    if live.watching and type(value) is not int:
        _look(value, site, READS)
    return value


def array(value: Any, site: Site) -> Any:
    """An operand where no built-in container fits, but a C extension's array does."""
    if live.watching and id(type(value)) not in ATOMS and traits_of(value).kind == kinds.FOREIGN:
        _look(value, site, READS)
    return value


def changing_array(target: Any, site: Site) -> None:
    """The local variable in `target += number`."""
    if not live.on or id(type(target)) in ATOMS:
        return
    traits = traits_of(target)
    if traits.kind == kinds.FOREIGN and any(map(traits.member, _IN_PLACE)):
        operand(target, 0, site)


def keywords(values: Any, site: Site) -> Any:
    """`**values` in a call, whose names must be real strings."""
    look(values, site)
    if live.symbolic and type(values) is dict and any(map(inputs.is_proxy, values)):
        return {inputs.plain(name): value for name, value in values.items()}
    return values


def look_deeply(value: Any, site: Site) -> Any:
    if live.symbolic:
        inputs.chained(value)
    if live.watching and type(value) is not int:
        _look(value, site, READS_DEEPLY)
    return value


def spread(values: Any, site: Site) -> Any:
    """`*values`, or the right side of an unpacking assignment."""
    if not live.on or type(values) is tuple:
        return values
    if traits_of(values).kind >= kinds.ITERATOR:
        save_for_undo(values)
    if live.watching and is_looked_into(values, READS):
        observe(site, footprints.using, values, ((values, READS),))
        if traits_of(values).kind == kinds.ITERATOR and _runs_python(values):
            return _ItemByItem(values, site, [(values, READS)])
    return in_order(values)


class _ItemByItem:
    """Stands for an iterator that the interpreter is about to use up, with no hook around that."""

    def __init__(self, iterator: Any, site: Site, uses: list[Use]) -> None:
        self._iterator = iterator
        self._site = going_on(site)
        self._arguments = uses[0][0], uses

    def __iter__(self) -> "_ItemByItem":
        return self

    def __next__(self) -> Any:
        return perform(self._site, footprints.using, self._arguments, next, (self._iterator,))


def _runs_python(iterator: Any) -> bool:
    """Whether it is a generator, or is built on one or on a function, as `map` may be."""
    level, seen = [iterator], set()
    while level:
        source = level.pop()
        traits = traits_of(source)
        if traits.kind == kinds.GENERATOR or type(source) in (FunctionType, MethodType, partial):
            return True
        if not traits.is_native("__next__") and traits.member("__next__"):
            return True
        if (traits.kind == kinds.ITERATOR or type(source) is tuple) and id(source) not in seen:
            seen.add(id(source))
            level += get_referents(source)
    return False


def handed_out(values: Any, site: Site) -> Any:
    """What `__iter__` or `keys` returns. If C code asked, it goes on to read all of it."""
    if live.watching and kinds.VIEW <= traits_of(values).kind <= kinds.ITERATOR:
        observe(site, footprints.using, values, ((values, READS),))
    return values


def binary(name: str) -> Callable[[Any, Any, Site], Any]:
    """The hook for one operator. It applies it too, so that nothing comes between."""
    apply: Callable[[Any, Any], Any] = getattr(operator, name)
    how = READS_DEEPLY if name in (*_COMPARISONS, "mod") else READS

    def symbolically(left: Any, right: Any) -> Any:
        return inputs.binary(apply, left, right)

    def hook(left: Any, right: Any, site: Site) -> Any:
        if type(left) is int and type(right) is int:
            return apply(left, right)
        if live.watching and not (id(type(left)) in ATOMS and id(type(right)) in ATOMS):
            uses = [_as_operand(v, site, how) for v in (left, right) if _is_data(v, how)]
            if uses:
                function = symbolically if live.symbolic else apply
                return perform(site, footprints.using, (uses[0][0], uses), function, (left, right))
        return symbolically(left, right) if live.symbolic else apply(left, right)

    def formatting(left: Any, right: Any, site: Site) -> Any:
        return registry.table["*.<text>"](site, hook(left, right, site), (right,))

    return formatting if name == "mod" else hook


def identical(left: Any, right: Any) -> Any:
    return inputs.identical(left, right) if live.symbolic else left is right


def field(value: Any, conversion: int, specification: str, site: Site) -> Any:
    """One field of an f-string."""
    if live.watching and id(type(value)) not in ATOMS and _is_data(value, READS_DEEPLY):
        uses = value, ((value, READS_DEEPLY),)
        return perform(
            site, footprints.using, uses, _formatted, (value, conversion, specification, site)
        )
    return _formatted(value, conversion, specification, site)


def _formatted(value: Any, conversion: int, specification: str, site: Site) -> Any:
    if live.symbolic:
        return inputs.formatted([(value, conversion, specification)])
    text = format(value if conversion < 0 else inputs.CONVERSIONS[conversion](value), specification)
    return text if id(type(value)) in ATOMS else registry.table["*.<text>"](site, text, (value,))


def concatenate(*pieces: Any) -> Any:
    if len(pieces) == 1:
        return pieces[0]
    if live.symbolic:
        return inputs.formatted(
            [(piece, -1, "") if inputs.is_proxy(piece) else piece for piece in pieces]
        )
    return "".join(pieces)


def _changed_in_place(value: object) -> bool:
    kind = traits_of(value).kind
    return kinds.LIST <= kind <= kinds.BUFFER or kind == kinds.FOREIGN


def _in_place_uses(target: Any, value: Any, site: Site) -> list[Use]:
    save_for_undo(target)
    if traits_of(value).kind in (kinds.ITERATOR, kinds.GENERATOR):
        save_for_undo(value)
    if traits_of(target).kind == kinds.FOREIGN:
        note_if_foreign(target, site)
        return [(target, WRITES), _as_operand(value, site, READS)]
    return [(target, WRITES), (value, READS)]


def operand(target: Any, value: Any, site: Site) -> Any:
    """The right side of `target += value`, where the target is a local variable."""
    if live.on and id(type(target)) not in ATOMS and _changed_in_place(target):
        uses = _in_place_uses(target, value, site)
        if live.watching:
            observe(site, footprints.using, target, uses)
            is_stream = traits_of(value).kind in (kinds.ITERATOR, kinds.GENERATOR)
            if is_stream and type(target) in _ABSORBING and _runs_python(value):
                return _ItemByItem(value, site, uses)
        return in_order(value) if type(target) is list else value
    return value


class _Updated:
    """Stands for a container on the left of `+=` and the like, once it has been read."""

    def __init__(self, target: Any, site: Site) -> None:
        self.target = target
        self.site = site


def _in_place(apply: Callable[[Any, Any], Any]) -> Callable[[_Updated, Any], Any]:
    def method(self: _Updated, value: Any) -> Any:
        arguments = self.target, _in_place_uses(self.target, value, self.site)
        return perform(self.site, footprints.using, arguments, apply, (self.target, value))

    return method


for _name in _IN_PLACE:
    setattr(_Updated, _name, _in_place(getattr(operator, _name)))


def updating(target: Any, site: Site) -> Any:
    if type(target) is int or type(target) is float:
        if live.watching:
            updating_sites.add(site)
    elif live.on and id(type(target)) not in ATOMS and _changed_in_place(target):
        return _Updated(target, site)
    return target
