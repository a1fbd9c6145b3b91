"""Objects that go on using a buffer after the call that made them: views, matches and scanners."""

from gc import get_referents
from re import Match
from typing import Any

from everypath.languages.python.heap.identity import memory_owner, object_number
from everypath.languages.python.heap.kinds import ATOMS
from everypath.languages.python.memory import deaths, holders
from everypath.languages.python.memory.accesses import hooked, invoke
from everypath.languages.python.memory.footprints import MEASURES, STORES, Locks
from everypath.languages.python.memory.native_calls import UNKNOWN, Uses
from everypath.languages.python.memory.registry import models
from everypath.model.accesses import SIZE, Site

_OF_ARGUMENT = Uses(first=MEASURES, locks=Locks.ALL)
_OF_VIEW = Uses(MEASURES, STORES, STORES)
_CallableIterator = type(iter(int, 0))


def watched(view: Any) -> Any:
    """A buffer cannot be resized until its views have died, so each death reads its size."""
    if type(view) is memoryview and type(memory_owner(view)) is not bytes:
        deaths.watch_file(view, ((object_number(view), SIZE, False),))
    return view


@models("builtins", "memoryview")
def viewing(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    model = _OF_ARGUMENT if function is memoryview else _OF_VIEW
    return watched(model(site, function, *args, **kwargs))


@models("re.Pattern", "finditer scanner")
def _scanning(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    made = scanner = UNKNOWN(site, method, *args, **kwargs)
    if type(made) is _CallableIterator:
        scanner = getattr(get_referents(made)[0], "__self__", None)
    holders.tie(scanner, (*args, *kwargs.values()), may_write=False)
    return made


@models("re.Match", "*")
def _using_match(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A match keeps only positions, and cuts its groups from the text when asked."""
    text = method.__self__.string
    if id(type(text)) in ATOMS or method.__name__ in ("start", "end", "span"):
        return UNKNOWN(site, method, *args, **kwargs)
    return UNKNOWN(site, lambda *_: invoke(method, args, kwargs), text, *args)


class Groups(tuple[Match[bytes], Site]):
    """Stands for a match on a buffer, in `match[group]`."""

    __slots__ = ()

    def __getitem__(self, group: Any) -> Any:
        match, site = self
        return hooked(match.group, site)(group)
