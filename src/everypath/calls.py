"""What a test can call: each does the plain thing when the test is not being explored.

Importing it loads nothing else. If the runtime is not loaded already, no run can be on.
"""

import builtins
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from contextlib import AbstractContextManager
    from typing import TypeVar

    from everypath.languages.python.runtime.execution import Execution

    Value = TypeVar("Value")


def _run() -> "Execution | None":
    current = sys.modules.get("everypath.languages.python.runtime.current")
    return current.run_if_on() if current else None


def assume(condition: object) -> None:
    """Go on only with inputs for which this is true. Outside an exploration, skip the test."""
    if condition:
        return
    if run := _run():
        run.discard()
    from unittest import SkipTest

    raise SkipTest("an assumption of this test is false")


def integer(name: str, low: int | None = None, high: int | None = None) -> int:
    """An input between two inclusive bounds. Outside an exploration, the one nearest to zero."""
    if run := _run():
        return run.draw_integer(name, low, high)
    if low is not None and high is not None and low > high:
        raise ValueError(f"{name!r} has no value: its lower bound is above its upper bound")
    nearest = 0 if low is None else max(low, 0)
    return nearest if high is None else min(nearest, high)


def together(*jobs: "Callable[[], object]") -> None:
    """Run each function in a thread of its own, and wait for them all."""
    from threading import Thread

    errors: list[BaseException] = []

    def keeping_errors(job: "Callable[[], object]") -> None:
        try:
            job()
        except Exception as error:
            errors.append(error)

    if _run():
        threads = [Thread(target=job) for job in jobs]
    else:
        threads = [Thread(target=keeping_errors, args=(job,)) for job in jobs]
    for thread in threads:
        thread.start()
    unjoined = iter(threads)
    if _run():
        from everypath.languages.python.sync.joining import join_as_one

        join_as_one(threads, unjoined, sys._getframe())
    for thread in unjoined:
        thread.join()
    if errors:
        raise errors[0]


def atomic() -> "AbstractContextManager[None]":
    """A block in which the explorer does not switch threads, unless this one blocks."""
    if not _run():
        from contextlib import nullcontext

        return nullcontext()
    from everypath.languages.python.heap.stacks import place
    from everypath.languages.python.runtime.atomic import Atomic

    return Atomic(f"the atomic() block at {place()}")


def scale(plain: "Value", *, explored: "Value") -> "Value":
    """A size for a stress test, and a smaller one for when it is explored."""
    # The hooks are installed before a test is imported, so this works at module level too.
    return explored if hasattr(builtins, "@call") else plain
