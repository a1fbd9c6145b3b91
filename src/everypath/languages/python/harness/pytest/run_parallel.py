"""Stands in for pytest-run-parallel where that is not installed: its marks, settings and fixtures.

The fixtures have the values of a plain run. `runs.py` and `copies.py` give them those of a copy.
"""

import operator
import sys
import threading
from types import FunctionType
from typing import Any

import pytest

from everypath.languages.python.harness.copies import SITE
from everypath.languages.python.memory.accesses import hooked

_NAME = "everypath-run-parallel"
MODULE = "pytest_run_parallel.plugin"
_MARKS = {
    "parallel_threads(n)": "run n copies of this test at once.",
    "parallel_threads_limit(n)": "run at most n copies of this test at once.",
    "force_parallel_threads(n)": "run n copies of this test at once, whatever the limit.",
    "iterations(n)": "run this test n times in each copy.",
}
_SETTINGS = {
    "thread_unsafe_fixtures": "Tests that use one of these fixtures are not copied.",
    "thread_unsafe_functions": "Tests that call one of these functions are not copied.",
}


def stand_in(config: pytest.Config) -> None:
    if not is_in_force(config):
        config.pluginmanager.register(_StandIn(), _NAME)


def is_installed(config: pytest.Config) -> bool:
    plugin = sys.modules.get(MODULE)
    return plugin is not None and config.pluginmanager.is_registered(plugin)


def is_in_force(config: pytest.Config) -> bool:
    return config.pluginmanager.has_plugin(_NAME) or is_installed(config)


def is_stand_in(fixturedef: Any) -> bool:
    return bool(fixturedef.func.__module__ == __name__)


def listed(config: pytest.Config, setting: str) -> list[str]:
    return list(config.getini(setting)) if is_in_force(config) else []


def unwrapped(test: Any) -> Any:
    """Without the threads that pytest-run-parallel puts around it."""
    is_wrapped = type(test) is FunctionType and test.__globals__.get("__name__") == MODULE
    return test.__wrapped__ if is_wrapped else test


class _StandIn:
    def pytest_addoption(self, parser: pytest.Parser) -> None:
        for name, text in _SETTINGS.items():
            parser.addini(name, text, type="linelist", default=[])

    def pytest_configure(self, config: pytest.Config) -> None:
        for name, text in _MARKS.items():
            config.addinivalue_line("markers", f"{name}: {text}")

    @pytest.fixture
    def num_parallel_threads(self) -> int:
        return 1

    @pytest.fixture
    def num_iterations(self) -> int:
        return 1

    @pytest.fixture
    def thread_index(self) -> int:
        return 0

    @pytest.fixture
    def iteration_index(self) -> int:
        return 0

    @pytest.fixture
    def thread_comp(self, num_parallel_threads: int) -> "Comparator":
        return Comparator(num_parallel_threads)


class Comparator:
    """Each copy calls it with the same keywords, whose values must then be the same."""

    def __init__(self, count: int) -> None:
        self._barrier = threading.Barrier(count)
        # Not observed, so the barrier must order every use.
        self._given: list[dict[str, Any]] = [{}] * count

    def __call__(self, **values: Any) -> None:
        if len(self._given) == 1:
            return
        wait = hooked(self._barrier.wait, SITE)
        self._given[place := wait()] = values
        wait()
        for others in self._given[1:] if place == 0 else ():
            for name, value in values.items():
                if not _is_same(value, others[name]):
                    raise AssertionError(f"the copies have different values of {name}")


def _is_same(one: Any, other: Any) -> bool:
    numpy, equal = sys.modules.get("numpy"), hooked(operator.eq, SITE)
    if type(one) is not type(other):
        return False
    if numpy and isinstance(one, numpy.ndarray) and one.shape:
        return bool(hooked(numpy.allclose, SITE)(one, other, equal_nan=True))
    return bool(equal(one, other) or not (equal(one, one) or equal(other, other)))  # NaN
