"""Explores targets, and saves a case for each failure."""

import os
import shlex
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from typing import TypeAlias

from everypath.model.errors import EverypathError, TargetError
from everypath.model.options import Options
from everypath.model.results import Result, Verdict
from everypath.model.targets import Target
from everypath.search.failures.anchors import SavedFailure
from everypath.search.storage import cases
from everypath.system.secrets.known import masked_name
from everypath.tasks.targets import grouped, resolve
from everypath.workers import serial
from everypath.workers.messages import Job
from everypath.workers.placement import Placement
from everypath.workers.supervisor import Cancelled

_ALONE = Placement()
# Targets, options, the program's arguments, its import path and its hash seed.
_Command: TypeAlias = tuple[Sequence[str], Options, tuple[str, ...], tuple[str, ...], int | None]
_Runner: TypeAlias = Callable[[Job, serial.OnProgress, Cancelled], Generator[Result, None, None]]


def explore(
    texts: Sequence[str],
    options: Options,
    *,
    arguments: tuple[str, ...] = (),
    import_path: tuple[str, ...] = (),
    single: bool = False,
    placement: Placement = _ALONE,
    cover: str | None = None,
    progress: serial.OnProgress = lambda target, progress: None,
    cancelled: Cancelled = lambda: False,
) -> Generator[Result, None, None]:
    """One result for each test, as it ends; and one for each target that cannot be opened.

    The profile `cover` is written after the last, and a ProfileError says if it cannot be.
    """
    options = replace(options, covers=cover is not None)
    hash_seed = chosen_hash_seed()
    command = texts, options, arguments, import_path, hash_seed
    with covering(cover) as covered, ExitStack() as stack:
        try:
            run = stack.enter_context(_runner(placement, command))
        except EverypathError as error:
            yield covered(Result(" ".join(texts), Verdict.ERROR, message=str(error)), None)
            return
        for text, *others in grouped(texts):
            try:
                targets = resolve(text, arguments, import_path, tuple(others))
                if single and len(targets) > 1:
                    raise TargetError("it has several test files. Name one test, as file.py::name.")
            except TargetError as error:
                yield covered(Result(text, Verdict.ERROR, message=str(error)), None)
                continue
            for target in targets:
                job = Job(target, options, os.getcwd(), hash_seed, single=single)
                with closing(run(job, progress, cancelled)) as results:
                    yield from (covered(with_cases(result, job), target) for result in results)


def explore_function(
    function: Callable[..., object],
    target: Target,
    options: Options,
    placement: Placement = _ALONE,
    cover: str | None = None,
) -> Result:
    """Explore a function of this process in forks of it, which keep this process's hash seed."""
    options = replace(options, covers=cover is not None)
    job = Job(target, options, os.getcwd(), cases.own_hash_seed(), function=function)
    with covering(cover) as covered:
        return covered(with_cases(run_live(job, placement), job), target)


def run_live(job: Job, placement: Placement) -> Result:
    """The result of a job on a function of this process. No case is saved."""
    target, hash_seed = job.target, job.hash_seed
    command = [str(target)], job.options, (), target.import_path, hash_seed
    try:
        if placement.cluster:
            raise TargetError("a function cannot be sent to a cluster. Name it as file.py::name.")
        if placement.checkpoint and hash_seed is None:
            raise TargetError(
                "the next process would order sets differently, so it could not resume this "
                "search. Set PYTHONHASHSEED, or name the test as file.py::name."
            )
        with _runner(placement, command) as run:
            [result] = run(job, lambda target, progress: None, lambda: False)
    except EverypathError as error:
        return Result(str(job.target), Verdict.ERROR, message=str(error))
    return result


@contextmanager
def covering(path: str | None) -> Iterator[Callable[[Result, Target | None], Result]]:
    """Gives a function that adds a result to the profile at that path, and returns it."""
    if path is None:
        yield lambda result, target: result
        return
    from everypath.tasks.reached import Reach

    reach = Reach(path)

    def covered(result: Result, target: Target | None) -> Result:
        reach.add(result, target)
        return result

    yield covered
    reach.write()


@contextmanager
def _runner(placement: Placement, command: _Command) -> Iterator[_Runner]:
    if not placement.needs_coordinator:
        yield serial.run
        return
    from everypath.workers.checkpoints import Checkpoint, describe_command
    from everypath.workers.parallel import ParallelRunner

    path = placement.checkpoint
    checkpoint = Checkpoint(path, describe_command(*command)) if path else None
    with closing(ParallelRunner(placement, checkpoint)) as runner:
        yield runner.run


def chosen_hash_seed() -> int:
    """Sets of strings iterate in an order that this decides, so a case must know it."""
    setting = os.environ.get("PYTHONHASHSEED") or "0"
    return int(setting) if setting.isdecimal() else int.from_bytes(os.urandom(4))


def with_cases(result: Result, job: Job) -> Result:
    target = job.target
    if target.scenarios is None:
        target = replace(target, name=result.target.partition("::")[2])
    place = job.directory, job.hash_seed
    if result.fatal_plan:
        crash = SavedFailure(result.fatal_plan, message=result.message)
        crashed = replace(target, scenarios=result.fatal_plan.scenario)
        case = cases.Case(crashed, job.options, crash, *place)
        with suppress(OSError):
            path = os.path.relpath(cases.save(case), job.directory)
            message = f"{result.message}\nReplay  everypath replay {shlex.quote(path)}"
            result = replace(result, message=message, fatal_case=path)
    failures = (
        cases.with_saved(each, cases.case_of(each, target, job.options, *place), job.directory)
        for each in result.failures
    )
    return replace(result, target=masked_name(result.target), failures=tuple(failures))
