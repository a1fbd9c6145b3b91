"""What travels in one direction between two descriptors, as locations.

Puts conflict with puts, and gets with gets. A get that waits only follows the put that it receives.
"""

from collections import deque
from typing import Final

from everypath.languages.python.heap.identity import NETWORK, next_number
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import Access

# Until puts come to this many bytes, no buffer can be full, and they do not depend on gets.
_ROOM: Final = 32_768
# A put takes up to this much room besides its bytes.
_OVERHEAD: Final = 1_024

# No state has a key while this has anything.
_hidden: set[bool] = per_run(set())


def hide_state() -> None:
    """The kernel now holds more than which descriptors there are."""
    _hidden.add(True)


class Part:
    """One location. All are parts of one object, so that a wait can watch any number of them."""

    __slots__ = ("read", "written")

    def __init__(self, name: object = None) -> None:
        name = next_number() if name is None else name
        self.read: Access = NETWORK, name, False
        self.written: Access = NETWORK, name, True

    def touched(self, writes: object) -> Access:
        return self.written if writes else self.read


class Flow:
    def __init__(self) -> None:
        # What gets change; what puts change; whether it has ended; whether it has a reader.
        self.head, self.tail, self.end, self.reader = Part(), Part(), Part(), Part()
        # Each put that has not been received to its end: its step, and how much is left.
        self._puts: deque[tuple[int, int]] = deque()
        self.pending = 0
        self.last_get = self.last_put = self.ended_at = -1
        self.is_ended = False
        self._room = _ROOM

    def may_fill(self, amount: int = 0) -> bool:
        return amount + _OVERHEAD > self._room

    def use_room(self, amount: int = _ROOM) -> None:
        self._room -= amount + _OVERHEAD

    def is_short_of(self, amount: int) -> bool:
        """Whether a get of that much depends on the puts after the first."""
        return not self._puts or self._puts[0][1] < amount

    def supplier(self) -> int:
        """The step without which a get would have to wait."""
        return self._puts[0][0] if self._puts else self.ended_at

    def note_end(self) -> None:
        if not self.is_ended:
            self.is_ended, self.ended_at = True, current.run.thread.last_step

    def recount(self, pending: int) -> None:
        """The last step has left this much to be got."""
        taken, self.pending = self.pending - pending, pending
        if taken < 0:
            hide_state()
            self.last_put = current.run.thread.last_step
            self._puts.append((self.last_put, -taken))
        elif taken:
            self.last_get = current.run.thread.last_step
        while taken > 0:
            step, length = self._puts.popleft()
            if length > taken:
                self._puts.appendleft((step, length - taken))
            taken -= length
