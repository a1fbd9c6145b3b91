"""The view of the files: layers of changes over the real tree, as in an overlay file system.

A *path* is what the tested code would see, absolute and with its links resolved. Its *backing* is
where the kernel keeps it. Before a call changes a path, the path is copied up into the top layer,
and the kernel then makes the real call there. So results and errors are the kernel's own.
"""

from _thread import RLock
from collections.abc import Callable
from errno import ELOOP, ENOENT, ENOTDIR
from os import O_CLOEXEC, O_RDONLY, W_OK, X_OK, DirEntry, stat_result
from stat import S_IMODE, S_ISDIR, S_ISLNK, S_ISREG

from everypath.languages.python.sandbox import descriptors
from everypath.languages.python.sandbox.disk import (
    copy_contents,
    copy_status,
    error_of,
    has_inode,
    inode_of,
    is_within,
    joined,
    parent_of,
    remove,
    status_of,
)
from everypath.languages.python.sandbox.interception import real
from everypath.languages.python.sandbox.layers import Layer
from everypath.languages.python.sandbox.notices import notices

__tracebackhide__ = True

MAX_COPIED_BYTES = 1 << 30
MAX_COPIED_FILES = 50_000
_MAX_LINKS = 40
# The links in these lead to open files and not to paths, so only the kernel can follow them.
KERNEL_TREES = ("/proc/", "/sys/", "/dev/fd/", "/dev/stdin", "/dev/stdout", "/dev/stderr")


class Overlay:
    def __init__(self) -> None:
        self.layers: list[Layer] = []
        self.shared: tuple[str, ...] = ()  # real folders of our own, which are written directly
        self.installations: tuple[str, ...] = ()  # those whose `__pycache__` folders are too
        self.is_changed = False
        self._lock = RLock()

    def push(self, layer: Layer) -> None:
        self.layers.append(layer)
        self.is_changed |= bool(layer.copies)
        self._lock = RLock()  # a fork may have left the old one held

    def pop(self) -> Layer:
        layer = self.layers.pop()
        self.is_changed = any(each.mirrors or each.copies for each in self.layers)
        return layer

    def is_direct(self, path: str) -> bool:
        """Whether it is written where it is."""
        if is_within(path, self.layers[-1].temporary):
            return True
        is_bytecode = "/__pycache__" in path and self.locate(path) == path
        folders = self.shared + self.installations if is_bytecode else self.shared
        return any(is_within(path, folder) for folder in folders)

    def is_private(self, path: str) -> bool:
        top = self.layers[-1]
        return is_within(path, top.temporary) or path in top.mirrors or top.owns(path)

    def path_of(self, backing: str) -> str:
        for layer in self.layers:
            if is_within(backing, layer.files):
                return backing[len(layer.files) :] or "/"
        return backing

    def folder_at(self, descriptor: int) -> str:
        """The path of an open folder."""
        status = real.fstat(descriptor)
        if not S_ISDIR(status.st_mode):
            raise error_of(ENOTDIR)
        backing = descriptors.opened.get(descriptor, "")
        if has_inode(backing, status):
            return self.resolve(backing)
        here = real.open(".", O_RDONLY | O_CLOEXEC)
        try:
            real.fchdir(descriptor)
            return self.path_of(real.getcwd())
        finally:
            real.fchdir(here)
            real.close(here)

    def resolve(self, text: str, folder: int | None = None, *, follow: bool = True) -> str:
        """The path that a call means. All of it but its last name must exist."""
        if not text:
            raise error_of(ENOENT)
        if not text.startswith("/"):
            text = joined(real.getcwd() if folder is None else self.folder_at(folder), text)
        text, temporary = self.path_of(text), self.layers[-1].temporary
        path = temporary if is_within(text, temporary) else ""
        names, links = text[len(path) :].split("/")[::-1], 0
        while names:
            if (name := names.pop()) == "..":
                path = path.rpartition("/")[0]
            elif name not in ("", "."):
                parent, path = path, f"{path}/{name}"
                if f"{path}/".startswith(KERNEL_TREES) and ".." not in names:
                    return "/".join([path, *names[::-1]])
                if not (names or follow):
                    break
                if (status := status_of(backing := self.locate(path))) is None:
                    if any(names):
                        real.lstat(backing)  # for the error
                elif S_ISLNK(status.st_mode):
                    if (links := links + 1) > _MAX_LINKS:
                        raise error_of(ELOOP)
                    target = self.path_of(real.readlink(backing))
                    path = "" if target.startswith("/") else parent
                    names += target.split("/")[::-1]
                elif names and not S_ISDIR(status.st_mode):
                    raise error_of(ENOTDIR)
        return path or "/"

    def locate(self, path: str) -> str:
        """The path's backing, for reading."""
        if not self.is_changed:
            return path
        backing = path
        for layer in self.layers:
            if path in layer.mirrors or layer.owns(path):
                backing = layer.files + path
            elif layer.copies and (status := status_of(backing)):
                backing = layer.copies.get(inode_of(status), backing)
        return backing

    def locate_entries(self, path: str) -> str:
        """The backing of a folder that holds those of its entries that have not changed since."""
        return next((each.files + path for each in self.layers[::-1] if each.owns(path)), path)

    def entries(self, path: str) -> list[DirEntry[str]]:
        """What a folder holds, each from the layer that decides it."""
        layers = self.layers
        owner = max((at for at, layer in enumerate(layers) if layer.owns(path)), default=-1)
        found = list(real.scandir(self.locate_entries(path)))
        for layer in layers[owner + 1 :]:
            if path in layer.mirrors:
                changed = real.scandir(layer.files + path)
                found = [each for each in found if joined(path, each.name) not in layer.owned]
                found += [each for each in changed if joined(path, each.name) in layer.owned]
        return found

    def hides_a_file(self) -> bool:
        """Whether some changed path is also there in the real tree, or in a lower layer."""
        roots = [""]
        for layer in self.layers:
            if layer.copies or any(status_of(r + path) for r in roots for path in layer.owned):
                return True
            roots.append(layer.files)
        return False

    def differs(self) -> bool:
        """Whether it is unlike the real tree. A file that was made and removed leaves it alike."""
        return self.is_changed and (
            self.hides_a_file()
            or any(status_of(each.files + path) for each in self.layers for path in each.owned)
            or any(
                real.lstat(each.files + path).st_mode != real.lstat(path).st_mode
                for each in self.layers
                for path in each.mirrors
                if not each.owns(path)
            )
        )

    def disguised(self, status: stat_result) -> stat_result:
        for layer in self.layers[::-1]:
            status = layer.disguised(status)
        return status

    def claim(self, path: str, *, contents: bool = True) -> str:
        """The path's backing, for changing it and all beneath it."""
        with self._lock:
            top = self._top()
            if self._is_written_in_place(path):
                return path
            if not top.owns(path):
                self._mirror(parent_of(path))
                self._copy_up(path, contents)
                top.owned.add(path)
            return top.files + path

    def claim_status(self, path: str) -> str:
        """The backing of a path that exists, for changing it but nothing beneath it."""
        if not S_ISDIR(real.lstat(self.locate(path)).st_mode):
            return self.claim(path)
        with self._lock:
            top = self._top()
            if self._is_written_in_place(path):
                return path
            self._mirror(path)
            return top.files + path

    def claim_open(self, descriptor: int) -> None:
        """Move a descriptor that was opened for reading to a copy, which may be changed."""
        status, top = real.fstat(descriptor), self._top()
        backing = descriptors.opened.get(descriptor, "")
        if S_ISDIR(status.st_mode):
            copy = self.claim_status(self.folder_at(descriptor))
            descriptors.reopen(descriptor, copy, descriptors.position_of(descriptor))
        elif not (S_ISREG(status.st_mode) and status.st_nlink) or is_within(backing, top.folder):
            return
        elif name := descriptors.name_among(status, backing, *descriptors.opened.values()):
            if not is_within(name, top.folder):
                self.claim(self.resolve(name))
        elif not descriptors.position_of(descriptor).writes:
            notices.leave("it changes or locks a file whose name is not known")

    def _top(self) -> Layer:
        top = self.layers[-1]
        if top.pid != real.getpid():  # its parent knows nothing of what a fork would change
            folder = f"{top.folder}-{real.getpid()}"
            if status_of(folder):
                remove(folder)
            real.mkdir(folder, 0o700)
            self.push(top := Layer(folder, top.temporary))
        top.is_written = True
        return top

    def _is_written_in_place(self, path: str) -> bool:
        if self.is_direct(path):
            return True
        if f"{path}/".startswith(KERNEL_TREES):
            real.stat(path)  # nothing can be made there
        elif not notices.allows_outside or self.locate(path) != path:
            return False
        notices.leave("it changes real files")
        return True

    def _mirror(self, path: str) -> None:
        top = self.layers[-1]
        if not (path in top.mirrors or top.owns(path)):
            source = self.locate(path)
            status = real.lstat(source)
            self._scaffold(path)
            self._finish_copy(source, status, top.files + path)
            top.mirrors.add(path)
            self.is_changed = True

    def _scaffold(self, path: str) -> None:
        top = self.layers[-1]
        if path not in top.scaffolding:
            if path != "/":
                self._scaffold(parent_of(path))
            self._unnoticed(path, lambda: real.mkdir(top.files + path, 0o700))
            top.scaffolding.add(path)

    def _unnoticed(self, path: str, make: Callable[[], object]) -> None:
        """Make an entry that was there all along, as far as its folder's mode and times show."""
        top = self.layers[-1]
        if path == "/" or parent_of(path) not in top.mirrors:
            make()
            return
        folder = top.files + parent_of(path)
        before = real.lstat(folder)
        is_closed = not real.access(folder, W_OK | X_OK)
        if is_closed:
            real.chmod(folder, 0o700)
        try:
            make()
        finally:
            if is_closed:
                real.chmod(folder, S_IMODE(before.st_mode))
            real.utime(folder, ns=(before.st_atime_ns, before.st_mtime_ns))

    def _copy_up(self, path: str, contents: bool) -> None:
        top, source = self.layers[-1], self.locate(path)
        if (status := status_of(source)) is None:
            return
        target = top.files + path
        top.copied_files += 1
        top.copied_bytes += status.st_size * contents
        if top.copied_bytes > MAX_COPIED_BYTES or top.copied_files > MAX_COPIED_FILES:
            notices.refuse(f"it changes {path}, and that is too much to copy for each run")
        if S_ISDIR(status.st_mode):
            self._mirror(path)
            for entry in self.entries(path):
                self.claim(joined(path, entry.name), contents=contents)
        elif S_ISREG(status.st_mode):
            self._unnoticed(path, lambda: self._copy_file(source, status, target, contents))
        else:
            is_link = S_ISLNK(status.st_mode)
            if is_link:
                self._unnoticed(path, lambda: real.symlink(real.readlink(source), target))
            else:  # a socket, a pipe or a device, which is being removed or renamed
                self._unnoticed(path, lambda: real.mkfifo(target))
            self._finish_copy(source, status, target)

    def _copy_file(self, source: str, status: stat_result, target: str, contents: bool) -> None:
        top = self.layers[-1]
        if source in top.copies.values():
            top.link_to_copy(source, target)
            return
        users = descriptors.open_descriptors().values()
        is_open = any(inode_of(each) == inode_of(status) for each in users)
        has_other_names = status.st_nlink > 1
        copy_contents(source, target, empty=not (contents or is_open or has_other_names))
        if is_open:
            descriptors.move_to_copy(inode_of(status), target)
        if has_other_names:
            copy = top.copies[inode_of(status)] = f"{top.folder}/copy-{top.copied_files}"
            real.link(target, copy)
        self._finish_copy(source, status, target)

    def _finish_copy(self, source: str, status: stat_result, target: str) -> None:
        copy_status(source, status, target)
        self.layers[-1].note_copy(target, status)


overlay = Overlay()
