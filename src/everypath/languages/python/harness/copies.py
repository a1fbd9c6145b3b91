"""Makes a concurrency test of any test, by running copies of its body at once."""

import gc
import inspect
import os
import threading
from collections.abc import Callable, Sequence
from functools import partial, wraps
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from everypath.languages.python.heap import identity
from everypath.languages.python.heap.flags import RunAborted
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.memory.accesses import hooked
from everypath.languages.python.runtime import current
from everypath.model.traces import Trace

Body = Callable[..., object]

SITE = "the test"
_MAX_OBJECTS = 20_000


def in_copies(body: Body, count: int, failed: Callable[[BaseException], object]) -> Body:
    if inspect.iscoroutinefunction(body):
        return body

    @wraps(body)
    def run_all(*args: Any, **kwargs: Any) -> None:
        run_copies([body] * count, args, kwargs, failed)

    return run_all


def run_copies(
    bodies: Sequence[Body],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    failed: Callable[[BaseException], object],
    iterations: int = 1,
) -> None:
    """They share the arguments, but for those that pytest-run-parallel makes each thread's own."""
    barrier = threading.Barrier(len(bodies)) if iterations > 1 else None

    def run_copy(body: Body, rounds: list[dict[str, Any]]) -> None:
        try:
            for iteration, arguments in enumerate(rounds):
                if barrier and iteration:
                    hooked(barrier.wait, SITE)()
                hooked(body, SITE)(*args, **arguments)
        except RunAborted:
            raise
        except BaseException as error:
            failed(error)

    threads = []
    for index, body in enumerate(bodies):
        rounds = [_own(kwargs, index, len(bodies), number) for number in range(iterations)]
        target = partial(run_copy, body, rounds)
        threads.append(threading.Thread(target=target, name=f"copy {index + 1}"))
    run = current.run
    # Copies that compare their values are meant to meet in a fixture.
    if trace := "thread_comp" not in kwargs and run.record.trace:
        run.once_over.append(noting := partial(_note_fixtures, trace, kwargs))
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if trace:
        run.once_over.remove(noting)


def _own(arguments: dict[str, Any], index: int, count: int, iteration: int) -> dict[str, Any]:
    numbers = {"thread_index": index, "iteration_index": iteration, "num_parallel_threads": count}
    own: dict[str, Any] = {name: numbers[name] for name in numbers if name in arguments}
    with Unpatched():
        for name in arguments.keys() & {"tmp_path", "tmpdir"}:
            # A fixture that has put files there expects the test to find them.
            if all(entry.startswith("copy-") for entry in os.listdir(arguments[name])):
                own[name] = arguments[name] / f"copy-{index + 1}{f'-{iteration}' * bool(iteration)}"
                os.makedirs(own[name], exist_ok=True)
    return arguments | own


def _note_fixtures(trace: Trace, arguments: dict[str, Any]) -> None:
    """By these a report tells a race on a fixture from one in the code under test."""
    trace.fixtures = {}
    pending, seen = [(value, name) for name, value in arguments.items()], set()
    for value, name in pending:
        kind = type(value)
        if id(value) in seen or issubclass(kind, type | ModuleType | FrameType | CodeType):
            continue
        seen.add(id(value))
        for numbers in (identity.object_numbers, identity.namespace_numbers):
            if id(value) in numbers:
                trace.fixtures.setdefault(numbers[id(value)], name)
        # pytest's own objects lead to everything, and so do a function's globals.
        if len(pending) < _MAX_OBJECTS and not str(kind.__module__).startswith("_pytest."):
            inner = (value.__closure__ or ()) if kind is FunctionType else gc.get_referents(value)
            pending += [(each, name) for each in inner]
