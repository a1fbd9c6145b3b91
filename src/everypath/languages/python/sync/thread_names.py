"""The default names of threads, which come from one counter.

Its uses conflict only once a run has read such a name, and two of its threads have made one.
"""

from typing import Any

from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.memory import attributes
from everypath.languages.python.memory.accesses import hooked, observe
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.lessons import THREADS_ARE_NAMED
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import WHOLE, Site

_COUNTING: Site = "threading:Thread:a default name"
_made: list[str] = per_run([], "plain")
# Of the names that were made while several threads ran: by which thread, and which were read.
_makers: dict[str, int] = per_run({}, "plain")
_read: set[str] = per_run(set(), "plain")


def new_name(template: str) -> str:
    run = current.run
    if live.watching and run.is_on(_COUNTING):
        observe(_COUNTING, tuple, ((object_number(new_name), WHOLE, True),))
    _made.append(name := template % (len(_made) + 1))
    if not run.alone:
        _makers[name] = run.thread.number
        _check()
    return name


def note_read(thread: Any) -> None:
    """The name of its target may follow a default name."""
    current.run.teach(THREADS_ARE_NAMED)
    if _makers and type(thread._name) is str and thread._name.partition(" ")[0] in _makers:
        _read.add(thread._name)
        _check()


def _check() -> None:
    if _read and len(set(_makers.values())) > 1:
        current.run.turn_on(_COUNTING)


@models("threading.Thread", "name")
def _name(site: Site, _function: Any, /, thread: Any, *new: Any) -> Any:
    """Both the property's getter and its setter."""
    assert thread._initialized, "Thread.__init__() not called"
    if new:
        name = hooked(str, f"{site}:str()")(*new)
        attributes.write(thread, "_name", f"{site}:_name#2")._name = name
        return None
    attributes.read(thread, "_name", f"{site}:_name")
    note_read(thread)
    return thread._name
