"""What may leave this machine: the project's own visible files, and what `--send` names."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

_MARKS_OF_A_PROJECT = ("pyproject.toml", "setup.py", ".git")


class Consent:
    def __init__(self, send: Iterable[str], directory: str, test: str) -> None:
        self.variables = {name: os.environ[name] for name in send if name in os.environ}
        self._test = _joined(directory, test)
        self._named = [path for each in send if (path := _joined(directory, each)).exists()]
        self._project = _project_of(self._test, Path(directory))

    def named_files(self) -> Iterator[str]:
        """A folder stands for the visible files in it."""
        for named in self._named:
            if named.is_file():
                yield str(named)
            for folder, folders, names in os.walk(named):
                folders[:] = [n for n in folders if not n.startswith(".") and n != "__pycache__"]
                paths = (os.path.join(folder, name) for name in names)
                yield from (p for p in paths if os.path.isfile(p) and not self.objection(p))

    def objection(self, path: str) -> str:
        """Why that file may not be sent, or nothing. A link is judged by where it leads, too."""
        real = Path(os.path.realpath(path))
        if real in (each.resolve() for each in (self._test, *self._named)):
            return ""
        folders = [self._project, *self._named]
        folders += [folder.resolve() for folder in folders]
        for each, is_itself in ((Path(path), True), (real, False)):
            inside = [each.relative_to(f).parts for f in folders if each.is_relative_to(f)]
            if not inside:
                return "is outside the project" if is_itself else "links out of the project"
            if all(any(part.startswith(".") for part in parts) for parts in inside):
                return "is hidden" if is_itself else "links to a hidden file"
        return ""


def _joined(directory: str, path: str) -> Path:
    return Path(os.path.normpath(os.path.join(directory, path)))


def _project_of(test: Path, current: Path) -> Path:
    """A home folder is no project, even if it is under version control."""
    home = Path(os.path.realpath(os.path.expanduser("~")))
    above = [folder for folder in test.parents if not home.is_relative_to(folder)]
    start = above.index(current) if current in above else 0
    for folder in above[start:] + above[:start]:
        if any(os.path.exists(folder / mark) for mark in _MARKS_OF_A_PROJECT):
            return folder
    return above[start] if above else test.parent
