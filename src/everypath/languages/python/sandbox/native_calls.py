"""C code that opens a path itself goes behind the view. This tells when that may matter."""

import ctypes
import sys
from _thread import get_ident
from collections.abc import Callable, Iterable
from errno import EACCES, ENOENT
from functools import partial
from os import O_CLOEXEC, O_RDONLY
from typing import Any

from everypath.languages.python.sandbox import backings
from everypath.languages.python.sandbox.disk import decoded, status_of
from everypath.languages.python.sandbox.file_calls import Parameter, redirecting
from everypath.languages.python.sandbox.interception import Function, real, wrap, wrap_method
from everypath.languages.python.sandbox.notices import notices
from everypath.languages.python.sandbox.overlay import overlay

__tracebackhide__ = True

REFUSED = "C code was kept from changing a real file or leaving the process"
CHANGED = "C code changed a real file"
MISLED = "C code may have opened a real file in place of one that the test changed"
_LONGEST_PATH = 4096

_errno_address = ctypes.CFUNCTYPE(ctypes.POINTER(ctypes.c_int))(
    ("__errno_location" if sys.platform == "linux" else "__error", ctypes.CDLL(None))
)
_errnos: dict[int, Any] = {}
_last_errno = [0]


class Watch:
    """Makes calls into C with `call`, and casts doubt on the run if one went behind the view."""

    def __init__(self, call: Function) -> None:
        self._call = call

    def for_refusals(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """Enough for code that is given backings."""
        errno = _errnos.get(get_ident()) or _errnos.setdefault(get_ident(), _errno_address())
        errno[0] = 0
        try:
            return self._call(function, args, kwargs)
        finally:
            _last_errno[0] = errno[0]
            if errno[0] == EACCES and notices.is_restricted:
                notices.cast_doubt(REFUSED)

    def as_needed(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if notices.is_restricted and not overlay.is_changed:
            return self.for_refusals(function, args, kwargs)
        return self.closely(function, args, kwargs)

    def closely(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """Also for what the kernel does not refuse, such as a change of mode."""
        if not overlay.layers:
            return self._call(function, args, kwargs)
        states = {path: _state_of(path) for path in _paths_among([*args, *kwargs.values()])}
        reads = _reads_so_far() if overlay.is_changed else None
        try:
            return self.for_refusals(function, args, kwargs)
        finally:
            for path, state in states.items():
                if overlay.locate(path) != path:
                    notices.cast_doubt(MISLED)
                elif _state_of(path) != state and not overlay.is_direct(path):
                    notices.cast_doubt(CHANGED)
            # Asking for the count is a read too.
            is_idle = reads is not None and _reads_so_far() == reads + 1
            if overlay.is_changed and (_last_errno[0] == ENOENT or not is_idle):
                notices.cast_doubt(MISLED)


def _paths_among(arguments: Iterable[object]) -> list[str]:
    """None of the tested code is run to find them."""
    paths = []
    for each in arguments:
        try:
            text = decoded(each) if type(each) is str or type(each) is bytes else ""
            if 0 < len(text) < _LONGEST_PATH:
                paths.append(overlay.resolve(text))
        except (OSError, ValueError, TypeError):
            pass
    return paths


def _state_of(path: str) -> object:
    status = status_of(path)
    return status and (status.st_ino, status.st_size, status.st_ctime_ns)


def _reads_so_far() -> int | None:
    """How many system calls of this thread have read something. None if that is not known."""
    try:
        counters = real.open("/proc/thread-self/io", O_RDONLY | O_CLOEXEC)
    except OSError:
        return None
    words = real.read(counters, 1 << 10).split()
    real.close(counters)
    return int(words[words.index(b"syscr:") + 1]) if b"syscr:" in words else None


def _redirect_certificates(ssl: Any) -> None:
    def read(*names: str) -> Any:
        found = [Parameter(backings.for_reading, name, at) for at, name in enumerate(names, 1)]
        return redirecting(*found)

    wrap_method(ssl._SSLContext, "load_cert_chain", read("certfile", "keyfile"))
    wrap_method(ssl._SSLContext, "load_verify_locations", read("cafile", "capath"))
    wrap_method(ssl._SSLContext, "load_dh_params", read("path"))


def _claim_database(suffixes: Iterable[str], text: str, _folder: int | None, _follow: bool) -> str:
    path = overlay.resolve(text)
    for suffix in suffixes:
        overlay.claim(path + suffix)
    return overlay.claim(path)


def _redirect_database(suffixes: Iterable[str], module: Any) -> None:
    wrap(module.open, redirecting(Parameter(partial(_claim_database, suffixes))))


# The standard library's own C code is given the backings, and so needs no such care.
MODULES: dict[str, Callable[[Any], None]] = {
    "_ssl": _redirect_certificates,
    "_gdbm": partial(_redirect_database, ()),
    "_dbm": partial(_redirect_database, (".db", ".dir", ".pag")),
}
