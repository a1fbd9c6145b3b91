"""Answers the page's questions about the temporal stack.

The page sends every command that made its stack. Only those that this process has yet to obey are
run, unless the page has gone back: then the stack is made again.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Final

from everypath.model.debug.machines import Phrase, Picture, State
from everypath.model.debug.results import Outcome
from everypath.model.errors import EverypathError
from everypath.model.flow.graphs import Program
from everypath.model.options import Options
from everypath.model.traces import Frame
from everypath.report.html.debugging import miss_view, picture_view, stack_view
from everypath.report.html.excerpts import sources_of
from everypath.tasks.debug import open_stack, stack_on
from everypath.tasks.targets import is_pet
from everypath.temporal.stacks import TemporalStack
from everypath.web.programs import Answer, Programs
from everypath.web.questions import Question

_PICTURES_KEPT: Final = 2_000
# Up to how many steps each shows what it changed, where that takes a run of the test for each.
_COSTLY_CHANGES: Final = 60


class Debugger:
    def __init__(self, targets: Sequence[str], import_path: tuple[str, ...] = ()) -> None:
        self._targets = targets
        self._import_path = import_path
        self._stack: TemporalStack | None = None
        self._program: Program | None = None
        self._commands: list[str] = []
        self._picture = lru_cache(maxsize=_PICTURES_KEPT)(self._take_picture)

    def stack(self, question: Question) -> Answer:
        stack = self._caught_up(question)
        miss = self._obey(stack, command) if (command := question.text("command")) else ""
        states = stack.states
        is_cheap = not stack.machine.is_costly or len(states) <= _COSTLY_CHANGES
        pictures = [self._picture(state) for state in states] if is_cheap else []
        frames = [
            Frame(stride.path, stride.line, "", stride.text)
            for step in stack.steps
            for stride in step.strides
            if stride.path
        ]
        return {
            "commands": self._commands,
            "stack": stack_view(stack.steps, pictures),
            "miss": miss,
            "options": stack.settings.texts(),
            "processes": [name for name, _ in stack.picture.places],
            "can_let": stack.machine.has_choice_of_start,
            "sources": sources_of(frames, "."),
        }

    def state(self, question: Question) -> Answer:
        """After `at` of the stack's steps."""
        states = self._caught_up(question).states
        at = min(question.number("at"), len(states) - 1)
        return picture_view(self._picture(states[at]), self._picture(states[max(at - 1, 0)]))

    def close(self) -> None:
        if stack := self._stack:
            self._stack = None
            stack.machine.close()

    def _take_picture(self, state: State) -> Picture:
        assert self._stack
        return self._stack.machine.picture(state)

    def _caught_up(self, question: Question) -> TemporalStack:
        program = Programs(self._targets).open(question) if is_pet(self._targets[0]) else None
        if program is None and question.edits:
            raise EverypathError("the debugger runs the file on disk. Revert the edit to use it.")
        commands = question.texts("do")
        has_gone_back = commands[: len(self._commands)] != self._commands
        if self._stack is None or program is not self._program or has_gone_back:
            self.close()
            self._picture.cache_clear()
            self._program, self._commands = program, []
            self._stack = (
                stack_on(program)
                if program
                else open_stack(self._targets, Options(), self._import_path)
            )
        for command in commands[len(self._commands) :]:
            self._obey(self._stack, command)
        return self._stack

    def _obey(self, stack: TemporalStack, command: str) -> str:
        """Why it gave no step, if it did not. A command that changed nothing is not kept."""
        verb, _, rest = command.partition(" ")
        name, _, value = rest.partition("=")
        finding = None
        match verb:
            case "step":
                finding = stack.step(_phrase(rest))
            case "next":
                finding = stack.next(_phrase(rest))
            case "other":
                finding = stack.other()
            case "pop":
                stack.pop()
            case "set":
                stack.settings = stack.settings.changed(_phrase(name), _phrase(value))
            case "let":
                stack.let(_phrase(name), _phrase(value))
            case _:
                raise EverypathError(f"the debugger has no command {verb}.")
        is_missed = finding is not None and finding.outcome is not Outcome.FOUND
        if verb == "other" or not is_missed:
            self._commands.append(command)
        if not (finding and is_missed):
            return ""
        is_at_start = verb == "step" and not stack.steps and stack.machine.has_choice_of_start
        return miss_view(finding, command) + "\nThat is for these start values." * is_at_start


def _phrase(text: str) -> Phrase:
    return Phrase(text.strip(), text, len(text) - len(text.lstrip()))
