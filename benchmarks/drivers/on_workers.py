"""Proves slowed.py, or a target, on WORKERS workers, and prints as JSON what that took.

Usage: on_workers.py WORKERS [local] [TARGET ARGUMENT...]

The coordinator and the workers are the real ones. The one change is that the first unit is held
back until every worker has started, so that the search can be timed apart from that.
"""

import json
import os
import sys
import time
from pathlib import Path

from everypath.model.options import Options, Strategy
from everypath.search.parallel.coordinator import Coordinator
from everypath.tasks.explore import explore
from everypath.workers.local import LocalPool
from everypath.workers.placement import Placement

HERE = Path(__file__).resolve().parent


def main(workers: int, cluster: str | None, target: str, *arguments: str) -> None:
    orders, settle, begin = Coordinator.orders, Coordinator.settle, LocalPool.begin
    clocks: list[tuple[float, float]] = []
    slices: list[float] = []

    def held_orders(coordinator):
        if not clocks and coordinator.workers == workers:
            clocks.extend([(time.monotonic(), time.process_time())] * 2)
        return orders(coordinator) if clocks else ()

    def timed_settle(coordinator, worker, report):
        settle(coordinator, worker, report)
        slices.append(report.seconds)
        clocks[1] = time.monotonic(), time.process_time()

    def begin_all(pool, order):
        manifest = begin(pool, order)
        pool.grow()
        return manifest

    Coordinator.orders, Coordinator.settle = held_orders, timed_settle
    if cluster is None:
        LocalPool.begin = begin_all
    [result] = explore(
        [target],
        Options(exhaustive=True, strategy=Strategy(os.environ.get("STRATEGY", "dpor"))),
        arguments=arguments,
        import_path=(str(HERE.parent / "programs"),) if target.endswith(".py") else (),
        placement=Placement(workers, cluster, send=("PROGRAM", "N", "SLEEP") if cluster else ()),
    )
    (began, cpu_before), (ended, cpu_after) = clocks or [(0, 0), (result.seconds, 0)]
    figures = {
        "verdict": result.verdict,
        "message": result.message,
        "runs": result.runs,
        "states": result.states,
        "redundant_runs": result.redundant_runs,
        "seconds": ended - began,
        "coordinator_cpu": cpu_after - cpu_before,
        "slices": len(slices),
        "busy": sum(slices) / workers / (ended - began or 1),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    count, *rest = sys.argv[1:]
    dask = rest.pop(0) if rest[:1] == ["local"] else None
    main(int(count), dask, *(rest or [str(HERE / "slowed.py")]))
