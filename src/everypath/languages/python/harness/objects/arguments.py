"""Invents arguments: a few small values of each kind, so that different calls meet on the same."""

import ast
import collections.abc as abstract
import inspect
import re
import sys
import typing
from contextlib import suppress
from dataclasses import is_dataclass
from datetime import timedelta
from enum import Enum
from numbers import Number
from pathlib import PurePath
from types import ModuleType, NoneType, UnionType
from typing import Any, NamedTuple

from everypath.model.call_texts import parsed

_DEEPEST = 2
# Any value can be stored, so a parameter with no annotation shows only by its name what it is for.
_COMPUTING = re.compile(r"^(f|fn)$|func|callable|factory")
_CALLBACKS = re.compile(r"^cb$|callback|listener|handler|observer|subscriber")
_FILES = re.compile(r"path|file|folder|dir(ectory)?$")
_AMOUNTS = re.compile(r"^(n|count|size)$|amount|quantity|qty|tokens|units|cost|weight")
_INDEXES = frozenset("i index idx pos position offset".split())


class Kind(NamedTuple):
    name: str
    values: tuple[str, ...]  # as source


_FUNCTIONS = Kind("function", ("function_1", "function_2"))
# It is called for its effect, so how often matters. Any other may well be called again, or in vain.
_CALLBACK = _FUNCTIONS._replace(name="callback")
_PATHS = Kind("path", ("pathlib.Path('a')", "pathlib.Path('b')"))


class Inventor:
    def __init__(self, fields: list[object], home: ModuleType | None, *, is_sequence: bool) -> None:
        """`fields` are the object's values. The names in `home` need no module before them."""
        self._home, self._is_sequence = home, is_sequence
        sizes = [each for each in fields if type(each) is int]
        # One more value than the object has room for makes it evict, or wait.
        count = max([each for each in sizes if each in (2, 3)], default=1) + 1
        numbers, letters = range(1, count + 1), "abcd"[:count]
        # An amount as large as the object's own uses it up, and a key that it has is no miss.
        self._amounts = [repr(each) for each in sizes if 3 < each < 10**6][:1]
        tables = [[*each][:2] for each in fields if type(each) is dict and len(each) > 1]
        self._keys = next((keys for keys in tables if all(type(each) is str for each in keys)), [])
        self._plain: dict[object, Kind] = {
            int: Kind("int", tuple(map(repr, numbers))),
            str: Kind("str", tuple(map(repr, [*self._keys, *letters][:count]))),
            bytes: Kind("bytes", tuple(repr(each.encode()) for each in letters)),
            float: Kind("float", ("1.0", "2.0")),
            bool: Kind("bool", ("True", "False")),
        }

    def kinds(self, name: str, annotation: object, namespace: dict[str, Any]) -> list[Kind]:
        """Those that a parameter may take, the likeliest first."""
        hint = _evaluated(annotation, namespace)
        hinted = [kind for kind in self._of_hint(hint, 0) if kind.values]
        has_no_result = typing.get_args(hint)[-1:] in ((None,), (NoneType,))
        if (hinted == [_FUNCTIONS] and has_no_result) or _CALLBACKS.search(name):
            return (
                [_CALLBACK, *hinted, *self._any()] if hinted[:1] in ([], [_FUNCTIONS]) else hinted
            )
        # What an annotation asks for may be impossible to make, and not be needed.
        others = [Kind(f"unhinted {name}", values) for name, values in self._any()[:4]]
        kinds = [*hinted, *others] if hinted else self._any()
        if not hinted and _FILES.search(name):  # `open` would take a number for a descriptor
            return [self._plain[str], *kinds[1:]]
        if not hinted and _COMPUTING.search(name):
            return [_FUNCTIONS, *kinds]
        if self._amounts and _AMOUNTS.search(name):
            amounts = "1", *self._amounts
            return [k._replace(values=amounts) if k.name in ("int", "float") else k for k in kinds]
        if name in _INDEXES or (self._is_sequence and name == "key"):
            return [Kind("index", ("0", "1")) if each.name == "int" else each for each in kinds]
        return kinds

    def _any(self) -> list[Kind]:
        number, text = self._plain[int], self._plain[str]
        lists = [_holding("list", "[{}]", item) for item in (number, text)]
        mappings = [_mapping(key, number) for key in (number, text)]
        # A text can be iterated over too, so it comes after a list.
        return [number, lists[0], text, _FUNCTIONS, *mappings, lists[1], self._plain[bytes]]

    def _of_hint(self, hint: Any, depth: int) -> list[Kind]:
        """None at all if the hint says nothing that helps."""
        origin, parts = typing.get_origin(hint) or hint, typing.get_args(hint)
        if origin in (typing.Union, UnionType):
            options = [self._of_hint(each, depth) for each in parts if each is not NoneType]
            return [kind for kinds in options for kind in kinds or self._any()]
        if origin is typing.Literal:
            return [Kind("literal", tuple(map(self._constant, parts[:3])))]
        if origin is typing.Annotated:
            return self._of_hint(parts[0], depth)
        if inner := getattr(hint, "__supertype__", None) or getattr(hint, "__bound__", None):
            return self._of_hint(inner, depth)
        if not isinstance(origin, type) or origin in (object, Any, abstract.Hashable):
            return []
        if origin in self._plain:
            return [self._plain[origin]]
        if origin.__name__ == "Callable":
            return [_FUNCTIONS]
        if issubclass(origin, PurePath) or origin.__name__ == "PathLike":
            return [_PATHS]
        if issubclass(origin, Enum):
            return [Kind(origin.__name__, tuple(map(self._constant, [*origin][:3])))]
        return self._of_class(origin, parts, depth + 1) if depth < _DEEPEST else []

    def _of_class(self, cls: type, parts: tuple[Any, ...], depth: int) -> list[Kind]:
        def kinds(index: int) -> list[Kind]:
            return (self._of_hint(parts[index], depth) if parts[index:] else []) or [
                self._plain[int],
                self._plain[str],
            ]

        if cls is tuple and parts and ... not in parts:
            return [_together("tuple", "({},)", [kinds(at)[0] for at in range(len(parts))])]
        for built_in, form in ((list, "[{}]"), (set, "{{{}}}"), (tuple, "({},)")):
            if cls is built_in or (
                cls.__module__ == abstract.__name__ and issubclass(built_in, cls)
            ):
                return [_holding(built_in.__name__, form, item) for item in kinds(0)]
        if cls in (dict, abstract.Mapping, abstract.MutableMapping):
            return [_mapping(key, kinds(1)[0]) for key in kinds(0)]
        return [*self._instances(cls, depth), *self._any()]

    def _instances(self, cls: type, depth: int) -> list[Kind]:
        name = self._name(cls)
        if issubclass(cls, Number | timedelta) and name:
            return [Kind(cls.__name__, (f"{name}(1)", f"{name}(2)"))]
        try:
            parameters = inspect.signature(cls).parameters.values()
        except (TypeError, ValueError):
            return []
        namespace = vars(sys.modules.get(cls.__module__, sys))
        needed = [each for each in parameters if is_required(each)]
        if not needed and is_dataclass(cls):  # its defaults would make every value the same
            needed = [*parameters][:3]
        hints = [_evaluated(each.annotation, namespace) for each in needed]
        kinds = [(self._of_hint(hint, depth) or self._any())[0] for hint in hints]
        labelled = [labelled_for(*pair) for pair in zip(needed, kinds, strict=True)]
        return [_together(cls.__name__, name + "({})", labelled)] if name else []

    def _name(self, cls: type) -> str:
        """Empty if no text leads to it."""
        if self._home and vars(self._home).get(cls.__name__) is cls:
            return str(cls.__name__)
        return "" if "<" in cls.__qualname__ else f"{cls.__module__}.{cls.__qualname__}"

    def _constant(self, value: object) -> str:
        if isinstance(value, Enum):
            text = f"{self._name(type(value))}.{value.name}"
            with suppress(ValueError):
                return ast.unparse(parsed(text))
            return "None"
        return repr(value)


def is_required(parameter: inspect.Parameter) -> bool:
    is_starred = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return parameter.default is parameter.empty and not is_starred


def labelled_for(parameter: inspect.Parameter, kind: Kind) -> Kind:
    label = f"{parameter.name}=" * (parameter.kind is parameter.KEYWORD_ONLY)
    return Kind(kind.name, tuple(label + value for value in kind.values))


def _holding(name: str, form: str, item: Kind) -> Kind:
    return Kind(f"{name} of {item.name}", tuple(map(form.format, item.values[:2])))


def _mapping(key: Kind, value: Kind) -> Kind:
    pairs = zip(key.values[:2], value.values * 2, strict=False)
    return Kind(f"dict of {key.name}", tuple(f"{{{k}: {v}}}" for k, v in pairs))


def _together(name: str, form: str, parts: list[Kind]) -> Kind:
    rows = [[each.values[at % len(each.values)] for each in parts] for at in range(2)]
    return Kind(name, tuple(dict.fromkeys(form.format(", ".join(row)) for row in rows)))


def _evaluated(annotation: object, namespace: dict[str, Any]) -> object:
    """A name that only type checkers import is most often one of `typing`'s."""
    if annotation is inspect.Parameter.empty:
        return Any
    holder = ModuleType("holder")
    holder.__annotations__ = {"it": annotation}
    try:
        return typing.get_type_hints(holder, {"t": typing, **vars(typing), **namespace})["it"]
    except Exception:
        return Any
