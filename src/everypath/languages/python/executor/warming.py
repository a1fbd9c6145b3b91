"""Work that a process does once, so that each of its forks need not do it for one test.

A fork pays for every page that it touches, and to go through its objects touches them all. Nothing
here changes what the process itself runs, and a fork still finds whatever is missing from it.
"""

import gc
import os
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType, FunctionType
from weakref import ref

from everypath.languages.python.heap.unpatched import pin_built_ins, pin_instead
from everypath.languages.python.hooks.meeting import entered_lines, missed_units
from everypath.languages.python.importing import lazy
from everypath.languages.python.instrument.audit_hooks import hooks_among
from everypath.languages.python.instrument.code_objects import has_hooks
from everypath.languages.python.instrument.entry_monitor import entry_monitor
from everypath.languages.python.instrument.functions import Instrumenter, instrumenter, unit_of
from everypath.languages.python.memory import registry
from everypath.languages.python.sandbox.interception import unaudited_id, wrap

# A function, its plain code and its instrumented code.
_Swap = tuple[ref[FunctionType], CodeType, CodeType]


@dataclass(frozen=True, slots=True)
class Needs:
    """What one fork had to instrument, which the next is likely to need too."""

    units: set[str]
    missed_units: set[str]  # entered where no hook saw the call, so that a run had to start again
    # After a trial: the file and the first line of each function that it ran.
    lines: set[tuple[str, int]] | None


class Warming:
    def __init__(self) -> None:
        # The last trial entered code that had no hooks. The next gets whole files instrumented,
        # and not only the functions that earlier trials ran.
        self.has_missed = True
        self._is_trial = False
        self._instrumenter = Instrumenter()
        self._modules = 0
        self._functions: dict[str, list[ref[FunctionType]]] = {}
        self._audit_hooks: list[ref[FunctionType]] = []
        self._needs = Needs(set(), set(), None)
        self._lines: set[tuple[str, int]] = set()
        # By the file and the first line.
        self._swaps: dict[tuple[str, int], list[_Swap]] = {}
        # The units that are among the swaps, and the version of each that has been read.
        self._swapped: set[str] = set()
        self._versions: dict[str, object] = {}

    def update(self) -> None:
        """Call it before each fork."""
        if any(_version(unit) != version for unit, version in self._versions.items()):
            self._instrumenter, self._modules = Instrumenter(), 0
            self._versions.clear()
        if self._modules != len(sys.modules):
            self._look_around()
        self._instrumenter.modelled = registry.table
        needs = self._needs
        for unit in (needs.units | needs.missed_units) - self._versions.keys():
            self._versions[unit] = _version(unit)
            for function in self._live(unit)[:1]:
                self._instrumenter.read_ahead(function)
        wanted = needs.missed_units | {unit for unit, _ in self._lines}
        for unit in wanted - self._swapped:
            self._swapped.add(unit)
            self._versions.setdefault(unit, _version(unit))
            for function in self._live(unit):
                if twin := self._instrumenter.twin_in_file(function):
                    swaps = self._swaps.setdefault((unit, twin.co_firstlineno), [])
                    swaps.append((ref(function), function.__code__, twin))

    def apply(self, *, is_trial: bool) -> None:
        """In the fork: instrument what would otherwise make its first run start again."""
        self._is_trial = is_trial
        instrumenter.take_files_of(self._instrumenter)
        for line in self._lines if is_trial and not self.has_missed else self._swaps:
            for reference, plain, twin in self._swaps.get(line, ()):
                if (function := reference()) and function.__code__ is plain:
                    function.__code__ = twin

    def needs_of_fork(self) -> Needs:
        units = instrumenter.tried | instrumenter.done.keys()
        return Needs(units, missed_units, entered_lines if self._is_trial else None)

    def learn(self, needs: Needs) -> None:
        self._needs.units.update(needs.units)
        self._needs.missed_units.update(needs.missed_units)
        if needs.lines is not None:
            self._lines.update(needs.lines)
            self.has_missed = bool(needs.missed_units)

    def audit_hooks(self) -> list[FunctionType]:
        return [function for each in self._audit_hooks if (function := each())]

    def _look_around(self) -> None:
        self._modules = len(sys.modules)
        pin_built_ins()
        lazy.look_ahead()
        if not self._functions:
            self._watch_for_audit_hooks()
        functions = [each for each in gc.get_objects() if type(each) is FunctionType]
        self._audit_hooks = list(map(ref, hooks_among(functions)))
        if self._audit_hooks:
            pin_instead("id", unaudited_id())  # each call would cost five times as much
        functions = [
            f for f in functions if not instrumenter.leaves_alone(f.__code__, f.__globals__)
        ]
        entry_monitor.make_ready(each.__code__ for each in functions)
        self._functions = defaultdict(list)
        for function in functions:
            self._functions[unit_of(function.__code__)].append(ref(function))
        modelled = registry.loaded_python_functions()
        self._needs.missed_units.update(unit_of(each.__code__) for each in modelled)
        self._swapped.clear()
        self._swaps.clear()

    def _watch_for_audit_hooks(self) -> None:
        def adding(original: Callable[..., None], /, *args: object, **kwargs: object) -> None:
            self._modules = 0
            original(*args, **kwargs)

        wrap(sys.addaudithook, adding)

    def _live(self, unit: str) -> list[FunctionType]:
        functions = filter(None, [each() for each in self._functions.get(unit, ())])
        return [each for each in functions if not has_hooks(each.__code__)]


def _version(unit: str) -> object:
    try:
        status = os.stat(unit)
    except (OSError, ValueError):  # it is no file
        return None
    return status.st_mtime_ns, status.st_size


warming = Warming()
