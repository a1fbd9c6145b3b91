"""Opens PET files, a Python test or a saved case in the temporal debugger."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from everypath.model.debug.machines import Machine
from everypath.model.errors import CaseError, TargetError
from everypath.model.flow.graphs import Program
from everypath.model.options import Options
from everypath.search.failures.recheck import Change, Recheck
from everypath.search.storage import cases
from everypath.tasks.replay import check_case
from everypath.tasks.targets import grouped, resolve
from everypath.temporal.stacks import TemporalStack
from everypath.workers.messages import Job


def open_stack(
    texts: Sequence[str],
    options: Options,
    import_path: tuple[str, ...] = (),
    warn: Callable[[str], None] | None = None,
) -> TemporalStack:
    """Close its machine afterwards. A case brings its own options; `warn` says if it is stale."""
    [[text, *others], *rest] = grouped(texts)
    if rest:
        raise TargetError("debug takes .pet files, one test, or one case.")
    try:
        if text.endswith(".json"):
            case = cases.load(Path(text))
            check_case(case, has_function=False)
            options = replace(case.options, outside=case.options.outside or options.outside)
            job = Job(case.target, options, case.directory, case.hash_seed, case)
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
    plan = job.case.plan if job.case else None

    def recheck(ask: Callable[[Recheck], Change]) -> None:
        # A run that crashed has no signature, and is not one to repeat unasked.
        if warn and job.case and job.case.signature:
            change = ask(Recheck(job.case.plan, job.case.signature))
            if change.words:
                warn(change.words)

    if job.target.language == "pet":
        from everypath.languages.pet.executor import PetExecutor
        from everypath.languages.pet.machine import PetMachine
        from everypath.languages.pet.programs import load

        paths = (job.target.path, *job.target.others)
        program = load([os.path.relpath(Path(job.directory, path)) for path in paths])
        recheck(lambda question: question.answer(PetExecutor(program, job.options)))
        return PetMachine(program, plan)
    from everypath.languages.python.observers.debugger.machine import PythonMachine
    from everypath.workers.debug_client import DebugClient

    observer = DebugClient(job)
    try:
        recheck(observer.recheck)
        return PythonMachine(observer, plan)
    except BaseException:
        observer.close()
        raise
