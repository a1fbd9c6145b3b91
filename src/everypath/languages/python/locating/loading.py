"""Makes imports of the program's files load a version of them with probes.

It works below the finders, so it does not matter how a package is installed. A reference's text is
loaded under the program's own paths, so tests, data files and `__file__` are the same for both.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import CodeType, ModuleType
    from typing import Any


def install(plan: dict[str, Any], code_of: Callable[[int], CodeType | None]) -> None:
    """The plan's "files" has the index of the file to load for each path."""
    files: dict[str, int] = plan["files"]
    plain, realpath = SourceFileLoader.get_code, os.path.realpath

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        index = files.get(realpath(loader.path))
        return (None if index is None else code_of(index)) or plain(loader, fullname)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    sys.dont_write_bytecode = True
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # for the processes that a test starts
    if plan["root"] != plan["original"]:
        sys.meta_path.insert(0, _SinceRemoved(plan["original"], plan["root"], files))


class _SinceRemoved:
    """Finds the modules that only the reference has."""

    def __init__(self, original: str, root: str, files: dict[str, int]) -> None:
        self._original, self._root, self._files = original + os.sep, root + os.sep, files

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        folders = (os.path.realpath(folder) + os.sep for folder in path or sys.path)
        theirs = [
            self._root + folder.removeprefix(self._original)
            for folder in folders
            if folder.startswith(self._original)
        ]
        spec = PathFinder.find_spec(name, theirs, target)
        if spec is None or spec.origin not in self._files:
            return None
        return None if os.path.exists(self._original + spec.origin[len(self._root) :]) else spec
