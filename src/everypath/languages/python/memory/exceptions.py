"""What `raise` writes in an exception, which two threads may share through a future or a cache."""

import sys
from collections.abc import Sequence
from typing import Any

from everypath.languages.python.heap.flags import live, preexisting
from everypath.languages.python.heap.identity import namespace_number
from everypath.languages.python.memory.accesses import hook, hooked, observe
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current
from everypath.model.accesses import Access, Site

# An exception gains an entry for each frame that it passes, and no hook sees that.
_ASSUMPTION = "that no thread depends on the traceback of an exception as another thread raises it"
_ABSENT: Any = object()
_traceback_of = vars(BaseException)["__traceback__"].__get__
_context_of = vars(BaseException)["__context__"].__get__


def raising(error: Any, is_result: bool, site: Site, cause: Any = _ABSENT) -> Any:
    """What to raise. It has been given its cause, so that no step comes between the two."""
    is_shared = live.on and not (is_result and sys.getrefcount(error) <= _TEMPORARY)
    if is_shared and issubclass(type(error), BaseException):
        fields = ["__traceback__"]
        if sys.exception() is not None and sys.exception() is not error:
            fields.append("__context__")
        if cause is not _ABSENT:
            fields += "__suppress_context__", "__cause__"
        _change(error, fields, site)
    if cause is _ABSENT:
        return error
    try:
        raise error from cause
    except BaseException as raised:
        BaseException.with_traceback(raised, _traceback_of(raised).tb_next)
        return raised


def _references(value: object) -> int:
    return sys.getrefcount(value)


_TEMPORARY = _references(object())


@models("builtins.BaseException", "with_traceback")
def _with_traceback(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    _change(method.__self__, ["__traceback__"], site)
    return method(*args, **kwargs)


@models("builtins.BaseException", "add_note")
def _add_note(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """It looks for the list of notes, makes one if need be, and appends to it."""
    error = method.__self__
    if kwargs or len(args) != 1 or not isinstance(args[0], str):
        return method(*args, **kwargs)
    notes = getattr(hook("read")(error, "__notes__", site), "__notes__", _ABSENT)
    if notes is _ABSENT:
        notes = hook("write")(error, "__notes__", f"{site} list").__notes__ = []
    if not issubclass(type(notes), list):
        return method(*args)
    return hooked(list.append, f"{site} note")(notes, *args)


def _change(error: BaseException, fields: list[str], site: Site) -> None:
    run = current.run
    if id(error) in preexisting:
        for name in fields:
            run.undo.save_attribute(error, name)
    if live.watching:
        if run.is_step(site):
            run.rest_on(_ASSUMPTION)
        observe(site, _writing, error, fields)


def _writing(error: BaseException, fields: list[str]) -> Sequence[Access]:
    return [(namespace_number(error), name, True) for name in fields]


def reading_traceback(error: Any, site: Site) -> None:
    """asyncio reads one only to put it back."""
    if issubclass(type(error), BaseException) and not site.startswith("asyncio."):
        own, seen = sys.exception(), set()
        while own is not None and own is not error and id(own) not in seen:
            seen.add(id(own))
            own = _context_of(own)
        if own is not error:
            current.run.rest_on(_ASSUMPTION)
