"""The languages that can be explored, and the one way to open a target in any of them."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Sequence

    from everypath.model.cover.probes import ProbeMap
    from everypath.model.executors import Executor
    from everypath.model.options import Options
    from everypath.model.runs import Probe
    from everypath.model.targets import Target

# Language: (the suffix of its files, its test files in a folder, the module with `open_suite`).
LANGUAGES = {
    "python": (".py", ("test_*.py", "*_test.py"), "everypath.languages.python.suites"),
    "pet": (".pet", (), "everypath.languages.pet.suites"),
    "java": (".java", (), "everypath.languages.java.suites"),
}


class Suite(Protocol):
    """The tests that a target names, loaded into this process."""

    @property
    def names(self) -> Sequence[str]: ...

    def executor(self, name: str, options: Options) -> Executor:
        """An executor for one of them. It may take the process over, so make it in a fork."""


def confine(target: Target, folder: str, own: Iterable[int], *, outside: bool) -> None:
    """Keep the code that this process will load off the real files. `own` are our descriptors.

    Only Python's code runs in this very process.
    """
    if target.language == "python":
        from everypath.languages.python.sandbox.phases import sandbox
        from everypath.system.cache_folder import cache_folder

        sandbox.open(folder, outside=outside, shared=[cache_folder()], own=own)


def open(
    target: Target, function: Callable[..., object] | None = None, *, covers: bool = False
) -> Suite:
    """Load a target, which runs the user's code. A live function stands in for its file.

    `covers` is that of the options to come, for a language that places its probes as it loads.
    """
    from everypath.system.quick_imports import quick_imports

    *_, module = LANGUAGES[target.language]
    if module not in sys.modules:
        with quick_imports():
            import_module(module)
    suite: Suite = sys.modules[module].open_suite(target, function, covers)
    return suite


def warm_up(target: Target) -> None:
    """Once it is open: do what each fork for one of its tests would have to."""
    if target.language == "python":
        from everypath.languages.python.executor import preparation

        preparation.warm_up()
        preparation.read_modelled_files()


def probe_maps(target: Target, directory: str, reached: Collection[Probe]) -> Iterable[ProbeMap]:
    """What the probes that its runs reached stand for. None of the user's code is run."""
    module = import_module(f"everypath.languages.{target.language}.coverage")
    maps: Iterable[ProbeMap] = module.probe_maps(target, directory, reached)
    return maps
