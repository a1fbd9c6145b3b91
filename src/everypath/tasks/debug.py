"""Opens PET files, a Python test or a saved case in the temporal debugger."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from everypath.model.debug.machines import Machine
from everypath.model.errors import CaseError, TargetError
from everypath.model.flow.graphs import Program
from everypath.model.options import Options
from everypath.model.plans import Plan
from everypath.search.replay import Replay, Replayed
from everypath.search.storage import cases
from everypath.tasks.replay import check_case, replay_of
from everypath.tasks.targets import grouped, resolve
from everypath.temporal.stacks import TemporalStack
from everypath.workers.messages import Job


def open_stack(
    texts: Sequence[str],
    options: Options,
    import_path: tuple[str, ...] = (),
    warn: Callable[[str], None] | None = None,
) -> TemporalStack:
    """Close its machine afterwards. A case brings its own options; `warn` hears what changed."""
    [[text, *others], *rest] = grouped(texts)
    if rest:
        raise TargetError("debug takes .pet files, one test, or one case.")
    try:
        if text.endswith(".json"):
            case = cases.load(Path(text))
            check_case(case, has_function=False)
            options = replace(case.options, outside=case.options.outside or options.outside)
            job = Job(case.target, options, case.directory, case.hash_seed, replay_of(case))
        else:
            target, *more = resolve(text, (), import_path, tuple(others))
            if more:
                raise TargetError("it has several test files. Name one test, as file.py::name.")
            job = Job(target, options, os.getcwd())
    except (CaseError, TargetError) as error:
        raise TargetError(f"{text}: {error}") from None
    return TemporalStack(_machine(job, warn))


def stack_on(program: Program) -> TemporalStack:
    """For a PET program that need not be in files."""
    from everypath.languages.pet.machine import PetMachine

    return TemporalStack(PetMachine(program, None))


def _machine(job: Job, warn: Callable[[str], None] | None) -> Machine:
    def find_plan(answer: Callable[[Replay], Replayed]) -> Plan | None:
        if job.replay is None:
            return None
        if not job.replay.saved.signature:  # it crashed, so it is not repeated unasked
            return job.replay.saved.plan
        result, plan = answer(job.replay)
        if warn and not result.same_failure:
            others = [f"the case now fails in another way: {f.message}" for f in result.failures]
            warn(others[0] if others else result.message)
        return plan

    if job.target.language == "pet":
        from everypath.languages.pet.executor import PetExecutor
        from everypath.languages.pet.machine import PetMachine
        from everypath.languages.pet.programs import load

        paths = (job.target.path, *job.target.others)
        program = load([os.path.relpath(Path(job.directory, path)) for path in paths])
        executor = PetExecutor(program, job.options)
        return PetMachine(program, find_plan(lambda request: request.answer(executor)))
    from everypath.languages.python.observers.debugger.machine import PythonMachine
    from everypath.workers.debug_client import DebugClient

    observer = DebugClient(job)
    try:
        return PythonMachine(observer, find_plan(observer.replay))
    except BaseException:
        observer.close()
        raise
