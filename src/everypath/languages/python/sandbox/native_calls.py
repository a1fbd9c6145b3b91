"""C code that opens a path itself goes behind the view. This tells when that may matter."""

import ctypes
import sys
from _thread import get_ident
from collections.abc import Callable, Iterable
from errno import EACCES, ENOENT
from functools import partial
from io import BufferedRandom, BufferedReader, BufferedWriter, FileIO, TextIOWrapper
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
LONGEST_PATH = 4096
_STREAMS = FileIO, BufferedReader, BufferedWriter, BufferedRandom, TextIOWrapper

_errno_address = ctypes.CFUNCTYPE(ctypes.POINTER(ctypes.c_int))(
    ("__errno_location" if sys.platform == "linux" else "__error", ctypes.CDLL(None))
)
_errnos: dict[int, Any] = {}
_last_errno = [0]
# By thread: how often it has asked for its count of reads, which is a read too.
_askings: dict[int, int] = {}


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
                notices.doubt_call(REFUSED)

    def as_needed(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if notices.is_restricted and not overlay.is_changed:
            return self.for_refusals(function, args, kwargs)
        return self.closely(function, args, kwargs)

    def closely(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """Also for what the kernel does not refuse, such as a change of mode."""
        if not overlay.layers:
            return self._call(function, args, kwargs)
        handed = [*args, *kwargs.values()]
        states = {path: _state_of(path) for path in _paths_among(handed)}
        reads = _reads_so_far() if overlay.is_changed else None
        try:
            return self.for_refusals(function, args, kwargs)
        finally:
            for path, state in states.items():
                if overlay.locate(path) != path:
                    notices.doubt_call(MISLED)
                elif _state_of(path) != state and not overlay.is_direct(path):
                    notices.doubt_call(CHANGED)
            is_idle = reads is not None and _reads_so_far() == reads
            if overlay.is_changed and (missed_a_file() or not (is_idle or _reads_a_stream(handed))):
                notices.doubt_call(MISLED)


def missed_a_file() -> bool:
    """Whether the last call that was watched looked for a file that was not there."""
    return _last_errno[0] == ENOENT


def _reads_a_stream(arguments: Iterable[object]) -> bool:
    """An open file accounts for a call's reads, if no real file is out of date."""
    return any(type(each) in _STREAMS for each in arguments) and not overlay.hides_a_file()


def _paths_among(arguments: Iterable[object]) -> list[str]:
    """None of the tested code is run to find them."""
    paths = []
    for each in arguments:
        try:
            text = decoded(each) if type(each) is str or type(each) is bytes else ""
            if 0 < len(text) < LONGEST_PATH:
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
    own = _askings[get_ident()] = _askings.get(get_ident(), 0) + 1
    return int(words[words.index(b"syscr:") + 1]) - own if b"syscr:" in words else None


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
