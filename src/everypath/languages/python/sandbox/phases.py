"""The sandbox is opened for an import, given a layer for each test, and sealed for its runs."""

import gc
import mmap
import os
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from stat import S_ISCHR, S_ISDIR, S_ISFIFO, S_ISREG, S_ISSOCK
from typing import Any

from everypath.languages.python.sandbox import (
    databases,
    descriptors,
    file_calls,
    landlock,
    leaving,
    native_calls,
)
from everypath.languages.python.sandbox.backings import HARMLESS_DEVICES
from everypath.languages.python.sandbox.dead_ends import DeadEnds
from everypath.languages.python.sandbox.disk import Inode, decoded, inode_of, spelt_like, status_of
from everypath.languages.python.sandbox.held_files import HeldFile, held_files
from everypath.languages.python.sandbox.interception import real, when_imported
from everypath.languages.python.sandbox.layers import Layer
from everypath.languages.python.sandbox.notices import notices
from everypath.languages.python.sandbox.overlay import MAX_COPIED_BYTES, overlay

USES_A_CONNECTION = "it uses a pipe, a socket or a terminal that was open before it"
_ADVICE = (
    "\nThe files that it changed are private, and C code and other processes do not see them."
    " If they must, pass --outside."
)


class Sandbox:
    """Until it is opened, the other methods do nothing."""

    def __init__(self) -> None:
        self.dead_ends = DeadEnds(())
        self._own: set[Inode] = set()
        self._older: dict[int, Inode] = {}  # what was open before the runs
        self._held: list[HeldFile] = []
        self._listings: dict[int, int] = {}  # the position of each open folder
        self._run: Layer | None = None
        self._lasting_doubt = ""

    def open(
        self, folder: str, *, outside: bool, shared: Iterable[str] = (), own: Iterable[int] = ()
    ) -> None:
        """`shared` and `own` are the caller's folders and descriptors, which stay real."""
        notices.allows_outside = outside
        self._own = {inode_of(status) for number in own if (status := status_of(number))}
        overlay.shared = tuple(map(os.path.realpath, shared))
        homes = sys.prefix, sys.base_prefix, __file__.rsplit("/", 4)[0]
        overlay.installations = tuple(map(os.path.realpath, homes))
        self._push(os.path.realpath(f"{folder}/import"))
        _divert_temporary_files()
        file_calls.install()
        leaving.install()
        when_imported({**leaving.MODULES, **native_calls.MODULES, "_sqlite3": databases.install})

    def begin_test(self, *, outside: bool) -> None:
        """Call it in a fork of its own, before the test's wider fixtures."""
        notices.allows_outside, notices.is_in_test = outside, True
        if overlay.layers:
            self._push(f"{overlay.layers[0].folder}-test-{real.getpid()}")

    def seal(self) -> None:
        """From now on nothing leaves this process, or a fork of it, without `--outside`."""
        notices.is_sealed = True
        if self._run or not overlay.layers:
            return
        folder = f"{overlay.layers[-1].folder}/sealed"
        real.mkdir(folder, 0o700)
        self._push(f"{folder}/imports")  # for those that runs turn out to need
        self._run_folder = f"{folder}/run"
        self._pid = real.getpid()
        if not notices.allows_outside:
            sys.dont_write_bytecode, overlay.installations = True, ()
            self._take_over_descriptors()
            real.putenv("TMPDIR", f"{self._run_folder}/tmp")
            for each in overlay.shared:
                _make_folder(each)
            # Semaphores are files in /dev/shm.
            writable = [folder, *overlay.shared, "/dev/shm", *HARMLESS_DEVICES]
            notices.is_restricted = landlock.restrict(writable)
        # Runs in forks use the same folder, so that paths agree. Each says here that it has.
        self._is_stale = mmap.mmap(-1, 1)
        self._renew()

    def forget_closed_descriptors(self) -> None:
        """Call it after tested code has run outside a run. Their numbers will find other uses."""
        for file in self._held:
            file.positions = {n: each for n, each in file.positions.items() if status_of(n)}
        self._held = [file for file in self._held if file.positions]
        self._listings = {n: at for n, at in self._listings.items() if status_of(n)}
        self.dead_ends = DeadEnds(filter(status_of, self.dead_ends.numbers))
        self._is_stale[0] = True

    def was_open(self, number: int) -> bool:
        """Whether it may lead to something from before the runs."""
        status = status_of(number)
        is_older = status is not None and self._older.get(number) == inode_of(status)
        return is_older or number in self.dead_ends.numbers

    @property
    def temporary(self) -> str:
        """The folder for the temporary files of the phase under way, or of runs once sealed."""
        return (self._run or overlay.layers[-1]).temporary

    @property
    def advice(self) -> str:
        """To follow an error in an import or a fixture."""
        return _ADVICE * overlay.is_changed

    @property
    def is_written(self) -> bool:
        """Whether the run under way has changed a file."""
        return bool(self._run and self._run.is_written)

    def begin_run(self) -> None:
        if self._run:
            self._lasting_doubt = self._lasting_doubt or notices.doubt
            is_fork = self._pid != real.getpid()
            if is_fork or self._is_stale[0] or not all(f.is_as_renewed() for f in self._held):
                self._renew()
            if not self.dead_ends.are_untouched():
                self.dead_ends.renew()
            self._is_stale[0] = is_fork
            overlay.push(self._run)

    def doubt(self) -> str:
        """Why the run under way may not have behaved as it really would; empty if it did."""
        if not self.dead_ends.are_untouched():
            notices.cast_doubt(USES_A_CONNECTION)
        return self._lasting_doubt or notices.doubt

    def end_run(self) -> None:
        notices.doubt = ""
        if self._run:
            self._is_stale[0] |= overlay.pop().is_written

    def _push(self, folder: str) -> None:
        layer = Layer(folder)
        layer.clear()
        overlay.push(layer)

    def _renew(self) -> None:
        self._run = Layer(self._run_folder)
        self._run.clear()
        for file in self._held:
            file.renew(self._run)
        for number, position in self._listings.items():
            # A fork shares the position with its parent, unless it opens the folder again.
            own = real.open(".", os.O_RDONLY, dir_fd=number)
            real.lseek(own, position, os.SEEK_SET)
            real.dup2(own, number, False)
            real.close(own)

    def _take_over_descriptors(self) -> None:
        own = self._own | {inode_of(status) for n in (0, 1, 2) if (status := status_of(n))}
        found = descriptors.open_descriptors()
        self._older = {number: inode_of(each) for number, each in found.items()}
        found = {number: each for number, each in found.items() if inode_of(each) not in own}
        regular = {number: each for number, each in found.items() if S_ISREG(each.st_mode)}
        if regular:
            gc.unfreeze()
            names = [*descriptors.opened.values(), *databases.find_held_connections()]
            self._held = held_files(regular, names)
        for number, each in found.items():
            with suppress(OSError):  # it was opened only as a path
                if S_ISDIR(each.st_mode):
                    self._listings[number] = real.lseek(number, 0, os.SEEK_CUR)
        self._take_over_mappings(own)
        databases.move_held_connections(self._held)
        ends = [number for number, each in found.items() if _leads_to_someone(number, each)]
        for file in self._held[:]:
            if file.source is None or file.needs_copy * file.status.st_size > MAX_COPIED_BYTES:
                self._held.remove(file)
                ends += file.positions
        self.dead_ends = DeadEnds(ends)
        # Garbage must not close one of them, and free its number for another use.
        gc.freeze()

    def _take_over_mappings(self, own: set[Inode]) -> None:
        mappings = descriptors.shared_mappings()
        if mappings is None and self._held and _is_any_mapped(self._held):
            notices.cast_doubt("a file is mapped into memory, and this system cannot say where")
        files = {file.status.st_ino: file for file in self._held}
        ours = {number for _, number in own}
        for mapping in mappings or ():
            if mapping.inode_number in files:
                files[mapping.inode_number].mappings.append(mapping)
            elif mapping.writes and mapping.inode_number not in ours:
                descriptors.make_private(mapping)


def _leads_to_someone(number: int, status: os.stat_result) -> bool:
    mode = status.st_mode
    return S_ISFIFO(mode) or S_ISSOCK(mode) or (S_ISCHR(mode) and real.isatty(number))


def _is_any_mapped(files: list[HeldFile]) -> bool:
    """A mapping tells nothing of its file but the size."""
    sizes = {file.status.st_size for file in files}
    for each in gc.get_objects():
        try:
            if type(each) is mmap.mmap and each.size() in sizes:
                return True
        except (OSError, ValueError):  # it has no file, or is closed
            pass
    return False


def _make_folder(path: str) -> None:
    try:
        os.makedirs(path, mode=0o700, exist_ok=True)
    except OSError:
        pass  # it is only a cache


def _divert_temporary_files() -> None:
    """`tempfile` makes them under real paths of the top layer's own, which C code can open too."""
    default, choose = tempfile.gettempdir(), tempfile._sanitize_params  # type: ignore[attr-defined]

    def choosing(prefix: Any, suffix: Any, given: Any) -> tuple[Any, ...]:
        prefix, suffix, folder, kind = choose(prefix, suffix, given)
        if given is None and decoded(folder) == default:
            folder = spelt_like(folder, overlay.layers[-1].temporary)
        return prefix, suffix, folder, kind

    tempfile._sanitize_params = choosing  # type: ignore[attr-defined]


sandbox = Sandbox()
