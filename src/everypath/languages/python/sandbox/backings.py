"""For each way in which a call can use a path, the backing to make the real call on."""

from errno import EEXIST, EISDIR, ENOTEMPTY
from os import O_ACCMODE, O_CREAT, O_EXCL, O_NOFOLLOW, O_RDONLY, O_TRUNC, W_OK
from stat import S_ISCHR, S_ISDIR, S_ISLNK, S_ISREG

from everypath.languages.python.sandbox.disk import error_of, is_within, parent_of, status_of
from everypath.languages.python.sandbox.interception import real
from everypath.languages.python.sandbox.notices import notices
from everypath.languages.python.sandbox.overlay import overlay

__tracebackhide__ = True

# What is written to these is kept nowhere, or is the process's own.
HARMLESS_DEVICES = tuple(
    f"/dev/{name}" for name in "null zero full random urandom ptmx pts".split()
)
_STANDARD_STREAMS = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}


def for_reading(text: str, folder: int | None = None, follow: bool = True) -> str:
    return overlay.locate(overlay.resolve(text, folder, follow=follow))


def for_entering(text: str, folder: int | None = None, follow: bool = True) -> str:
    """C code finds relative paths from here."""
    return overlay.locate_entries(overlay.resolve(text, folder, follow=follow))


def for_changing(text: str, folder: int | None = None, follow: bool = True) -> str:
    """Its contents, its mode or its times."""
    return overlay.claim_status(overlay.resolve(text, folder, follow=follow))


def for_making(text: str, folder: int | None = None, _follow: bool = False) -> str:
    path, ending = _entry(text, folder)
    if status_of(overlay.locate(path)):
        raise error_of(EEXIST)
    return overlay.claim(path) + ending


def for_moving(text: str, folder: int | None = None, _follow: bool = False) -> str:
    path, ending = _entry(text, folder)
    real.lstat(overlay.locate(path))
    return _claim_entry(path, ending)


def for_replacing(text: str, folder: int | None = None, _follow: bool = False) -> str:
    return _claim_entry(*_entry(text, folder))


def for_unlinking(text: str, folder: int | None = None, _follow: bool = False) -> str:
    path, ending = _entry(text, folder)
    if S_ISDIR(real.lstat(overlay.locate(path)).st_mode):
        raise error_of(EISDIR)
    may_fail = ending or not real.access(overlay.locate(parent_of(path)), W_OK)
    return overlay.claim(path, contents=bool(may_fail)) + ending


def for_removing_folder(text: str, folder: int | None = None, _follow: bool = False) -> str:
    path, ending = _entry(text, folder)
    is_folder = S_ISDIR(real.lstat(overlay.locate(path)).st_mode)
    if is_folder and ending in ("", "/") and overlay.entries(path):
        raise error_of(ENOTEMPTY)
    return _claim_entry(path, ending)


def for_opening(text: str, folder: int | None, flags: int) -> str:
    is_exclusive = flags & O_CREAT and flags & O_EXCL
    path = overlay.resolve(text, folder, follow=not (flags & O_NOFOLLOW or is_exclusive))
    backing = overlay.locate(path)
    ending = "/" * text.endswith("/")
    status = status_of(backing)
    if flags & O_ACCMODE == O_RDONLY and not flags & (O_TRUNC if status else O_CREAT):
        return backing + ending
    if (descriptor := _descriptor_named(path)) is not None:
        overlay.claim_open(descriptor)
        return path
    if status is None:
        return (overlay.claim(path) if flags & O_CREAT else backing) + ending
    if is_exclusive:
        raise error_of(EEXIST)
    if S_ISREG(status.st_mode):
        return overlay.claim(path, contents=not (flags & O_TRUNC and real.access(backing, W_OK)))
    if S_ISDIR(status.st_mode) or S_ISLNK(
        status.st_mode
    ):  # the call fails, or makes a nameless file
        return overlay.claim_status(path)
    is_harmless = S_ISCHR(status.st_mode) and any(is_within(path, d) for d in HARMLESS_DEVICES)
    if not (is_harmless or overlay.is_private(path)):
        notices.leave(f"it writes to {path}, which is no ordinary file")
    return backing


def _entry(text: str, folder: int | None) -> tuple[str, str]:
    """The name in a folder that a call acts on, and what follows it for the kernel to judge."""
    bare = text.rstrip("/") or text
    if bare.rpartition("/")[2] in (".", ".."):
        return overlay.resolve(bare, folder), "/."
    return overlay.resolve(bare, folder, follow=False), "/" * (bare != text)


def _claim_entry(path: str, ending: str) -> str:
    """No call moves or removes ".", so nothing beneath that need be copied."""
    return (overlay.claim_status(path) if ending == "/." else overlay.claim(path)) + ending


def _descriptor_named(path: str) -> int | None:
    folder, _, name = path.rpartition("/")
    if folder in ("/dev/fd", "/proc/self/fd", f"/proc/{real.getpid()}/fd") and name.isdigit():
        return int(name)
    return _STANDARD_STREAMS.get(path)
