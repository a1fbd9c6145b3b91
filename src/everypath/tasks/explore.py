"""Explores targets, and saves a case for each failure."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace

from everypath.model.errors import TargetError
from everypath.model.results import Failure, Result, Verdict
from everypath.model.targets import Options, Target
from everypath.search import cases
from everypath.tasks.targets import resolve
from everypath.workers import watch
from everypath.workers.messages import Job


def explore(
    texts: Sequence[str],
    options: Options,
    *,
    arguments: tuple[str, ...] = (),
    import_path: tuple[str, ...] = (),
    single: bool = False,
    progress: watch.OnProgress = lambda target, progress: None,
    cancelled: watch.Cancelled = lambda: False,
) -> Generator[Result, None, None]:
    """One result for each test, as it ends; and one for each target that cannot be opened."""
    hash_seed = _hash_seed()
    for text in dict.fromkeys(texts):
        try:
            targets = resolve(text, arguments, import_path)
            if single and len(targets) > 1:
                raise TargetError("it has several test files. Name one test, as file.py::name.")
        except TargetError as error:
            yield Result(text, Verdict.ERROR, message=str(error))
            continue
        for target in targets:
            job = Job(target, options, os.getcwd(), hash_seed, single=single)
            with closing(watch.run(job, progress, cancelled)) as results:
                yield from (_with_cases(result, job) for result in results)


def explore_function(function: Callable[..., object], target: Target, options: Options) -> Result:
    """Explore a function of this process in a fork of it, which keeps this process's hash seed."""
    setting = os.environ.get("PYTHONHASHSEED", "")
    hash_seed = int(setting) if setting.isdecimal() else None
    job = Job(target, options, os.getcwd(), hash_seed, function=function)
    [result] = watch.run(job, lambda target, progress: None, lambda: False)
    return _with_cases(result, job)


def _hash_seed() -> int:
    """Sets of strings iterate in an order that this decides, so a case must know it."""
    setting = os.environ.get("PYTHONHASHSEED") or "0"
    return int(setting) if setting.isdecimal() else int.from_bytes(os.urandom(4))


def _with_cases(result: Result, job: Job) -> Result:
    target = replace(job.target, name=result.target.removeprefix(f"{job.target.path}::"))
    return replace(result, failures=tuple(_save(f, target, job) for f in result.failures))


def _save(failure: Failure, target: Target, job: Job) -> Failure:
    case = cases.Case(
        target,
        job.options,
        failure.plan,
        failure.signature,
        failure.message,
        failure.race,
        job.directory,
        job.hash_seed,
    )
    try:
        path = cases.save(case)
    except OSError as error:
        return replace(failure, unsaved=f"{cases.FOLDER} cannot be written ({error.strerror})")
    return replace(failure, case=os.path.relpath(path, job.directory))
