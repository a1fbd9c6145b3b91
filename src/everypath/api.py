"""The commands `explore`, `check` and `replay`, for use from Python."""

import inspect
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from everypath.languages.python.instrument.selection import package_of
from everypath.model.errors import CaseError, DeadlockError, EverypathError
from everypath.model.options import make_options
from everypath.model.results import Result, Verdict
from everypath.model.targets import Target
from everypath.report.exceptions import exception_of
from everypath.tasks import check as checking
from everypath.tasks import explore as exploring
from everypath.tasks import replay as replaying
from everypath.tasks.flags import make_placement

__all__ = ["DeadlockError", "EverypathError", "Result", "check", "explore", "replay"]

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
    import_path = _folders(pythonpath)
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


def check(
    factory: Callable[[], object] | str,
    methods: Iterable[str] | str | None = None,
    *,
    pythonpath: Sequence[str | os.PathLike[str]] | str | os.PathLike[str] = (),
    cover: str | os.PathLike[str] | None = None,
    **flags: Any,
) -> Result:
    """Find out whether the objects that a class or a function makes are thread-safe.

    A text is a target of `everypath check`, and the keywords are its flags, such as `calls=1`.
    """
    make_placement(flags.pop("jobs", None))  # one target takes one process
    options, request = checking.settings(methods, **flags)
    import_path = _folders(pythonpath)
    profile = None if cover is None else os.fspath(cover)
    if isinstance(factory, str):
        [result] = checking.check(
            [factory], options, request, import_path=import_path, cover=profile
        )
        return result
    if not callable(factory):
        kind = type(factory).__name__
        raise TypeError(f"check takes a class, or a function that makes the object, not a {kind}")
    target = replace(_factory_target(factory), import_path=import_path, scenarios=request)
    result = checking.check_factory(factory, target, options, profile)
    if result.failures:
        _failed[target.path, target.name] = factory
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


def _folders(given: Sequence[str | os.PathLike[str]] | str | os.PathLike[str]) -> tuple[str, ...]:
    folders = [given] if isinstance(given, str | os.PathLike) else given
    return tuple(os.fspath(folder) for folder in folders)


def _factory_target(factory: Callable[..., object]) -> Target:
    """By its dotted name if it is in a package, since that file may not import by itself."""
    module, name = getattr(factory, "__module__", ""), getattr(factory, "__qualname__", "<")
    path = getattr(sys.modules.get(module), "__file__", None) or ""
    if "<" not in name and (module in sys.builtin_module_names or package_of(path)):
        return Target("python", f"{module}.{name}")
    return _target(factory, path if isinstance(factory, type) else "")


def _target(test: Callable[..., object], path: str = "") -> Target:
    """A name that finds this function again: in its file if possible, or else in `_failed`."""
    code = getattr(inspect.unwrap(test), "__code__", None)
    path = path or (code.co_filename if code else "<unknown>")
    if os.path.isabs(path) and os.path.commonpath([path, os.getcwd()]) == os.getcwd():
        path = os.path.relpath(path)
    name = getattr(test, "__qualname__", f"<{type(test).__name__}>")
    names = (name if number == 1 else f"{name}#{number}" for number in count(1))
    return Target("python", path, next(n for n in names if _failed.get((path, n), test) == test))
