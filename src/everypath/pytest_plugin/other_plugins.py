"""What exploring must know of other plugins."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import pytest


def is_measuring_coverage() -> bool:
    coverage = sys.modules.get("coverage")
    return coverage is not None and coverage.Coverage.current() is not None


def xdist_workers(config: pytest.Config) -> int:
    return int(getattr(config, "workerinput", {}).get("workercount", 1))


@contextmanager
def timeout_put_off(item: pytest.Item) -> Iterator[float]:
    """Gives the seconds that a search may take under pytest-timeout, whose clock restarts after."""
    plugin = sys.modules.get("pytest_timeout")
    if plugin is None or not item.config.pluginmanager.is_registered(plugin):
        yield math.inf
        return
    settings = plugin._get_item_settings(item)
    is_ticking = bool(settings.timeout) and not settings.func_only
    if is_ticking:
        item.config.hook.pytest_timeout_cancel_timer(item=item)
    try:
        yield settings.timeout / 2 if settings.timeout else math.inf
    finally:
        if is_ticking:
            item.config.hook.pytest_timeout_set_timer(item=item, settings=settings)
