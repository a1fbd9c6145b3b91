"""Whether the standard library, handed a value, could come to call code from outside it."""

import sys
from collections.abc import Iterable
from functools import cache
from types import FunctionType

from everypath.languages.python.heap.kinds import class_mro, class_namespace
from everypath.languages.python.heap.stacks import package_in_run

_NO_CODE = frozenset([str, int, bool, tuple, dict, type(None)])


@cache
def is_standard_file(filename: str) -> bool:
    package = package_in_run(filename)
    return package in sys.stdlib_module_names or package == "typing_extensions"


def is_standard(member: object) -> bool:
    """Whether this attribute of a class, or this callable, is the standard library's."""
    if type(member) in (classmethod, staticmethod):
        member = member.__func__  # type: ignore[attr-defined]
    if type(member) is FunctionType:
        return is_standard_file(member.__code__.co_filename)
    cls = member if issubclass(type(member), type) else type(member)
    module = str(type.__dict__["__module__"].__get__(cls))
    return cls in _NO_CODE or module.partition(".")[0] in sys.stdlib_module_names


def has_standard(cls: type, names: Iterable[str]) -> bool:
    """Whether the class and its bases have only standard code under these names."""
    spaces = list(map(class_namespace, class_mro(cls) or ()))
    return all(is_standard(space[name]) for name in names for space in spaces if name in space)
