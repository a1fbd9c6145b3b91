"""The pytest plugin. Every pytest session loads this module, so the rest waits until it is wanted.

PYTEST_DONT_REWRITE
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from everypath.model.options import FLAGS, spelling

if TYPE_CHECKING:
    from everypath.pytest_plugin.verdicts import Verdicts

# Each is `--everypath-NAME`: what it takes (nothing for a switch), and its help.
_FLAGS = {
    **{n: (f.values.metavar, f"{f.help} {f.pytest_help}") for n, f in FLAGS.items() if f.help},
    "total": ("SECONDS", "One budget for the whole suite."),
    "replay": ("TOKEN", "Rerun a failure from the line that it printed."),
    "pythonpath": ("DIR", "Put first on the import path."),
    "jobs": ("N|auto", "Share each search among this many processes."),
    "cover": ("PROFILE", "Write the lines and branches that the explored runs reached."),
    "html": ("FILE", "Also write the report as one HTML page."),
    "json": ("FILE", "Write each test's result, as `everypath explore --json` prints it."),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("everypath", "exploring every schedule and input")
    group.addoption("--everypath", action="store_true", help="Explore every selected test.")
    for name, (metavar, text) in _FLAGS.items():
        flag = spelling(name, "--everypath-")
        if metavar:
            repeats = FLAGS[name].values.kind is tuple if name in FLAGS else name == "pythonpath"
            action = "append" if repeats else "store"
            group.addoption(flag, action=action, metavar=metavar, help=text)
        else:
            group.addoption(flag, action="store_true", default=None, help=text)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    if any(str(argument).startswith("--everypath") for argument in args):
        _keep_sources(early_config)


def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> None:
    """A marker is seen only after the import, by when the module may have compiled a template."""
    with suppress(OSError):
        if b"mark.everypath" in (source := module_path.read_bytes()):
            _keep_sources(parent.config)
            if b"threads=" in source:
                _stand_in_for_run_parallel(parent.config)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "everypath(skip='why', **flags): explore this test under every schedule and input.",
    )
    config.addinivalue_line("markers", "thread_unsafe: never run copies of this test at once.")
    config.pluginmanager.register(_Findings(config))
    if config.getoption("everypath") or dict(_given_flags(config)):
        _activate(config)


def pytest_collection_finish(session: pytest.Session) -> None:
    if any(item.get_closest_marker("everypath") for item in session.items):
        _activate(session.config)


class _Findings:
    """They travel on reports, because with xdist another process made them."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._reports: list[Any] = []
        self._notes: list[tuple[str, dict[str, bool]]] = []  # each line, with its colour
        self._is_worker = hasattr(config, "workerinput")
        self._is_asked = bool(config.getoption("everypath") or dict(_given_flags(config)))
        self._selected: Sequence[str] = ()

    @cached_property
    def _verdicts(self) -> "Verdicts":
        from everypath.pytest_plugin.verdicts import Verdicts

        return Verdicts()

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self._selected = ids

    def pytest_collectreport(self, report: Any) -> None:
        if self._is_asked and not report.passed:
            self._verdicts.note_collection(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        """Comes after the explorer's hook and the masking, and before JUnit's."""
        if hasattr(report, "everypath"):
            self._reports.append(report)
        is_marked = hasattr(report, "everypath_target") and "everypath" in report.keywords
        if not self._is_worker and (self._is_asked or is_marked):
            self._verdicts.note(report)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Files are written here, since `--no-summary` may skip the summary's hook."""
        if self._is_worker:
            return
        config = self._config
        if (name := config.getoption("everypath_json")) and not config.getoption("collectonly"):
            selected = self._selected or [item.nodeid for item in session.items]
            text, colour = self._verdicts.write(str(config.invocation_params.dir / name), selected)
            self._notes.append((text, colour))
            if colour and session.exitstatus == pytest.ExitCode.OK:
                session.exitstatus = pytest.ExitCode.USAGE_ERROR  # a gate would read an old file
        if any("profile" in report.everypath for report in self._reports):
            from everypath.pytest_plugin.covering import write_profile

            self._notes.append(write_profile(self._reports))
        if any("page" in report.everypath for report in self._reports):
            from everypath.pytest_plugin.html_report import write_report

            self._notes.append(write_report(self._reports))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._reports:
            from everypath.pytest_plugin.summary import write_summary

            write_summary(terminalreporter, self._reports)
        elif dict(_given_flags(self._config)):
            terminalreporter.line("everypath explored no test. Add --everypath, or mark some.")
            if path := self._config.getoption("everypath_cover"):
                from everypath.pytest_plugin.covering import not_written

                self._notes.append(not_written(path))
        while self._notes:
            text, colour = self._notes.pop(0)
            terminalreporter.line(text, **colour)

    def pytest_unconfigure(self) -> None:
        """A file that was not written is reported even with no summary."""
        for text, colour in self._notes:
            if colour:
                print(text, file=sys.stderr)


def _given_flags(config: pytest.Config) -> Iterator[tuple[str, Any]]:
    for name in _FLAGS:
        if (value := config.getoption(f"everypath_{name}")) is not None:
            yield name, value


def _keep_sources(config: pytest.Config) -> None:
    """From now on, code that is compiled from a string can be instrumented."""
    # pytest would rewrite the asserts in every module of a plugin's package, which is slow.
    rewritten: set[str] = getattr(config.pluginmanager.rewrite_hook, "_must_rewrite", set())
    rewritten -= {name for name in rewritten if name.partition(".")[0] == "everypath"}
    from everypath.languages.python.hooks.evaluation import keep_sources
    from everypath.languages.python.runtime.seeds import watch_seeds

    keep_sources()
    watch_seeds()


def _stand_in_for_run_parallel(config: pytest.Config) -> None:
    """Before the tests are collected, which is when they find their fixtures."""
    from everypath.languages.python.harness.pytest.run_parallel import stand_in

    stand_in(config)


def _activate(config: pytest.Config) -> None:
    plugins = config.pluginmanager
    if plugins.has_plugin("everypath-explorer") or plugins.is_blocked("everypath-explorer"):
        return
    _keep_sources(config)
    from everypath.pytest_plugin.explorer import Explorer
    from everypath.pytest_plugin.masking import ReportMasking
    from everypath.pytest_plugin.settings import read_settings

    settings = read_settings(config, dict(_given_flags(config)))
    if settings.replay or settings.marked.options.threads > 1:
        _stand_in_for_run_parallel(config)
    plugins.register(ReportMasking())  # first, so that its hooks come after the explorer's
    plugins.register(Explorer(config, settings), "everypath-explorer")
