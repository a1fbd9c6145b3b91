"""A scratch folder that goes, with the tests that are running, even if we are killed."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import rmtree
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryDirectory
from typing import Final

_NOTE: Final = "everypath-group"


@contextmanager
def swept_folder() -> Iterator[Path]:
    """A process of its own removes it once we, and every fork made meanwhile, have gone."""
    with TemporaryDirectory(prefix="everypath-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        with Popen(
            ["/bin/sh", Path(__file__).with_suffix(".sh"), folder, _NOTE],
            env={"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])},
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=DEVNULL,
            start_new_session=True,
        ) as sweeper:
            try:
                yield folder
            finally:
                rmtree(folder, ignore_errors=True)  # while a kill still cannot leave half of it
                sweeper.kill()


class GroupNote:
    """Names the process group that is running. Its folder is two levels below a swept one.

    Until it is noted, a process is known by its standard output: the file "output" in that folder.
    """

    def __init__(self, folder: Path) -> None:
        self._file = os.open(folder / _NOTE, os.O_WRONLY | os.O_CREAT)

    def write(self, group: int) -> None:
        """Zero is for none."""
        os.pwrite(self._file, b"%10d\n" % group, 0)

    def close(self) -> None:
        self.write(0)
        os.close(self._file)


def check_room(folder: Path) -> None:
    """On a full disk a test loses some of its output or trace, and would seem to fail."""
    disk = os.statvfs(folder)
    if disk.f_blocks and not (disk.f_bavail if os.geteuid() else disk.f_bfree):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))


def signal_group(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # it has ended
        os.killpg(group, number)
