"""A worker's side of the orders that a coordinator gives."""

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from everypath.model.executors import Executor
from everypath.model.targets import Options
from everypath.search.slices import SlicedSearch
from everypath.search.units import Unit
from everypath.workers.inventory import Surveyor
from everypath.workers.messages import End, next_order, send
from everypath.workers.pipes import Pipes


def send_inventory(surveyor: Surveyor, epoch: tuple[str, ...], descriptor: int) -> None:
    """For a fork that is then thrown away, since runs must meet these imports in their own way."""
    for name in epoch:
        with suppress(BaseException):
            import_module(name)
    send(descriptor, surveyor.take())


def serve_units(
    executor: Executor, options: Options, pipes: Pipes, has_order: Callable[[], bool]
) -> None:
    search = SlicedSearch(executor, options)
    while not isinstance(order := next_order(pipes.orders), End):
        # A recall ends a slice just by waiting in the pipe, and is then skipped here.
        if isinstance(order, Unit):
            send(pipes.messages, search.work(order, has_order))
