"""The three things that happen around an access: it is undone later, recorded, and performed."""

import builtins
from collections.abc import Callable
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap import guards
from everypath.languages.python.heap.flags import live, log, preexisting, rebound
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory import critical_sections, folds, granularity
from everypath.languages.python.memory.callbacks import CallingBack
from everypath.languages.python.memory.footprints import using
from everypath.languages.python.memory.gil_keepers import access_keeps_gil
from everypath.languages.python.runtime import current, timed_calls
from everypath.languages.python.runtime.gil_marks import releasing_gil
from everypath.languages.python.runtime.operations import Footprint, Operation
from everypath.model.accesses import Site

Native = Callable[..., Any]
NO_KEYWORDS: dict[str, Any] = {}
_HOOKS = vars(builtins)


def save_for_undo(value: object) -> None:
    """The value's contents are about to change."""
    if id(value) in preexisting and not current.run.undo.save(value):
        current.run.needs.leaks = True
        if not current.run.over:
            current.run.start_over()


def save_memory(value: object) -> None:
    """The same for what may be a view, whose memory can be older than it is."""
    behind = traits_of(value).behind
    if behind and (viewed := behind(value)) is not None:
        save_memory(viewed)
    save_for_undo(value)


def observe(site: Site, footprint: Footprint, *arguments: Any) -> None:
    """An access comes next. Call this only while `live.watching`."""
    if site not in live.slow:
        for owner, part, writes in footprint(*arguments):
            log.append((owner, part, writes, site))
    elif live.gil and not access_keeps_gil(footprint, arguments):
        releasing_gil(_observe_slowly, site, footprint, arguments)
    else:
        _observe_slowly(site, footprint, arguments)


def _observe_slowly(site: Site, footprint: Footprint, arguments: tuple[Any, ...]) -> None:
    # A step's footprint is worked out only in the scheduler, where a run cannot be stopped.
    if arguments and id(arguments[0]) in guards.inside and current.run.is_step(site):
        guards.inside[id(arguments[0])].give_up()
    if critical_sections.WATCHED in rebound:
        critical_sections.touch(site, footprint, arguments)
    else:
        if guards.of_steps and current.run.is_step(site):
            guards.before_step()
        current.run.touch(site, footprint, arguments)
    if footprint is using:
        granularity.check(site, *arguments)


def hook(name: str) -> Any:
    """A hook, for a module that cannot import it."""
    return _HOOKS["@" + name]


def hooked(function: Native, site: Site) -> Native:
    """What instrumented code would call in place of the function."""
    replacement: Native = _HOOKS["@call"](function, site)
    return replacement


def invoke(function: Native, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if live.guided and live.watching:
        args = folds.shown(function, args, kwargs)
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
        except BufferError as error:
            run.check_export(error)
            raise
        finally:
            if thread.last_step != last_step and live.watching:
                log.extend([(*access, site) for access in footprint(*arguments)])
    with CallingBack(thread, Operation(site, footprint, arguments)):
        return function(*args, **kwargs)
