"""Shares one search among workers in this process. A seed picks their order and mishaps."""

import pickle
from dataclasses import replace
from random import Random

from everypath.model.options import Options
from everypath.search.parallel.coordinator import Coordinator, Snapshot
from everypath.search.parallel.messages import WorkUnit
from everypath.search.parallel.worker import SlicedSearch

from .executor import ToyExecutor


def copied(message):
    return pickle.loads(pickle.dumps(message))


def share(program, workers, seed=0, mishaps=0.0, executor=ToyExecutor, **options):
    """The result, and an executor whose log has the runs of every report that was counted."""
    random = Random(seed)
    options = Options(**{"time": float("inf"), **options})
    counted = ToyExecutor(program)
    executors, loans = {}, {}

    def hire():
        worker = SlicedSearch(own := executor(program), options)
        executors[worker] = own
        coordinator.join(worker)

    def begin(snapshot):
        loans.clear()
        return Coordinator(options, copied(snapshot))

    coordinator = begin(Snapshot())
    while not coordinator.over:
        while coordinator.workers < workers:
            hire()
        loans.update((w, order) for w, order in coordinator.orders() if isinstance(order, WorkUnit))
        worker = random.choice(list(loans))
        unit = copied(loans.pop(worker))
        # Slices end by the seed alone, never by the clock.
        unit = replace(unit, seconds=0 if unit.root else float("inf"))
        log = executors[worker].log
        before = len(log)
        report = worker.work(unit, lambda: random.random() < 0.3)
        if random.random() < mishaps:
            coordinator.leave(worker)
        elif random.random() < mishaps / 2:
            coordinator = begin(coordinator.snapshot())
        else:
            counted.log += log[before:]
            coordinator.settle(worker, copied(report))
    return coordinator.result("toy"), counted, coordinator.snapshot()
