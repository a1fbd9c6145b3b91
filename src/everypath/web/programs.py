"""Answers the page's questions about a program and its paths."""

import json
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256

from everypath.model.errors import EverypathError, TargetError
from everypath.model.flow.graphs import Program, Visit
from everypath.model.flow.paths import Criterion
from everypath.model.sources import Source, SourceError
from everypath.report.html import listings, programs
from everypath.tasks import paths
from everypath.web.questions import Question

Answer = dict[str, object]


class Programs:
    def __init__(self, targets: Sequence[str]) -> None:
        self._targets = tuple(targets)

    def program(self, question: Question) -> Answer:
        sources = self._sources(question)
        try:
            return _view(self._targets, sources) | {"version": _version(sources)}
        except (SourceError, TargetError) as error:
            _, colons, name = self._targets[0].rpartition("::")
            if not (colons and name.startswith("test")) or question.edits:
                raise
            # Most tests have no flow graph, but any can be stepped through.
            return programs.graphless_view(sources[0], error)

    def path(self, question: Question) -> Answer:
        """A path from the address may be older than the source, so it is cut where it must be."""
        sources = self._sources(question)
        program = _program(self._targets, sources)
        if question.text("version", _version(sources)) != _version(sources):
            return {"is_outdated": True}
        path, problem = paths.Path.salvage(program, question.text("path"))
        match question.text("edit"):
            case "extend":
                path = paths.Path(program, (*path.steps, *_steps(program, question.text("step"))))
            case "pop":
                path = path.pop()
            case "move":
                path = path.move(question.number("from"), question.number("to"))
            case "replace":
                path, problem = paths.Path.parse(program, question.text("with")), ""
        choices = [step for process in program.graphs for step in path.choices(process)]
        condition = paths.condition(path, patient=bool(question.text("patient")))
        view = programs.path_view(program, path.steps, choices, condition)
        return view | {"problem": problem and f"The path was cut short: {problem}"}

    def neighbours(self, question: Question) -> Answer:
        path = paths.Path.parse(self.open(question), question.text("path"))
        return listings.neighbour_listing(path.program, paths.neighbours(path))

    def tests(self, question: Question) -> Answer:
        name = question.text("criterion", Criterion.BRANCH)
        if name not in tuple(Criterion):
            raise EverypathError(f"the criterion is one of {', '.join(Criterion)}.")
        found = paths.tests(self.open(question), Criterion(name), question.number("bound", 2))
        return listings.test_listing(found)

    def proof(self, question: Question) -> Answer:
        return listings.proof_listing(paths.prove(self.open(question)))

    def open(self, question: Question) -> Program:
        return _program(self._targets, self._sources(question))

    def _sources(self, question: Question) -> tuple[Source, ...]:
        """Read for each question, so that a reload shows what an editor has saved."""
        return tuple(paths.read_sources(self._targets, question.edits))


def _version(sources: Sequence[Source]) -> str:
    """A page that shows other texts must not be told of nodes that it does not have."""
    return sha256(json.dumps([source.text for source in sources]).encode()).hexdigest()[:16]


def _steps(program: Program, text: str) -> tuple[Visit, ...]:
    return paths.Path.parse(program, text).steps


@lru_cache(maxsize=4)
def _program(targets: tuple[str, ...], sources: tuple[Source, ...]) -> Program:
    return paths.program_of(targets, sources)


@lru_cache(maxsize=4)
def _view(targets: tuple[str, ...], sources: tuple[Source, ...]) -> Answer:
    on_disk = {target.partition("::")[0] for target in targets}
    return programs.program_view(_program(targets, sources), sources, on_disk)
