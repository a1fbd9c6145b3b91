"""Runs a saved case again."""

import math
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from everypath.languages import LANGUAGES
from everypath.languages.python.instrument.selection import package_of
from everypath.model.errors import CaseError
from everypath.model.results import Result, Verdict
from everypath.model.targets import Target
from everypath.search.replay import Replay
from everypath.search.storage import cases
from everypath.system.secrets.known import masked_name
from everypath.tasks.targets import is_class
from everypath.workers import serial
from everypath.workers.messages import Job
from everypath.workers.supervisor import Cancelled


def replay(
    path: str,
    *,
    outside: bool = False,
    debugger: int | None = None,
    live: Callable[[Target], Callable[..., object] | None] = lambda target: None,
    cancelled: Cancelled = lambda: False,
) -> Result:
    """`debugger` is where pdb is to write. `live` may give the test as a function of ours."""
    try:
        case = cases.load(Path(path))
        function = live(case.target)
        check_case(case, has_function=function is not None)
    except CaseError as error:
        return Result(path, Verdict.ERROR, message=str(error))
    if debugger is not None and case.target.language != "python":
        message = "--pdb applies only to Python. `everypath ui` steps through any case."
        return Result(path, Verdict.ERROR, message=message)
    # A replay sends no progress, so a search's short budget must not make it count as stuck.
    options = replace(case.options, time=math.inf, outside=case.options.outside or outside)
    job = Job(case.target, options, case.directory, case.hash_seed, replay_of(case), debugger)
    job = replace(job, function=function, single=True)
    [result] = serial.run(job, lambda target, progress: None, cancelled)
    return replace(result, failures=tuple(replace(f, case=path) for f in result.failures))


def replay_of(case: cases.Case) -> Replay:
    return Replay(case.failure, masked_name(str(case.target)), case.options)


def check_case(case: cases.Case, *, has_function: bool) -> None:
    target = case.target
    if target.language not in LANGUAGES:
        raise CaseError(f"this case is for {target.language}, which this everypath cannot run.")
    if has_function:
        return
    if target.is_class:
        class_path = tuple(os.path.join(case.directory, each) for each in target.import_path)
        if not is_class(target.path, class_path or (case.directory,)):
            raise CaseError(f"its class, {target.path}, is no longer on its class path.")
        return
    if target.name and not all(map(str.isidentifier, target.name.partition("[")[0].split("::"))):
        raise CaseError(
            f"{target.name} cannot be imported from a file, so only everypath.replay(), "
            "in the process that explored it, can run this case."
        )
    if not os.path.isfile(os.path.join(case.directory, target.path)):
        raise CaseError(f"its test file, {target.path}, cannot be found.")
    if case.is_foreign and (package := _fed_package(case)):
        raise CaseError(
            f"it hands text of its own to {package}, an installed package, which might run it as "
            f"code. If you trust this case, move it to {cases.FOLDER}."
        )


def _fed_package(case: cases.Case) -> str:
    """A case that names timeit's main, say, could otherwise carry a program in its arguments."""
    has_text = any(not isinstance(value, int) for value in case.failure.plan.inputs.values())
    path = os.path.realpath(os.path.join(case.directory, case.target.path))
    is_fed = case.target.language == "python" and (has_text or case.target.arguments)
    return package_of(path) if is_fed else ""
