"""A path over a program's flow graphs, and the edits that keep it one."""

import re
from dataclasses import dataclass, replace
from typing import Final, Self

from everypath.model.errors import EverypathError
from everypath.model.flow.graphs import Program, Visit
from everypath.model.flow.paths import Steps

MAX_STEPS: Final = 20_000
_STEP: Final = re.compile(r"""[\s,;"'(<\[]*([^\s,;"':()<>\[\]]+)\s*:\s*(\d{1,9})\b[\s,;"')>\]]*""")


class PathError(EverypathError):
    """A path cannot be read, or does not follow the graphs."""

    def __init__(self, message: str, before: Steps = ()) -> None:
        super().__init__(message)
        self.before = before  # the steps that come before the trouble


@dataclass(frozen=True, slots=True)
class Path:
    """Each process's steps follow its graph, from any node. An edit gives a new path."""

    program: Program
    steps: Steps = ()

    def __post_init__(self) -> None:
        if len(self.steps) > MAX_STEPS:
            raise PathError(f"the path has more than {MAX_STEPS:,} steps, which is the limit.")
        latest: dict[str, Visit] = {}
        for number, step in enumerate(self.steps, 1):
            if problem := self._misfit(step, latest.get(step.process)):
                message = f"step {number} of the path, {step}, {problem}."
                raise PathError(message, self.steps[: number - 1])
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
                    f"such as {example}.",
                    tuple(steps),
                )
            steps.append(Visit(program.process_called(found[1]) or found[1], int(found[2])))
            position = found.end()
        return cls(program, tuple(steps))

    @classmethod
    def salvage(cls, program: Program, text: str) -> tuple[Self, str]:
        """As much of its start as is a path, and what is wrong with the step after that."""
        try:
            return cls.parse(program, text), ""
        except PathError as error:
            start, earlier = cls.salvage(program, " ".join(map(str, error.before)))
            return start, earlier or str(error)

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
        return self.move(index, index + 1)

    def move(self, index: int, to: int) -> Self:
        """Swap a step with its neighbour, again and again, until it is there."""
        low, high = sorted((index, to))
        if low < 0 or high >= len(self.steps):
            raise PathError(f"the path does not have steps {low + 1} and {high + 1}.")
        steps = list(self.steps)
        for other in range(low, high + 1):
            if other != index and steps[other].process == steps[index].process:
                raise PathError(
                    f"steps {min(index, other) + 1} and {max(index, other) + 1} are both "
                    f"{steps[index].process}'s. Only steps of different processes can be swapped."
                )
        steps.insert(to, steps.pop(index))
        return replace(self, steps=tuple(steps))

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
