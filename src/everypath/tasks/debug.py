"""Opens PET files, a Python test or a saved case in the temporal debugger."""

import os
from collections.abc import Sequence
from pathlib import Path

from everypath.model.errors import CaseError, TargetError
from everypath.model.graphs import Program
from everypath.model.machines import Machine
from everypath.model.plans import Plan
from everypath.model.targets import Options
from everypath.search import cases
from everypath.tasks.replay import check_case
from everypath.tasks.targets import grouped, resolve
from everypath.temporal.stacks import TemporalStack
from everypath.workers.messages import Job


def open_stack(
    texts: Sequence[str], options: Options, import_path: tuple[str, ...] = ()
) -> TemporalStack:
    """Close its machine afterwards. A case brings its own options."""
    [[text, *others], *rest] = grouped(texts)
    if rest:
        raise TargetError("debug takes .pet files, one test, or one case.")
    try:
        if text.endswith(".json"):
            case = cases.load(Path(text))
            check_case(case, has_function=False)
            job, plan = Job(case.target, case.options, case.directory, case.hash_seed), case.plan
        else:
            target, *more = resolve(text, (), import_path, tuple(others))
            if more:
                raise TargetError("it has several test files. Name one test, as file.py::name.")
            job, plan = Job(target, options, os.getcwd()), None
    except (CaseError, TargetError) as error:
        raise TargetError(f"{text}: {error}") from None
    return TemporalStack(_machine(job, plan))


def stack_on(program: Program) -> TemporalStack:
    """For a PET program that need not be in files."""
    from everypath.languages.pet.machine import PetMachine

    return TemporalStack(PetMachine(program, None))


def _machine(job: Job, plan: Plan | None) -> Machine:
    if job.target.language == "pet":
        from everypath.languages.pet.machine import PetMachine
        from everypath.languages.pet.programs import load

        paths = (job.target.path, *job.target.others)
        return PetMachine(load([os.path.relpath(Path(job.directory, p)) for p in paths]), plan)
    from everypath.languages.python.stepping.machine import PythonMachine
    from everypath.workers.observers import HostObserver

    observer = HostObserver(job)
    try:
        return PythonMachine(observer, plan)
    except BaseException:
        observer.close()
        raise
