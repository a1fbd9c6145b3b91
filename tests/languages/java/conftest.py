"""One JVM that compiles and explores for all the tests, since starting one costs a second."""

import pytest

from everypath.languages.java.executor import JavaExecutor
from everypath.languages.java.jvm import Jvm
from everypath.languages.java.programs import load
from everypath.languages.java.warming import ready_probe
from everypath.model.options import Options
from everypath.model.targets import Target
from everypath.search.engine import search


class KeptJvm(Jvm):
    def close(self):
        pass


class Java:
    def __init__(self, probe):
        self.probe = probe
        self.jvm = KeptJvm(probe)

    def program(self, path, name="", arguments=(), class_path=()):
        target = Target("java", str(path), name, arguments, tuple(map(str, class_path)))
        return load(target, self.probe, lambda probe: self.jvm)

    def executor(self, program, options):
        return JavaExecutor(program, options, self.probe, lambda probe: self.jvm)

    def explore(self, path, name="", arguments=(), class_path=(), **flags):
        options = Options(**{"exhaustive": True, "time": 60, **flags})
        executor = self.executor(self.program(path, name, arguments, class_path), options)
        return search(executor, options, str(path))

    def close(self):
        Jvm.close(self.jvm)


@pytest.fixture(scope="session")
def java(jdk):
    shared = Java(ready_probe())
    yield shared
    shared.close()
