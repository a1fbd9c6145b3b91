"""Opens a Python target: its tests by name, and an executor for each."""

import gc
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

from everypath.languages import Suite
from everypath.languages.python.executor.executor import PythonExecutor
from everypath.languages.python.executor.import_hook import instrument_imports
from everypath.languages.python.executor.trials import TrialExecutor
from everypath.languages.python.executor.warming import warming
from everypath.languages.python.harness.collecting import Test, collect, need_pytest, prepare
from everypath.languages.python.harness.copies import in_copies
from everypath.languages.python.harness.loading import load
from everypath.languages.python.inputs import Parameters, parameters
from everypath.languages.python.instrument import audit_hooks
from everypath.languages.python.instrument.reaching import reaching
from everypath.languages.python.runtime import current
from everypath.languages.python.sandbox.phases import sandbox
from everypath.model.errors import TargetError
from everypath.model.executors import Executor
from everypath.model.options import Options
from everypath.model.scenarios import Request
from everypath.model.targets import Target

# A conftest.py with these changes how tests run that ask for none of its fixtures.
_AFFECTS_EVERY_TEST = re.compile(
    rb"autouse|def pytest_(runtest|generate|pyfunc|configure)|pytest_plugins|import \*|sys\.path"
)
# A file with these may not even import as it should unless its conftest.py comes first.
_FOR_PYTEST = re.compile(rb"import (pytest|unittest)|^[ \t]+(async )?def test", re.MULTILINE)


@runtime_checkable
class Hosted(Protocol):
    """A live test that knows what to call in each run, and with which inputs."""

    # It is only to be tried, in case one run is all that it has.
    is_trial: bool

    def prepare(self, options: Options) -> tuple[Callable[..., object], Parameters]: ...


@dataclass(frozen=True, slots=True)
class PythonSuite:
    tests: Mapping[str, Test]

    @property
    def names(self) -> list[str]:
        return list(self.tests)

    def executor(self, name: str, options: Options) -> Executor:
        test = self.tests[name]
        sandbox.begin_test(outside=options.outside)
        if isinstance(test.function, Hosted):
            if not (options.covers or options.atomic):  # either needs other instrumented code
                warming.apply(is_trial=test.function.is_trial)
            kind = TrialExecutor if test.function.is_trial else PythonExecutor
            return kind(*test.function.prepare(options), options)
        call, inputs = prepare(test)
        if options.threads > 1:
            call = in_copies(call, options.threads, lambda error: current.run.fail(error))
        return PythonExecutor(call, parameters(test.function, inputs), options)


def open_suite(target: Target, function: Callable[..., object] | None, covers: bool) -> Suite:
    if sys.flags.optimize:
        raise TargetError("Python was started with -O, which removes every assert. Leave it out.")
    if covers:
        reaching.turn_on(in_packages=not isinstance(target.scenarios, Request))
    instrument_imports()
    if function is not None:
        is_warm = isinstance(function, Hosted)
        hooks = warming.audit_hooks() if is_warm else audit_hooks.hooks_among(gc.get_objects())
        gc.freeze()  # a collection would make this fork copy most of its pages
        for hook in hooks:
            audit_hooks.leave_alone(hook)
        sys.path[:0] = target.import_path
    if target.scenarios is not None:
        from everypath.languages.python.harness.objects.driver import test_of

        function = test_of(target, function)
    if function is not None:
        return PythonSuite({target.name: Test(function)})
    conftests = _conftests(Path(target.path).absolute())
    if "[" in target.name or _AFFECTS_EVERY_TEST.search(conftests):
        return _host(target)
    if conftests and _FOR_PYTEST.search(_read(Path(target.path))):
        return _host(target)
    try:
        module = load(target)
    except TargetError as error:
        # pytest's settings may put more on the import path, and a module may skip itself.
        if isinstance(error.__context__, ImportError) or "pytest" in sys.modules:
            try:
                return _host(target)
            except TargetError as second:
                cause = str(error).rpartition("\n")[2]
                if cause not in str(second) and isinstance(error.__context__, ImportError):
                    raise TargetError(f"{error}\n{second}") from None
        raise
    tests = collect(module, target)
    if need_pytest(tests.values(), conftests):
        return _host(target)
    return PythonSuite(tests)


def _conftests(path: Path) -> bytes:
    """The text of those that pytest would load for this file."""
    found: list[Path] = []
    for folder in path.parents:
        found += folder.glob("conftest.py")
        if any((folder / name).exists() for name in ("pyproject.toml", "pytest.ini", ".git")):
            break
    return b"\n".join(map(_read, found))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise TargetError(f"{path} cannot be read: {error.strerror}.") from None


def _host(target: Target) -> Suite:
    from everypath.languages.python.harness.pytest.sessions import HostedSuite

    return HostedSuite(target)
