"""The interpreter's look-ups of special methods, such as `__len__`, in an object's class.

They cannot race until a thread assigns `__class__` or a special method while others run. From then
on, the hook of each operator and C call reads the classes of what it is handed.
"""

import builtins
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from gc import get_referents
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any, Final

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live, preexisting, rebound
from everypath.languages.python.heap.identity import namespace_number, object_number
from everypath.languages.python.heap.kinds import (
    ATOMS,
    class_mro,
    class_namespace,
    known_traits,
    traits_of,
    traits_of_class,
)
from everypath.languages.python.instrument.expressions import ARITHMETIC_NAMES, OPERATOR_NAMES
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.runtime import current
from everypath.model.accesses import Access, Site
from everypath.model.limits import LimitKind

_DISPATCH: Final = "<special methods>"
# Written by a change of any class, and read by a call that is handed too much to go through.
_ANY_CLASS: Final = "<any class>"
_MAX_REACHED: Final = 500
_ARITHMETIC = "add sub mul matmul truediv floordiv mod pow lshift rshift and xor or".split()
# The look-ups that no hook need come just before.
_UNHOOKED: Final = frozenset(
    f"__{name}__"
    for name in [
        *"next await aiter anext aenter aexit del hash get set delete".split(),
        *[side + name for name in _ARITHMETIC for side in ("", "i", "r")],
    ]
)
# An attribute's hook sees a new `__class__`, but not a change to these.
_FOR_ATTRIBUTES: Final = "__getattribute__ __getattr__ __setattr__ __delattr__ __bases__".split()
# Each of these hooks is given operands and a site, and the look-up follows at once.
_OPERATORS: Final = (
    *OPERATOR_NAMES,
    *ARITHMETIC_NAMES,
    *"""test look look_deeply chained array operand field contains context iterate iterate_result
    spread unpack merged keywords delegate delegate_result""".split(),
)
# They fill in a class that is still being defined.
_CLASS_MAKERS = tuple("dataclasses: functools: enum: typing: collections: attr. pydantic.".split())
_ASKING_A_CLASS = isinstance, issubclass, callable
_originals: dict[str, Any] = {}


def begin_run() -> None:
    hooks = vars(builtins)
    if _DISPATCH in rebound and hooks["@call"] is not _call:
        names = *_OPERATORS, "item", "update_item", "call"
        _originals.update({name: hooks["@" + name] for name in names})
        hooks.update({"@" + name: partial(_operator, _originals[name]) for name in _OPERATORS})
        for name in "item", "update_item":
            hooks["@" + name] = partial(_subscript, _originals[name])
        hooks["@call"] = _call


def is_in_use(cls: type, name: str, site: Site) -> bool:
    """Whether another thread may be using a class whose special method is being assigned."""
    if current.run.alone:
        return False
    if any("_get_child_mock" in class_namespace(each) for each in class_mro(cls)):
        return not _is_mock_setting_up()
    if id(cls) not in preexisting and id(cls) not in known_traits:
        if site.startswith(_CLASS_MAKERS):
            return False
        if name not in _UNHOOKED and name not in _FOR_ATTRIBUTES:
            return True
    note_unseen(cls.__name__, name)
    return True


def note_unseen(owner: str, name: str) -> None:
    """An attribute is assigned that C code reads with no hook between."""
    if not current.run.alone:
        message = f"{owner}.{name} is assigned while other threads could be using it"
        current.run.limit(LimitKind.UNMODELLED, message)


def _is_mock_setting_up() -> bool:
    """A mock fills a class of its own as it is made, and as each method is first used."""
    frame: Any = sys._getframe()
    while frame and frame.f_code.co_name not in ("_mock_set_magics", "create_mock"):
        frame = frame.f_back
    return frame is not None


def check_swap(old: type, new: type) -> None:
    before, after = traits_of_class(old), traits_of_class(new)
    names = [name for name in _UNHOOKED if before.member(name) is not after.member(name)]
    if names and not current.run.alone:
        message = f"a new __class__ changes {min(names)} while other threads could be using it"
        current.run.limit(LimitKind.UNMODELLED, message)


def changing(*classes: type) -> Sequence[Access]:
    """What objects of these classes do changes. With none given, that of any class may."""
    current.run.rebind(_DISPATCH)
    anywhere = object_number(_reading), _ANY_CLASS if classes else _DISPATCH, True
    return anywhere, *[(namespace_number(cls), _DISPATCH, True) for cls in classes]


def _look_up(site: Site, operands: Iterable[Any]) -> None:
    if live.watching and (found := [each for each in operands if _may_dispatch(each)]):
        observe(f"{site} class", _reading, None, None, found)


def _may_dispatch(value: object) -> bool:
    """Whether its class is written in Python, or it may hold an object whose class is."""
    traits = traits_of(value)
    return id(type(value)) not in ATOMS and (
        traits.base is not traits.cls or traits.kind >= kinds.HOLDER or traits.forwards
    )


def _reading(_owner: None, _key: None, level: list[Any]) -> Sequence[Access]:
    accesses: list[Access] = [(object_number(_reading), _DISPATCH, False)]
    reached: dict[int, Any] = {}
    while level := [each for each in level if _may_dispatch(each) and id(each) not in reached]:
        reached.update({id(each): each for each in level})
        if len(reached) > _MAX_REACHED or any(map(_hides_contents, level)):
            return *accesses, (object_number(_reading), _ANY_CLASS, False)
        level = get_referents(*[each for each in level if traits_of(each).kind >= kinds.HOLDER])
    classes = {id(cls): cls for each in reached.values() for cls in class_mro(type(each))}
    written = [cls for cls in classes.values() if traits_of_class(cls).base is not cls]
    return *accesses, *[(namespace_number(cls), _DISPATCH, False) for cls in written]


def _hides_contents(value: object) -> bool:
    return traits_of(value).forwards or traits_of(value).kind == kinds.FOREIGN


def _operator(hook: Callable[..., Any], *args: Any) -> Any:
    if live.watching:
        _look_up(next(each for each in args[::-1] if type(each) is str), args)
    return hook(*args)


def _subscript(hook: Callable[..., Any], container: Any, site: Site) -> Any:
    return _Subscript((hook, container, site)) if live.watching else hook(container, site)


class _Subscript(tuple[Any, Any, Site]):
    """Stands for the container, since the key is worked out before the look-up."""

    __slots__ = ()

    def _container(self, key: Any) -> Any:
        hook, container, site = self
        is_plain = type(container) in (list, tuple, dict)
        _look_up(site, [key] if is_plain else [container, key])
        return hook(container, site)

    def __getitem__(self, key: Any) -> Any:
        return self._container(key)[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._container(key)[key] = value

    def __delitem__(self, key: Any) -> None:
        del self._container(key)[key]


def _call(function: Any, site: Site) -> Any:
    callee = _originals["call"](function, site)
    if not live.watching or type(function) in (FunctionType, MethodType):
        return callee
    if callee is function and issubclass(type(function), type):
        _look_up(site, [function])
        return callee
    # What has no model may look at its caller's frame.
    is_bare = callee is function and type(function) is BuiltinFunctionType
    if is_bare and function not in _ASKING_A_CLASS:
        return callee
    return partial(_calling, site, function)


def _calling(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    is_method = issubclass(type(function), BuiltinFunctionType)
    _look_up(site, [function.__self__ if is_method else function, *args, *kwargs.values()])
    return _originals["call"](function, site)(*args, **kwargs)
