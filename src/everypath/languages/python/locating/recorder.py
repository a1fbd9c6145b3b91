"""What the probes call, in the tested process.

No probe marks a return. Each one names its frame, and calls that are no longer among that frame's
callers have returned. So generators, coroutines and exceptions need nothing of their own.
"""

from __future__ import annotations

import builtins
import sys
from _thread import get_ident

from everypath.languages.python.locating.digests import CONTAINERS, attribute, digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType, TracebackType

_PARTS = 24
_PARTS_OF_A_TABLE = 2_000
_FUNCTION = 1  # CO_OPTIMIZED


class _Log:
    """One thread's events."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.places: list[int] = []
        self.values: list[int | float | str | None] = []
        # Frames are not kept, or their variables would live longer than they do untraced.
        self.stack: list[tuple[tuple[int, int], int]] = []
        self.depths: dict[tuple[int, int], int] = {}
        self.is_busy = False

    def add(self, place: int, value: int | float | str | None = None) -> None:
        self.places.append(place)
        self.values.append(value)

    def unwind(self, depth: int) -> None:
        while len(self.stack) > depth:
            key, call = self.stack.pop()
            self.depths.pop(key, None)
            self.add(call + 1)


class Recorder:
    def __init__(self) -> None:
        self.hits: dict[int, object] = {}
        self.on_entry: Callable[[FrameType], None] | None = None  # from untraced code
        self.tell: Callable[[], int] | None = None
        self.is_importing = False  # what a module then defines is looked at more closely
        self._main = get_ident()
        self._logs: dict[int, _Log] = {}
        self._room = 0
        vars(builtins).update(__everypath_hits__=self.hits, __everypath_way__=self._way)
        self.start(0)

    @property
    def position(self) -> int:
        """Among the main thread's events."""
        return len(self._logs[self._main].places) if self._main in self._logs else 0

    def start(self, room: int) -> None:
        self._logs, self._room = {}, room
        self._install(self._at)
        vars(builtins).update(
            __everypath_see__=self._see,
            __everypath_held__=self._held,
            __everypath_printed__=self._printed,
        )

    def stop(
        self, close: bool = False
    ) -> tuple[list[int], list[int | float | str | None], bool, int]:
        """The places and values, whether they were cut, and where the main thread's begin."""
        is_cut, self._room = self._room <= 0, 0
        main = self._logs.get(self._main) or _Log("")
        others = sorted(
            (log for log in [*self._logs.values()] if log is not main), key=lambda log: log.name
        )
        for log in others if is_cut and not close else [*others, main]:
            log.unwind(0)
        places = [place for log in others for place in log.places]
        values = [value for log in others for value in log.values]
        return places + main.places, values + main.values, is_cut, len(places)

    def _install(self, at: Callable[[int, int], object]) -> None:
        vars(builtins)["__everypath_at__"] = at

    def _way(self, place: int) -> None:
        self.hits[place] = None

    def _at(self, place: int, call: int) -> None:
        self.hits[place] = None
        if self._room <= 0:
            self._install(self.hits.__setitem__)  # which is all that is left to do, and quicker
        elif (log := self._follow(call, place == call)) and place != call:
            log.add(place)

    def _see(self, place: int, call: int, value: object, *path: str) -> object:
        if self._room > 0 and (log := self._follow(call, False)):
            self._keep(log, place, value, path, only_containers=False)
        return value

    def _held(self, place: int, call: int, value: object, *path: str) -> None:
        if self._room > 0 and (log := self._follow(call, False)):
            self._keep(log, place, value, path, only_containers=True)

    def _printed(self, place: int, call: int) -> None:
        if self.tell and self._room > 0 and (log := self._follow(call, False)):
            log.add(place, self.tell())

    def _keep(
        self, log: _Log, place: int, value: object, path: tuple[str, ...], only_containers: bool
    ) -> None:
        log.is_busy = True
        try:
            for name in path:
                value = attribute(value, name)
            if not only_containers or issubclass(type(value), CONTAINERS):
                is_table = self.is_importing and not sys._getframe(2).f_code.co_flags & _FUNCTION
                log.add(place, digest(value, _PARTS_OF_A_TABLE if is_table else _PARTS))
        finally:
            log.is_busy = False

    def _follow(self, call: int, is_entry: bool) -> _Log | None:
        """Records the returns and the call that lead to the probe's frame."""
        log = self._logs.get(get_ident()) or self._new_log()
        if log.is_busy:
            return None
        frame = sys._getframe(2)
        while (
            not frame.f_code.co_flags & _FUNCTION
            and frame.f_code.co_name != "<module>"
            and frame.f_back
        ):
            frame = frame.f_back  # a class body is part of the code around it
        before, key = len(log.places), (id(frame), id(frame.f_code))
        if not is_entry and key in log.depths:
            log.unwind(log.depths[key])
        else:
            caller = frame.f_back
            while caller and log.stack and (id(caller), id(caller.f_code)) not in log.depths:
                caller = caller.f_back
            log.unwind(log.depths[id(caller), id(caller.f_code)] if caller and log.stack else 0)
            if not log.stack and self.on_entry and get_ident() == self._main:
                self.on_entry(frame)
            log.stack.append((key, call))
            log.depths[key] = len(log.stack)
            log.add(call)
            before += 1
        self._room -= len(log.places) - before + 1
        return log

    def _new_log(self) -> _Log:
        threading = sys.modules.get("threading")
        log = self._logs[get_ident()] = _Log(threading.current_thread().name if threading else "")
        return log


def describe(error: BaseException) -> tuple[str, list[tuple[str, int]]]:
    """An exception in a line, and the files and lines that it came through, with its cause's."""
    try:
        message = str(error).strip().partition("\n")[0][:100]
    except Exception:
        message = ""
    frames = []
    for each in (error, error.__cause__):
        trace: TracebackType | None = each.__traceback__ if each else None
        while trace:
            frames.append((trace.tb_frame.f_code.co_filename, trace.tb_lineno or 0))
            trace = trace.tb_next
    return type(error).__name__ + f": {message}" * bool(message), frames
