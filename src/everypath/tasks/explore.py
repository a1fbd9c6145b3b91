"""Explores targets, and saves a case for each failure."""

import os
import shlex
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from typing import TypeAlias

from everypath.model.errors import EverypathError, TargetError
from everypath.model.results import Failure, Result, Verdict
from everypath.model.targets import Options, Target
from everypath.search import cases
from everypath.tasks.targets import grouped, resolve
from everypath.workers import watch
from everypath.workers.checkpoints import Checkpoint, describe_command
from everypath.workers.crew import Crew
from everypath.workers.messages import Job
from everypath.workers.spread import Spread

_ALONE = Crew()
_Runner: TypeAlias = Callable[
    [Job, watch.OnProgress, watch.Cancelled], Generator[Result, None, None]
]


def explore(
    texts: Sequence[str],
    options: Options,
    *,
    arguments: tuple[str, ...] = (),
    import_path: tuple[str, ...] = (),
    single: bool = False,
    crew: Crew = _ALONE,
    cover: str | None = None,
    progress: watch.OnProgress = lambda target, progress: None,
    cancelled: watch.Cancelled = lambda: False,
) -> Generator[Result, None, None]:
    """One result for each test, as it ends; and one for each target that cannot be opened.

    The profile `cover` is written after the last, and a ProfileError says if it cannot be.
    """
    options = replace(options, covers=cover is not None)
    results = _results(texts, options, arguments, import_path, single, crew, progress, cancelled)
    with closing(results):
        yield from _covering(results, cover)


def _covering(
    results: Iterable[tuple[Result, Target | None]], path: str | None
) -> Iterator[Result]:
    if path is None:
        yield from (result for result, _ in results)
        return
    from everypath.tasks.reached import Reach

    reach = Reach(path)
    for result, target in results:
        reach.add(result, target)
        yield result
    reach.write()


def _results(
    texts: Sequence[str],
    options: Options,
    arguments: tuple[str, ...],
    import_path: tuple[str, ...],
    single: bool,
    crew: Crew,
    progress: watch.OnProgress,
    cancelled: watch.Cancelled,
) -> Generator[tuple[Result, Target | None], None, None]:
    hash_seed = _hash_seed()
    command = describe_command(texts, options, arguments, import_path, hash_seed)
    with ExitStack() as stack:
        try:
            run = stack.enter_context(_runner(crew, command))
        except EverypathError as error:
            yield Result(" ".join(texts), Verdict.ERROR, message=str(error)), None
            return
        for text, *others in grouped(texts):
            try:
                targets = resolve(text, arguments, import_path, tuple(others))
                if single and len(targets) > 1:
                    raise TargetError("it has several test files. Name one test, as file.py::name.")
            except TargetError as error:
                yield Result(text, Verdict.ERROR, message=str(error)), None
                continue
            for target in targets:
                job = Job(target, options, os.getcwd(), hash_seed, single=single)
                with closing(run(job, progress, cancelled)) as results:
                    yield from ((_with_cases(result, job), target) for result in results)


def explore_function(
    function: Callable[..., object],
    target: Target,
    options: Options,
    crew: Crew = _ALONE,
    cover: str | None = None,
) -> Result:
    """Explore a function of this process in forks of it, which keep this process's hash seed."""
    options = replace(options, covers=cover is not None)
    job = Job(target, options, os.getcwd(), cases.own_hash_seed(), function=function)
    # A generator, so that a profile that cannot be written is refused before the search.
    found = ((_with_cases(run_live(job, crew), job), target) for _ in range(1))
    [result] = _covering(found, cover)
    return result


def run_live(job: Job, crew: Crew) -> Result:
    """The result of a job on a function of this process. No case is saved."""
    target, hash_seed = job.target, job.hash_seed
    command = describe_command([str(target)], job.options, (), target.import_path, hash_seed)
    try:
        if crew.cluster:
            raise TargetError("a function cannot be sent to a cluster. Name it as file.py::name.")
        if crew.checkpoint and hash_seed is None:
            raise TargetError(
                "the next process would order sets differently, so it could not resume this "
                "search. Set PYTHONHASHSEED, or name the test as file.py::name."
            )
        with _runner(crew, command) as run:
            [result] = run(job, lambda target, progress: None, lambda: False)
    except EverypathError as error:
        return Result(str(job.target), Verdict.ERROR, message=str(error))
    return result


@contextmanager
def _runner(crew: Crew, command: dict[str, object]) -> Iterator[_Runner]:
    if not crew.needs_coordinator:
        yield watch.run
        return
    checkpoint = Checkpoint(crew.checkpoint, command) if crew.checkpoint else None
    with closing(Spread(crew, checkpoint)) as spread:
        yield spread.run


def _hash_seed() -> int:
    """Sets of strings iterate in an order that this decides, so a case must know it."""
    setting = os.environ.get("PYTHONHASHSEED") or "0"
    return int(setting) if setting.isdecimal() else int.from_bytes(os.urandom(4))


def _with_cases(result: Result, job: Job) -> Result:
    target = replace(job.target, name=result.target.partition("::")[2])
    if result.fatal_plan:
        case = cases.Case(target, job.options, result.fatal_plan, "", result.message)
        with suppress(OSError):
            path = _write(case, job)
            message = f"{result.message}\nReplay  everypath replay {shlex.quote(path)}"
            result = replace(result, message=message, fatal_case=path)
    return replace(result, failures=tuple(_save(f, target, job) for f in result.failures))


def _save(failure: Failure, target: Target, job: Job) -> Failure:
    case = cases.Case(
        target, job.options, failure.plan, failure.signature, failure.message, failure.race
    )
    try:
        return replace(failure, case=_write(case, job))
    except OSError as error:
        return replace(failure, unsaved=f"{cases.FOLDER} cannot be written ({error.strerror})")


def _write(case: cases.Case, job: Job) -> str:
    path = cases.save(replace(case, directory=job.directory, hash_seed=job.hash_seed))
    return os.path.relpath(path, job.directory)
