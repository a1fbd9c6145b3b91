"""Keeps a test's stand-ins for `len`, `open`, `os.getcwd` and the like away from our own code."""

import builtins
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from operator import is_
from typing import Any

from everypath.languages.python.heap.flags import Unobserved

_BUILT_INS = {name: value for name, value in vars(builtins).items() if name[0].isalpha()}
_NAMESPACES = [(vars(module), dict(vars(module))) for module in (builtins, os, os.path, io)]
_Patch = tuple[dict[str, Any], str, Any]
_set_aside: list[_Patch] = []
_modules: dict[str, Any] = {}
_ABSENT = object()


def pin_built_ins() -> None:
    """Make them globals of each of our modules, where they are found first."""
    new = [each for each in list(sys.modules.items()) if _modules.get(each[0]) is not each[1]]
    _modules.update(new)
    for name, module in new:
        if name.startswith("everypath.") and "isinstance" not in vars(module):
            own = vars(module)
            shadowing = {name: own[name] for name in own.keys() & _BUILT_INS.keys()}
            own.update(_BUILT_INS | shadowing if shadowing else _BUILT_INS)


def pin_instead(name: str, stand_in: object) -> None:
    """Our own modules are to use this in place of that built-in."""
    original, _BUILT_INS[name] = _BUILT_INS[name], stand_in
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("everypath.") and vars(module).get(name, original) is original:
            vars(module)[name] = stand_in


class Unpatched(Unobserved):
    """Also puts the originals back for a while, since the standard library's code uses them."""

    __slots__ = ("_patches",)

    def __enter__(self) -> None:
        super().__enter__()
        self._patches = drop_patches()

    def __exit__(self, *_: object) -> None:
        _apply(self._patches)
        super().__exit__()


def drop_patches() -> list[_Patch]:
    """Returns what was there instead of the originals."""
    patches: list[_Patch] = []
    for namespace, originals in _NAMESPACES:
        if not all(map(is_, namespace.values(), originals.values())):
            for name, original in originals.items():
                if namespace.get(name, original) is not original:
                    patches.append((namespace, name, namespace[name]))
                    namespace[name] = original
    if "sys" not in sys.modules:  # `mock.patch.dict` empties it for a moment
        patches += [(sys.modules, name, _ABSENT) for name in _modules.keys() - sys.modules.keys()]
        sys.modules.update(_modules | sys.modules)
    return patches


def _apply(patches: list[_Patch]) -> None:
    for namespace, name, stand_in in patches:
        if stand_in is _ABSENT:
            del namespace[name]
        else:
            namespace[name] = stand_in


@contextmanager
def patches_set_aside() -> Iterator[None]:
    """For pytest's process while it explores. A fork that runs the test calls `resume_patches`."""
    _set_aside[:] = drop_patches()
    try:
        yield
    finally:
        resume_patches()


def resume_patches() -> None:
    _apply(_set_aside)
    _set_aside.clear()
