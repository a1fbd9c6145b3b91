"""Opens a Java target, which is one test: a class's main, or the method that it names."""

from collections.abc import Callable
from dataclasses import dataclass

from everypath.languages import Suite
from everypath.languages.java.building import Probe
from everypath.languages.java.class_paths import files_on
from everypath.languages.java.executor import JavaExecutor
from everypath.languages.java.programs import Program, load
from everypath.languages.java.warming import ready_probe
from everypath.model.errors import TargetError
from everypath.model.executors import Executor
from everypath.model.options import Options
from everypath.model.targets import Target


@dataclass(frozen=True, slots=True)
class JavaSuite:
    program: Program
    probe: Probe
    names: tuple[str, ...]

    def executor(self, name: str, options: Options) -> Executor:
        if options.threads > 1:
            raise TargetError("--threads is for Python tests. In Java, start the threads yourself.")
        if options.atomic:
            raise TargetError("--atomic is for Python tests. Leave it out.")
        return JavaExecutor(self.program, options, self.probe)


def open_suite(target: Target, function: Callable[..., object] | None, covers: bool) -> Suite:
    probe = ready_probe()
    return JavaSuite(load(target, probe), probe, (target.name,))


def make_up(target: Target) -> tuple[list[str], str]:
    """The files that the program consists of, and the version of the JDK that runs it."""
    probe = ready_probe()
    class_path = target.import_path or ((".",) if target.is_class else ())
    return [*load(target, probe).sources, *files_on(class_path)], probe.jdk.version
