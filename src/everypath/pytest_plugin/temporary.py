"""Tells the temporary files of this session from everyone else's."""

import os
import tempfile
from collections.abc import Callable

import pytest

from everypath.model import sweeping  # noqa: F401 (now, before a fixture can mock what it imports)


class TemporaryFiles:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._folder = os.path.join(os.path.realpath(tempfile.gettempdir()), "")
        self._before = frozenset(os.listdir(self._folder))

    def test(self) -> Callable[[str], bool]:
        """Whether a path is in pytest's own folder, or in one that `tempfile` has since made."""
        base = getattr(getattr(self._config, "_tmp_path_factory", None), "_basetemp", None)

        def is_ours(path: str) -> bool:
            if base and path.startswith(os.path.join(base, "")):
                return True
            inside = path.removeprefix(self._folder)
            return inside != path and inside.partition(os.sep)[0] not in self._before

        return is_ours
