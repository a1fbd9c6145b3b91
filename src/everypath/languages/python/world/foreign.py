"""Calls into C code that may open files by itself."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import partial
from io import IOBase
from pathlib import PurePath
from types import FunctionType
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap import kinds, stacks
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.memory import granularity
from everypath.languages.python.memory.accesses import invoke
from everypath.languages.python.memory.extensions import Extension
from everypath.languages.python.memory.footprints import WRITES
from everypath.languages.python.memory.native_calls import OPAQUE, STORING, UNKNOWN, Uses
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current
from everypath.languages.python.sandbox import stamps
from everypath.languages.python.sandbox.native_calls import LONGEST_PATH, Watch, missed_a_file
from everypath.languages.python.sync import thread_state
from everypath.languages.python.world import contents, paths, randomness
from everypath.model.accesses import Site
from everypath.model.limits import LimitKind


def _invoke(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    thread_state.note_use()
    return invoke(function, args, kwargs)


def _calling_extension(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """It is taken to read each file that it is handed, and to write those that change."""
    randomness.note_foreign_call(function, args)
    if _only_forwards(function):
        return watch.for_refusals(function, args, kwargs)
    if not (live.watching and (files := _files_among([*args, *kwargs.values()]))):
        return watch.as_needed(function, args, kwargs)
    marks = [stamps.mark(file) for file in files]
    is_refused = False
    try:
        return watch.as_needed(function, args, kwargs)
    except OSError:
        is_refused = True
        raise
    finally:
        for (file, stream), mark in zip(files.items(), marks, strict=True):
            writes = stamps.has_changed(file, mark)
            is_used = mark or writes or is_refused or missed_a_file()
            if is_used and live.watching and granularity.may_overlap():
                accesses = contents.of(file, writes, stream)
                if stream is None:  # an open file stays the one that it was
                    accesses += paths.touching(file, writes)
                if granularity.is_overlapped(f"{stacks.place()}?file", accesses):
                    message = "a thread uses a file while C code that another has called does"
                    current.run.limit(LimitKind.UNMODELLED, message)


def _only_forwards(function: Any) -> bool:
    """Such as `numpy.save`, whose Python code is observed, and whose own calls are watched."""
    is_dispatcher = type(function).__name__ == "_ArrayFunctionDispatcher"
    return is_dispatcher and type(function._implementation) is FunctionType


def _files_among(values: list[Any]) -> dict[Any, object]:
    """What may be a path, and the path or descriptor of each stream, with that stream."""
    files: dict[Any, object] = {}
    for value in values:
        if type(value) in (str, bytes):
            if 0 < len(value) < LONGEST_PATH:
                files[value] = None
        elif PurePath in (classes := kinds.class_mro(type(value))):
            with Unpatched():
                files[os.fspath(value)] = None
        elif IOBase.__base__ in classes:
            with Unpatched(), suppress(AttributeError, ValueError):
                if type(name := value.name) in (str, bytes, int):
                    files.setdefault(name, value)
    return files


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
        if getattr(function, "__name__", "") == "pthread_setname_np":
            return 0  # a run's thread ids are made up, and only a debugger would show the name
        return _sharing_library(watch.closely, site, function, *args, **kwargs)
    return _CTYPES(site, function, *args, **kwargs)


def _at_address(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    current.run.rest_on("that no thread reaches the memory at a ctypes address by another name")
    return STORING(site, function, *args, **kwargs)


@models("ctypes.util", "find_library")
def _find_library(_site: Site, function: Any, /, name: Any) -> Any:
    """It starts a process, which is too slow to repeat in each run."""
    if (name := inputs.plain(name)) not in _libraries:
        with Unpatched():
            _libraries[name] = function(name)
    return _libraries[name]


_libraries: dict[object, object] = {}
_CTYPES = replace(UNKNOWN, outside=True, invoker=watch.closely)
_EXTENSION = Extension(_calling_extension)
declare("<extension> <foreign>", {"*": _EXTENSION})
# The functions that pybind11 makes are methods of these.
declare("builtins.PyCapsule", {"*": _EXTENSION})
declare("_tkinter readline _curses", {"*": partial(_sharing_library, watch.closely)})
declare("_tkinter.<opaque> _curses.<opaque>", {"*": replace(OPAQUE, invoker=watch.as_needed)})
declare("_ctypes.<opaque> ctypes.<opaque>", {"*": replace(OPAQUE, invoker=watch.as_needed)})
declare("_ctypes._CData", {"from_address": _at_address})
declare("_ctypes ctypes", {"*": _using_ctypes})
