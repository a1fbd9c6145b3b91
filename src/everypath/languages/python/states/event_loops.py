"""Describes the objects of C's that an asyncio event loop is made of."""

from _socket import socket
from gc import get_referents
from typing import Any, Final

from everypath.languages.python.heap.kinds import class_mro, traits_of
from everypath.languages.python.states.walks import Describer, Walk

_FIELDS: Final = """_state _result _exception _cancel_message _log_traceback _loop
    _asyncio_future_blocking _must_cancel _log_destroy_pending _fut_waiter _coro""".split()


def _is_default_name(part: object) -> bool:
    """Its number goes on from the tasks of earlier runs. An integer is that number alone."""
    return type(part) is int or (type(part) is str and part.removeprefix("Task-").isdigit())


def _future(walk: Walk, value: Any) -> object:
    """The fields say which is which. The other parts are callbacks, contexts and exceptions."""
    members = {n: m for cls in class_mro(traits_of(value).base)[::-1] for n, m in vars(cls).items()}
    fields = [members[name].__get__(value) for name in _FIELDS if name in members]
    fields += [members["cancelling"](value)] if "cancelling" in members else []
    callbacks = members["_callbacks"].__get__(value) or ()
    parts = [each for each in get_referents(value) if not _is_default_name(each)]
    return walk.of(fields), [walk.of(each) for each in callbacks], walk.of(parts)


def _holder(walk: Walk, value: Any) -> object:
    return walk.of(get_referents(value))


def _socket(_walk: Walk, value: Any) -> object:
    """What its descriptor stands for is among the run's tables."""
    return socket.__repr__(value), socket.gettimeout(value)


def _poller(_walk: Walk, value: Any) -> object:
    return value.closed or value.fileno()


BY_NAME: Final[dict[str, Describer]] = {
    "_asyncio.Future": _future,
    "_asyncio.Task": _future,
    **dict.fromkeys(["_asyncio.FutureIter", "_asyncio.TaskStepMethWrapper"], _holder),
    "builtins.TaskStepMethWrapper": _holder,
    "_socket.socket": _socket,
    "select.epoll": _poller,
}
