"""The descriptions that are no socket and no poller."""

from collections.abc import Sequence
from errno import EPIPE
from select import POLLERR
from stat import S_ISCHR, S_ISDIR, S_ISFIFO, S_ISREG, S_ISSOCK

from everypath.languages.python.heap.flags import log
from everypath.languages.python.heap.identity import FILES
from everypath.languages.python.heap.stacks import place
from everypath.languages.python.runtime import current
from everypath.languages.python.sandbox.disk import error_of, status_of
from everypath.languages.python.sandbox.interception import real
from everypath.languages.python.sandbox.notices import notices
from everypath.languages.python.sandbox.phases import sandbox
from everypath.languages.python.world.network import descriptors
from everypath.languages.python.world.network.descriptions import Description
from everypath.languages.python.world.network.flows import hide_state
from everypath.model.accesses import WHOLE, Access
from everypath.model.limits import Limit, LimitKind


class PipeReader(Description):
    writes = False


class PipeWriter(Description):
    reads = False

    def write(self, data: memoryview) -> int:
        if data and self.events() & POLLERR:  # the real call would also send a real signal
            raise error_of(EPIPE)
        return super().write(data)


class Counter(Description):
    """An eventfd, which is its own other end."""

    is_stream = False

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor)
        self.outbox, self.peer = self.inbox, self
        self.outbox.use_room()  # one put can fill it
        hide_state()


class Other(Description):
    """An inotify queue, a named pipe or the like. Any change to files may make it ready."""

    is_stream = False

    def __init__(self, descriptor: int, *, is_ours_alone: bool, is_held: bool) -> None:
        self._descriptor, self._is_held = descriptor, is_held
        super().__init__(descriptor)
        self._is_ours_alone = is_ours_alone
        self._place = place()

    def hold(self, descriptor: int) -> int:
        return super().hold(descriptor) if self._is_held else descriptor

    def discard(self) -> None:
        if self._is_held:
            super().discard()

    def changing(self) -> Sequence[Access]:
        return ((FILES, WHOLE, True),)

    def putting(self, amount: int) -> Sequence[Access]:
        return self.changing()

    def getting(self, amount: int, peeks: bool, may_not_wait: bool) -> Sequence[Access]:
        return self.changing() if self.unread() else self.polling(0)

    def polling(self, events: int) -> Sequence[Access]:
        return ((FILES, WHOLE, self._is_held and not status_of(self._descriptor)),)

    def is_as_left(self) -> bool:
        return True

    def check(self) -> None:
        self.settle()

    def supplier(self, events: int) -> int:
        return -1

    def rivals(self, events: int) -> list[int]:
        """C code may have read it, or a second descriptor for the same named pipe."""
        steps = current.run.record.steps
        last = {step.thread: at for at, step in enumerate(steps) if _changes_files(step.accesses)}
        return list(last.values())

    def before_wait(self) -> None:
        current.run.thread.outside_reads += 1
        current.run.wake_on_write((FILES, WHOLE, False), len(log))

    def limit_of_silence(self) -> Limit | None:
        if self._is_ours_alone:
            return None
        what = f"a descriptor that the system makes ready in its own time (at {self._place})"
        return Limit(LimitKind.BLOCKED, f"the test may be waiting for {what}")


def _changes_files(accesses: Sequence[Access]) -> bool:
    return any(owner == FILES and writes for owner, _, writes in accesses)


def is_file(descriptor: int) -> bool:
    """Whether it is always ready."""
    status = status_of(descriptor)
    mode = status.st_mode if status else 0
    return S_ISREG(mode) or S_ISDIR(mode) or (S_ISCHR(mode) and not real.isatty(descriptor))


def find(descriptor: int, *, is_held: bool = True) -> Description | None:
    """None if it is closed, is a file, or leads outside.

    One that the run opened in a way that has no model is closed in such a way too. So it is not in
    the table, and is held only for the length of a call.
    """
    if found := descriptors.table.get(descriptor):
        return found
    status = status_of(descriptor)
    is_older = descriptor <= 2 or sandbox.was_open(descriptor) or notices.allows_outside
    if status is None or is_older or S_ISSOCK(status.st_mode) or is_file(descriptor):
        return None
    mode = status.st_mode
    is_ours_alone = S_ISFIFO(mode) or S_ISCHR(mode) or _is_inotify(descriptor)
    return Other(descriptor, is_ours_alone=is_ours_alone, is_held=is_held)


def may_wait(descriptor: int) -> bool:
    """Whether it has a description."""
    if description := find(descriptor, is_held=False):
        description.release_if_unused()
    return description is not None


def _is_inotify(descriptor: int) -> bool:
    try:
        return bool(real.readlink(f"/proc/self/fd/{descriptor}") == "anon_inode:inotify")
    except OSError:
        return False
