"""A pytest session of our own, for a command that is given a test which needs pytest.

pytest wants to drive, so it runs in a greenlet, which is suspended once the tests are collected,
and again in the middle of the set-up of the test to explore.
"""

import faulthandler
import os
import signal
import sys
import warnings
from collections.abc import Generator
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

import pytest
from greenlet import getcurrent, greenlet

from everypath.languages.python.executor.executor import PythonExecutor
from everypath.languages.python.executor.runner import flush_streams
from everypath.languages.python.harness.pytest import items, run_parallel
from everypath.languages.python.harness.pytest.copying import copies_of
from everypath.languages.python.harness.pytest.muting import EXPLORER
from everypath.languages.python.harness.pytest.runs import ItemRuns, use_private_tmp_path
from everypath.languages.python.sandbox.interception import real
from everypath.languages.python.sandbox.phases import sandbox
from everypath.model.errors import TargetError
from everypath.model.executors import Executor
from everypath.model.limits import Limit, LimitKind
from everypath.model.options import Effect, Options
from everypath.model.plans import Plan
from everypath.model.runs import Ending, Run
from everypath.model.targets import Target

_ARGUMENTS = ("--assert=plain", "--capture=no", "--tb=short", "--color=no", "-q")


class HostedSuite:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._items: dict[str, pytest.Function] = {}
        self._problems: list[str] = []
        self._reports: list[pytest.TestReport] = []
        self._caller = getcurrent()
        self._pytest = greenlet(self._main)
        self._pytest.gr_context = self._caller.gr_context
        if self._pytest.switch() is not self or self._problems:
            raise TargetError("pytest could not collect it.\n" + "\n".join(self._problems))
        if not self._items:
            skips = [self._skip_reason(report) for report in self._reports]
            self._skipped = skips[0] if skips else ""
            if not self._skipped:
                raise TargetError("pytest finds no test in it.")

    @property
    def names(self) -> list[str]:
        return list(self._items) or [self._target.name]

    def executor(self, name: str, options: Options) -> Executor:
        if not self._items:
            return _Skipping(self._skipped)
        item = self._items[name]
        options = _with_marker(options, item)
        if reason := items.why_not_explored(item):
            return _Skipping(f"it is not explored: {reason}")
        sandbox.begin_test(outside=options.outside)
        with ExitStack() as cleanup:
            cleanup.callback(self._tear_down)
            if limit := self._set_up(item):
                return _Skipping(*limit)
            self._go_on_in_fork()
            cleanup.pop_all()
        runs = ItemRuns(item, items.inputs_of(item, is_copied=options.threads > 1))
        executor = PythonExecutor(*runs.prepare(options), options)
        if "accept" in items.marker_flags(item):
            return _Accepting(executor, items.marked_options(item, Options()).accept)
        return executor

    def _go_on_in_fork(self) -> None:
        """This process waits to tear down, since a sealed one could not stop a fixture's server."""
        flush_streams()
        with warnings.catch_warnings(action="ignore"):
            pid = real.fork()
        if pid:
            code = real.waitstatus_to_exitcode(real.waitpid(pid, 0)[1])
            self._tear_down()
            if code < 0:  # the front end is to hear how the runs ended
                faulthandler.disable()
                with suppress(OSError):
                    signal.signal(-code, signal.SIG_DFL)
                real.kill(real.getpid(), -code)
            real._exit(code)

    def _set_up(self, item: pytest.Function) -> tuple[str, LimitKind] | None:
        """Returns why it cannot be run, if so."""
        self._session = item.session
        use_private_tmp_path(item.config)
        self._reports.clear()
        if self._pytest.switch(item) is item:
            self._caller.gr_context = self._pytest.gr_context
            reason = self._expected_to_fail(item)
            return (reason, LimitKind.SKIPPED) if reason else None
        report = self._reports[0]
        if doubt := sandbox.doubt():
            return f"in a wider fixture {doubt}, which needs --outside", LimitKind.OUTSIDE
        if report.failed:
            raise TargetError(f"its set-up failed.\n{report.longreprtext}{sandbox.advice}")
        return self._skip_reason(report), LimitKind.SKIPPED

    def _expected_to_fail(self, item: pytest.Function) -> str:
        from _pytest.skipping import evaluate_xfail_marks

        if self._target.name == items.name_of(item) or not evaluate_xfail_marks(item):
            return ""
        return "it is marked xfail, so it is explored only when it is named as the target"

    def _skip_reason(self, report: Any) -> str:
        why = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.wasxfail
        return f"pytest skips it: {why.removeprefix('Skipped: ')}"

    def _tear_down(self) -> None:
        with suppress(BaseException):
            self._session._setupstate.teardown_exact(None)

    def _main(self) -> object:
        target = self._target
        sys.path[:0] = map(os.path.abspath, target.import_path)
        sys.path.append(os.getcwd())
        sys.argv = [target.path, *target.arguments]
        return pytest.main(
            [*_ARGUMENTS, str(replace(target, path=os.path.abspath(target.path)))], [self]
        )

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_parse(self, pluginmanager: Any) -> Generator[None, object, object]:
        pluginmanager.set_blocked(EXPLORER)
        return (yield from self._noting_problems())

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        return (yield from self._noting_problems())

    def _noting_problems(self) -> Generator[None, object, object]:
        try:
            return (yield)
        except Exception as error:
            self._problems.append(str(error))
            raise

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config, args: list[str]
    ) -> Generator[None, object, object]:
        """The project's own settings may ask for workers and coverage."""
        known = early_config.known_args_namespace
        if hasattr(known, "numprocesses"):
            args += ["-n", "0"]
        if hasattr(known, "no_cov"):
            known.no_cov = True
            args.append("--no-cov")
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", items.MARKER)
        config.addinivalue_line("markers", "thread_unsafe")
        run_parallel.stand_in(config)
        if timeout := config.pluginmanager.get_plugin("timeout"):
            config.pluginmanager.unregister(timeout)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._problems.append(report.longreprtext)
        elif report.skipped:
            self._reports.append(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        functions = [item for item in session.items if isinstance(item, pytest.Function)]
        self._items = {items.name_of(item): item for item in functions}
        item = self._caller.switch(self)

        def pause() -> None:
            __tracebackhide__ = True
            items.set_up_wider_fixtures(item)
            self._caller.switch(item)

        item.setup = pause
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        self._caller.switch(None)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports.append(report)


def _with_marker(options: Options, item: pytest.Function) -> Options:
    flags, marked = items.marker_flags(item), items.marked_options(item, Options())
    # A marker says what a run is. The command's own flags say how to search.
    of_runs = marked.having(Effect.MEANING, Effect.LENGTH)
    chosen = {name: value for name, value in of_runs.items() if name in flags}
    chosen["threads"] = copies_of(item, chosen.get("threads", options.threads)).count
    return replace(options, **chosen)


class _Accepting:
    """The search has only the command's options, so each run tells it of the marker's `accept`."""

    def __init__(self, executor: Executor, kinds: tuple[str, ...]) -> None:
        self._executor, self._kinds = executor, kinds
        self.isolate, self.close = executor.isolate, executor.close

    def run(self, plan: Plan) -> Run:
        run = self._executor.run(plan)
        run.accept = self._kinds
        return run


class _Skipping:
    def __init__(self, reason: str, kind: LimitKind = LimitKind.SKIPPED) -> None:
        self._limit = Limit(kind, reason)

    def run(self, plan: Plan) -> Run:
        return Run(Ending.TRUNCATED, threads=["0"], limits=[self._limit])

    def isolate(self) -> bool:
        return False

    def close(self) -> None:
        pass
