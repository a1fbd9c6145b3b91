"""Checks the objects that targets make, and saves a case for each failure."""

import os
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from everypath.model.errors import TargetError
from everypath.model.options import FlagError, Options, make_options
from everypath.model.results import Result, Verdict
from everypath.model.scenarios import Request
from everypath.model.targets import Target
from everypath.search.storage import cases
from everypath.tasks.explore import chosen_hash_seed, covering, with_cases
from everypath.tasks.unreached import with_unreached
from everypath.workers import serial
from everypath.workers.messages import Job
from everypath.workers.supervisor import Cancelled

# They mean something else here, or would let invented arguments do harm.
OWN_FLAGS = ("threads", "slack", "outside")
MOST_THREADS = MOST_CALLS = 5


def settings(
    methods: Iterable[str] | str | None = None,
    threads: int = 2,
    calls: int = 2,
    slack: float = 0.0,  # no serial order ends a timeout early
    **flags: Any,
) -> tuple[Options, Request]:
    if flags.pop("outside", False):
        raise FlagError("outside", "is not for check, whose invented arguments could do harm")
    for name, value, least, most in (
        ("threads", threads, 2, MOST_THREADS),
        ("calls", calls, 1, MOST_CALLS),
    ):
        if not (type(value) is int and least <= value <= most):
            raise FlagError(name, f"must be a whole number from {least} to {most}")
    names = (methods,) if isinstance(methods, str) else tuple(dict.fromkeys(methods or ()))
    if wrong := [name for name in names if not (isinstance(name, str) and name.isidentifier())]:
        raise FlagError("method", f"takes a method's name, such as get, not {wrong[0]!r}")
    return make_options(slack=slack, **flags), Request(names, threads, calls)


def check(
    texts: Sequence[str],
    options: Options,
    request: Request,
    *,
    import_path: tuple[str, ...] = (),
    jobs: int = 1,
    cover: str | None = None,
    progress: serial.OnProgress = lambda target, progress: None,
    cancelled: Cancelled = lambda: False,
) -> Generator[Result, None, None]:
    """One result for each target, in their order."""
    options, hash_seed = replace(options, covers=True), chosen_hash_seed()
    is_closed = False

    def check_one(text: str) -> tuple[Result, Target | None]:
        try:
            target = _resolve(text, request, import_path)
        except TargetError as error:
            return Result(text, Verdict.ERROR, message=str(error)), None
        job = Job(target, options, os.getcwd(), hash_seed)
        shown = progress if jobs == 1 else lambda target, progress: None
        [result] = serial.run(job, shown, lambda: is_closed or cancelled())
        return _finished(result, job), target

    with covering(cover) as covered, ThreadPoolExecutor(jobs) as pool:
        try:
            found = (pool.map if jobs > 1 else map)(check_one, dict.fromkeys(texts))
            yield from (_counted(covered(*each)) for each in found)
        finally:
            is_closed = True


def check_factory(
    factory: Callable[..., object], target: Target, options: Options, cover: str | None
) -> Result:
    """In forks of this process, which keep its hash seed."""
    options = replace(options, covers=True)
    job = Job(target, options, os.getcwd(), cases.own_hash_seed(), function=factory)
    with covering(cover) as covered:
        [result] = serial.run(job, lambda target, progress: None, lambda: False)
        return _counted(covered(_finished(result, job), target))


def _finished(result: Result, job: Job) -> Result:
    is_whole = isinstance(request := job.target.scenarios, Request) and not request.methods
    return with_unreached(with_cases(result, job), job.target, is_whole=is_whole)


def _counted(result: Result) -> Result:
    """Even an error has the fields of a check."""
    return replace(result, scenarios=result.scenarios or 0)


def _resolve(text: str, request: Request, import_path: tuple[str, ...]) -> Target:
    path, _, name = text.partition("::")
    if not path.endswith(".py"):
        if os.sep in path.partition("(")[0] or path.endswith((".java", ".pet")):
            raise TargetError("check takes a Python class, as file.py::Name or by its dotted name.")
        return Target("python", text, import_path=import_path, scenarios=request)
    if not os.path.isfile(path):
        raise TargetError("there is no such file.")
    if not name:
        raise TargetError(
            f"name a class in it, or a function that makes the object, as {path}::Name."
        )
    return Target("python", path, name, import_path=import_path, scenarios=request)
