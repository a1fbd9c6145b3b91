"""Cuts a fork of pytest off from the terminal, the reports and the measurements of its session."""

import logging
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import pytest
from _pytest import runner
from _pytest.faulthandler import fault_handler_stderr_fd_key

from everypath.languages.python.heap.flags import Unobserved
from everypath.languages.python.sandbox.descriptors import silence_copies
from everypath.languages.python.world.files import count_as_standard

EXPLORER = "everypath-explorer"
# These would time, trace, debug or explore each run, or take exceptions that are ours to see.
_UNWANTED = (
    EXPLORER,
    *"timeout faulthandler threadexception unraisableexception _cov pdbtrace pdbinvoke".split(),
)
_REPORTING = ("pytest_runtest_logreport", "pytest_exception_interact", "pytest_warning_recorded")
_ABOVE_EVERY_LEVEL = 1_000
_kept: list[object] = []


def mute(item: pytest.Function) -> None:
    config = item.config
    plugins = config.pluginmanager
    _unregister(config, *_UNWANTED)
    for name in _REPORTING:
        getattr(config.hook, name)._hookimpls.clear()
    # A wrapper may keep the report for a fixture. Any other plugin only looks on.
    makers = config.hook.pytest_runtest_makereport._hookimpls
    makers[:] = [each for each in makers if each.wrapper or each.hookwrapper or _is_pytests(each)]
    config.option.usepdb = False
    outlets = [config.stash.get(fault_handler_stderr_fd_key, -1)]
    sys.unraisablehook = sys.__unraisablehook__
    threading.excepthook = threading.__excepthook__
    if capturing := plugins.get_plugin("capturemanager"):
        outlets += _stop_capturing(capturing)
        if not any(name.startswith("cap") for name in item._request.fixturenames):
            _drop_hooks(config, "capturemanager")  # they would only cost each run time
    silence_copies(*outlets)
    # It keeps a variable of the environment, and like all of pytest's work is no part of a run.
    runner._update_current_test_var = partial(_unobserved, runner._update_current_test_var)
    if logs := plugins.get_plugin("logging-plugin"):
        _stop_logging(logs, item)
    if coverage := sys.modules.get("coverage"):
        while measuring := coverage.Coverage.current():
            measuring.stop()


def _unregister(config: pytest.Config, *names: str) -> None:
    """pluggy's own method goes through every hook for each plugin, which takes a millisecond."""
    for name in names:
        config.pluginmanager._name2plugin.pop(name, None)
    _drop_hooks(config, *names)


def _drop_hooks(config: pytest.Config, *names: str) -> None:
    for hook in vars(config.pluginmanager.hook).values():
        hook._hookimpls[:] = [each for each in hook._hookimpls if each.plugin_name not in names]


def _unobserved(function: Callable[..., None], /, *args: object) -> None:
    with Unobserved():
        function(*args)


def _is_pytests(implementation: Any) -> bool:
    return str(getattr(implementation.function, "__module__", "")).startswith("_pytest.")


def _stop_capturing(manager: Any) -> list[int]:
    """Returns the descriptors of the session's captures, which loggers may still hold.

    `capsys` and `capfd` go on working.
    """
    outlets = []
    captures, manager._global_capturing = manager._global_capturing, None
    _kept.append(captures)  # its streams would warn that they were never closed
    manager._method = "no"
    manager.start_global_capturing()
    for capture in (captures.out, captures.err) if captures else ():
        if stream := getattr(capture, "tmpfile", None):
            count_as_standard(stream)
            with suppress(OSError):
                outlets.append(stream.fileno())
        outlets.append(getattr(capture, "targetfd_save", -1))
    return outlets


def _stop_logging(plugin: Any, item: pytest.Function) -> None:
    """Each handler has a lock, and so would add schedules to every test that logs."""
    for handler in (plugin.report_handler, plugin.log_cli_handler, plugin.log_file_handler):
        handler.addFilter(lambda record: False)
        handler.setLevel(_ABOVE_EVERY_LEVEL)
    if "caplog" not in item._request.fixturenames and "request" not in item._fixtureinfo.argnames:
        _unregister(item.config, "logging-plugin")
        for handler in (plugin.report_handler, plugin.caplog_handler):
            logging.getLogger().removeHandler(handler)
