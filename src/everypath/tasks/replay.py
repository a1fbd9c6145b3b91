"""Runs a saved case again."""

import ast
import math
import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from everypath.languages import LANGUAGES
from everypath.languages.python.instrument.selection import package_of
from everypath.model.call_texts import parsed, statement_of
from everypath.model.errors import CaseError
from everypath.model.results import Result, Verdict
from everypath.model.scenarios import Scenario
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
    if isinstance(target.scenarios, Scenario) and case.is_foreign and _has_own_text(case):
        raise CaseError(
            "its calls hold text or calls of their own, which might be run as code. "
            f"If you trust this case, move it to {cases.FOLDER}."
        )
    if target.is_dotted:
        return
    name = target.name.partition("[" if target.scenarios is None else "(")[0]
    if name and not all(map(str.isidentifier, re.split(r"::|\.", name))):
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


def _has_own_text(case: cases.Case) -> bool:
    """Whether a scenario has more than numbers, single letters and one call on each line."""
    target = case.target
    assert isinstance(target.scenarios, Scenario)
    for text in (target.name or target.path, *map(statement_of, target.scenarios.calls)):
        try:
            nodes = list(ast.walk(parsed(text)))
        except ValueError as error:
            raise CaseError(f"this case is damaged: {error}.") from None
        values = [node.value for node in nodes if isinstance(node, ast.Constant)]
        is_long = any(isinstance(each, str | bytes) and len(each) > 1 for each in values)
        if is_long or sum(isinstance(node, ast.Call) for node in nodes) > 1:
            return True
    return False


def _fed_package(case: cases.Case) -> str:
    """A case that names timeit's main, say, could otherwise carry a program in its arguments."""
    has_text = any(not isinstance(value, int) for value in case.failure.plan.inputs.values())
    path = os.path.realpath(os.path.join(case.directory, case.target.path))
    is_fed = case.target.language == "python" and (has_text or case.target.arguments)
    return package_of(path) if is_fed else ""
