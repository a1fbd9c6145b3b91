"""The three things that happen around an access: it is undone later, recorded, and performed."""

import builtins
from collections.abc import Callable
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live, log, preexisting
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory.callbacks import CallingBack
from everypath.languages.python.runtime import current, timed_calls
from everypath.languages.python.runtime.operations import Footprint, Operation
from everypath.model.accesses import Site
from everypath.model.limits import LimitKind

Native = Callable[..., Any]
NO_KEYWORDS: dict[str, Any] = {}


def save_for_undo(value: object) -> None:
    """The value's contents are about to change."""
    if id(value) in preexisting and not current.run.undo.save(value):
        current.run.needs.leaks = True
        if not current.run.over:
            current.run.start_over()


def observe(site: Site, footprint: Footprint, *arguments: Any) -> None:
    """An access comes next. Call this only while `live.watching`."""
    if site in live.slow:
        current.run.touch(site, footprint, arguments)
    else:
        for owner, part, writes in footprint(*arguments):
            log.append((owner, part, writes, site))


def note_if_foreign(value: object, site: Site) -> None:
    if traits_of(value).kind == kinds.FOREIGN and current.run.is_step(site):
        name = f"{type(value).__module__}.{type(value).__name__}"
        message = f"two threads use a {name}, and what C extensions do inside is not explored"
        current.run.limit(LimitKind.UNMODELLED, message)


def hooked(function: Native, site: Site) -> Native:
    """What instrumented code would call in place of the function."""
    replacement: Native = vars(builtins)["@call"](function, site)
    return replacement


def invoke(function: Native, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if live.timed:
        return timed_calls.call(function, args, kwargs)
    return inputs.call(function, args, kwargs) if live.symbolic else function(*args, **kwargs)


def perform(
    site: Site,
    footprint: Footprint,
    arguments: tuple[Any, ...],
    function: Native,
    args: tuple[Any, ...],
    kwargs: dict[str, Any] = NO_KEYWORDS,
) -> Any:
    """Call C code that may call Python back, and go on touching the same things afterwards."""
    if not live.watching:
        return function(*args, **kwargs)
    run = current.run
    observe(site, footprint, *arguments)
    thread = run.thread
    if not run.is_step(site):
        last_step = thread.last_step
        try:
            return function(*args, **kwargs)
        finally:
            if thread.last_step != last_step and live.watching:
                log.extend([(*access, site) for access in footprint(*arguments)])
    with CallingBack(thread, Operation(site, footprint, arguments)):
        return function(*args, **kwargs)
