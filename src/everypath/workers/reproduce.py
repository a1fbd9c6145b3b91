"""Repeats, in a new process on this machine, what a worker or a checkpoint says has happened."""

from contextlib import closing
from dataclasses import replace

from everypath.model.limits import Limit, LimitKind
from everypath.model.plans import Plan
from everypath.model.results import Failure, Result
from everypath.search.storage.cases import Case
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
        again = _replay(job, name, failure.plan, signature, lambda: False).failures
        if again and again[0].signature == signature:
            seen[signature] = replace(again[0], race=failure.race, last_branch=failure.last_branch)
        else:
            message = (
                f"a run failed elsewhere, but not when it was repeated here: {failure.message}"
            )
            limits.append(Limit(LimitKind.UNCONFIRMED, message))
    return seen, tuple(limits)


def is_fatal(job: Job, name: str, loss: Loss, cancelled: Cancelled) -> bool:
    """Whether the run was to blame, and not something that kills processes there, or here."""
    plan = loss.plan
    tries = range(1 if loss.is_stuck else 2)
    return plan is not None and all(
        _replay(job, name, plan, "", cancelled).fatal_plan for _ in tries
    )


def survey(job: Job, order: Begin, cancelled: Cancelled) -> Manifest:
    with closing(LocalPool(job, 1, cancelled)) as pool:
        manifest = pool.begin(order)
        pool.end()
    return manifest


def _replay(job: Job, name: str, plan: Plan, signature: str, cancelled: Cancelled) -> Result:
    target = replace(job.target, name=name)
    case = Case(target, job.options, plan, signature, "")
    [result] = serial.run(replace(job, target=target, case=case), lambda *_: None, cancelled)
    return result
