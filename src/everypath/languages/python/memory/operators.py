"""Operators and statements that look inside a container without naming a method."""

import operator
from array import array as array_type
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from gc import get_referents
from types import FunctionType, MethodType
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live, rebound
from everypath.languages.python.heap.kinds import ATOMS, traits_of
from everypath.languages.python.interpreter import FROZEN_DICTS
from everypath.languages.python.memory import footprints, iteration, registry, weak_proxies
from everypath.languages.python.memory.accesses import (
    observe,
    perform,
    save_for_undo,
)
from everypath.languages.python.memory.callbacks import going_on
from everypath.languages.python.memory.footprints import (
    MEASURES,
    READS,
    READS_ATTRIBUTES,
    READS_DEEPLY,
    READS_ITEMS,
    Locks,
    Use,
    as_operand,
)
from everypath.languages.python.memory.set_order import in_order
from everypath.languages.python.memory.settings import SETTINGS, TEXT, observe_settings
from everypath.languages.python.memory.stand_ins import (
    Items,
    Keys,
    is_keyed_lazily,
    is_merged_by_key,
)
from everypath.languages.python.runtime import current
from everypath.model.accesses import Site

COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_DEEP = (*COMPARISONS, "mod")
_TRUTH = ("__bool__", "__len__")
_TEXT = ("__repr__", "__str__", "__format__")
_METHODS = {"mod": _TEXT, **{name: (f"__{name}__",) for name in COMPARISONS}}
_LOCKED_TOGETHER = (list, tuple, dict, defaultdict, set, frozenset)


def is_looked_into(value: object, how: int) -> bool:
    """Whether C code that uses the value in that way touches anything that can change."""
    if how == READS_ATTRIBUTES:
        return True
    traits = traits_of(value)
    kind = traits_of(value := footprints.referent(value)).kind if traits.forwards else traits.kind
    if kind == kinds.TUPLE:
        deep = how in (READS_DEEPLY, READS_ITEMS)
        return deep and not ATOMS.issuperset(map(id, map(type, _items(value))))
    return kind > kinds.RECORD or (kind >= kinds.HOLDER and how == READS_DEEPLY)


def _items(value: Any) -> Any:
    if issubclass(type(value), tuple):
        return tuple.__iter__(value)
    return FROZEN_DICTS[0].values(value) if issubclass(type(value), FROZEN_DICTS) else ()


def _is_data(value: object, how: int, methods: tuple[str, ...] = ()) -> bool:
    """Whether an operation that calls one of these special methods reads the value."""
    traits = traits_of(value)
    if traits.kind <= kinds.BUFFER:
        return is_looked_into(value, how)
    if traits.kind == kinds.FOREIGN:
        return not traits.is_constant
    return traits.kind != kinds.GENERATOR and any(
        traits.is_native(m) and traits.member(m).__objclass__ is not object for m in methods
    )


def _look(value: Any, site: Site, how: int, methods: tuple[str, ...] = ()) -> None:
    if id(type(value)) not in ATOMS and _is_data(value, how, methods):
        locks = Locks.EACH if how == READS_DEEPLY else Locks.ALL
        observe(site, footprints.using, value, (as_operand(value, how),), locks)


def operand_uses(name: str, left: object, right: object) -> list[Use]:
    """What C's operator of that name reads. An array makes one of the lists that it meets."""
    is_deep = name in _DEEP or _makes_arrays(left) or _makes_arrays(right)
    how, methods = READS_DEEPLY if is_deep else READS, _METHODS.get(name, ())
    uses = [as_operand(value, how) for value in (left, right) if _is_data(value, how, methods)]
    if type(left) is footprints.KEY_VIEW and name in ("or_", "sub"):
        is_copied_whole = type(footprints.viewed(left)) is dict
        uses[0] = left, MEASURES if is_copied_whole else how
    return uses


def test(value: Any, site: Site) -> Any:
    if live.watching and type(value) is not bool:
        _look(value, site, MEASURES, _TRUTH)
    return value


def look(value: Any, site: Site) -> Any:
    if live.watching and type(value) is not int:
        _look(value, site, READS)
    return value


def _is_foreign(value: object) -> bool:
    return traits_of(value).kind == kinds.FOREIGN


def _makes_arrays(value: object) -> bool:
    """NumPy's `float64` is a `float`, and does so too."""
    traits = traits_of(value)
    return traits.kind == kinds.FOREIGN or traits.is_native("__array__")


def rows(value: Any, site: Site) -> Any:
    """An operand beside arithmetic with a number, which may have given an array."""
    if live.watching and id(type(value)) not in ATOMS:
        _look(value, site, READS_DEEPLY)
    return value


def array(value: Any, site: Site) -> Any:
    """An operand where no built-in container fits, but a C extension's array does."""
    if live.watching and id(type(value)) not in ATOMS and traits_of(value).kind == kinds.FOREIGN:
        _look(value, site, READS)
    return value


def merged(values: Any, site: Site) -> Any:
    """`**values`."""
    if not live.watching or type(values) is dict or not is_merged_by_key(values):
        return look(values, site)
    return Keys(values, site)


def keywords(values: Any, site: Site) -> Any:
    """`**values` in a call, whose names must be real strings."""
    values = merged(values, site)
    if live.symbolic and type(values) is dict and any(map(inputs.is_proxy, values)):
        return {inputs.plain(name): value for name, value in values.items()}
    return values


def look_deeply(value: Any, site: Site) -> Any:
    if live.watching and id(type(value)) not in ATOMS:
        is_shown = footprints.shows_state(traits_of(value))
        _look(value, site, READS_DEEPLY, (*_TRUTH, *_TEXT, "__eq__") if is_shown else ())
    return value


def chained(value: Any, site: Site) -> Any:
    """An operand of `a < b < c`. It is compared only later, so a race on it is a limit."""
    if live.symbolic:
        inputs.chained(value)
    if live.watching and id(type(value)) not in ATOMS and _is_data(value, READS_DEEPLY):
        observe(site, footprints.using, value, (as_operand(value, READS_DEEPLY),))
    return value


def spread(values: Any, site: Site, into: type | None = None) -> Any:
    """`*values` in a list, tuple or set, or the right side of an unpacking assignment."""
    if not live.on or type(values) is tuple:
        return values
    if traits_of(values).forwards:
        values = weak_proxies.behind(values, site)
    if site in live.slow and current.run.is_step(site):
        values = iteration.consumed(values, site, into)
    if kinds.ITERATOR <= traits_of(values).kind <= kinds.OPAQUE:
        save_for_undo(values)
    if live.watching and is_looked_into(values, READS):
        uses = [as_operand(values, READS) if _is_foreign(values) else (values, READS)]
        observe(site, footprints.using, values, uses, Locks.ALL)
        if traits_of(values).kind == kinds.ITERATOR and _runs_python(values):
            return _ItemByItem(values, site, uses)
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


def locks_of(name: str, left: object, right: object) -> Locks:
    """Comparisons and `+` lock both containers. The others take one and then the other."""
    bases = {traits_of(left).base, traits_of(right).base}
    if name == "mod" or (name == "mul" and not bases & {array_type, memoryview}):
        return Locks.EACH if name == "mod" else Locks.ALL
    if any(
        traits_of(v).kind >= kinds.VIEW and traits_of(v).base not in _LOCKED_TOGETHER
        for v in (left, right)
    ):
        return Locks.NONE
    return Locks.EACH if name in ("or_", "xor") else Locks.ALL


def binary(name: str) -> Callable[[Any, Any, Site], Any]:
    """The hook for one operator. It applies it too, so that nothing comes between."""
    apply: Callable[[Any, Any], Any] = getattr(operator, name)

    def symbolically(left: Any, right: Any) -> Any:
        return inputs.binary(apply, left, right)

    def hook(left: Any, right: Any, site: Site) -> Any:
        if type(left) is int and type(right) is int:
            return apply(left, right)
        if live.watching and not (id(type(left)) in ATOMS and id(type(right)) in ATOMS):
            uses = operand_uses(name, left, right)
            if uses:
                function = symbolically if live.symbolic else apply
                locks = locks_of(name, left, right) if site in live.slow else Locks.NONE
                arguments = uses[0][0], uses, locks
                return perform(site, footprints.using, arguments, function, (left, right))
        return symbolically(left, right) if live.symbolic else apply(left, right)

    def formatting(left: Any, right: Any, site: Site) -> Any:
        if type(left) is int and type(right) is int:
            return left % right
        if SETTINGS in rebound and isinstance(left, str | bytes):
            observe_settings(site, TEXT)
        if type(left) is str and "%(" in left and is_keyed_lazily(right):
            return left % Items(right, site, deeply=True)
        return registry.table["*.<text>"](site, hook(left, right, site), (right,))

    return formatting if name == "mod" else hook


def arithmetic(name: str) -> Callable[[Any, Any, Site], Any]:
    """The same for an operator that no built-in container has."""
    apply: Callable[[Any, Any], Any] = getattr(operator, name)

    def hook(left: Any, right: Any, site: Site) -> Any:
        if id(type(left)) in ATOMS and id(type(right)) in ATOMS:
            return apply(left, right)
        is_read = live.watching and (_makes_arrays(left) or _makes_arrays(right))
        if is_read and (uses := operand_uses(name, left, right)):
            return perform(site, footprints.using, (uses[0][0], uses), apply, (left, right))
        return apply(left, right)

    return hook


def identical(left: Any, right: Any) -> Any:
    return inputs.identical(left, right) if live.symbolic else left is right


def field(value: Any, conversion: int, specification: str, site: Site) -> Any:
    """One field of an f-string."""
    if SETTINGS in rebound:
        observe_settings(site, TEXT)
    if live.watching and id(type(value)) not in ATOMS and _is_data(value, READS_DEEPLY, _TEXT):
        uses = value, (as_operand(value, READS_DEEPLY),), Locks.EACH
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
