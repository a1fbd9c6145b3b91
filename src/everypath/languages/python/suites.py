"""Opens a Python target: its tests by name, and an executor for each."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from everypath.languages.python.collecting import Test, collect, prepare
from everypath.languages.python.executor import PythonExecutor
from everypath.languages.python.inputs import parameters
from everypath.languages.python.instrument.imports import instrument_imports
from everypath.languages.python.loading import load
from everypath.model.errors import TargetError
from everypath.model.executors import Executor
from everypath.model.targets import Options, Target


@dataclass(frozen=True, slots=True)
class PythonSuite:
    tests: Mapping[str, Test]

    @property
    def names(self) -> list[str]:
        return list(self.tests)

    def executor(self, name: str, options: Options) -> Executor:
        test = self.tests[name]
        call, inputs = prepare(test)
        return PythonExecutor(call, parameters(test.function, inputs), options)


def open_suite(target: Target, function: Callable[..., object] | None) -> PythonSuite:
    if sys.flags.optimize:
        raise TargetError("Python was started with -O, which removes every assert. Leave it out.")
    instrument_imports()
    if function is None:
        return PythonSuite(collect(load(target), target))
    sys.path[:0] = target.import_path
    return PythonSuite({target.name: Test(function)})
