"""`asyncio.sleep` in a loop. If the event loop had nothing else to do, it was a plain sleep."""

import sys
from typing import Any

from everypath.languages.python.heap.flags import live, log
from everypath.languages.python.memory.counting_calls import qualified_name
from everypath.languages.python.runtime import current
from everypath.languages.python.stdlib.asyncio_loop import has_nothing_to_do

__tracebackhide__ = True


def napping(sleep: Any) -> Any:
    """What to call in place of a function named `sleep`, whose result is awaited at once."""
    if not live.watching or qualified_name(sleep) != ("asyncio.tasks", "sleep"):
        return sleep
    return lambda *args, **kwargs: _nap(sleep(*args, **kwargs))


async def _nap(sleep: Any) -> Any:
    run = current.run
    thread, steps, entries = run.thread, len(run.record.steps), len(log)
    before = thread.effects, thread.outside_reads
    # It is woken by a timer and then resumed, or only resumed.
    callbacks = thread.callbacks + 1 + _has_timer(sleep)
    result = await sleep
    if live.watching and run.thread is thread and thread.callbacks == callbacks:
        nap = range(steps, len(run.record.steps)), range(entries, len(log))
        if has_nothing_to_do(sys.modules["asyncio"].events._get_running_loop()):
            thread.effects, thread.outside_reads = before
            thread.naps.append(nap)
    return result


def _has_timer(sleep: Any) -> bool:
    delay = sleep.cr_frame.f_locals["delay"]
    return type(delay) in (int, float) and delay > 0
