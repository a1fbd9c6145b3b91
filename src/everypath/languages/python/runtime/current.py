"""The run under way. It is global because hooks ask for it millions of times."""

from everypath.languages.python.heap.flags import live
from everypath.languages.python.runtime.execution import Execution

run: Execution


def run_if_on() -> Execution | None:
    return run if live.on else None  # noqa: F821
