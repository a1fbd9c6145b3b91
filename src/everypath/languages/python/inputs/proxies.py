"""What all proxies share, and the ways from a proxy to its concrete value.

A proxy's own attributes end in an underscore, so that no `hasattr` in tested code meets one.
`isinstance(proxy, int)` is true, as tested code expects: in this package, ask `type()`.
"""

from collections.abc import Callable
from contextvars import ContextVar
from types import FunctionType, NoneType
from typing import Any, ClassVar, Final, SupportsIndex

from everypath.languages.python.inputs.decisions import Decisions, note_pickling

# The interpreter checks the exact type of what these return.
EXACT_RETURNS: Final = frozenset(
    {"__bool__", "__hash__", "__index__", "__int__", "__float__", "__length_hint__"}
    | {"__str__", "__repr__", "__format__", "__bytes__", "__fspath__"}
)

# While text is being made in this thread: the proxies that it shows, to pin if it is ever read.
SHOWN: Final[ContextVar[list["Proxy"] | None]] = ContextVar("shown", default=None)

_STRANGERS: Final = (NoneType, int, bool, float, str, bytes, tuple, list, dict, set)

# By id, since a metaclass may make its classes unhashable.
_PROXY_TYPES: Final[set[int]] = set()


class Proxy:
    __slots__ = ("concrete_", "recheck_", "run_")

    stands_for_: ClassVar[type]
    concrete_: Any
    run_: Decisions
    # On a key known to be missing from a container: makes sure that it still is, in place of a pin.
    recheck_: Callable[[], object] | None

    def __init_subclass__(cls, stands_for: type = object) -> None:
        cls.stands_for_ = stands_for
        cls.__name__ = stands_for.__name__  # for the interpreter's own error messages
        _PROXY_TYPES.add(id(cls))

    def pin_(self) -> None:
        raise NotImplementedError

    def show_(self) -> None:
        """It is made into text, with no pin."""

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self.stands_for_

    def __getattr__(self, name: str) -> Any:
        getattr(self.concrete_, name)  # one that is missing is missing for every value
        return getattr(plain(self), name)

    def __dir__(self) -> list[str]:
        return dir(self.concrete_)

    def __hash__(self) -> int:
        return hash(as_key(self))

    def __repr__(self) -> str:
        return repr(for_text(self))

    def __str__(self) -> str:
        return str(for_text(self))

    def __format__(self, spec: str) -> str:
        return format(plain(self) if spec.endswith("c") else for_text(self), plain(spec))

    def __copy__(self) -> "Proxy":
        return self

    def __deepcopy__(self, memo: object) -> "Proxy":
        return self

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        note_pickling()
        return self.stands_for_, (plain(self),)


def is_proxy(value: object) -> bool:
    return id(type(value)) in _PROXY_TYPES


def peek(value: Any) -> Any:
    """The concrete value, unrecorded. The run must not go on to depend on it."""
    return value.concrete_ if id(type(value)) in _PROXY_TYPES else value


def plain(value: Any) -> Any:
    """The concrete value. The search comes back for the others that it could have had."""
    if id(type(value)) not in _PROXY_TYPES:
        return value
    if value.run_.open:
        value.pin_()
    return value.concrete_


def as_key(proxy: Proxy) -> Any:
    if proxy.recheck_ is None or not proxy.run_.open:
        return plain(proxy)
    proxy.recheck_()
    return proxy.concrete_


def for_text(value: Any) -> Any:
    """The concrete value, to be written into text."""
    shown = SHOWN.get()
    if shown is None or not is_proxy(value):
        return plain(value)
    shown.append(value)
    value.show_()
    return value.concrete_


def returned(value: Any) -> Any:
    """What a method in `EXACT_RETURNS` must hand to the interpreter."""
    return for_text(value) if type(peek(value)) is str else plain(value)


def answers_itself(other: object, method: str) -> bool:
    """Whether `other` can be left to handle a proxy: in Python, or by refusing every value."""
    kind = type(peek(other))
    handler = getattr(kind, method, None)
    return (
        kind in _STRANGERS
        or handler is None
        or (type(handler) is FunctionType and handler.__module__ != "enum")  # a Flag would keep it
        or handler is getattr(object, method, None)
    )


def pinning(function: Callable[..., Any]) -> Callable[..., Any]:
    """A method that works on concrete values."""
    return lambda *operands: function(*map(plain, operands))
