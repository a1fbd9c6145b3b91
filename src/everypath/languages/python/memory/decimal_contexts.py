"""Arithmetic on decimals uses its thread's context with no hook, so sharing one is a limit."""

import sys
from typing import Any

from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.memory.accesses import invoke
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import Site
from everypath.model.limits import LimitKind

# By context: the thread that computes with it.
_users: dict[int, int] = per_run({}, "settled")


@models("decimal _decimal", "getcontext setcontext")
def _current_context(_site: Site, function: Any, /, *args: Any) -> Any:
    result = invoke(function, args, {})
    context = sys.modules["_decimal"].getcontext()
    _check(context)
    _users[object_number(context)] = current.run.thread.number
    return result


def _check(context: object) -> None:
    run = current.run
    user = run.threads[_users.get(object_number(context), run.thread.number)]
    if user is not run.thread and live.watching and not run.alone:
        run.limit(LimitKind.UNMODELLED, "a thread uses the decimal context of another")


def check_field(owner: object, writes: bool) -> None:
    """An attribute of a C object is about to be used."""
    if type(owner).__module__ == "decimal" and type(owner).__name__ == "Context":
        _check(owner)
        # Each thread copies this one when it first computes.
        if writes and owner is sys.modules["_decimal"].DefaultContext and not current.run.alone:
            message = "decimal's default context is changed while other threads could be copying it"
            current.run.limit(LimitKind.UNMODELLED, message)
