"""Sends the standard library's calls on paths and descriptors to the view."""

import fcntl
import os
import posix
from _io import FileIO
from collections.abc import Callable
from functools import partial
from os import O_ACCMODE, O_CREAT, O_RDONLY, O_TRUNC, PathLike, stat_result
from typing import Any, NamedTuple

from everypath.languages.python.sandbox import backings, descriptors, listings
from everypath.languages.python.sandbox.disk import decoded, joined, spelt_like
from everypath.languages.python.sandbox.interception import Function, real, wrap, wrap_method
from everypath.languages.python.sandbox.overlay import overlay

__tracebackhide__ = True

_WRITING = O_ACCMODE & ~O_RDONLY | O_CREAT | O_TRUNC


class Parameter(NamedTuple):
    """One that takes a path."""

    find: Callable[[str, int | None, bool], str]
    keyword: str = "path"
    position: int = 0
    folder: str = "dir_fd"
    follows: bool = True


_READ = Parameter(backings.for_reading)
_CHANGED = Parameter(backings.for_changing)
_TARGET = Parameter(backings.for_replacing, "dst", 1, "dst_dir_fd")
_CALLS = {
    "stat statvfs pathconf getxattr listxattr": [_READ],
    "lstat readlink": [_READ._replace(follows=False)],
    "chdir": [Parameter(backings.for_entering)],
    "chmod chown chflags utime truncate setxattr removexattr": [_CHANGED],
    "lchmod lchown lchflags": [_CHANGED._replace(follows=False)],
    "fchmod fchown": [_CHANGED._replace(keyword="fd")],
    "mkdir mkfifo mknod": [Parameter(backings.for_making)],
    "unlink remove": [Parameter(backings.for_unlinking)],
    "rmdir": [Parameter(backings.for_removing_folder)],
    "rename replace": [Parameter(backings.for_moving, "src", 0, "src_dir_fd"), _TARGET],
    "symlink": [Parameter(backings.for_making, "dst", 1)],
    "link": [
        Parameter(backings.for_changing, "src", 0, "src_dir_fd", follows=False),
        _TARGET._replace(find=backings.for_making),
    ],
}


def install() -> None:
    for names, parameters in _CALLS.items():
        for name in vars(posix).keys() & names.split():
            wrap(getattr(posix, name), redirecting(*parameters))
    wrap(posix.open, _open)
    wrap(posix.access, _access)
    wrap(posix.fstat, _fstat)
    wrap(posix.getcwd, _getcwd)
    wrap(posix.getcwdb, _getcwd)
    wrap(posix.listdir, listings.listdir)
    wrap(posix.scandir, listings.scandir)
    wrap(fcntl.flock, _lock)
    wrap(fcntl.lockf, _lock)
    wrap_method(FileIO, "__init__", _open_file)  # `open` goes through this
    # A function's hash changes when it is wrapped.
    for name in ("dir_fd", "effective_ids", "fd", "follow_symlinks"):
        functions = getattr(os, f"supports_{name}")
        members = list(functions)
        functions.clear()
        functions.update(members)


def redirecting(*parameters: Parameter) -> Function:
    """A wrapper for a function with these paths among its parameters."""
    only_reads = all(
        each.find in (backings.for_reading, backings.for_entering) for each in parameters
    )

    def wrapper(original: Function, /, *args: Any, **kwargs: Any) -> Any:
        if only_reads and not overlay.is_changed:
            return original(*args, **kwargs)
        result = _call_on_backings(original, parameters, list(args), kwargs)
        return overlay.disguised(result) if type(result) is stat_result else result

    return wrapper


def _call_on_backings(
    original: Function, parameters: tuple[Parameter, ...], args: list[Any], kwargs: dict[str, Any]
) -> Any:
    paths: list[tuple[Parameter, Any, int | str, str | bytes]] = []
    for each in parameters:
        holder: Any = args if each.position < len(args) else kwargs
        key = each.position if holder is args else each.keyword
        value = args[each.position] if holder is args else kwargs.get(each.keyword)
        if isinstance(value, str | bytes | PathLike):
            paths.append((each, holder, key, real.fspath(value)))
        elif isinstance(value, int) and each.find is backings.for_changing:
            overlay.claim_open(value)
    try:
        for each, holder, key, given in paths:
            follows = each.follows and kwargs.get("follow_symlinks", True)
            backing = each.find(decoded(given), kwargs.pop(each.folder, None), follows)
            holder[key] = spelt_like(given, backing)
        return original(*args, **kwargs)
    except OSError as error:
        names = [given for *_, given in paths]
        name_in(error, *args[:1] * (original.__name__ == "symlink"), *names)
        raise


def name_in(error: OSError, *paths: object) -> None:
    """It is to name what the caller named, and no backing."""
    for attribute, path in zip(("filename", "filename2"), paths, strict=False):
        if error.errno is not None:
            setattr(error, attribute, real.fspath(path) if isinstance(path, PathLike) else path)


def _open(
    original: Function, path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None
) -> int:
    if not isinstance(path, str | bytes | PathLike):
        return int(original(path, flags, mode, dir_fd=dir_fd))
    given = real.fspath(path)
    try:
        backing = decoded(given)
        if overlay.is_changed or flags & _WRITING or dir_fd is not None:
            backing = backings.for_opening(backing, dir_fd, flags)
        descriptor: int = original(backing, flags, mode)
    except OSError as error:
        name_in(error, given)
        raise
    is_absolute = backing.startswith("/")
    descriptors.opened[descriptor] = backing if is_absolute else joined(real.getcwd(), backing)
    return descriptor


_OPENER = partial(_open, real.open, mode=0o666)


def _open_file(original: Function, stream: FileIO, /, *args: Any, **kwargs: Any) -> None:
    if len(args) > 3:
        original(stream, *args[:3], _OPENER if args[3] is None else args[3], *args[4:], **kwargs)
    else:
        original(stream, *args, **{**kwargs, "opener": kwargs.get("opener") or _OPENER})


_ask_access = redirecting(_READ)


def _access(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    """It answers False where other calls raise."""
    try:
        return _ask_access(original, *args, **kwargs)
    except OSError:
        return False


def _fstat(original: Function, /, *args: Any, **kwargs: Any) -> stat_result:
    return overlay.disguised(original(*args, **kwargs))


def _getcwd(original: Function) -> str | bytes:
    folder = original()
    return spelt_like(folder, overlay.path_of(decoded(folder))) if overlay.is_changed else folder


def _lock(original: Function, file: Any, /, *args: Any) -> Any:
    """A lock on the real file would be felt by other workers, and by other programs."""
    if isinstance(file, int) or hasattr(file, "fileno"):
        file = file if isinstance(file, int) else file.fileno()
        if file >= 0:
            overlay.claim_open(file)
    return original(file, *args)
