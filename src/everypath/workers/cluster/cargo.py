"""What a machine needs to run a test besides its packages: files and environment variables."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from everypath.model.errors import TargetError
from everypath.workers.inventory import Inventory, quoted_names, travelling_variables
from everypath.workers.messages import Begin, Job

LARGEST_DATA_FILE = 1 << 24
_PYTEST_SETTINGS = frozenset(
    ["pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"]
)


@dataclass(frozen=True, slots=True)
class Cargo:
    job: Job
    order: Begin
    files: dict[str, bytes]  # by absolute path


def load(job: Job, order: Begin, inventory: Inventory) -> Cargo:
    """Only what the test's own sources import or name is taken, never a whole folder."""
    files: dict[str, bytes] = {}
    names: set[str] = set()
    for relative in inventory.files:
        path = os.path.normpath(os.path.join(job.directory, relative))
        try:
            files[path] = Path(path).read_bytes()
        except OSError as error:
            raise TargetError(f"{relative} cannot be read: {error.strerror}.") from None
        if path.endswith(".py"):
            quoted = quoted_names(files[path])
            names |= quoted
            files |= _data_files(quoted, {os.path.dirname(path), job.directory})
    if "pytest" in inventory.packages:
        above = Path(os.path.normpath(os.path.join(job.directory, job.target.path))).parents
        settings = (dict(_data_files(_PYTEST_SETTINGS, {str(folder)})) for folder in above)
        files |= next(filter(None, settings), {})
    target = replace(job.target, import_path=job.target.import_path + inventory.roots)
    variables = {name: os.environ.get(name) for name in travelling_variables(names)}
    return Cargo(replace(job, target=target, variables=variables), order, files)


def is_in_place(cargo: Cargo) -> bool:
    """Whether this machine has the same files in the same places, as with a shared folder."""
    try:
        same = all(Path(path).read_bytes() == data for path, data in cargo.files.items())
    except OSError:
        return False
    return same and os.path.isdir(cargo.job.directory)


def unload(cargo: Cargo, root: str) -> Job:
    """Write the files under a root, where relative paths between them still hold."""

    def moved(path: str) -> str:
        return root + os.path.normpath(path) if os.path.isabs(path) else path

    job, target = cargo.job, cargo.job.target
    os.makedirs(moved(job.directory), exist_ok=True)
    for path, data in cargo.files.items():
        copy = Path(moved(path))
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(data)
    import_path = tuple(map(moved, target.import_path))
    target = replace(target, path=moved(target.path), import_path=import_path)
    return replace(job, target=target, directory=moved(job.directory))


def _data_files(names: frozenset[str], folders: set[str]) -> Iterator[tuple[str, bytes]]:
    for name in names:
        for folder in () if os.path.isabs(name) else folders:
            path = Path(os.path.normpath(os.path.join(folder, name)))
            with suppress(OSError):
                if path.is_file() and path.stat().st_size <= LARGEST_DATA_FILE:
                    yield str(path), path.read_bytes()
