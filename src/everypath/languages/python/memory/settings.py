"""What C keeps for the whole process and any C function may consult, such as the time zone.

These are seldom changed while threads run, and until some run does that, no read is recorded.
"""

from collections.abc import Hashable, Sequence
from itertools import count
from sys import _getframe
from types import ModuleType
from typing import Any, Final

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live, rebound
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.memory.accesses import observe, perform
from everypath.languages.python.memory.registry import Model
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import WHOLE, Access, Site

SETTINGS: Final = "<settings>"
RECURSION_LIMIT: Final = "<recursion limit>"
# No program sets the recursion limit as low as this.
_SHALLOW = 64
# The part that conversions to and from text read, such as the locale. Unknown C code reads all.
TEXT: Final = "text"
_CONVERSIONS = frozenset(
    """str repr ascii format format_map print int float bytes bytearray encode decode __repr__
    __str__ __format__ __mod__ __new__""".split()
)
# The C code of these consults nothing else, unless it is handed an iterator or a C object.
_SELF_CONTAINED = frozenset(
    """builtins types itertools collections _collections functools _functools operator _operator
    _heapq _bisect _abc weakref _weakref _thread _queue _contextvars math re _random
    math.integer""".split()
)
_WORKING = kinds.ITERATOR, kinds.OPAQUE, kinds.FOREIGN
_BLIND = frozenset(
    """type vars dir len id getattr setattr hasattr delattr Context.run warn warn_explicit sleep
    time time_ns monotonic monotonic_ns perf_counter perf_counter_ns""".split()
)
# By id: the models that say for themselves which settings they use.
own_models: set[int] = set()
# By thread: its last step, when it last read the recursion limit.
_read_at: dict[int, int] = per_run({})


def touching_settings(writes: bool, part: Hashable = WHOLE) -> Sequence[Access]:
    return ((object_number(touching_settings), part, writes),)


def observe_settings(site: Site, part: Hashable = WHOLE) -> None:
    """C code is about to run that may consult one."""
    if live.watching and SETTINGS in rebound:
        inside = current.run.thread.inside
        if not (inside and inside[-1] == touching_settings(False)):
            observe(f"{site} settings", touching_settings, False, part)


def may_consult(model: Model, function: Any) -> bool:
    """Any C callable may, unless it is known not to."""
    return id(model) not in own_models and getattr(function, "__qualname__", None) not in _BLIND


def consulting(model: Model, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The real call comes after the model's own steps, so each of those reads the settings too."""
    if (part := _consulted(function, args)) is None:
        return model(site, function, *args, **kwargs)
    given = site, function, *args
    return perform(f"{site} settings", touching_settings, (False, part), model, given, kwargs)


def _consulted(function: Any, args: tuple[Any, ...]) -> Hashable:
    owner = function if issubclass(type(function), type) else function.__self__
    if issubclass(type(owner), type):
        module = kinds.traits_of_class(owner).base.__module__
    elif owner is None or issubclass(type(owner), ModuleType):
        module = function.__module__
    else:
        module, args = kinds.traits_of(owner).base.__module__, (owner, *args)
    handed = {kinds.traits_of(each).kind for each in args if type(each) is not count}
    if module not in _SELF_CONTAINED or not handed.isdisjoint(_WORKING):
        return WHOLE
    return TEXT if function.__name__ in _CONVERSIONS else None


def observe_depth(site: Site) -> None:
    """A call is about to be made. Only on a deep stack can the recursion limit stop it."""
    if live.watching and RECURSION_LIMIT in rebound:
        thread = current.run.thread
        if _read_at.get(thread.number) == thread.last_step:  # it cannot have changed since
            return
        try:
            _getframe(_SHALLOW)
        except ValueError:
            return
        observe(f"{site} depth", touching_settings, False, RECURSION_LIMIT)
        _read_at[thread.number] = thread.last_step
