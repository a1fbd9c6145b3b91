"""`everypath.explore` and `everypath.replay`: the commands, for use from Python."""

import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from everypath.model.errors import CaseError, DeadlockError, EverypathError
from everypath.model.options import make_options
from everypath.model.results import Result, Verdict
from everypath.model.targets import Target
from everypath.report.exceptions import exception_of
from everypath.tasks import explore as exploring
from everypath.tasks import replay as replaying
from everypath.tasks.flags import make_placement

__all__ = ["DeadlockError", "EverypathError", "Result", "explore", "replay"]

# The functions that failed in this process, which their cases name but cannot hold.
_failed: dict[tuple[str, str], Callable[..., object]] = {}


def explore(
    test: Callable[..., object] | str | os.PathLike[str],
    *,
    pythonpath: Sequence[str | os.PathLike[str]] | str | os.PathLike[str] = (),
    jobs: int | str | None = None,
    cluster: str | None = None,
    send: Sequence[str | os.PathLike[str]] | str | os.PathLike[str] = (),
    checkpoint: str | os.PathLike[str] | None = None,
    cover: str | os.PathLike[str] | None = None,
    **flags: Any,
) -> Result:
    """Run a function, or a test named as "file.py::name", under every schedule and input.

    The keywords are the flags of `everypath explore`, such as `time=5` or `jobs="auto"`.
    The runs happen in another process, so nothing that they change is seen here.
    """
    options = make_options(**flags)
    placement = make_placement(jobs, cluster, checkpoint, send)
    folders = [pythonpath] if isinstance(pythonpath, str | os.PathLike) else pythonpath
    import_path = tuple(os.fspath(folder) for folder in folders)
    profile = None if cover is None else os.fspath(cover)
    if isinstance(test, str | os.PathLike):
        texts = [os.fspath(test)]
        [result] = exploring.explore(
            texts, options, import_path=import_path, single=True, placement=placement, cover=profile
        )
        return result
    if not callable(test):
        raise TypeError(f"explore takes a function or a target, not {type(test).__name__}")
    target = replace(_target(test), import_path=import_path)
    result = exploring.explore_function(test, target, options, placement, profile)
    if result.failures:
        _failed[target.path, target.name] = test
    return result


def replay(case: str | os.PathLike[str]) -> None:
    """Run a saved case again, and raise what the test raised. Return if the run now passes.

    A deadlock raises DeadlockError, and a case that cannot be run raises EverypathError.
    """
    result = replaying.replay(os.fspath(case), live=lambda t: _failed.get((t.path, t.name)))
    if result.verdict is Verdict.ERROR:
        raise CaseError(f"{result.target}: {result.message}")
    if result.failures:
        raise exception_of(result.failures[0])


def _target(test: Callable[..., object]) -> Target:
    """A name that finds this function again: in its file if possible, or else in `_failed`."""
    code = getattr(inspect.unwrap(test), "__code__", None)
    path = code.co_filename if code else "<unknown>"
    if os.path.isabs(path) and os.path.commonpath([path, os.getcwd()]) == os.getcwd():
        path = os.path.relpath(path)
    name = getattr(test, "__qualname__", f"<{type(test).__name__}>")
    names = (name if number == 1 else f"{name}#{number}" for number in count(1))
    return Target("python", path, next(n for n in names if _failed.get((path, n), test) == test))
