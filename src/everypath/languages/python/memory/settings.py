"""What C keeps for the whole process and any C function may consult, such as the time zone.

These are seldom changed while threads run, and until some run does that, no read is recorded.
"""

from collections.abc import Sequence
from sys import _getframe
from typing import Any, Final

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live, rebound
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.memory.accesses import observe, perform
from everypath.languages.python.memory.registry import Model
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import Access, Site

SETTINGS: Final = "<settings>"
RECURSION_LIMIT: Final = "<recursion limit>"
# No program sets the recursion limit as low as this.
_SHALLOW = 64
_TEXTS = ("__repr__", "__str__", "__format__")
_SELF_CONTAINED = (kinds.LOCK, kinds.QUEUE, kinds.LIST, kinds.DICT, kinds.SET, kinds.DEQUE)
_BLIND = frozenset(
    """type vars dir len id hash range getattr setattr hasattr delattr get_ident Context.run
    generator.send generator.throw generator.close""".split()
)
# By thread: its last step, when it last read the recursion limit.
_read_at: dict[int, int] = per_run({})


def touching_settings(writes: bool) -> Sequence[Access]:
    return ((object_number(touching_settings), SETTINGS, writes),)


def observe_settings(site: Site) -> None:
    """C code is about to run that may consult one."""
    if live.watching and SETTINGS in rebound:
        inside = current.run.thread.inside
        if not (inside and inside[-1] == touching_settings(False)):
            observe(f"{site} settings", touching_settings, False)


def may_consult(function: Any) -> bool:
    """Any C callable may, unless it is known not to."""
    if getattr(function, "__qualname__", None) in _BLIND:
        return False
    receiver = None if isinstance(function, type) else function.__self__
    return kinds.traits_of(receiver).kind not in _SELF_CONTAINED or function.__name__ in _TEXTS


def consulting(model: Model, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The real call comes after the model's own steps, so each of those reads the settings too."""
    given = site, function, *args
    return perform(f"{site} settings", touching_settings, (False,), model, given, kwargs)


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
        observe(f"{site} depth", touching_settings, False)
        _read_at[thread.number] = thread.last_step
