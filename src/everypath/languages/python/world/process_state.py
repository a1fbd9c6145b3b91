"""Settings that C keeps for the whole process. Each is a location, and is put back after a run."""

import _csv
import _locale
import _socket
import _thread
import os
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.memory.accesses import invoke, observe
from everypath.languages.python.memory.registry import Model, declare
from everypath.languages.python.memory.settings import (
    RECURSION_LIMIT,
    SETTINGS,
    TEXT,
    own_models,
    touching_settings,
)
from everypath.languages.python.runtime import current
from everypath.languages.python.sandbox.interception import real
from everypath.model.accesses import Access, Site

# Bound now, because tests replace them.
_umask, _stack_size = os.umask, _thread.stack_size


@dataclass(frozen=True, slots=True)
class Setting:
    name: str
    get: Callable[[], Any]
    put: Callable[[Any], object]
    # Its part of what any C function may consult. None if no other function uses it.
    part: str | None = "others"

    def touching(self, writes: bool) -> Sequence[Access]:
        own = (object_number(Setting), self.name, writes)
        return (own, *touching_settings(True, self.part)) if self.part and writes else (own,)

    def model(self, writes: bool) -> Model:
        return _own(partial(self.use, writes))

    def model_of_either(self, asks: int) -> Model:
        return _own(partial(self.use_either, asks))

    def save(self) -> None:
        """It is about to change."""
        if self.part:
            current.run.rebind(SETTINGS)
        if self.part == RECURSION_LIMIT:
            current.run.rebind(RECURSION_LIMIT)
        restorers = current.run.undo.restorers
        if self.name not in restorers:
            restorers[self.name] = partial(self.put, self.get())

    def use(self, writes: bool, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if writes:
            self.save()
        if live.watching:
            observe(site, self.touching, writes)
        else:
            current.run.thread.effects += writes
        return invoke(function, args, kwargs)

    def use_either(self, asks: int, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        """One function that reads it when given `asks` arguments, and sets it when given more."""
        writes = any(value is not None for value in (*args, *kwargs.values())[asks:])
        return self.use(writes, site, function, *args, **kwargs)


def _own(model: Model) -> Model:
    own_models.add(id(model))
    return model


def _current_umask() -> int:
    mask = _umask(0o77)
    _umask(mask)
    return mask


def _current_stack_size() -> int:
    """Asking for it sets it too."""
    size = _stack_size()
    _stack_size(size)
    return size


def _put_zone(zone: bytes | None) -> None:
    os.unsetenv("TZ") if zone is None else os.putenv("TZ", zone)
    time.tzset()


def _zone() -> bytes | None:
    with Unpatched():
        return os.environb.get(b"TZ")


FOLDER = Setting("folder", real.getcwd, real.chdir)
_UMASK = Setting("umask", _current_umask, _umask)
_FIELD_SIZE = Setting("field size", _csv.field_size_limit, _csv.field_size_limit)
_all_of_locale = partial(_locale.setlocale, _locale.LC_ALL)
_LOCALE = Setting("locale", _all_of_locale, _all_of_locale, TEXT)
# C reads the variable anew for most conversions, so assigning it sets the zone too.
ZONE = Setting("time zone", _zone, _put_zone)
_TIMEOUT = Setting("socket timeout", _socket.getdefaulttimeout, _socket.setdefaulttimeout)
_DIGITS = Setting("digits", sys.get_int_max_str_digits, sys.set_int_max_str_digits, TEXT)
_DEPTH = Setting("recursion limit", sys.getrecursionlimit, sys.setrecursionlimit, RECURSION_LIMIT)
_STACK = Setting("stack size", _current_stack_size, _stack_size, None)

declare("_thread", {"stack_size": _STACK.model(True)})
declare("posix", {"getcwd getcwdb": FOLDER.model(False), "umask": _UMASK.model(True)})
declare("time", {"tzset": ZONE.model(True)})
declare("_csv", {"field_size_limit": _FIELD_SIZE.model_of_either(0)})
declare("_locale", {"setlocale": _LOCALE.model_of_either(1)})
for _module, _setting, _getters, _setters in (
    ("_locale", _LOCALE, "localeconv strcoll strxfrm nl_langinfo", ""),
    ("_socket", _TIMEOUT, "getdefaulttimeout", "setdefaulttimeout"),
    ("sys", _DIGITS, "get_int_max_str_digits", "set_int_max_str_digits"),
    ("sys", _DEPTH, "getrecursionlimit", "setrecursionlimit"),
):
    declare(_module, {_getters: _setting.model(False), _setters: _setting.model(True)})
