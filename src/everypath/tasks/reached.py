"""Writes what explorations reached as a cover profile."""

import os
from collections.abc import Iterable

from everypath import languages
from everypath.cover import profiles
from everypath.model.cover.counts import Mode, Profile, Searches
from everypath.model.results import Result, Verdict
from everypath.model.runs import Probe
from everypath.model.targets import Target


def is_complete(result: Result) -> bool:
    # Trusted code may reach more under the schedules that trusting it hid.
    # And `check` tries only a few arguments.
    return result.verdict is Verdict.PASS and not result.trusted and result.scenarios is None


class Reach:
    """Gathers results. Making one refuses a profile that could not be written."""

    def __init__(self, path: str) -> None:
        profiles.check(path, Profile(Mode.SET, ()))
        self._path = path
        self._searches = Searches()
        self._reached: dict[Target, set[Probe]] = {}

    def add(self, result: Result, target: Target | None = None) -> None:
        self.note(result.target, target, result.reached, is_complete=is_complete(result))

    def note(
        self, test: str, target: Target | None, reached: Iterable[Probe], *, is_complete: bool
    ) -> None:
        names = frozenset([test])
        self._searches |= Searches(complete=names) if is_complete else Searches(incomplete=names)
        if target and reached:
            self._reached.setdefault(target, set()).update(reached)

    def write(self) -> None:
        files = [
            found.coverage(reached, self._searches)
            for target, reached in self._reached.items()
            for found in languages.probe_maps(target, os.getcwd(), reached)
            if found.blocks and not found.package
        ]
        profiles.write(self._path, Profile(Mode.SET, tuple(files)))
