"""Repeats, in a new process on this machine, what a worker or a checkpoint says has happened."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace

from everypath.model.limits import Limit, LimitKind
from everypath.model.options import Options
from everypath.model.results import Failure, Result
from everypath.search.failures.anchors import SavedFailure
from everypath.search.replay import Replay
from everypath.workers import serial
from everypath.workers.local import LocalPool
from everypath.workers.manifest import Manifest
from everypath.workers.messages import Begin, Job
from everypath.workers.supervisor import Cancelled, Loss


def retrace(
    job: Job, name: str, failures: dict[str, Failure | None]
) -> tuple[dict[str, Failure | None], tuple[Limit, ...]]:
    """The failures with traces of this machine's files, and a limit for each that is not seen."""
    seen: dict[str, Failure | None] = dict.fromkeys(failures)
    limits = []
    for signature, failure in failures.items():
        if failure is None:
            continue
        again = _replay(job, name, SavedFailure(failure.plan, signature)).failures
        if again and again[0].signature == signature:
            seen[signature] = replace(
                again[0], race=failure.race, last_branch=failure.last_branch, gil=failure.gil
            )
        else:
            limits.append(_unconfirmed(failure.message))
    return seen, tuple(limits)


def find_again(
    job: Job, name: str, failures: Iterable[SavedFailure]
) -> tuple[dict[str, Failure | None], tuple[Limit, ...]]:
    """A checkpoint's failures by signature, and a limit for each that is not found."""
    found: dict[str, Failure | None] = {}
    limits = []
    for saved in failures:
        result = _replay(job, name, saved, job.options)
        if result.same_failure:
            found[result.failures[0].signature] = result.failures[0]
        else:
            limits.append(_unconfirmed(saved.message))
    return found, tuple(limits)


def is_fatal(job: Job, name: str, loss: Loss, cancelled: Cancelled) -> bool:
    """Whether the run was to blame, and not something that kills processes there, or here."""
    plan = loss.plan
    tries = range(1 if loss.is_stuck else 2)
    return plan is not None and all(
        _replay(job, name, SavedFailure(plan), None, cancelled).fatal_plan for _ in tries
    )


def survey(job: Job, order: Begin, cancelled: Cancelled) -> Manifest:
    with closing(LocalPool(job, 1, cancelled)) as pool:
        manifest = pool.begin(order)
        pool.end()
    return manifest


def _unconfirmed(message: str) -> Limit:
    text = f"a run failed elsewhere, but not when it was repeated here: {message}"
    return Limit(LimitKind.UNCONFIRMED, text)


def _replay(
    job: Job,
    name: str,
    saved: SavedFailure,
    search: Options | None = None,
    cancelled: Cancelled = lambda: False,
) -> Result:
    target = replace(job.target, name=name)
    job = replace(job, target=target, replay=Replay(saved, str(target), search))
    [result] = serial.run(job, lambda *_: None, cancelled)
    return result
