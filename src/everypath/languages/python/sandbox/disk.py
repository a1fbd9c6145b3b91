"""The few operations on real paths that the sandbox needs, in place of `os.path` and `shutil`."""

from os import O_CLOEXEC, O_CREAT, O_EXCL, O_RDONLY, O_WRONLY, R_OK, W_OK, X_OK, stat_result
from stat import S_IMODE, S_ISDIR, S_ISLNK, S_IWUSR
from sys import getfilesystemencodeerrors, getfilesystemencoding

from everypath.languages.python.sandbox.interception import real

Inode = tuple[int, int]

_ENCODING = getfilesystemencoding(), getfilesystemencodeerrors()
_CHUNK = 1 << 20


def decoded(path: str | bytes) -> str:
    return path.decode(*_ENCODING) if isinstance(path, bytes) else path


def spelt_like(model: object, path: str) -> str | bytes:
    return path.encode(*_ENCODING) if isinstance(model, bytes) else path


def parent_of(path: str) -> str:
    return path.rpartition("/")[0] or "/"


def joined(folder: str, name: str) -> str:
    return folder + name if folder.endswith("/") else f"{folder}/{name}"


def is_within(path: str, folder: str) -> bool:
    return path.startswith(folder) and path[len(folder) : len(folder) + 1] in ("", "/")


def inode_of(status: stat_result) -> Inode:
    return status.st_dev, status.st_ino


def error_of(number: int) -> OSError:
    return OSError(number, real.strerror(number))


def status_of(file: str | int) -> stat_result | None:
    """Of a link itself. None if there is no such path, or the descriptor is closed."""
    try:
        status: stat_result = real.fstat(file) if isinstance(file, int) else real.lstat(file)
    except (OSError, ValueError):
        return None
    return status


def copy_contents(source: str | int, target: str, *, empty: bool = False) -> None:
    """`source` is a regular file, and `target` is new."""
    writer = real.open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o600)
    try:
        if not empty and isinstance(source, int):
            _pour(source, writer)
        elif not empty and real.access(source, R_OK):
            reader = real.open(source, O_RDONLY | O_CLOEXEC)
            try:
                _pour(reader, writer)
            finally:
                real.close(reader)
    finally:
        real.close(writer)


def _pour(reader: int, writer: int) -> None:
    offset = 0
    while data := real.pread(reader, _CHUNK, offset):
        offset += real.write(writer, data)


def has_inode(path: str, status: stat_result) -> bool:
    found = status_of(path)
    return found is not None and inode_of(found) == inode_of(status)


def copy_status(source: str, status: stat_result, target: str) -> None:
    """The copy is ours, so it must not allow what the original's owner would not have."""
    if not S_ISLNK(status.st_mode):
        mode = S_IMODE(status.st_mode)
        if status.st_uid != real.geteuid() and not real.access(source, W_OK):
            mode &= ~S_IWUSR
        real.chmod(target, mode)
    real.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns), follow_symlinks=False)


def empty_folder(folder: str, but: str = "") -> None:
    if not real.access(folder, R_OK | W_OK | X_OK):
        real.chmod(folder, 0o700)
    for name in real.listdir(folder):
        if (path := joined(folder, name)) != but:
            remove(path)


def remove(path: str) -> None:
    if S_ISDIR(real.lstat(path).st_mode):
        empty_folder(path)
        real.rmdir(path)
    else:
        real.unlink(path)
