"""The commands of `everypath debug`, read from -c, a pipe or a terminal."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Final

from everypath.cli import output
from everypath.cli.interrupts import interruptible
from everypath.cli.line_editing import typed_lines
from everypath.cli.refusals import print_document, print_refusal
from everypath.cli.status import Status
from everypath.model.debug.machines import Phrase
from everypath.model.debug.results import Finding, Outcome
from everypath.model.errors import EverypathError
from everypath.report import debugging as report
from everypath.report.lines import Line, Style, line
from everypath.temporal.options import SEARCHES
from everypath.temporal.stacks import TemporalStack

# Each command's arguments, the pattern for them, and what it does.
_COMMANDS: Final = {
    "step": ("FORMULA", r"(.+)", "push a sequence of steps that satisfies the formula"),
    "next": ("PROCESS", r"(.+)", "push one step of a process or thread"),
    "other": ("", r"", "satisfy the last formula in another way, or else pop it"),
    "pop": ("", r"", "go back to before the last formula"),
    "stack": ("", r"", "show every formula's steps"),
    "state": ("", r"", "show the variables, and where each process is"),
    "set": ("OPTION VALUE", r"(?:([^\s=]+)[\s=]+(\S+))?", "change a search option, or list them"),
    "let": ("NAME = VALUE", r"([^=:]+?)\s*:?=\s*(.+)", "give a start value, and empty the stack"),
    "help": ("", r".*", "show this"),
    "quit": ("", r"", "leave, as Ctrl-D does"),
}
_GUIDE: Final = """
Formulas, from the tightest to the loosest
  p at 3, x > 1              p's last step was node or line 3; a condition on variables
  p in transfer              in Python: p's last step was inside that function
  deadlock terminated failed
  not f   X f   WX f         f holds from the next state; WX also holds if there is none
  F f   G f                  from some state; from every state
  f U g   f V g              f until g; g up to and including a state with f, if there is one
  and   or   ->

Options
  min, max                   bounds on a step's length
  search                     bfs (shortest first), dfs, all (every path), stateless
  same-end                   on: other may end where an earlier answer did
  repeats                    on: other may give the same steps, matched another way
  states                     how many states one command may visit"""
_KEYWORDS: Final = "at in not and or WX deadlock terminated failed true false".split()


class Prompt:
    def __init__(self, stack: TemporalStack, *, as_json: bool) -> None:
        self._debugger = stack
        self._as_json = as_json
        self._finding: Finding | None = None
        self._is_typed = self._is_interrupted = False

    def run(self, commands: Sequence[str]) -> Status:
        """At a terminal an error or Ctrl-C is shown and forgotten. Anywhere else it is the end."""
        is_typed = self._is_typed = not commands and sys.stdin.isatty()
        if is_typed:
            self._show(report.state_lines(self._debugger.picture, output.width()))
            self._say("Type help for the commands.", Style.FAINT)
        problem: dict[str, object] = {}
        for text in (
            typed_lines(self.completions) if is_typed else self._echoed(commands or sys.stdin)
        ):
            if text.strip().lower() in ("quit", "exit"):
                break
            try:
                self._obey(text)
            except EverypathError as error:
                print_refusal(error)
                if not is_typed:
                    problem = {"error": str(error)}
                    break
            if self._is_interrupted:
                break
        if self._as_json:
            document = report.stack_document(self._debugger.steps, self._finding)
            document.update(problem or {"state": self._debugger.picture.variables})
            print_document(document)
        if problem:
            return Status.ERROR
        return Status.INTERRUPTED if self._is_interrupted else Status.OK

    def completions(self, before: str) -> list[str]:
        """The words that can follow this start of a line."""
        match before.lower().split():
            case []:
                return list(_COMMANDS)
            case ["set"]:
                return list(self._debugger.settings.texts())
            case ["set", "search"]:
                return list(SEARCHES)
            case ["set", "same-end" | "repeats"]:
                return ["on", "off"]
            case ["step", *_]:
                return [*self._debugger.machine.words(), *_KEYWORDS]
            case ["next" | "let"]:
                return self._debugger.machine.words()
        return []

    def _echoed(self, commands: Iterable[str]) -> Iterator[str]:
        for command in commands:
            self._say(f"> {command.strip()}", Style.FAINT)
            yield command

    def _obey(self, text: str) -> None:
        text = re.sub(r"\s", " ", text).strip(" \ufeff")
        if not (found := re.match(r"([^\s#(]+)\s*|\(", text)):
            return
        self._finding, command = None, (found[1] or "").lower()
        if command not in _COMMANDS:
            problem = f"there is no such command. They are {', '.join(_COMMANDS)}"
            raise Phrase(text, text, 0).error(problem)
        usage, pattern, _ = _COMMANDS[command]
        if not (given := re.compile(pattern).fullmatch(text, found.end())):
            raise Phrase(text, text, found.end()).error(
                f"expected `{f'{command} {usage}'.strip()}`"
            )
        phrases = [Phrase(g, text, given.start(i)) for i, g in enumerate(given.groups(), 1) if g]
        getattr(self, f"_{command}")(*phrases)

    @contextmanager
    def _searching(self) -> Iterator[Callable[[], bool]]:
        with interruptible(by_sigterm=not self._is_typed) as cancelled:
            yield cancelled
        self._is_interrupted = cancelled() and not self._is_typed

    def _step(self, formula: Phrase) -> None:
        with self._searching() as cancelled:
            self._found(self._debugger.step(formula, cancelled))
        if not self._debugger.steps and self._debugger.machine.has_choice_of_start:
            self._say("That is for these start values. `let` changes one.", Style.FAINT)

    def _other(self) -> None:
        depth = len(self._debugger.steps)
        with self._searching() as cancelled:
            self._found(self._debugger.other(cancelled), is_other=True)
        if len(self._debugger.steps) < depth:
            self._say(f"Popped #{depth}.")

    def _next(self, process: Phrase) -> None:
        self._finding = self._debugger.next(process)
        if self._finding.outcome is Outcome.FOUND:
            self._found(self._finding)
        else:
            self._say(f"{process.text} cannot move.", Style.DOUBTFUL)
            self._state()

    def _pop(self) -> None:
        self._debugger.pop()
        self._say(f"Popped #{len(self._debugger.steps) + 1}.")

    def _stack(self) -> None:
        self._show(report.stack_lines(self._debugger.steps, output.width()))

    def _state(self) -> None:
        self._show(report.state_lines(self._debugger.picture, output.width()))

    def _set(self, *change: Phrase) -> None:
        if change:
            self._debugger.settings = self._debugger.settings.changed(*change)
        else:
            self._show([line(f"  {n:<10}{v}") for n, v in self._debugger.settings.texts().items()])

    def _let(self, name: Phrase, value: Phrase) -> None:
        had_steps = bool(self._debugger.steps)
        self._debugger.let(name, value)
        if had_steps:
            self._say("The stack was emptied, since its steps started from the old value.")

    def _help(self) -> None:
        rows = [f"  {f'{name} {usage}':<27}{what}" for name, (usage, _, what) in _COMMANDS.items()]
        self._say("\n".join(["Commands", *rows, _GUIDE]))

    def _found(self, finding: Finding, *, is_other: bool = False) -> None:
        self._finding, steps = finding, self._debugger.steps
        if finding.outcome is Outcome.FOUND:
            self._show(report.step_lines(steps[-1], len(steps), output.width()))
        else:
            self._say(report.miss_text(finding, is_other=is_other), Style.DOUBTFUL)

    def _say(self, text: str, style: Style = Style.PLAIN) -> None:
        self._show([line((row, style)) for row in text.split("\n")])

    def _show(self, lines: list[Line]) -> None:
        with redirect_stdout(sys.stderr if self._as_json else sys.stdout):
            output.print_lines(lines)
