"""The pytest plugin. Every pytest session loads this module, so the rest waits until it is wanted.

PYTEST_DONT_REWRITE
"""

from collections.abc import Iterator
from typing import Any

import pytest

# Each is `--everypath-NAME`: its name, what it takes (nothing for a switch), and its help.
_FLAGS = (
    ("threads", "N", "Explore N copies of each test's body at once."),
    ("total", "SECONDS", "One budget for the whole suite."),
    ("replay", "TOKEN", "Rerun a failure from the line that it printed."),
    ("time", "SECONDS", "Budget per test (default: 10)."),
    ("max-runs", "N", "Stop each test after this many runs."),
    ("max-steps", "N", "Cut a run short after this many steps."),
    ("max-preemptions", "K", "Try only the schedules with up to K preemptions."),
    ("slack", "SECONDS", "How early timers may end (default: 0.3 if marked, else 0)."),
    ("tasks", "fifo|any", "The order of asyncio's ready tasks."),
    ("atomic", "MODULE", "Trust it: a call into it is one step."),
    ("outside", "", "Let runs start processes, reach real peers and change the real files."),
    ("exhaustive", "", "Systematic search only; an incomplete one fails its test."),
    ("keep-going", "", "Go on after a failure; report each distinct one."),
    ("strategy", "auto|dpor|pos|pct|random", "How to pick schedules."),
    ("seed", "N", "Seeds the sampling."),
    ("pythonpath", "DIR", "Put first on the import path."),
    ("jobs", "N|auto", "Spread each search over this many processes."),
    ("cover", "PROFILE", "Write the lines and branches that the explored runs reached."),
    ("html", "FILE", "Also write the report as one HTML page."),
)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("everypath", "exploring every schedule and input")
    group.addoption("--everypath", action="store_true", help="Explore every selected test.")
    for name, value, text in _FLAGS:
        if value:
            action = "append" if name in ("atomic", "pythonpath") else "store"
            group.addoption(f"--everypath-{name}", action=action, metavar=value, help=text)
        else:
            group.addoption(f"--everypath-{name}", action="store_true", default=None, help=text)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "everypath(skip='why', **flags): explore this test under every schedule and input.",
    )
    config.addinivalue_line("markers", "thread_unsafe: never run copies of this test at once.")
    if config.getoption("everypath") or dict(_given_flags(config)):
        _activate(config)


def pytest_collection_finish(session: pytest.Session) -> None:
    if any(item.get_closest_marker("everypath") for item in session.items):
        _activate(session.config)


def pytest_terminal_summary(terminalreporter: Any) -> None:
    """Findings travel on reports, because with xdist another process made them."""
    reports = (report for same in terminalreporter.stats.values() for report in same)
    if found := [report for report in reports if hasattr(report, "everypath")]:
        from everypath.pytest_plugin.summary import write_summary

        write_summary(terminalreporter, found)
        if any("profile" in report.everypath for report in found):
            from everypath.pytest_plugin.covering import write_profile

            write_profile(terminalreporter, found)
        if any("page" in report.everypath for report in found):
            from everypath.pytest_plugin.paging import write_report

            write_report(terminalreporter, found)
    elif dict(_given_flags(terminalreporter.config)):
        terminalreporter.line("everypath explored no test. Add --everypath, or mark some.")
        if path := terminalreporter.config.getoption("everypath_cover"):
            from everypath.pytest_plugin.covering import not_written

            terminalreporter.line(not_written(path), yellow=True)


def _given_flags(config: pytest.Config) -> Iterator[tuple[str, Any]]:
    for flag, _, _ in _FLAGS:
        name = flag.replace("-", "_")
        if (value := config.getoption(f"everypath_{name}")) is not None:
            yield name, value


def _activate(config: pytest.Config) -> None:
    plugins = config.pluginmanager
    if plugins.has_plugin("everypath-explorer") or plugins.is_blocked("everypath-explorer"):
        return
    # pytest would rewrite the asserts in every module of a plugin's package, which is slow.
    rewritten: set[str] = getattr(plugins.rewrite_hook, "_must_rewrite", set())
    rewritten -= {name for name in rewritten if name.partition(".")[0] == "everypath"}
    from everypath.pytest_plugin.explorer import Explorer
    from everypath.pytest_plugin.masking import ReportMasking
    from everypath.pytest_plugin.settings import read_settings

    settings = read_settings(config, dict(_given_flags(config)))
    plugins.register(ReportMasking())  # first, so that its hooks come after the explorer's
    plugins.register(Explorer(config, settings), "everypath-explorer")
