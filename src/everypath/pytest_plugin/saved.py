"""The cases that earlier sessions saved, which are tried before any search."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from everypath.model.errors import CaseError
from everypath.model.options import Effect, Options
from everypath.model.results import Failure
from everypath.model.targets import Target
from everypath.search.storage import cases
from everypath.search.storage.cases import Case


class SavedCases:
    def __init__(self, root: Path, invoked_in: Path) -> None:
        self._root = root
        self._invoked_in = invoked_in
        self._found: dict[tuple[str, str], dict[Path, Case]] = defaultdict(dict)
        for path in sorted((root / cases.FOLDER).glob("*.json")):
            with suppress(CaseError):
                case = cases.load(path)
                self._found[os.path.normpath(case.target.path), case.target.name][path] = case

    def __bool__(self) -> bool:
        return bool(self._found)

    def of(self, target: Target, options: Options) -> dict[Path, Case]:
        """A failure that needed other flags, such as more slack, is no failure under these."""
        found = self._found.get((target.path, target.name), {})
        meaning = options.having(Effect.MEANING)
        return {p: c for p, c in found.items() if c.options.having(Effect.MEANING) == meaning}

    def drop(self, path: Path) -> None:
        with suppress(OSError):
            path.unlink()

    def save(self, failure: Failure, target: Target, options: Options) -> tuple[Failure, Case]:
        """The failure gets its case's path from where pytest was started."""
        options = replace(options, time=None)
        case = cases.case_of(failure, target, options, str(self._root), cases.own_hash_seed())
        return cases.with_saved(failure, case, self._invoked_in), case
