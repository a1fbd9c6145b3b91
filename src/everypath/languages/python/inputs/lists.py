"""Lists and tuples whose length is an input.

Each is a real list or tuple. Until something other than `len` or a truth test looks at it, the
length stays symbolic, so `assume(len(xs) <= 3)` rules out all longer lists in one run. The first
look *settles* it: the run branches on the length, and the object loses its special methods.
"""

from collections import deque
from collections.abc import Callable
from gc import get_referents
from typing import Any, Final, SupportsIndex

from everypath.languages.python.inputs.decisions import current, note_pickling

_LOOKS: Final = (
    *("len", "iter", "reversed", "contains", "getitem", "setitem", "delitem", "repr", "hash"),
    *("eq", "ne", "lt", "le", "gt", "ge", "add", "mul", "rmul", "iadd", "imul"),
)
_COMPARED_BY_ITEMS: Final = (list, tuple, dict, deque, type({0: 0}.values()), type({0: 0}.items()))
_set_class: Final = object.__dict__["__class__"].__set__


def is_disguised(kind: type) -> bool:
    """Hashes only a class whose metaclass is known to allow that."""
    return type(kind) is type and kind in _STANDS_FOR


def stands_for(kind: type) -> Any:
    return _STANDS_FOR[kind] if is_disguised(kind) else kind


def settle(value: object) -> None:
    if is_disguised(type(value)) and type(value) in _SETTLED:
        _set_class(value, _SETTLED[type(value)])
        entry = current().unsettled.pop(id(value), None)
        if entry is not None:
            entry[2]()


def holds_items(value: object) -> bool:
    return issubclass(type(value), _COMPARED_BY_ITEMS)


def settle_compared(*values: object, has_subclass: bool = False) -> None:
    """C is about to compare what these hold. Another subclass would read a list unasked."""
    if not current().unsettled:
        return
    pending, seen, found = list(values), set(), []
    while pending:
        value = pending.pop()
        kind = type(value)
        if id(value) not in seen and holds_items(value):
            seen.add(id(value))
            found.append(value)
            has_subclass |= issubclass(kind, list | tuple) and stands_for(kind) not in (list, tuple)
            pending += get_referents(value)
    for value in found if has_subclass else ():
        settle(value)


def length_of(value: Any) -> int:
    """`len`, which is symbolic while the value is unsettled."""
    entry = current().unsettled.get(id(value))
    return len(value) if entry is None else entry[1]


def unsettled(base: type, items: list[Any], length: int, fix: Callable[[], None]) -> Any:
    value = _UNSETTLED[base](items)
    current().unsettled[id(value)] = (value, length, fix)
    return value


def _disguise(base: Any) -> type:
    def reduce(self: Any, protocol: SupportsIndex) -> Any:
        note_pickling()
        return base, (base(self),)

    members = {"__slots__": (), "__class__": property(lambda _: base), "__reduce_ex__": reduce}
    return type(base.__name__, (base,), members)


def _watch(base: Any, settled: type) -> type:
    def looking(method: Callable[..., Any]) -> Callable[..., Any]:
        def look(*operands: Any) -> Any:
            for operand in operands:
                settle(operand)
            return method(*operands)

        return look

    def attribute(self: Any, name: str) -> Any:
        if name in base.__dict__:
            settle(self)
        return base.__getattribute__(self, name)

    names = [f"__{name}__" for name in _LOOKS if getattr(base, f"__{name}__", None)]
    members: dict[str, object] = {name: looking(getattr(base, name)) for name in names}
    members |= {
        "__slots__": (),
        "__getattribute__": attribute,
        "__bool__": lambda self: bool(length_of(self) > 0),
        # Asked before `[0] + xs` reads the items, which it does behind the methods' back.
        "__radd__": looking(lambda self, other: NotImplemented),
    }
    return type(base.__name__, (settled,), members)


_DISGUISED: Final[dict[type, type]] = {base: _disguise(base) for base in (list, tuple)}
_UNSETTLED: Final = {base: _watch(base, settled) for base, settled in _DISGUISED.items()}
_SETTLED: Final = {_UNSETTLED[base]: settled for base, settled in _DISGUISED.items()}

# The built-in type that each of these classes passes for.
_STANDS_FOR: Final = {
    kind: base for kinds in (_DISGUISED, _UNSETTLED) for base, kind in kinds.items()
}
