"""What a run may show a search over states that it cannot assume of the test."""

from typing import Final

from everypath.model.states import Guide

# The test reads a thread's name or id, so that threads are not interchangeable.
THREADS_ARE_NAMED: Final = "threads are named"
# It reads what a thread was given to run.
TARGETS_ARE_READ: Final = "targets are read"
# It reads the variables of frames, even those that their own code has no more use for.
FRAMES_ARE_READ: Final = "frames are read"
# A loop that joins threads must wait for them one by one, since one of its timeouts may end.
JOINS_TIME_OUT: Final = "joins time out"
# It has objects of C's whose contents cannot be seen, so note those that are there from the start.
HAS_OPAQUE_OBJECTS: Final = "has opaque objects"
# It calls `notify`, so the order of a condition's waiters matters.
WAKES_SOME: Final = "wakes some"
# It has a long timer, which must not come near its end.
HAS_LONG_TIMERS: Final = "has long timers"
# Before a length in nanoseconds: such a timer may end, so it counts as short.
SHORT: Final = "short|"
# What the clock shows, or how much slack is left, can make a difference.
TIME_MATTERS: Final = "time matters"


def short_timers(guide: Guide | None) -> int | None:
    """How long they may be, beyond the slack, in a timeless run. None for any other run."""
    if guide is None or guide.knows(TIME_MATTERS):
        return None
    return max(map(int, guide.lessons_on(SHORT)), default=0)
