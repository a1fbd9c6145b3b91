"""Turns a failure into a pytest file that needs no everypath."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from everypath.languages.python.exporting.drafts import CannotForce, Draft, Source
from everypath.languages.python.exporting.forcing import forced
from everypath.languages.python.exporting.scenario_tests import source_of
from everypath.languages.python.exporting.trials import try_draft
from everypath.languages.python.exporting.writing import text_of
from everypath.languages.python.harness.loading import package_root
from everypath.model.checks import Judgement, judgement_of
from everypath.model.errors import CaseError
from everypath.model.results import Failure, Verdict
from everypath.model.targets import Target
from everypath.search.storage import cases
from everypath.system.scratch import swept_folder
from everypath.system.secrets.known import masked_name
from everypath.tasks.replay import replay
from everypath.workers import serial
from everypath.workers.messages import Job
from everypath.workers.supervisor import Cancelled

__all__ = ["CannotForce", "Source", "export", "exported_test"]


def export(path: str, cancelled: Cancelled = lambda: False) -> str:
    """The text of the file for a saved case."""
    case = cases.load(Path(path))
    if case.target.language != "python":
        raise CaseError("only the case of a Python test can be exported.")
    result = replay(path, cancelled=cancelled)
    if cancelled():
        raise CaseError("it was interrupted.")
    if result.verdict is Verdict.ERROR:
        raise CaseError(result.message)
    if not result.same_failure:
        raise CaseError(f"there is nothing to export: {result.message}")
    if judgement := judgement_of(result.failures[0].trace):
        # A switch that the GIL allows can be forced, and one inside C code cannot.
        options = replace(case.options, gil=bool(result.failures[0].gil))
        return _exported_scenario(judgement, replace(case, options=options), cancelled)
    return exported_test(
        result.failures[0],
        case.target,
        directory=case.directory,
        hash_seed=case.hash_seed,
        copies=case.options.threads,
        cancelled=cancelled,
    )


def _exported_scenario(judgement: Judgement, case: cases.Case, cancelled: Cancelled) -> str:
    """It is first written as an ordinary test, and that is explored."""
    target, folders = case.target, list(case.target.import_path)
    if not target.is_dotted:
        root = package_root(Path(case.directory, target.path).absolute())[0]
        folders.append(os.path.relpath(root, case.directory))
    source = source_of(judgement, masked_name(str(target)), folders)
    with swept_folder() as folder:
        path = Path(folder, "scenario_of_check.py")
        path.write_text(source.text, encoding="utf-8")
        options = replace(case.options, time=None, max_runs=None, keep_going=False)
        job = Job(Target("python", str(path), source.name), options, case.directory, case.hash_seed)
        [result] = serial.run(job, lambda target, progress: None, cancelled)
        if not result.failures:
            why = result.message or "its results can be told apart only by everypath."
            raise CaseError(f"this scenario does not fail as an ordinary test: {why}")
        return exported_test(
            result.failures[0],
            source,
            directory=case.directory,
            hash_seed=case.hash_seed,
            cancelled=cancelled,
        )


def exported_test(
    failure: Failure,
    test: Target | Source,
    *,
    directory: str = ".",
    hash_seed: int | None = None,
    copies: int = 1,
    cancelled: Cancelled = lambda: False,
) -> str:
    """The file imports a `Target`, and includes a `Source`.

    Raises `CannotForce`, an `EverypathError`, unless the file has failed in the same way in trials.
    """
    draft = Draft(failure, test, directory, hash_seed or 0, copies)
    with swept_folder() as scratch:
        return text_of(forced(draft, partial(try_draft, scratch=scratch, cancelled=cancelled)))
