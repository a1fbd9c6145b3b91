"""Which coverage probes have been reached."""

import os
import sys

from everypath.languages.python.instrument.selection import package_of
from everypath.model.runs import Probe, fingerprint


class Reaching:
    def __init__(self) -> None:
        self.lately: set[Probe] = set()  # the probes add to this
        self._outside_runs: set[Probe] = set()  # by imports and by fixtures of a wide scope
        self._folder, self._in_packages = "", True

    def turn_on(self, *, in_packages: bool = True) -> None:
        self._folder, self._in_packages = os.getcwd(), in_packages

    def enlist(self, filename: str, source: bytes) -> str:
        """The path that a file's probes are to carry; empty if it gets none."""
        if not self._folder or package_of(filename) in sys.stdlib_module_names:
            return ""
        if package_of(filename) and not self._in_packages:
            return ""
        path = os.path.relpath(filename, self._folder)
        self._outside_runs.add((path, fingerprint(source)))
        return path

    def begin_run(self) -> None:
        self._outside_runs |= self.lately
        self.lately.clear()

    def so_far(self) -> frozenset[Probe]:
        return frozenset(self._outside_runs | self.lately)


reaching = Reaching()
