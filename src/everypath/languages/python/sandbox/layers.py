"""One layer of the view: what a phase has changed, and the folder that holds it."""

from os import stat_result
from stat import S_IFMT, S_ISDIR

from everypath.languages.python.sandbox.disk import Inode, empty_folder, inode_of, status_of
from everypath.languages.python.sandbox.interception import real


class Layer:
    """The changes of one phase: an import, a test's wider fixtures, or a run."""

    def __init__(self, folder: str, temporary: str = "") -> None:
        self.folder = folder
        self.files = f"{folder}/files"
        # Temporary files are made here under their real paths, so C code can open them too.
        self.temporary = temporary or f"{folder}/tmp"
        self.pid: int = real.getpid()
        # The paths that this layer decides, with all beneath them, whether or not they exist.
        self.owned: set[str] = set()
        # The folders that exist under `files`, and those of them whose mode and times count.
        self.scaffolding: set[str] = set()
        self.mirrors: set[str] = set()
        # Copies of files that are known by a descriptor, or by several names.
        self.copies: dict[Inode, str] = {}
        # For each copy, the status of its original, and how many more names that has.
        self.originals: dict[Inode, tuple[stat_result, int]] = {}
        self.copied_bytes = self.copied_files = 0
        self.is_written = False

    def owns(self, path: str) -> bool:
        while path and self.owned:
            if path in self.owned:
                return True
            path = path.rpartition("/")[0]
        return False

    def clear(self) -> None:
        """Make its folders, or empty them of what an earlier layer left there."""
        if status_of(self.folder):
            empty_folder(self.folder, but=self.temporary)
        else:
            real.mkdir(self.folder, 0o700)
        if status_of(self.temporary):
            empty_folder(self.temporary)
        else:
            real.mkdir(self.temporary, 0o700)

    def note_copy(self, copy: str, original: stat_result) -> None:
        status = real.lstat(copy)
        self.originals[inode_of(status)] = original, original.st_nlink - status.st_nlink

    def link_to_copy(self, copy: str, name: str) -> None:
        """The original has that name already, so it counts as no new link."""
        real.link(copy, name)
        original, missing = self.originals[inode := inode_of(real.lstat(copy))]
        self.originals[inode] = original, missing - 1

    def disguised(self, status: stat_result) -> stat_result:
        """A copy has its original's identity, by which programs tell that a file was replaced."""
        original, missing = self.originals.get(inode_of(status), (None, 0))
        if original is None or S_IFMT(original.st_mode) != S_IFMT(status.st_mode):
            return status
        links = original.st_nlink if S_ISDIR(status.st_mode) else status.st_nlink + missing
        owner = original[4:6] if status[4:6] == (real.geteuid(), real.getegid()) else status[4:6]
        fields = status.st_mode, original.st_ino, original.st_dev, links, *owner, *status[6:]
        return stat_result(fields, status.__reduce__()[1][1])  # type: ignore[arg-type]
