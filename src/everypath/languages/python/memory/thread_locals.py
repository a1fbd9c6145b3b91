"""threading.local. Greenlets share one real thread, so each gets an instance of its own."""

import _thread
from gc import get_referents
from typing import Any

from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.kinds import traits_of


def own_instance(local: Any) -> Any:
    """The main thread's is the original."""
    run = live.run
    strand, number = run.scheduler.current, object_number(local)
    original = run.states.get(("original", number))
    if original is not None:
        local, number = original, object_number(original)
    if strand is run.scheduler.main:
        return local
    if number not in strand.locals:
        cls = type(local)
        args, kwargs = _arguments(local)
        instance = strand.locals[number] = _thread._local.__new__(cls, *args, **kwargs)
        run.states["original", object_number(instance)] = local
        cls.__init__(instance, *args, **kwargs)
    return strand.locals[number]


def _arguments(local: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """What it was made with, which it keeps for `__init__` to be run in each new thread."""
    if traits_of(local).is_native("__init__"):
        return (), {}
    referents = get_referents(local)
    at = max(index for index, referent in enumerate(referents) if type(referent) is tuple)
    following = [referent for referent in referents[at + 1 :] if type(referent) is dict]
    keywords = [kept for kept in following if kept and all(type(key) is str for key in kept)]
    return referents[at], keywords[0] if keywords else {}
