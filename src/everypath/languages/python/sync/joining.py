"""`for thread in threads: thread.join()` as one wait, in a search over states.

Until all have ended the loop does nothing that another thread could see. Its place in the list
would only tell like threads apart.
"""

import threading
from sys import _getframe
from typing import Any, Final

from everypath.languages.python.heap.flags import live, log
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory.iteration import Walk
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.lessons import JOINS_TIME_OUT
from everypath.languages.python.runtime.operations import Waitable
from everypath.model.accesses import WHOLE, Access, Site

_JOIN: Final = threading.Thread.join


class AllEnded(Waitable):
    def __init__(self, threads: list[Any], iterator: object, frame: object) -> None:
        self.threads = threads
        self.iterator, self.frame = id(iterator), id(frame)
        self.lives: list[Any] = []

    def is_ready(self) -> bool:
        return all(life.is_ready() for life in self.lives)

    def reading(self) -> list[Access]:
        return [access for life in self.lives for access in life.reading()]


def joining(iterator: Any, site: Site) -> Any:
    """A loop is about to do nothing with each item but call its `join`."""
    if not (live.watching and isinstance(iterator, Walk) and type(iterator.source) is list):
        return iterator
    if site not in current.run.plan.racy and join_as_one(iterator.source, iterator, _getframe(1)):
        log.append((object_number(iterator.source), WHOLE, False, site))
    return iterator


def join_as_one(threads: list[Any], iterator: object, frame: object) -> bool:
    """The next `join` waits for them all, if it may. The frame is looping with that iterator."""
    run = current.run
    is_plain = (guide := run.plan.guide) and not (guide.knows(JOINS_TIME_OUT) or run.interrupts)
    if may := bool(is_plain and len(threads) > 1 and all(map(_joins_as_usual, threads))):
        run.thread.joining = AllEnded(threads.copy(), iterator, frame)
    return may


def _joins_as_usual(thread: Any) -> bool:
    return traits_of(thread).member("join") is _JOIN and "join" not in vars(thread)
