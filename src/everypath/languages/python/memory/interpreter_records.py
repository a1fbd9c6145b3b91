"""What the interpreter keeps about a program, and changes with no expression that names it."""

import sys
from collections.abc import Callable, Sequence
from threading import Thread
from types import (
    AsyncGeneratorType,
    CellType,
    CoroutineType,
    FrameType,
    FunctionType,
    GeneratorType,
)
from typing import Any

from everypath.languages.python.heap.flags import live, rebound
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.instrument.expressions import COROUTINE_FIELDS, GENERATOR_FIELDS
from everypath.languages.python.memory import exceptions, footprints, granularity
from everypath.languages.python.memory.accesses import invoke, observe
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current, lessons
from everypath.model.accesses import Access, Site
from everypath.model.limits import LimitKind

# One location for all classes, since the end of a class's body does not know its bases.
_SUBCLASSES = "<subclasses>"
# They point the cell for `super()` at the copy that they make of a new class.
_SLOT_ADDERS = ("dataclasses:", "attr._make:")


def _reading_state(owner: Any, site: Site) -> None:
    if type(owner) is GeneratorType or type(owner) is CellType:
        observe(site, footprints.reading_all, owner)


def _reading_coroutine(owner: Any, _site: Site) -> None:
    if type(owner) is CoroutineType or type(owner) is AsyncGeneratorType:
        current.run.rest_on("that no thread looks into a coroutine that another thread runs")


def _reading_keyword_defaults(owner: Any, site: Site) -> None:
    is_standard = site.partition(":")[0].partition(".")[0] in sys.stdlib_module_names
    if type(owner) is FunctionType and owner.__kwdefaults__ and not is_standard:
        current.run.rest_on("that no thread changes a function's __kwdefaults__ in place")


# What else the reading of an attribute involves while threads run.
READERS: dict[str, Callable[[Any, Site], None]] = {
    **dict.fromkeys([*GENERATOR_FIELDS, "cell_contents"], _reading_state),
    **dict.fromkeys(COROUTINE_FIELDS, _reading_coroutine),
    "__kwdefaults__": _reading_keyword_defaults,
    "__traceback__": exceptions.reading_traceback,
}


TARGET_FIELDS = ("_target", "_args", "_kwargs")
# Attributes that show what a search over states would leave out.
TELLING = frozenset(["f_locals", "__dict__", "_name", "_ident", "_native_id", *TARGET_FIELDS])
# By name: what to tell of each read of such an attribute, even by a thread that is alone.
CHECKS: dict[str, Callable[[Any], None]] = {}
# Code with one of these names is taken to use all its variables.
LOOKING_AROUND = frozenset("locals vars dir eval exec breakpoint".split())


def note_telling(owner: Any, name: str) -> None:
    if name == "f_locals":
        current.run.teach(lessons.FRAMES_ARE_READ)
    elif issubclass(type(owner), Thread):
        if name not in TARGET_FIELDS:
            current.run.teach(lessons.THREADS_ARE_NAMED)
        if name in TARGET_FIELDS or name == "__dict__":
            current.run.teach(lessons.TARGETS_ARE_READ)


def looking_around(caller: FrameType) -> None:
    """A built-in is about to read its caller's variables, maybe under another name."""
    if live.on and LOOKING_AROUND.isdisjoint(caller.f_code.co_names):
        current.run.teach(lessons.FRAMES_ARE_READ)


def iterate_async(source: Any, site: Site) -> Any:
    """No hook sees an asynchronous generator resume, so a loop's start stands for all of it."""
    if live.watching and type(source) is AsyncGeneratorType:
        if current.run.is_step(site):
            current.run.limit(LimitKind.UNMODELLED, "two threads share an asynchronous generator")
        observe(site, footprints.writing_all, source)
    return source


@models("builtins.coroutine", "send throw close __await__")
@models("builtins.async_generator", "asend athrow aclose __anext__")
def _resuming(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    current.run.thread.effects += 1
    if live.watching:
        observe_resuming(site, method.__self__)
    return invoke(method, args, kwargs)


def observe_resuming(site: Site, coroutine: object) -> None:
    observe(site, footprints.writing_all, coroutine)
    if current.run.is_step(site):
        granularity.doubt(site, footprints.writing_all(coroutine), coroutine)


def assigning_cell(site: Site) -> None:
    """A variable that its own function assigns only once is read with no hook."""
    if not current.run.alone and not site.startswith(_SLOT_ADDERS):
        message = "cell_contents is assigned while other threads could be using it"
        current.run.limit(LimitKind.UNMODELLED, message)


@models("sys", "_current_frames _current_exceptions")
def _looking_at_threads(_site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not current.run.alone:
        message = f"sys.{function.__name__}() looks into other threads"
        current.run.limit(LimitKind.UNMODELLED, message)
    return function(*args, **kwargs)


def subclasses(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    run = current.run
    # Threads that have ended may have left the classes in either order. With "__class__", calls
    # of `type` get a model.
    if len(run.threads) > 1 and not rebound.issuperset(names := (_SUBCLASSES, "__class__")):
        rebound.update(names)
        run.must_repeat = True
    if live.watching:
        observe(site, _on_subclasses, type, False)
    return method(*args, **kwargs)


def are_subclasses_listed() -> bool:
    return _SUBCLASSES in rebound


def making_class(site: Site) -> None:
    """It is recorded only once some run has asked for subclasses after it started a thread."""
    if live.watching and _SUBCLASSES in rebound:
        observe(site, _on_subclasses, type, True)


def _on_subclasses(owner: type, writes: bool) -> Sequence[Access]:
    return ((object_number(owner), _SUBCLASSES, writes),)
