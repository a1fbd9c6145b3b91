"""Ctrl-C: the first asks the search to stop and say what it knows, and the second quits."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def interruptible(*, by_sigterm: bool = True) -> Iterator[Callable[[], bool]]:
    """Gives a function that says whether we were asked to stop. SIGTERM counts as Ctrl-C."""
    asked = False

    def handle(number: int, frame: object) -> None:
        nonlocal asked
        if asked and number == signal.SIGINT:
            raise KeyboardInterrupt
        asked = True

    numbers = (signal.SIGINT, signal.SIGTERM) if by_sigterm else (signal.SIGINT,)
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield lambda: asked
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
