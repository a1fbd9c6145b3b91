"""The files that one version's tests make in the system's temporary folders."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


class TemporaryFiles:
    """They are put away between tests, since another version may use the same names."""

    def __init__(self, store: Path) -> None:
        store.mkdir()
        self._store = store
        names = tempfile.gettempdir(), "/tmp", "/var/tmp", "/dev/shm"
        self._folders = {Path(name).resolve() for name in names}
        self._owned: list[Path] = []

    @contextmanager
    def in_place(self) -> Iterator[Callable[[Path], bool]]:
        """Gives a function that says whether the test may change a path."""
        stored, self._owned = self._owned, []
        try:
            for number, path in enumerate(stored):
                if self._claim(path):  # unless someone else has taken the name since
                    shutil.move(self._store / str(number), path)
            yield self._claim
        finally:
            self._owned = [path for path in self._owned if os.path.lexists(path)]
            if stored:
                shutil.rmtree(self._store)
                self._store.mkdir()
            for number, path in enumerate(self._owned):
                shutil.move(path, self._store / str(number))

    def _claim(self, path: Path) -> bool:
        if any(map(path.is_relative_to, self._owned)):
            return True
        if is_new := path.parent in self._folders and not os.path.lexists(path):
            self._owned.append(path)
        return is_new
