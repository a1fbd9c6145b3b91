"""State that C keeps for each real thread. Greenlets share it, so its users get real threads.

Greenlets do keep context variables apart, and with them decimal's context.
"""

import sys
import threading
from functools import partial
from types import FrameType
from typing import Any

from everypath.languages.python.heap.flags import live, rebound
from everypath.languages.python.heap.stacks import is_ours
from everypath.languages.python.memory import attributes
from everypath.languages.python.memory.accesses import invoke
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.carriers import REAL_THREADS
from everypath.model.accesses import Site
from everypath.model.runs import Ending

_HOOKS = (
    ("_trace_hook", sys.gettrace, sys.settrace),
    ("_profile_hook", sys.getprofile, sys.setprofile),
)
# For each of those: its name, what sets it, and what it was before the test.
_earlier: list[tuple[str, Any, object]] = []


def note_use() -> None:
    """C code is called that may keep such state. The main thread alone cannot tell."""
    run = current.run
    if run.thread.number:
        run.turn_on(REAL_THREADS)


@models("sys", "settrace setprofile set_coroutine_origin_tracking_depth")
@models("_ctypes", "set_errno")
def _set(_site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    run = current.run
    run.thread.effects += 1
    for _, get, put in _HOOKS:
        if function is put and run.thread is run.main:
            run.undo.restorers.setdefault(put.__name__, partial(put, get()))
    # asyncio sets the depth that there is already, whenever a loop starts and stops.
    if function is not sys.set_coroutine_origin_tracking_depth or any(args):
        run.turn_on(REAL_THREADS)
    if function is sys.setprofile and len(args) == 1 and args[0] is not None:
        args = (partial(_profiling, args[0]),)
    return invoke(function, args, kwargs)


def _profiling(profiler: Any, frame: FrameType, event: str, argument: object) -> None:
    """The test's profiler has hooks, which must not be entered from inside another."""
    if live.on and not is_ours(frame.f_code):
        profiler(frame, event, argument)


@models("sys", "getprofile")
def _get_profiler(_site: Site, function: Any, /) -> Any:
    found = function()
    return found.args[0] if type(found) is partial and found.func is _profiling else found


@models("sys", "set_asyncgen_hooks")
def _set_generator_hooks(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """An event loop puts the old ones back as it stops, and greenlets take its own along."""
    run = current.run
    if site.startswith("asyncio.base_events:"):
        return function(*args, **kwargs)
    if run.thread is run.main:
        run.undo.restorers.setdefault(
            "generator hooks", partial(function, *sys.get_asyncgen_hooks())
        )
    return _set(site, function, *args, **kwargs)


def note_earlier_hooks() -> None:
    """Those that were there before the test are a debugger's or a coverage tool's."""
    _earlier[:] = [(name, put, getattr(threading, name)) for name, _, put in _HOOKS]


def install_hooks() -> None:
    """A thread begins, under what the test gave to `threading.settrace` and `setprofile`."""
    for name, put, earlier in _earlier:
        if name in rebound:
            attributes.read(threading, name, f"threading:Thread.run:{name}")
        hook = getattr(threading, name)
        if hook is not earlier and hook is not None:
            if not (current.run.on_real_threads or current.run.turn_on(REAL_THREADS)):
                current.run.stop(Ending.RESTART)
            put(hook)
