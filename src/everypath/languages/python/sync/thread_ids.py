"""Thread ids. A new thread may get the id of one that has ended, as it does from pthreads.

That is offered only between threads whose ids the program looks at. The standard library's own
looks do not count, so logging adds no runs.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from everypath.languages.python.heap import stacks
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import THREADS
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.lessons import THREADS_ARE_NAMED
from everypath.languages.python.runtime.resources import Resource, per_run
from everypath.languages.python.runtime.threads import ThreadState
from everypath.languages.python.sync.locks import Lock
from everypath.model.accesses import WHOLE, Site

_FIRST = 0x7F00_0000_0000
# The threads whose ids could be used again, each with what is ready once it has ended.
# That follows from the threads' ids.
_holders: dict[ThreadState, Resource] = per_run({}, "none")
_looked_at: set[str] = per_run(set(), "plain")
_reused: list[int] = per_run([], "plain")
# The threads that ended as the owner of an RLock, which knows its owner by id.
_owners: list[ThreadState] = per_run([])


@cache
def _mode(thread_name: str) -> Site:
    return f"threading:get_ident:the id of thread {thread_name}"


def _look_at(thread_name: str) -> None:
    if live.on and thread_name not in _looked_at and not stacks.is_in_standard_library():
        _looked_at.add(thread_name)
        for name in _looked_at if len(_looked_at) > 1 else ():
            current.run.turn_on(_mode(name))


def _looking(method: Any) -> Any:
    def looks(self: "Ident", *others: Any) -> Any:
        for each in (self, *others):
            if type(each) is Ident:
                _look_at(each.thread_name)
        return method(self, *others)

    return looks


class Ident(int):
    """An id that the program has not asked for itself, as in `Thread.ident` or a log record."""

    thread_name: str
    __eq__, __ne__, __hash__ = map(_looking, (int.__eq__, int.__ne__, int.__hash__))
    __repr__, __format__ = map(_looking, (int.__repr__, int.__format__))

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return int, (int(self),)


def take_over(site: Site) -> int | None:
    """The current thread is about to start another. Returns the used id that it gets, if any."""
    run = current.run
    parent = run.thread
    if not _holders or not run.is_on(_mode(f"{parent.name}.{parent.children + 1}")):
        return None
    run.teach(THREADS_ARE_NAMED)
    others = [thread for thread in _holders if thread is not parent]
    if _reused:
        run.rest_on("that no other pattern of reused thread ids matters than those tried")
        ended = [thread for thread in others if parent.joined & thread.bit]
        donor = max(ended, key=lambda thread: thread.ident in _reused, default=None)
    else:
        donor = [None, *others][run.choose(1 + len(others))]
    if donor is None:
        return None
    _reused.append(donor.ident)
    life = _holders.pop(donor)
    run.wait_or_abandon(site, life, life.reading)
    run.describe(f"to reuse the id of {donor.label}")
    return donor.ident


def assign(state: ThreadState, life: Resource, used: int | None) -> None:
    """The kernel's own ids are not used again."""
    state.ident = used or _FIRST + state.number
    state.instance._ident, state.instance._native_id = _watched(state), _FIRST + state.number
    if current.run.is_on(_mode(state.name)):
        _holders[state] = life
    if _owners:
        current.run.turn_on(_mode(state.name))
        for lock in Lock.instances.values():
            if lock.recursive and lock.owner and lock.owner.ident == used:
                lock.owner = state


def note_locks_left(state: ThreadState) -> None:
    """The thread ends without having released all that it took."""
    if any(lock.recursive and lock.owner is state for lock in Lock.instances.values()):
        _owners.append(state)
        for thread in current.run.threads[1:]:
            current.run.turn_on(_mode(thread.name))


def may_pass_on(life: Resource) -> bool:
    """Whether a later thread could get the id of this one."""
    return life in _holders.values()


def _watched(state: ThreadState) -> Ident:
    ident = Ident(state.ident)
    ident.thread_name = state.name
    return ident


def own_state() -> ThreadState:
    """A finaliser that asks which thread it is in has to be tried in each."""
    run = current.run
    run.use_own("threading:current_thread", (THREADS, WHOLE, False))
    return run.thread


@models("_thread", "get_ident")
def _ident(_site: Site, function: Callable[[], int], /) -> int:
    current.run.teach(THREADS_ARE_NAMED)
    state = own_state()
    if not state.number:
        return function()
    _look_at(state.name)
    return state.ident if state.name in _looked_at else _watched(state)


@models("_thread", "get_native_id")
def _native_id(_site: Site, function: Callable[[], int], /) -> int:
    current.run.teach(THREADS_ARE_NAMED)
    number = current.run.thread.number
    return _FIRST + number if number else function()


def ident_of(state: ThreadState) -> int:
    return state.ident if state.number else int(state.instance._ident)
