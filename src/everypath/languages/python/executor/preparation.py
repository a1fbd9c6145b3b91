"""Keeps a process ready for runs: the code they need instrumented, and their imports done."""

import gc
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from itertools import filterfalse
from types import CodeType, FunctionType

from everypath.languages.python.heap.flags import preexisting
from everypath.languages.python.heap.unpatched import Unpatched, pin_built_ins
from everypath.languages.python.hooks.meeting import entering
from everypath.languages.python.hooks.table import install_hooks
from everypath.languages.python.importing import graph, lazy, loading
from everypath.languages.python.importing.hoisting import Hoist
from everypath.languages.python.instrument.entry_monitor import entry_monitor
from everypath.languages.python.instrument.functions import instrumenter
from everypath.languages.python.memory import registry
from everypath.languages.python.runtime import recursion
from everypath.languages.python.runtime.execution import SetupNeeds
from everypath.languages.python.stdlib import asyncio_tasks, collector, pure_caches, warnings_module
from everypath.model.executors import heartbeat

_IMMUTABLE = frozenset([str, int, bool, float, bytes, type(None), type, CodeType])


class Preparation:
    def __init__(self, atomic: tuple[str, ...]) -> None:
        self.met = SetupNeeds()
        # Whether runs are made in this very process, and so have to be undone.
        self._undoes = False
        self._kept: list[object] = []
        self._modules = 0
        install_hooks()
        collector.take_over()
        warnings_module.take_over()
        entry_monitor.arm(entering)
        self._adapt_modules()
        instrumenter.atomic = atomic
        loading.take_over()

    def look_around(self) -> None:
        """Find the functions that exist, and the objects whose changes runs are to undo."""
        self._undoes = True
        gc.unfreeze()
        self._take_stock()
        with Unpatched():
            instrumenter.trust(instrumenter.atomic)
            for function in registry.loaded_python_functions():
                instrumenter.instrument(function.__code__.co_filename)
        self._take_stock()

    def stop_undoing(self) -> None:
        """For a copy of the process, whose forks make one run each."""
        self._undoes = False
        preexisting.clear()
        self._kept.clear()

    def catch_up(self, needs: SetupNeeds) -> None:
        """Do what runs found to be needed, and take stock of whatever is new."""
        modules = self._modules
        for name in needs.imports:
            if name not in self.met.imports:
                self.met.imports.append(name)
                if name.startswith(graph.IN_PLACE):
                    graph.withdraw([name.removeprefix(graph.IN_PLACE)])
                elif name.startswith(graph.LASTING):
                    with suppress(Exception):
                        import_module(name.removeprefix(graph.LASTING))
                elif name.startswith(graph.MISSED):
                    continue
                elif name not in graph.hoisted and name not in graph.in_place:
                    Hoist(name).make()
                    modules = 0
                heartbeat.beat()
        if len(sys.modules) != modules:
            self._adapt_modules()
            self._take_stock()
        for filename in needs.files:
            if filename not in self.met.files:
                self.met.files.append(filename)
                with Unpatched():
                    instrumenter.instrument(filename)
        recursion.stretch_to(needs.stack_stretch)
        self.met.stack_stretch = recursion.stretch
        self.met.leaks |= needs.leaks

    def _adapt_modules(self) -> None:
        self._modules = len(sys.modules)
        lazy.take_stock()
        asyncio_tasks.take_over()
        pure_caches.fill_beforehand()
        if freezegun := sys.modules.get("freezegun"):
            # It would otherwise stop the clock in our own modules too.
            freezegun.config.settings.default_ignore_list.append("everypath")

    def _take_stock(self) -> None:
        pin_built_ins()
        gc.collect(1)
        found = gc.get_objects()
        with Unpatched():
            entry_monitor.lay(instrumenter.index(found))
        if self._undoes:
            self._count_as_preexisting(found)
        gc.freeze()

    def _count_as_preexisting(self, tracked: list[object]) -> None:
        untracked = _mutable(filterfalse(gc.is_tracked, gc.get_referents(*tracked)))
        for objects in (tracked, untracked, _mutable(gc.get_referents(*untracked))):
            preexisting.update(map(id, objects))
            # Held, so that no new object can come by a preexisting one's id.
            self._kept.append(objects)


def warm_up() -> None:
    """Do once, in a process that will fork for many tests, what each fork would have to."""
    functions = [each for each in gc.get_objects() if type(each) is FunctionType]
    entry_monitor.make_ready(
        f.__code__ for f in functions if not instrumenter.leaves_alone(f.__code__, f.__globals__)
    )


def read_modelled_files() -> None:
    """Every `Preparation` needs their instrumented code. No function is given it yet."""
    with Unpatched():
        for function in registry.loaded_python_functions():
            instrumenter.read_ahead(function)


def _mutable(objects: Iterable[object]) -> list[object]:
    return [each for each in objects if type(each) not in _IMMUTABLE]
