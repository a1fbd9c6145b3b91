"""threading.local. Greenlets share one real thread, so each keeps its attributes in a copy.

What the class provides is used on the original, so that methods get it as `self` and slots are
shared. Where the copy would be handed to the program, the search moves to real threads.
"""

import _thread
import sys
from gc import get_referents
from types import MemberDescriptorType
from typing import Any

from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.carriers import REAL_THREADS
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.runtime.threads import ThreadState
from everypath.model.accesses import Site
from everypath.model.runs import Ending

_IS_FREE_THREADED = "t" in sys.abiflags
_originals: dict[int, Any] = per_run({}, "none")


def of_thread(local: Any, name: str, site: Site, method: str) -> Any:
    """What to apply that special method to, for the current thread to use the attribute."""
    traits = traits_of(local)
    own = _own_instance(local)
    if traits.cls is _thread._local:
        return own
    member = traits.member(name)
    if type(member) is MemberDescriptorType and live.watching:
        observe(site, tuple, ((object_number(local), name, method != "__getattribute__"),))
    if own is local or name == "__dict__":
        return own
    if not traits.is_native(method):
        return _on_real_threads(own)
    kind = traits_of(member)
    if kind.member("__set__") or kind.member("__delete__"):
        return local
    if method != "__getattribute__" or name in _attributes(own):
        return own
    if kind.member("__get__"):
        return _on_real_threads(own) if name in _attributes(local) else local
    return _on_real_threads(own) if member is None and traits.member("__getattr__") else own


def _on_real_threads(meanwhile: Any) -> Any:
    run = current.run
    if not run.over:
        run.turn_on(REAL_THREADS)
        run.stop(Ending.RESTART)
    return meanwhile


def _attributes(local: Any) -> dict[str, Any]:
    attributes: dict[str, Any] = _thread._local.__getattribute__(local, "__dict__")
    return attributes


class _Emptying(tuple[dict[str, Any]]):
    """A real thread's attributes would die only after it has passed the baton on."""

    __slots__ = ()

    def __del__(self) -> None:
        self[0].clear()


def _own_instance(local: Any) -> Any:
    """The main thread's is the original, and so is any real thread's."""
    run = current.run
    thread, number = run.thread, object_number(local)
    original = _originals.get(number)
    if original is not None:
        local, number = original, object_number(original)
    run.use_own("threading:local", (number, "<own>", True))
    if thread is run.main:
        return local
    if run.on_real_threads:
        if number not in thread.locals:
            attributes = _attributes(local)  # which calls `__init__`, and that comes back here
            if number not in thread.locals:
                thread.locals[number] = _Emptying([attributes])
        return local
    if number not in thread.locals:
        cls = type(local)
        args, kwargs = _arguments(local)
        instance = thread.locals[number] = _thread._local.__new__(cls, *args, **kwargs)
        _originals[object_number(instance)] = local
        try:
            cls.__init__(local, *args, **kwargs)
        except Exception:  # the next use tries again
            del thread.locals[number]
            raise
    return thread.locals[number]


def end_thread(thread: ThreadState) -> None:
    """Free-threaded CPython leaves a copy to the collector, but its attributes must die now."""
    if _IS_FREE_THREADED and not current.run.on_real_threads:
        for copy in list(thread.locals.values()):
            key = id(_attributes(copy))
            for table in get_referents(copy):
                if type(table) is dict and key in map(id, table.values()):
                    table.clear()
    thread.locals.clear()


def instances_of(thread: ThreadState) -> list[tuple[object, object]]:
    """Each original that the thread has used, with the thread's own instance of it."""
    return [(_originals[object_number(each)], each) for each in thread.locals.values()]


def contents(local: Any) -> list[object]:
    """Its attributes in the one real thread, and what it would make another thread's from."""
    return [_thread._local.__getattribute__(local, "__dict__"), *_arguments(local)]


def _arguments(local: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """What it was made with, which it keeps for `__init__` to be run in each new thread."""
    if traits_of(local).is_native("__init__"):
        return (), {}
    referents = get_referents(local)
    at = max(index for index, referent in enumerate(referents) if type(referent) is tuple)
    following = [referent for referent in referents[at + 1 :] if type(referent) is dict]
    keywords = [kept for kept in following if kept and all(type(key) is str for key in kept)]
    return referents[at], keywords[0] if keywords else {}
