"""The lock of a buffered stream, which a thread keeps while it waits for a pipe or a socket.

It is no step until a run has seen two threads inside one such stream.
"""

from _thread import allocate_lock
from io import BufferedRandom, BufferedReader, BufferedRWPair, BufferedWriter, TextIOWrapper
from typing import Any, Final

from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory.registry import Model
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.runtime.threads import ThreadState
from everypath.languages.python.sync.locks import Guard
from everypath.model.accesses import Site
from everypath.model.runs import Ending

_SHARED: Final = "io:Buffered:a stream that threads wait for"
_BUFFERED: Final = BufferedReader, BufferedWriter, BufferedRandom, BufferedRWPair

# By a stream's number. A pair has a lock for reading and one for writing.
_inside: dict[tuple[int, bool], ThreadState] = per_run({})
_locks: dict[tuple[int, bool], object] = per_run({})


def using(model: Model, site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    run, stream = current.run, method.__self__
    if traits_of(stream).base is TextIOWrapper:
        stream = vars(TextIOWrapper)["buffer"].__get__(stream)
    base = traits_of(stream).base
    key = object_number(stream), base is BufferedRWPair and method.__name__ in ("write", "flush")
    if base not in _BUFFERED or run.over or _inside.get(key) is run.thread:
        return model(site, method, *args, **kwargs)
    if run.is_on(_SHARED):
        with Guard(f"{site} lock", _locks.setdefault(key, allocate_lock())):
            return _call(key, model, site, method, args, kwargs)
    if key in _inside:
        run.turn_on(_SHARED)
        run.stop(Ending.RESTART)
    return _call(key, model, site, method, args, kwargs)


def _call(key: tuple[int, bool], model: Model, site: Site, method: Any, *given: Any) -> Any:
    _inside[key] = current.run.thread
    try:
        return model(site, method, *given[0], **given[1])
    finally:
        _inside.pop(key, None)
