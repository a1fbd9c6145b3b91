"""One run of a pytest item, which can be made again and again in one process.

pytest's own code is not instrumented, so what it changes in a run is put back here.
"""

import inspect
import signal
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import partial, wraps
from itertools import chain
from pathlib import Path
from types import MethodType
from typing import Any, Literal, NoReturn
from unittest import SkipTest

import pluggy
import pytest

from everypath.languages.python.harness.copies import Body, run_copies
from everypath.languages.python.harness.pytest import run_parallel
from everypath.languages.python.harness.pytest.copying import iterations_of
from everypath.languages.python.harness.pytest.instances import Instances, Undo
from everypath.languages.python.harness.pytest.items import functions_of, ignores_warning
from everypath.languages.python.harness.pytest.muting import mute
from everypath.languages.python.heap.flags import RunAborted
from everypath.languages.python.heap.unpatched import Unpatched, resume_patches
from everypath.languages.python.hooks.meeting import instrument_now
from everypath.languages.python.inputs import Parameters, parameters
from everypath.languages.python.memory.accesses import hooked
from everypath.languages.python.runtime import current
from everypath.languages.python.sandbox.phases import sandbox
from everypath.languages.python.stdlib import asyncio_loop
from everypath.model.errors import TargetError
from everypath.model.limits import LimitKind
from everypath.model.options import Options
from everypath.model.runs import Ending

_SKIPS = (pytest.skip.Exception, pytest.xfail.Exception, SkipTest)
_TEAR_DOWN_SECONDS = 3.0  # it may be waiting for a thread, which a fork lacks
_OVERRIDDEN = ("setup", "runtest", "teardown")


def use_private_tmp_path(config: pytest.Config) -> None:
    """Every run then gets the same temporary paths, and none of an earlier run's files."""
    if factory := getattr(config, "_tmp_path_factory", None):
        factory._basetemp = Path(sandbox.temporary)


class ItemRuns:
    """Call `prepare` in a process that can be thrown away, with the wider fixtures set up."""

    def __init__(
        self,
        item: pytest.Function,
        inputs: Sequence[str],
        *,
        has_plain_run: bool = False,
        is_after_plain_run: bool = False,
        is_trial: bool = False,
    ) -> None:
        """With `has_plain_run`, there is a real run to fall back on and to check a failure with."""
        self._is_after_plain_run = is_after_plain_run
        self.is_trial = is_trial
        self._item: Any = item
        self._inputs = inputs
        self._has_plain_run = has_plain_run
        self._copies = self._iterations = 1
        self._state = item.session._setupstate
        # The fixtures that this run has set up, and the lists that they add their finalizers to.
        self._fixtures: list[tuple[Any, Any]] = []
        self._finalizers: list[tuple[list[Any], int]] = []
        self._attributes: dict[str, Any] = {}
        self._stash: dict[Any, Any] = {}

    def prepare(self, options: Options) -> tuple[Callable[..., object], Parameters]:
        item = self._item
        if "_obj" in vars(item):
            item._obj = run_parallel.unwrapped(item._obj)
        shapes = parameters(item.function, self._inputs)
        if not inspect.iscoroutinefunction(inspect.unwrap(item.function)):
            self._copies, self._iterations = options.threads, iterations_of(item)
        self._instances = Instances(item) if self._copies > 1 else None
        if self.is_trial:
            instrument_now([getattr(each, "__func__", each) for each in functions_of(item)])
        mute(item)
        sandbox.seal()
        resume_patches()
        self._tear_down_plain_run()
        # pytest's own `register` would go on to look for fixtures in it.
        pluggy.PluginManager.register(item.config.pluginmanager, self)
        for name in _OVERRIDDEN:
            vars(item).pop(name, None)
        self._state.stack.pop(item, None)
        lists = [each._finalizers for each in item._request._fixture_defs.values()]
        lists += [finalizers for finalizers, _ in self._state.stack.values()]
        # A run may be stopped after one of these has a finalizer, and before it has a value.
        known = [each for same in item._fixtureinfo.name2fixturedefs.values() for each in same]
        lists += [each._finalizers for each in known if each.cached_result is None]
        lists += [item._report_sections, item.user_properties, item.own_markers]
        self._finalizers = [(each, len(each)) for each in lists]
        self._attributes, self._stash = dict(vars(item)), dict(item.stash._storage)
        return self, shapes

    def __call__(self, **inputs: object) -> None:
        with Unpatched():
            self._start_afresh()
        current.run.doubts_timeouts = not self._has_plain_run
        item = self._item
        current.run.roots = self._kept_by_pytest
        try:
            self._make_instance()
            current.run.ignores = partial(ignores_warning, item)
            item.funcargs.update(inputs)
            self._phase("setup")
            if self._copies > 1 or self._iterations > 1:
                item._obj = self._in_copies(item.obj)
            self._phase("call")
            self._phase("teardown", nextitem=item.parent)
        finally:
            self._tear_down_the_rest()

    def _in_copies(self, body: Body) -> Body:
        def run_all(*args: Any, **kwargs: Any) -> None:
            undo: Undo = []
            bodies = [body, *[self._another(body, undo) for _ in range(1, self._copies)]]
            run_copies(bodies, args, kwargs, self._end_with, self._iterations)
            try:
                while undo:
                    undo.pop()()
            except Exception as error:
                self._cannot_repeat("tear-down", error)

        with Unpatched():
            return wraps(body)(run_all)

    def _another(self, body: Body, undo: Undo) -> Body:
        assert self._instances
        try:
            return self._instances.another(body, undo)
        except Exception as error:
            self._cannot_repeat("set-up", error)

    def _cannot_repeat(self, what: str, error: Exception) -> NoReturn:
        message = f"its {what} raises {type(error).__name__} if it is repeated for another copy"
        current.run.note(LimitKind.SKIPPED, message)
        current.run.stop(Ending.TRUNCATED)

    def _kept_by_pytest(self) -> list[object]:
        """What the test or its fixtures may yet get from pytest, which is not observed."""
        item = self._item
        kept: list[object] = [getattr(vars(item).get("_obj"), "__self__", None)]
        kept += (item.funcargs or {}).values()
        finalizers = [each[length:] for each, length in self._finalizers]
        finalizers += [definition._finalizers for definition, _ in self._fixtures]
        finalizers += [each for node, (each, _) in self._state.stack.items() if node is item]
        for finalizer in chain(*finalizers):
            function = finalizer.func if type(finalizer) is partial else finalizer
            if not str(getattr(function, "__module__", "")).startswith("_pytest.fixtures"):
                kept.append(finalizer)
            elif type(finalizer) is partial:  # the rest of a fixture that yields
                kept += finalizer.args
        kept += [each.cached_result and each.cached_result[0] for each, _ in self._fixtures]
        return [each for each in kept if not isinstance(each, pytest.FixtureRequest)]

    def _tear_down_plain_run(self) -> None:
        """Runs make function-scoped fixtures of their own, and must not meet these."""
        if not self._is_after_plain_run:
            return
        item = self._item
        handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, _TEAR_DOWN_SECONDS)
        try:
            # A fixture may want the report, and fail without it.
            with suppress(Exception, *_SKIPS, pytest.fail.Exception, BaseExceptionGroup):
                call = pytest.CallInfo.from_call(lambda: None, "call")
                item.ihook.pytest_runtest_makereport(item=item, call=call)
                self._state.teardown_exact(item.parent)
        except KeyboardInterrupt:
            raise TargetError("its fixtures cannot be torn down in a fork of pytest") from None
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, handler)
        sandbox.forget_closed_descriptors()

    def _start_afresh(self) -> None:
        item = self._item
        use_private_tmp_path(item.config)
        for each, length in self._finalizers:
            del each[length:]
        vars(item).clear()
        vars(item).update(self._attributes)
        item.stash._storage = dict(self._stash)
        item._initrequest()
        # unittest would otherwise go on to tearDown before anyone heard of the failure.
        item._addexcinfo = lambda details: self._end_with(details[1])

    def _make_instance(self) -> None:
        item = self._item
        if item.cls is not None:
            vars(item).pop("_instance", None)
            body = vars(item).get("_obj")
            if inspect.ismethod(body) and isinstance(body.__self__, item.cls):
                item._obj = MethodType(body.__func__, item.instance)

    def _phase(self, when: Literal["setup", "call", "teardown"], **arguments: object) -> None:
        item = self._item
        hook = partial(getattr(item.ihook, f"pytest_runtest_{when}"), item=item, **arguments)
        call = pytest.CallInfo.from_call(hook, when, reraise=RunAborted)
        if current.run.over:
            raise RunAborted
        item.ihook.pytest_runtest_makereport(item=item, call=call)

    def _tear_down_the_rest(self) -> None:
        """What is left of a run that ended early, and wider fixtures that it asked for by name."""
        with suppress(BaseException):
            self._state.teardown_exact(self._item.parent)
        self._state.stack.pop(self._item, None)
        while self._fixtures:
            definition, request = self._fixtures.pop()
            with suppress(BaseException):
                definition.finish(request)
            definition.cached_result = None
            definition._finalizers.clear()
        self._item.funcargs = self._item._request = None
        if current.run.over:
            raise RunAborted

    def _end_with(self, error: BaseException) -> NoReturn:
        run = current.run
        if not isinstance(error, _SKIPS):
            run.fail(error)
        if self._inputs:
            run.discard()
        expected = isinstance(error, pytest.xfail.Exception)
        what = "it is expected to fail" if expected else "it skips itself"
        run.note(LimitKind.SKIPPED, f"{what}: {error}" if str(error) else what)
        run.stop(Ending.TRUNCATED)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, Any, Any]:
        self._fixtures.append((fixturedef, request))
        value = yield
        # These may be pytest-run-parallel's, its stand-in's, or a conftest.py's fallback.
        counts = {"num_parallel_threads": self._copies, "num_iterations": self._iterations}
        if fixturedef.argname in counts and type(value) is int and not hasattr(request, "param"):
            count = counts[fixturedef.argname]
            # A test's own fixture may have such a name by chance.
            if count > 1 or fixturedef.func.__module__ == run_parallel.MODULE:
                value = count
                fixturedef.cached_result = value, *fixturedef.cached_result[1:]
        return value

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        """Subtests come through here too."""
        if call.excinfo is not None:
            self._end_with(call.excinfo.value)

    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        """Run an async test that no plugin has taken."""
        if not inspect.iscoroutinefunction(pyfuncitem.obj):
            return None
        arguments = {name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}
        asyncio_loop.run_coroutine(hooked(pyfuncitem.obj, "the test")(**arguments))
        return True
