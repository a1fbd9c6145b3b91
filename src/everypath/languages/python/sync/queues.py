"""queue.SimpleQueue, which is written in C."""

from functools import partial
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory.accesses import save_for_undo
from everypath.languages.python.memory.native_calls import STORING
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.sync.channels import Channel
from everypath.model.accesses import Site

_QUEUE = "_queue.SimpleQueue"


def _class_of(queue: Any) -> Any:
    """Each import of the module makes a class of its own, and an `Empty` of its own."""
    return traits_of(queue).base


class _Items(Channel):
    def __init__(self, queue: Any) -> None:
        save_for_undo(queue)
        super().__init__(queue, _class_of(queue).qsize(queue))


@models(_QUEUE, "put put_nowait")
def _put(site: Site, method: Any, /, item: Any, block: Any = True, timeout: Any = None) -> None:
    items = _Items.of(method.__self__)
    items.change_tail(site)
    items.add()
    _class_of(method.__self__).put(method.__self__, item)


@models(_QUEUE, "get")
def _get(site: Site, method: Any, /, block: Any = True, timeout: Any = None) -> Any:
    items, timeout = _Items.of(method.__self__), inputs.plain(timeout)
    if block and timeout is not None and timeout < 0:
        raise ValueError("'timeout' must be a non-negative number")
    items.get(site, timeout if block else 0)
    return _class_of(method.__self__).get_nowait(method.__self__)


@models(_QUEUE, "empty qsize")
def _inspect(site: Site, method: Any, /) -> Any:
    _Items.of(method.__self__).read(site)
    return method()


declare(_QUEUE, {"get_nowait": partial(_get, block=False), "*": STORING})
