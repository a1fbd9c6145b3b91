"""A path over a program's flow graphs, and the edits that keep it one."""

import re
from dataclasses import dataclass, replace
from typing import Final, Self

from everypath.model.errors import EverypathError
from everypath.model.graphs import Program, Visit
from everypath.model.paths import Steps

MOST_STEPS: Final = 20_000
_STEP: Final = re.compile(r"""[\s,;"'(<\[]*([^\s,;"':()<>\[\]]+)\s*:\s*(\d{1,9})\b[\s,;"')>\]]*""")


class PathError(EverypathError):
    """A path cannot be read, or does not follow the graphs."""


@dataclass(frozen=True, slots=True)
class Path:
    """Each process's steps follow its graph, from any node. An edit gives a new path."""

    program: Program
    steps: Steps = ()

    def __post_init__(self) -> None:
        if len(self.steps) > MOST_STEPS:
            raise PathError(f"the path has more than {MOST_STEPS:,} steps, which is the limit.")
        latest: dict[str, Visit] = {}
        for number, step in enumerate(self.steps, 1):
            if problem := self._misfit(step, latest.get(step.process)):
                raise PathError(f"step {number} of the path, {step}, {problem}.")
            latest[step.process] = step

    @classmethod
    def parse(cls, program: Program, text: str) -> Self:
        steps: list[Visit] = []
        position, text = 0, text.strip()
        while position < len(text):
            if not (found := _STEP.match(text, position)):
                word = text[position:].split()[0][:40]
                example = Visit(next(iter(program.graphs)), 0)
                raise PathError(
                    f"step {len(steps) + 1} of the path, {word!r}, is not a process and a node, "
                    f"such as {example}."
                )
            steps.append(Visit(program.process_called(found[1]) or found[1], int(found[2])))
            position = found.end()
        return cls(program, tuple(steps))

    def __str__(self) -> str:
        return " ".join(map(self.program.label, self.steps))

    def choices(self, process: str) -> list[Visit]:
        """What can extend it. A process that has no step yet may start anywhere."""
        last = next((step for step in reversed(self.steps) if step.process == process), None)
        if last is None:
            return [Visit(process, node.number) for node in self.program.graphs[process].nodes]
        return successors(self.program, last)

    def extend(self, step: Visit) -> Self:
        return self.insert(len(self.steps), step)

    def insert(self, index: int, *steps: Visit) -> Self:
        return replace(self, steps=(*self.steps[:index], *steps, *self.steps[index:]))

    def pop(self) -> Self:
        if not self.steps:
            raise PathError("the path has no step to take off.")
        return replace(self, steps=self.steps[:-1])

    def swap(self, index: int) -> Self:
        """Exchange this step and the next."""
        if not 0 <= index < len(self.steps) - 1:
            raise PathError(f"the path does not have steps {index + 1} and {index + 2}.")
        if self.steps[index].process == self.steps[index + 1].process:
            raise PathError(
                f"steps {index + 1} and {index + 2} are both {self.steps[index].process}'s. "
                "Only steps of different processes can be swapped."
            )
        return replace(self, steps=swapped(self.steps, index))

    def _misfit(self, step: Visit, previous: Visit | None) -> str:
        program = self.program
        if step.process not in program.graphs:
            return f"names no process. The processes are {', '.join(program.graphs)}"
        last = len(program.graphs[step.process].nodes) - 1
        allowed = successors(program, previous) if previous else None
        if previous and allowed is not None and step not in allowed:
            nodes = " or ".join(f"{program.label(s)} {program.node(s).text}" for s in allowed)
            instead = f"What can come there is {nodes}" if nodes else "That process has ended"
            return f"cannot follow {program.label(previous)}. {instead}"
        return "" if 0 <= step.node <= last else f"names no node. {step.process} has 0 to {last}"


def successors(program: Program, step: Visit) -> list[Visit]:
    targets = dict.fromkeys(edge.target for edge in program.node(step).exits)
    return [Visit(step.process, target) for target in targets]


def swapped(steps: Steps, index: int) -> Steps:
    return (*steps[:index], steps[index + 1], steps[index], *steps[index + 2 :])
