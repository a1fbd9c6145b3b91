"""Standard streams that may be closed, full, or piped to a reader that has gone."""

import io
import os
import select
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class OutputLost(BaseException):
    """Like Ctrl-C, it ends the command: nothing on the way is to take it for a file's error."""

    def __init__(self, error: OSError) -> None:
        self.error = error


class Outlet(io.FileIO):
    """After one failure it drops what it is given, so that Python's last flush says nothing."""

    is_used = False
    _is_lost = False

    def write(self, data: "ReadableBuffer", /) -> int:
        self.is_used = True
        while not self._is_lost:
            try:
                if (count := super().write(data)) is not None:
                    return count
                select.select([], [self], [])  # another program made it non-blocking
            except OSError as error:
                self._is_lost = True
                if self.fileno() == 1:  # a search is worth finishing without its progress
                    raise OutputLost(error) from None
        return memoryview(data).nbytes


def take_over() -> Outlet:
    """Returns standard output's."""
    # One that is closed would be given to the next pipe, and a child would take that for its own.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    sys.stdin = sys.stdin or open(0, closefd=False)  # noqa: SIM115
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")  # for a parser to refuse, with the place
    outlet = Outlet(1, "w", closefd=False)
    sys.stdout = _text(outlet, sys.stdout)
    sys.stderr = _text(Outlet(2, "w", closefd=False), sys.stderr)
    return outlet


def _text(outlet: Outlet, old: Any) -> io.TextIOWrapper:
    encoding, errors = (old.encoding, old.errors) if old else ("utf-8", "backslashreplace")
    return io.TextIOWrapper(io.BufferedWriter(outlet), encoding, errors, line_buffering=True)
