"""How many copies of a test run at once, by our rules and by those of pytest-run-parallel."""

import inspect
from dataclasses import dataclass
from typing import Any

import pytest

from everypath.languages.python.harness.pytest import run_parallel
from everypath.languages.python.harness.pytest.unsafe_calls import unsafe_call
from everypath.model.errors import TargetError

# Each changes or watches something that the whole process shares.
_WATCHERS = frozenset("capsys capsysbinary capteesys capfd capfdbinary caplog recwarn".split())
# These do so only in the body: what a fixture patches stays patched for all the copies.
_PATCHERS = frozenset(["monkeypatch", "mocker", "subtests"])
_COUNTING = frozenset(["num_parallel_threads", "num_iterations"])
_MAX_COUNT = 10_000


@dataclass(frozen=True, slots=True)
class Copies:
    count: int = 1
    why_one: str = ""  # if more were asked for
    is_forced: bool = False  # a mark says how many
    # It was written for this many, so a run with one would test something else.
    needs_them: bool = False


def copies_of(item: pytest.Function, asked: int) -> Copies:
    if asked == 1:
        asked = _count("--parallel-threads", item.config.getoption("parallel_threads", 1), 2)
    usual = _marked(item, "parallel_threads", max(asked, 2))
    limit = _marked(item, "parallel_threads_limit", _MAX_COUNT)
    forced = _marked(item, "force_parallel_threads", max(asked, 2))
    count = forced or min(usual or asked, limit or _MAX_COUNT)
    if max(count, asked) == 1:
        return Copies()
    if why := _why_unsafe(item):
        return Copies(why_one=why)
    if count == 1:
        mark = "force_parallel_threads" if forced else "parallel_threads" + "_limit" * (limit == 1)
        return Copies(why_one=f"it is marked {mark}(1)")
    is_forced = bool(forced or usual)
    return Copies(count, "", is_forced, is_forced or not _COUNTING.isdisjoint(item.fixturenames))


def iterations_of(item: pytest.Function) -> int:
    usual = item.config.getoption("iterations", 1) if run_parallel.is_installed(item.config) else 1
    return _marked(item, "iterations", 1) or int(usual)


def _marked(item: pytest.Function, name: str, auto: int) -> int | None:
    """Our runs do not depend on the machine, so "auto" is not its number of cores."""
    mark = item.get_closest_marker(name)
    if mark is None or not run_parallel.is_in_force(item.config):
        return None
    return _count(f"pytest.mark.{name}", next(iter((*mark.args, *mark.kwargs.values())), ""), auto)


def _count(what: str, value: Any, auto: int) -> int:
    if value == "auto":
        return auto
    if not (str(value).isdecimal() and int(value) <= _MAX_COUNT):
        raise TargetError(f"{what} takes a whole number up to {_MAX_COUNT:,}, not {value!r}.")
    return max(int(value), 1)


def _why_unsafe(item: pytest.Function) -> str:
    if mark := item.get_closest_marker("thread_unsafe"):
        reason = mark.kwargs.get("reason") or next(iter(mark.args), "")
        return "it is marked thread_unsafe" + f": {reason}" * bool(reason)
    if inspect.iscoroutinefunction(inspect.unwrap(item.function)):
        return "async tests are not copied"
    listed = set(run_parallel.listed(item.config, "thread_unsafe_fixtures"))
    if fixtures := listed.intersection(item.fixturenames):
        return f"its fixture {min(fixtures)} is in thread_unsafe_fixtures"
    shared = set(_WATCHERS.intersection(item.fixturenames))
    shared |= _PATCHERS.intersection(item._fixtureinfo.argnames)
    if shared:
        return f"copies of it cannot share {min(shared)}"
    return unsafe_call(item.function, item)
