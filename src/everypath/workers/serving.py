"""A worker's side of the orders that a coordinator, the debugger or a page gives."""

import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from tempfile import TemporaryFile

from everypath.languages.python.sandbox.interception import real
from everypath.model.errors import CaseError, TargetError
from everypath.model.executors import Executor
from everypath.model.options import Options
from everypath.model.plans import Plan
from everypath.search.parallel.coordinator import Recall
from everypath.search.parallel.messages import WorkUnit
from everypath.search.parallel.worker import SlicedSearch
from everypath.workers.manifest import Manifest, Surveyor, may_bring_files
from everypath.workers.messages import Begin, End, Ready, Refused, Seen, next_order, send
from everypath.workers.pipes import Pipes


def manifest_in(preloaded_modules: tuple[str, ...], surveyor: Surveyor) -> Manifest:
    """The modules are imported in a fork, so that this process's own state stays as it is."""
    if not may_bring_files(preloaded_modules):
        return surveyor.take()
    with TemporaryFile() as answer:
        if (pid := real.fork()) == 0:
            try:
                for name in preloaded_modules:
                    with suppress(BaseException):
                        import_module(name.lstrip("=+?"))  # those say how the runs import it
                pickle.dump(surveyor.take(), answer)
                answer.flush()
            finally:
                os._exit(0)
        os.waitpid(pid, 0)
        answer.seek(0)
        try:
            manifest: Manifest = pickle.load(answer)
        except (EOFError, pickle.UnpicklingError):
            raise TargetError("a module that its runs import ended the process.") from None
    return manifest


def serve_orders(
    ready: Ready, options: Options, pipes: Pipes, has_order: Callable[[], bool], executor: Executor
) -> None:
    send(pipes.messages, ready)
    search = SlicedSearch(executor, options)
    while not isinstance(order := next_order(pipes.orders), End):
        # A slice ends once any order is waiting in the pipe, so a recall needs no handling here.
        if isinstance(order, WorkUnit):
            send(pipes.messages, search.work(order, has_order))
        elif isinstance(order, Plan):
            from everypath.workers.debug_server import debug_run

            send(pipes.messages, Seen(debug_run(executor, order)))
        elif not isinstance(order, Begin | Recall):
            try:
                send(pipes.messages, order.answer(executor))
            except CaseError as error:
                send(pipes.messages, Refused(error))
