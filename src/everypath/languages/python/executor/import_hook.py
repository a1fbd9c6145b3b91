"""Instruments the user's own files as they are imported.

Other code is instrumented when a run first reaches it. The user's cannot wait, because a generator
made at import time keeps the code that it started with.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType

from everypath.languages.python.hooks.table import install_hooks
from everypath.languages.python.instrument.audit_hooks import filter_later_hooks
from everypath.languages.python.instrument.compiling import instrumented_code
from everypath.languages.python.instrument.functions import instrumenter
from everypath.languages.python.instrument.selection import is_left_alone, package_of
from everypath.languages.python.runtime.lost_threads import watch_for_threads


class InstrumentingLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        code = instrumented_code(self.get_data(self.path), self.path, fullname)
        instrumenter.done[self.path] = fullname
        return code


class _Finder(PathFinder):
    @classmethod
    def find_spec(
        cls, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(fullname, path, target)
        path_name = spec.origin if spec and type(spec.loader) is SourceFileLoader else None
        if spec and path_name and not (package_of(path_name) or is_left_alone(fullname, path_name)):
            spec.loader = InstrumentingLoader(fullname, path_name)
        return spec

    @staticmethod
    def find_distributions(*_: object, **__: object) -> tuple[()]:
        """PathFinder itself lists the installed packages; a second listing would double them."""
        return ()


def instrument_imports() -> None:
    install_hooks()
    watch_for_threads()
    filter_later_hooks()
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder)
