"""Keeps everypath's own references to an object from changing a verdict.

We hold some objects, refer weakly to others, and have frames between a call and its callee. Where
C code can tell, those references are given up or left out. Otherwise a failure is only a limit.
"""

import sys
from inspect import CO_OPTIMIZED
from typing import Any
from weakref import getweakrefs

from everypath.languages.python.heap import identity, stacks
from everypath.languages.python.heap.flags import live, preexisting, rebound
from everypath.languages.python.heap.identity import Watcher, namespace_number
from everypath.languages.python.memory import arrays
from everypath.languages.python.memory.accesses import invoke, observe
from everypath.languages.python.memory.footprints import WRITES
from everypath.languages.python.memory.interpreter_records import READERS
from everypath.languages.python.memory.native_calls import Uses
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current
from everypath.model.accesses import Site
from everypath.model.limits import LimitKind

_WEAK_REFERENCES = "<weak references>"
# Those of the bound method, and of the argument of `getrefcount`.
_OURS_IN_A_CALL = 2


@models("sys", "getrefcount")
@models("gc", "get_referrers")
def _counting(_site: Site, function: Any, /, *args: Any) -> Any:
    _note_asking(f"{function.__name__}()")
    return function(*args)


def _note_asking(what: str) -> None:
    """Packages ask only to save a copy, or to warn."""
    frame = stacks.shown_frame(sys._getframe())
    if frame and not stacks.package_in_run(frame.f_code.co_filename):
        current.run.doubt_failures(f"{what} sees everypath's own references")
        current.run.rest_on("that it does not matter how many references an object has")


READERS["__weakref__"] = lambda _owner, _site: _note_asking("__weakref__")


@models("_weakref", "getweakrefcount getweakrefs")
def _listing(site: Site, function: Any, /, value: Any) -> Any:
    run = current.run
    if live.watching:
        run.rebind(_WEAK_REFERENCES)
        observe(site, tuple, ((namespace_number(value), _WEAK_REFERENCES, False),))
    found = [each for each in getweakrefs(value) if type(each) is not Watcher]
    if found and not run.alone:
        run.limit(LimitKind.UNMODELLED, "weak references are listed, which another thread may drop")
    return found if function is getweakrefs else len(found)


def referring_weakly(site: Site, value: object) -> None:
    """The program is about to make a weak reference."""
    if live.watching and _WEAK_REFERENCES in rebound:
        observe(site, tuple, ((namespace_number(value), _WEAK_REFERENCES, True),))


@models("numpy.ndarray", "resize")
def _resize(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """NumPy refuses to move an array that anything else refers to, even weakly."""
    run = current.run
    if id(method.__self__) in preexisting:
        run.needs.leaks = True
        run.start_over()
    if live.watching:
        observe(site, arrays.changing_layout, method.__self__)
    if run.observer:
        run.observer.settle()
    identity.sweep()
    is_refused = sys.getrefcount(method.__self__) > _OURS_IN_A_CALL + 1
    if not is_refused and (sys.version_info < (3, 14) or _is_local(method.__self__)):
        kwargs["refcheck"] = False
    resizing = Uses(WRITES, invoker=_unwatched)
    if live.watching:
        resizing = resizing.touching(arrays.changing_layout(method.__self__))
    return resizing(site, method, *args, **kwargs)


def _is_local(value: object) -> bool:
    """From 3.14 on, only a call on a function's own variable adds no reference."""
    frame = stacks.shown_frame(sys._getframe())
    if not (frame and frame.f_code.co_flags & CO_OPTIMIZED):
        return False
    names = {*frame.f_code.co_varnames} - {*frame.f_code.co_cellvars}
    return any(frame.f_locals.get(name) is value for name in names)


def _unwatched(method: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    try:
        return identity.unwatched(method.__self__, lambda: invoke(method, args, kwargs))
    except ValueError as error:
        if "referenc" in str(error):
            current.run.doubt_failures("resize() may have seen everypath's own references")
        raise
