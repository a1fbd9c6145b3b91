"""A file's time is a reading of the clock, once the program has been seen to look at one."""

from functools import cache
from sys import _getframe, stdlib_module_names
from types import CodeType
from typing import Final

from everypath.languages.python.heap import stacks
from everypath.languages.python.runtime import current, lost_time
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.sync import timing
from everypath.model.accesses import Site

# Once this site is racy, the times of files are varied.
_LOOKED_AT: Final = "os:times of files"
_FIELDS: Final = frozenset(("st_mtime", "st_mtime_ns", "st_ctime", "st_ctime_ns"))
# Linux stamps files from a clock that moves once a tick, which is commonly this many nanoseconds.
_TICK: Final = 4_000_000
# Whether this run's clock is such a one, once that has been chosen.
_is_coarse: Final[list[bool]] = per_run([], "plain")


def note_status() -> None:
    """No hook tells of reading a status's field, so the code that asked for it must show that."""
    run = current.run
    is_named = any(_names_a_time(each.f_code) for each in stacks.frames_of_test(_getframe()))
    if is_named and _LOOKED_AT not in run.plan.racy and not run.over:
        run.record.racy.add(_LOOKED_AT)
    if is_named or lost_time.callers_mention(_FIELDS):
        run.rest_on("that the times of files matter only as far as they were varied")


@cache
def _names_a_time(code: CodeType) -> bool:
    """The standard library copies such times about, and `os.path` hands them on."""
    package = stacks.package_in_run(code.co_filename)
    if package in stdlib_module_names and package != "genericpath":
        return False
    texts = [each for each in code.co_consts if type(each) is str]
    return not _FIELDS.isdisjoint([*code.co_names, *texts])


def before_change(site: Site) -> None:
    run = current.run
    if _LOOKED_AT not in run.plan.racy:
        return
    if not _is_coarse:
        _is_coarse.append(bool(run.choose(2)))
        if _is_coarse[0]:
            run.show_choice(site, "files get their times from a clock with a 4 ms tick")
    if not _is_coarse[0]:
        lost_time.read_unseen(site, is_ordered=True)


def now() -> int:
    time = current.run.clock.read(current.run.thread)
    return timing.shown("time", time - time % _TICK if any(_is_coarse) else time)
