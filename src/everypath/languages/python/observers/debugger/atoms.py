"""Reads the atoms of a formula about a Python test."""

import ast
import builtins
import linecache
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Final

from everypath.languages.python.observers.debugger.places import is_at, is_called
from everypath.model.accesses import Site
from everypath.model.debug.machines import Phrase
from everypath.model.debug.requests import Breakpoints, DebugState, DebugThread, DebugTrace

_THREAD: Final = r"""("[^"]+"|'[^']+'|[\w.-]+)"""
_AT: Final = re.compile(rf"{_THREAD}\s+at\b\s*(.*)", re.DOTALL)
_LINE: Final = re.compile(r"(?:(\S+):)?([0-9]{1,9})")
_IN: Final = re.compile(rf"{_THREAD}\s+in\s+([\w.]+)")
_STRING_OR_OWNER: Final = re.compile(r"""(["']).*?\1|[^\W\d]\w*(?:-\w+)+(?=\.[^\W\d])""")


@dataclass(slots=True)
class Vocabulary:
    """The threads and source files that runs have shown so far."""

    threads: dict[str, None] = field(default_factory=dict)
    labels: dict[str, None] = field(default_factory=dict)
    files: set[str] = field(default_factory=set)
    variables: dict[str, None] = field(default_factory=dict)

    def learn(self, sighting: DebugTrace) -> None:
        self.files |= sighting.files
        for sight in sighting.states[-1:]:
            self.variables |= dict.fromkeys(sight.variables)
            for thread in sight.threads:
                self.threads |= dict.fromkeys(thread.aliases)
                self.labels[thread.aliases[0]] = None

    @property
    def words(self) -> set[str]:
        lines = [line for file in self.files for line in linecache.getlines(file)]
        return {word for line in lines for word in re.findall(r"\w+", line)}

    def thread(self, phrase: Phrase, name: str) -> str:
        """A thread that no run has started yet may still answer to a function in the source."""
        name = name.strip("\"'")
        is_defined = any(
            re.search(rf"""(def|class) {re.escape(name)}\b|["']{re.escape(name)}["']""", line)
            for file in self.files
            for line in linecache.getlines(file)
        )
        if name not in self.threads and not is_defined:
            known = ", ".join(alias for alias in self.threads if " (" not in alias)
            raise phrase.error(f"there is no such thread. They answer to {known}")
        return name


class Atoms:
    def __init__(self, phrases: Sequence[Phrase], vocabulary: Vocabulary) -> None:
        self.expressions: dict[str, Phrase] = {}
        self._vocabulary = vocabulary
        self._lines: set[tuple[str, int]] = set()
        self._functions: set[str] = set()
        self.tests = [self._read(phrase) for phrase in phrases]

    def lens(self, racy: frozenset[Site]) -> Breakpoints:
        return Breakpoints(
            racy, frozenset(self._lines), frozenset(self._functions), (*self.expressions,)
        )

    def _read(self, phrase: Phrase) -> Callable[[DebugState], bool]:
        vocabulary = self._vocabulary
        if phrase.text in ("deadlock", "terminated", "failed"):
            return lambda sight: sight.ending == phrase.text
        if found := _AT.fullmatch(phrase.text):
            name = vocabulary.thread(phrase, found[1])
            file, line = self._line(phrase, found[2], found.start(2))
            self._lines.add((file, line))
            return _for_some(name, lambda thread: is_at(thread.last, file, line))
        if (found := _IN.fullmatch(phrase.text)) and self._is_thread_in_function(found):
            name, function = vocabulary.thread(phrase, found[1]), found[2]
            if function.rpartition(".")[2] not in vocabulary.words and "." not in function:
                problem = "the test's code has no such function. Write a library's as Class.method"
                raise phrase.error(problem, found.start(2))
            self._functions.add(function)
            return _for_some(name, lambda t: any(is_called(p.function, function) for p in t.last))
        text = self._expression(phrase)
        self.expressions.setdefault(text, phrase)
        index = list(self.expressions).index(text)
        return lambda sight: sight.truths[index] is True

    def _is_thread_in_function(self, found: re.Match[str]) -> bool:
        """Otherwise it is Python's own `in`. A variable called `worker` does not make it that."""
        definition = re.compile(rf"\s*(async )?def {re.escape(found[2].rpartition('.')[2])}\b")
        lines = [line for file in self._vocabulary.files for line in linecache.getlines(file)]
        if any(map(definition.match, lines)):
            return True
        is_variable = (
            found[2].partition(".")[0] in self._vocabulary.words and not found[2][0].isupper()
        )
        return found[1].strip("\"'") in self._vocabulary.threads and not is_variable

    def _line(self, phrase: Phrase, text: str, at: int) -> tuple[str, int]:
        if not (found := _LINE.fullmatch(text)):
            raise phrase.error("expected a line, as in 14 or bank.py:14", at)
        file, line = found[1] or "", int(found[2])
        texts = [linecache.getline(path, line).strip() for path in self._vocabulary.files]
        if not file and not any(text and not text.startswith("#") for text in texts):
            raise phrase.error(f"the test's files have no code on line {line}", at)
        return file, line

    def _expression(self, phrase: Phrase) -> str:
        threads = self._vocabulary.threads
        text = _STRING_OR_OWNER.sub(
            lambda m: m[0].replace("-", "_") if m[0] in threads else m[0], phrase.text
        )
        try:
            with warnings.catch_warnings(action="ignore"):
                nodes = list(ast.walk(tree := ast.parse(text, mode="eval")))
                compile(ast.unparse(tree), "<formula>", "eval")
        except SyntaxError as error:
            hint = ". Python compares with ==" * bool(re.search(r"(?<![=!<>])=(?!=)", text))
            raise phrase.error(error.msg + hint, max((error.offset or 1) - 1, 0)) from None
        except (RecursionError, MemoryError, ValueError):
            raise phrase.error("this is nested too deeply for Python to read") from None
        known = self._vocabulary.words | {*vars(builtins), *(t.replace("-", "_") for t in threads)}
        names = [node for node in nodes if isinstance(node, ast.Name)]
        known |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
        known |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        for name in names:
            if name.id not in known:
                raise phrase.error(f"the test has no variable {name.id}", name.col_offset)
        return text


def _for_some(name: str, holds: Callable[[DebugThread], bool]) -> Callable[[DebugState], bool]:
    return lambda sight: any(name in thread.aliases and holds(thread) for thread in sight.threads)
