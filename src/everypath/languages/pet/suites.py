"""Opens a PET target. Its files are one program, which is one test with no name."""

from collections.abc import Callable
from dataclasses import dataclass

from everypath.languages import Suite
from everypath.languages.pet.executor import PetExecutor
from everypath.languages.pet.programs import load
from everypath.model.errors import TargetError
from everypath.model.executors import Executor
from everypath.model.flow.graphs import Program
from everypath.model.options import Options
from everypath.model.targets import Target


@dataclass(frozen=True, slots=True)
class PetSuite:
    program: Program
    names: tuple[str, ...] = ("",)

    def executor(self, name: str, options: Options) -> Executor:
        if options.threads > 1:
            raise TargetError("--threads is for Python tests. In PET, write another process.")
        return PetExecutor(self.program, options)


def open_suite(target: Target, function: Callable[..., object] | None, covers: bool) -> Suite:
    if target.name:
        raise TargetError(f"a PET program is explored whole. Leave out ::{target.name}.")
    return PetSuite(load([target.path, *target.others]))
