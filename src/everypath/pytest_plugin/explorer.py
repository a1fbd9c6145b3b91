"""The hooks that fit exploring into pytest's own set-up, call and report of each test."""

import inspect
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pytest
from _pytest.skipping import xfailed_key

from everypath.languages.python.harness.pytest import items
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.model.errors import TargetError
from everypath.model.limits import LimitKind
from everypath.model.results import Verdict
from everypath.pytest_plugin import other_plugins
from everypath.pytest_plugin.budgets import Budget
from everypath.pytest_plugin.expectations import Expectations
from everypath.pytest_plugin.findings import Finding, unexplored
from everypath.pytest_plugin.lifecycle import Lifecycle, Shared
from everypath.pytest_plugin.saved import SavedCases
from everypath.pytest_plugin.settings import Settings
from everypath.pytest_plugin.thread_detection import ThreadHints
from everypath.pytest_plugin.threads import ThreadWatch
from everypath.pytest_plugin.wording import crash_text, failure_text, for_report
from everypath.report.exceptions import exception_of
from everypath.report.statuses import Status


class Explorer:
    def __init__(self, config: pytest.Config, settings: Settings) -> None:
        self._settings = settings
        saved = SavedCases(config.rootpath, config.invocation_params.dir)
        hints = ThreadHints()
        self._shared = Shared(
            Budget(settings.total, hints),
            hints,
            Expectations(),
            saved,
            settings.replay,
            bool(settings.html),
        )
        self._threads = ThreadWatch()
        config.add_cleanup(self._threads.close)
        # The test under way.
        self._item: Any = None
        self._lifecycle: Lifecycle | None = None
        # A rerun of one of these might not find the failure again, and so would hide it.
        self._failed: dict[pytest.Item, Lifecycle] = {}

    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[Any]) -> None:
        if case := self._settings.replay:
            named = [item for item in items if _is_named(item, case.target.path, case.target.name)]
            if not named:
                raise pytest.UsageError(f"--everypath-replay: {case.target} was not collected.")
            config.hook.pytest_deselected(items=[item for item in items if item not in named])
            items[:] = named

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        if self._settings.total is not None:
            visits = filter(None, map(self._lifecycle_of, session.items))
            promising: dict[Any, Any] = {v.item: v.hints for v in visits if v.is_promising()}
            workers = other_plugins.xdist_workers(session.config)
            self._shared.budget.expect(promising, len(session.items), workers)

    def pytest_runtest_logstart(self) -> None:
        self._item = self._lifecycle = None

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        """Comes after the skip marks, and before the fixtures."""
        _remove_overrides(item)
        self._item = self._lifecycle = None
        self._threads.count, self._threads.starter = 0, item.nodeid
        self._shared.budget.begin(item)
        try:
            request = self._settings.request_for(item)
            if request and isinstance(item, pytest.Function):
                self._lifecycle = self._failed.get(item) or Lifecycle(item, request, self._shared)
        except TargetError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if request is None:
            return
        self._item = item
        lifecycle = self._lifecycle
        if lifecycle and (lifecycle.is_promising() or lifecycle.inputs or lifecycle.failure):
            self._override(lifecycle)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, object, object]:
        __tracebackhide__ = True
        if fixturedef.scope == "function":
            return (yield)
        threads = self._threads
        before = threads.count, threads.starter
        threads.starter = f"the fixture {fixturedef.argname}"
        try:
            return (yield)
        finally:
            threads.count, threads.starter = before

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        """What exploring finds is raised here, so that it is in the report that plugins see."""
        __tracebackhide__ = True
        yield
        lifecycle = self._lifecycle
        if lifecycle is None or lifecycle.item is not item:
            return
        started = self._threads.count > 0
        # unittest keeps its failures, and raises none.
        passed = not (getattr(item, "_excinfo", None) or item.stash.get(xfailed_key, None))
        if passed and lifecycle.wants_exploring_afterwards(started):
            lifecycle.explore_afterwards()
        if lifecycle.failure:
            self._failed[item] = lifecycle
            lifecycle.decided_outcome = True
            error = exception_of(lifecycle.failure)
            if isinstance(error, pytest.FixtureLookupError):  # pytest cannot print a copy of one
                pytest.fail(lifecycle.failure.message, pytrace=False)
            raise error
        lifecycle.verdict = lifecycle.final_finding(
            started_threads=started, failed_plainly=not passed
        )
        reason = "" if lifecycle.verdict.excused else lifecycle.verdict.reason
        if passed and lifecycle.options.exhaustive and reason:
            lifecycle.decided_outcome = True
            text = f"the search was to be exhaustive, and is incomplete: {reason}"
            pytest.fail(text, pytrace=False)

    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        """A marked async test that no plugin has taken is run plainly as it is explored."""
        is_ours = pyfuncitem is self._item and pyfuncitem.get_closest_marker(items.MARKER)
        if not (is_ours and inspect.iscoroutinefunction(pyfuncitem.obj)):
            return None
        import asyncio

        names = pyfuncitem._fixtureinfo.argnames
        asyncio.run(pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names}))
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        """Every plugin has had its say on the report by now, and none has yet seen the result."""
        item, lifecycle = self._item, self._lifecycle
        if item is None or report.nodeid != item.nodeid or hasattr(report, "context"):
            return  # the last is a subtest's
        if report.when == "setup" and lifecycle and not lifecycle.ran_plainly_first:
            report.duration = max(report.duration - lifecycle.seconds, 0)
        if report.when != "call" or report.outcome == "rerun":
            return
        started = self._threads.count > 0
        if lifecycle is None:
            finding = unexplored("it is no function") if started else Finding(Status.NOTHING)
        else:
            finding = self._conclude(lifecycle, report, started)
            report.duration += 0 if lifecycle.ran_plainly_first else lifecycle.seconds
        if not report.skipped or hasattr(report, "wasxfail") or (lifecycle and lifecycle.inputs):
            with Unpatched():
                report.everypath = for_report(item, finding)
            report.everypath["seconds"] = lifecycle.seconds if lifecycle else 0.0
            report.everypath["is_our_outcome"] = bool(lifecycle and lifecycle.decided_outcome)
            for thread in lifecycle.bystanders if lifecycle else ():
                if finding.status is Status.INCOMPLETE and repr(thread.name) in finding.reason:
                    report.everypath["bystander"] = self._threads.describe(thread)
            if self._settings.cover:
                from everypath.pytest_plugin.covering import reach_of

                report.everypath |= reach_of(finding.result, self._settings.cover)
            if self._settings.html:
                from everypath.pytest_plugin.html_report import part_of_page

                report.everypath |= part_of_page(item.nodeid, finding, self._settings.html)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        try:
            yield
        finally:
            _remove_overrides(item)

    def _lifecycle_of(self, item: pytest.Item) -> Lifecycle | None:
        with suppress(TargetError):
            if isinstance(item, pytest.Function) and (request := self._settings.request_for(item)):
                return Lifecycle(item, request, self._shared)
        return None

    def _override(self, lifecycle: Lifecycle) -> None:
        item: Any = lifecycle.item
        set_up, call, tear_down = item.setup, item.runtest, item.teardown
        is_plain = False

        def setup() -> None:
            __tracebackhide__ = True
            nonlocal is_plain
            items.set_up_wider_fixtures(item)
            if lifecycle.finding is None:
                lifecycle.explore_first()
            if is_plain := lifecycle.needs_plain_run():
                set_up()

        def runtest() -> None:
            __tracebackhide__ = True
            finding = lifecycle.finding
            if lifecycle.failure:
                with suppress(Exception, pytest.fail.Exception):  # it is run only for coverage
                    call() if is_plain else None
            elif is_plain:
                call()
            elif finding and finding.status is Status.UNEXPLORED:
                _give_up(lifecycle, finding)

        item.setup, item.runtest = setup, runtest
        item.teardown = lambda: tear_down() if is_plain else None

    def _conclude(self, lifecycle: Lifecycle, report: Any, started: bool) -> Finding:
        passed = report.passed and not hasattr(report, "wasxfail")
        finding = lifecycle.verdict or lifecycle.final_finding(
            started_threads=started, failed_plainly=not passed
        )
        result = finding.result
        if result and result.failures and report.skipped:
            return replace(finding, status=Status.EXPECTED)
        if result and result.failures:
            texts, saved = [], []
            for found in result.failures:
                with Unpatched():
                    failure, case = self._shared.saved.save(
                        found, lifecycle.target, lifecycle.options
                    )
                    texts.append(failure_text(lifecycle.item, result, failure, case))
                saved.append(failure)
            finding = replace(finding, result=replace(result, failures=tuple(saved)))
            _fail(lifecycle.item, report, crash_text(saved[0]), "\n\n".join(texts))
        return finding


def _give_up(lifecycle: Lifecycle, finding: Finding) -> None:
    """It has inputs, and so no plain run. Without the plugin that is an error."""
    __tracebackhide__ = True
    result = finding.result
    lifecycle.decided_outcome = True
    if result and result.verdict is Verdict.ERROR:
        pytest.fail(finding.reason, pytrace=False)
    if not lifecycle.options.exhaustive:
        text = f"it has inputs, and could not be explored: {finding.reason}"
        skips_itself = result and any(each.kind is LimitKind.SKIPPED for each in result.limits)
        if lifecycle.is_marked or skips_itself:
            pytest.skip(text)
        pytest.fail(text, pytrace=False)


def _fail(item: pytest.Item, report: Any, message: str, text: str) -> None:
    try:
        pytest.fail(text, pytrace=False)
    except pytest.fail.Exception:
        report.longrepr = item.repr_failure(pytest.ExceptionInfo.from_current())
    report.outcome = "failed"
    if crash := getattr(report.longrepr, "reprcrash", None):
        crash.message, crash.path, crash.lineno = (
            message,
            str(item.path),
            (item.location[1] or 0) + 1,
        )


def _is_named(item: pytest.Item, path: str, name: str) -> bool:
    return (
        item.path.resolve() == (item.config.rootpath / path).resolve()
        and items.name_of(item) == name
    )


def _remove_overrides(item: pytest.Item) -> None:
    for name in ("setup", "runtest", "teardown"):
        if getattr(vars(item).get(name), "__module__", "") == __name__:
            delattr(item, name)
