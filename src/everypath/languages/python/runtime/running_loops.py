"""asyncio keeps its running loop per real thread, so each greenlet has to take its own along."""

import sys
from collections.abc import Callable


def set_aside() -> Callable[[], None] | None:
    """Clear this thread's running loop, if it has one. Returns what puts it back."""
    native = sys.modules.get("_asyncio")
    loop = native._get_running_loop() if native else None
    if native is None or loop is None:
        return None
    hooks = sys.get_asyncgen_hooks()
    # From 3.14 the current task is kept per thread too, rather than per loop.
    task = native._swap_current_task(loop, None) if sys.version_info >= (3, 14) else None
    native._set_running_loop(None)
    sys.set_asyncgen_hooks(None, None)

    def put_back() -> None:
        native._set_running_loop(loop)
        sys.set_asyncgen_hooks(*hooks)
        if task is not None:
            native._swap_current_task(loop, task)

    return put_back
