"""Makes a concurrency test of any test, by running copies of its body at once."""

import inspect
import os
import threading
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from everypath.languages.python.heap.flags import RunAborted
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.memory.accesses import hooked

_SITE = "the test"


def in_copies(
    body: Callable[..., object], count: int, failed: Callable[[BaseException], object]
) -> Callable[..., object]:
    """The copies share the body's arguments, but each gets a folder of its own in `tmp_path`."""
    if inspect.iscoroutinefunction(body):
        return body

    def run_copy(args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        try:
            hooked(body, _SITE)(*args, **kwargs)
        except RunAborted:
            raise
        except BaseException as error:
            failed(error)

    @wraps(body)
    def run_all(*args: Any, **kwargs: Any) -> None:
        threads = [
            threading.Thread(
                target=partial(run_copy, args, _with_own_folder(kwargs, number)),
                name=f"copy {number}",
            )
            for number in range(1, count + 1)
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    return run_all


def _with_own_folder(arguments: dict[str, Any], number: int) -> dict[str, Any]:
    own = {}
    with Unpatched():
        for name in arguments.keys() & {"tmp_path", "tmpdir"}:
            # A fixture that has put files there expects the test to find them.
            if all(entry.startswith("copy-") for entry in os.listdir(arguments[name])):
                own[name] = arguments[name] / f"copy-{number}"
                os.makedirs(own[name], exist_ok=True)
    return arguments | own
