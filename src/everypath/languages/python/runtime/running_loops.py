"""asyncio keeps its running loop per real thread, so each greenlet has to take its own along."""

import sys
from collections.abc import Callable


def set_aside() -> Callable[[], None] | None:
    """Clear this thread's running loop, if it has one. Returns what puts it back."""
    native = sys.modules.get("_asyncio")
    if native is None:
        return None
    # A loop sets its hooks a little before it counts as running, and keeps them a little longer.
    loop, hooks = native._get_running_loop(), sys.get_asyncgen_hooks()
    if loop is None and hooks[0] is None:
        return None
    task = None
    # From 3.14 the current task is kept per thread too, rather than per loop.
    if loop is not None and sys.version_info >= (3, 14):
        task = native._swap_current_task(loop, None)
    native._set_running_loop(None)
    sys.set_asyncgen_hooks(None, None)

    def put_back() -> None:
        native._set_running_loop(loop)
        sys.set_asyncgen_hooks(*hooks)
        if task is not None:
            native._swap_current_task(loop, task)

    return put_back
