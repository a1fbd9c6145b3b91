"""Calls into C code that may open files by itself."""

from dataclasses import replace
from functools import partial
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory import granularity
from everypath.languages.python.memory.accesses import invoke
from everypath.languages.python.memory.extensions import Extension
from everypath.languages.python.memory.footprints import WRITES
from everypath.languages.python.memory.native_calls import OPAQUE, STORING, UNKNOWN, Uses
from everypath.languages.python.memory.registry import declare
from everypath.languages.python.runtime import current
from everypath.languages.python.sandbox.native_calls import Watch
from everypath.languages.python.sync import thread_state
from everypath.model.accesses import Site


def _invoke(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    thread_state.note_use()
    return invoke(function, args, kwargs)


watch = Watch(_invoke)


def _sharing_library(invoker: Any, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """It runs a C library that is known to keep state, or may well, as `rand` and `strtok` do."""
    library = ((object_number(watch), "C library", True),)
    model = Uses(first=WRITES, rest=WRITES, outside=True, besides=library, invoker=invoker)
    if live.watching and current.run.is_step(site):
        granularity.doubt(site, library, function)
    return model(site, function, *args, **kwargs)


def _using_ctypes(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if traits_of(function).kind == kinds.OPAQUE:  # a foreign function
        return _sharing_library(watch.closely, site, function, *args, **kwargs)
    return _CTYPES(site, function, *args, **kwargs)


def _at_address(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    current.run.rest_on("that no thread reaches the memory at a ctypes address by another name")
    return STORING(site, function, *args, **kwargs)


_CTYPES = replace(UNKNOWN, outside=True, invoker=watch.closely)
_EXTENSION = Extension(watch.as_needed)
declare("<extension> <foreign>", {"*": _EXTENSION})
# The functions that pybind11 makes are methods of these.
declare("builtins.PyCapsule", {"*": _EXTENSION})
declare("_tkinter readline _curses", {"*": partial(_sharing_library, watch.closely)})
declare("_tkinter.<opaque> _curses.<opaque>", {"*": replace(OPAQUE, invoker=watch.as_needed)})
declare("_ctypes.<opaque> ctypes.<opaque>", {"*": replace(OPAQUE, invoker=watch.as_needed)})
declare("_ctypes._CData", {"from_address": _at_address})
declare("_ctypes ctypes", {"*": _using_ctypes})
