"""Opens programs as flow graphs, and answers questions about their paths."""

from collections.abc import Callable, Mapping, Sequence

from everypath.flow.conditions import Conditions
from everypath.flow.covering import cover
from everypath.flow.enumerating import every_path
from everypath.flow.neighbours import neighbours
from everypath.flow.paths import Path
from everypath.flow.proofs import prove
from everypath.flow.walks import Walker
from everypath.languages.pet import programs as pet
from everypath.languages.pet.parsing import read as read_pet
from everypath.languages.python.graphs import functions as python
from everypath.model.errors import TargetError
from everypath.model.flow.graphs import Program
from everypath.model.flow.paths import Condition, Criterion, PathTests
from everypath.model.sources import Source
from everypath.tasks.targets import is_pet

__all__ = ["Path", "add_process", "condition", "neighbours", "open_program", "prove", "tests"]


def open_program(texts: Sequence[str]) -> Program:
    """PET files, or one `file.py::function`."""
    return program_of(texts, read_sources(texts))


def read_sources(texts: Sequence[str], edits: Mapping[str, str] | None = None) -> list[Source]:
    """`edits` gives files other texts, by name. One with a new name is an added PET file."""
    edits = edits or {}
    if all(map(is_pet, texts)):
        names = dict.fromkeys([*texts, *edits])
        return [Source(name, edits[name]) if name in edits else read_pet(name) for name in names]
    odd = next(text for text in texts if not is_pet(text))
    path = odd.partition("::")[0]
    if not path.endswith(".py"):
        raise TargetError(f"{odd} is neither a .pet file nor file.py::function.")
    if len(texts) > 1:
        raise TargetError(f"{odd} is a Python function, which must be given alone.")
    return [Source(path, edits[path]) if path in edits else python.read(path)]


def program_of(texts: Sequence[str], sources: Sequence[Source]) -> Program:
    if is_pet(texts[0]):
        return pet.program_of(sources)
    return python.program_of(sources[0], texts[0].partition("::")[2])


def add_process(path: Path, name: str, text: str) -> Path:
    """The same steps, in a program that also has this PET process."""
    if path.program.language != "pet":
        raise TargetError("a process can be added only to a PET program.")
    sources = dict.fromkeys(graph.source for graph in path.program.graphs.values())
    return Path(pet.program_of([*sources, Source(f"{name}.pet", text)]), path.steps)


def condition(path: Path, *, patient: bool = False) -> Condition:
    """Unless it is `patient`, a hard nonlinear condition is soon left undecided."""
    return Conditions(patient=patient).of(path)


def tests(
    program: Program,
    criterion: Criterion,
    bound: int,
    cancelled: Callable[[], bool] = lambda: False,
) -> PathTests:
    walker = Walker(program, criterion, cancelled)
    return every_path(walker, bound) if criterion is Criterion.PATH else cover(walker)
