"""threading.local. Greenlets share one real thread, so each gets an instance of its own."""

import _thread
from gc import get_referents
from typing import Any

from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run

_originals: dict[int, Any] = per_run({})


def own_instance(local: Any) -> Any:
    """The main thread's is the original."""
    run = current.run
    thread, number = run.thread, object_number(local)
    original = _originals.get(number)
    if original is not None:
        local, number = original, object_number(original)
    run.use_own("threading:local", (number, "<own>", True))
    if thread is run.main:
        return local
    if number not in thread.locals:
        cls = type(local)
        args, kwargs = _arguments(local)
        instance = thread.locals[number] = _thread._local.__new__(cls, *args, **kwargs)
        _originals[object_number(instance)] = local
        cls.__init__(instance, *args, **kwargs)
    return thread.locals[number]


def _arguments(local: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """What it was made with, which it keeps for `__init__` to be run in each new thread."""
    if traits_of(local).is_native("__init__"):
        return (), {}
    referents = get_referents(local)
    at = max(index for index, referent in enumerate(referents) if type(referent) is tuple)
    following = [referent for referent in referents[at + 1 :] if type(referent) is dict]
    keywords = [kept for kept in following if kept and all(type(key) is str for key in kept)]
    return referents[at], keywords[0] if keywords else {}
