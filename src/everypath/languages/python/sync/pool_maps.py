"""`ThreadPoolExecutor.map`.

Its iterator cancels the remaining jobs when it is dropped. With the real one, a run has to track
every death. This one gives up if it is dropped early, or if only our own tables may keep it alive.
"""

from collections.abc import Iterator
from typing import Any

from everypath.languages.python.heap import guards
from everypath.languages.python.heap.flags import live
from everypath.languages.python.memory import callbacks
from everypath.languages.python.memory.accesses import hooked
from everypath.languages.python.memory.declining import DECLINED
from everypath.languages.python.memory.iteration import iterate
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current
from everypath.languages.python.sync import futures
from everypath.languages.python.sync.claims import is_timeout
from everypath.languages.python.sync.future_groups import deadline_of, seconds_until
from everypath.languages.python.sync.pools import Pool, call_method, is_covered
from everypath.model.accesses import Site


@models(f"{futures.MODULE}.Executor", "map")
def _map(site: Site, _function: Any, pool: Any, job: Any, /, *sources: Any, **options: Any) -> Any:
    timeout = options["timeout"]
    if options.get("buffersize") is not None or not is_covered(pool):
        return DECLINED
    if not is_timeout(timeout):
        Pool.code.give_up()
    deadline, submitted = deadline_of(timeout), []
    for args in iterate(hooked(zip, f"{site}:zip()")(*sources), f"{site}:for"):
        submitted.append(call_method(pool, "submit", site, job, *args))
    claim = guards.claimed.get(id(pool))
    if submitted and type(claim) is not Pool:
        Pool.code.give_up()
    return _results(site, claim, submitted[::-1], deadline)


def _results(site: Site, pool: Any, waiting: list[Any], deadline: int | None) -> Iterator[Any]:
    run = current.run
    try:
        while waiting:
            results = [call_method(waiting[-1], "result", site, seconds_until(deadline))]
            waiting.pop()
            if callbacks.open_calls:
                callbacks.leave()
            if waiting and pool.is_closed and not _has_joined(pool):
                Pool.code.give_up()
            pool.suspended += bool(waiting)
            try:
                yield results.pop()
            finally:
                pool.suspended -= bool(waiting)
    except GeneratorExit:
        if waiting and live.on and current.run is run and not (run.over or _has_joined(pool)):
            Pool.code.give_up()
        raise
    except BaseException:
        # The one that has just been waited for goes first.
        for future in waiting[-1:] + waiting[:-1] if not run.over else ():
            call_method(future, "cancel", site)
        raise


def _has_joined(pool: Pool) -> bool:
    joined = current.run.thread.joined
    return all(life.state and life.state.done and joined & life.state.bit for life in pool.lives)
