"""Reads a formula, and pushes its negations down to the atoms.

An atom is in the debugged program's own language, so it is only delimited here: it runs up to the
next operator outside its own brackets.
"""

import re
from dataclasses import dataclass
from typing import Final, NamedTuple

from everypath.model.debug.machines import Phrase

MAX_OPERATORS: Final = 100

_TOKEN: Final = re.compile(r"""->|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+(?:\.\w+)*|\S""")
_PREFIXES: Final = ("not", "X", "WX", "F", "G")
# From the loosest to the tightest.
_INFIXES: Final = {"->": 0, "or": 1, "and": 2, "U": 3, "V": 3}
_DUALS: Final = {"and": "or", "or": "and", "X": "WX", "WX": "X", "U": "V", "V": "U"}
_DUALS.update({"true": "false", "false": "true", "is": "is not", "is not": "is"})
_CLOSERS: Final = {"(": ")", "[": "]", "{": "}"}
# After one of these, `X` is a variable and not an operator.
_AFTER_A_NAME: Final = frozenset("= < > ! + * / % [ ) mod div at in is and or".split())


@dataclass(frozen=True, slots=True, eq=False)
class Formula:
    """`is` and `is not` test an atom. The rest are true, false, and, or, X, WX, U and V."""

    operator: str
    parts: tuple["Formula", ...] = ()
    atom: int = -1

    def negated(self) -> "Formula":
        return Formula(_DUALS[self.operator], tuple(p.negated() for p in self.parts), self.atom)


class _Token(NamedTuple):
    word: str
    start: int
    end: int


def parse(phrase: Phrase) -> tuple[Formula, list[Phrase]]:
    parser = _Parser(phrase)
    return parser.whole(), list(parser.atoms.values())


class _Parser:
    def __init__(self, phrase: Phrase) -> None:
        self.atoms: dict[str, Phrase] = {}
        self._phrase = phrase
        self._tokens = [_Token(_word(m[0]), *m.span()) for m in _TOKEN.finditer(phrase.text)]
        self._tokens.append(_Token("", len(phrase.text), len(phrase.text)))
        self._partners = self._pair_brackets()
        self._index = self._operators = 0

    def whole(self) -> Formula:
        formula = self._infix(0)
        self._expect("")
        return formula

    def _infix(self, least: int) -> Formula:
        left = self._prefix()
        while _INFIXES.get(word := self._tokens[self._index].word, -1) >= least:
            self._take_operator()
            right = self._infix(_INFIXES[word])
            left = (
                Formula("or", (left.negated(), right))
                if word == "->"
                else Formula(word, (left, right))
            )
        return left

    def _prefix(self) -> Formula:
        word = self._tokens[self._index].word
        if word == "(" and self._ends_operand(self._partners[self._index] + 1):
            self._take_operator()
            inner = self._infix(0)
            self._expect(")")
            return inner
        if not self._is_prefix(self._index):
            return self._atom()
        self._take_operator()
        inner = self._prefix()
        if word in ("F", "G"):
            constant = Formula("true" if word == "F" else "false")
            return Formula("U" if word == "F" else "V", (constant, inner))
        return inner.negated() if word == "not" else Formula(word, (inner,))

    def _atom(self) -> Formula:
        first = self._tokens[self._index]
        if self._ends_operand(self._index):
            found = f"not `{first.word}`" if first.word else "but the formula ends"
            raise self._phrase.error(
                f"expected a condition or `PROCESS at NODE`, {found}", first.start
            )
        self._index = self._partners.get(self._index, self._index) + 1
        while not self._ends_operand(self._index):
            self._index = self._partners.get(self._index, self._index) + 1
        text = self._phrase.text[first.start : self._tokens[self._index - 1].end]
        if text.lower() in ("true", "false"):
            return Formula(text.lower())
        self.atoms.setdefault(
            text, Phrase(text, self._phrase.line, self._phrase.offset + first.start)
        )
        return Formula("is", atom=list(self.atoms).index(text))

    def _is_prefix(self, index: int) -> bool:
        word = self._tokens[index].word
        return word in _PREFIXES and (
            word == "not" or self._tokens[index + 1].word not in _AFTER_A_NAME
        )

    def _ends_operand(self, index: int) -> bool:
        word = self._tokens[index].word
        if word in ("U", "V"):  # a variable, unless an operand comes before it
            if self._tokens[index + 1].word in _AFTER_A_NAME:
                return False
            before = self._tokens[index - 1].word
            is_after_operand = before[-1:].isalnum() or before[-1:] in (*"_)]}'\"",)
            return is_after_operand and before not in (*_PREFIXES, "and", "or", "mod", "div")
        return word in _INFIXES or word in ("", ")")

    def _take_operator(self) -> None:
        self._operators += 1
        if self._operators > MAX_OPERATORS:
            problem = f"the formula has more than {MAX_OPERATORS} operators and brackets, the limit"
            raise self._phrase.error(problem, self._tokens[self._index].start)
        self._index += 1

    def _expect(self, word: str) -> None:
        token = self._tokens[self._index]
        if token.word != word:
            raise self._phrase.error(f"expected an operator, not `{token.word}`", token.start)
        self._index += 1

    def _pair_brackets(self) -> dict[int, int]:
        partners, opened = {}, []
        for index, token in enumerate(self._tokens):
            if token.word in _CLOSERS:
                opened.append(index)
            elif token.word in _CLOSERS.values():
                if not opened or _CLOSERS[self._tokens[opened[-1]].word] != token.word:
                    raise self._phrase.error(f"this `{token.word}` closes nothing", token.start)
                partners[opened.pop()] = index
        if opened:
            token = self._tokens[opened[-1]]
            raise self._phrase.error(f"this `{token.word}` is never closed", token.start)
        return partners


def _word(text: str) -> str:
    """The temporal operators are capitals, so that x, f and g can be variables."""
    return text.lower() if text.lower() in ("not", "and", "or", "at", "mod", "div") else text
