"""Writes terms as PET, Python or SMT-LIB. Shared parts get names, so text grows with the graph."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Final, TypeAlias

from everypath.model.terms import DIVISIONS, VARIABLES, Operand, Term, subterms, variables_in
from everypath.solver.integers import Integers

# A term with up to this many operators is written out in full.
_SHORT: Final = 30
# In a larger one, a part gets a name if it has this many characters and is shared, or that many.
_WORTH_A_NAME: Final = 12
_LONGEST_PART: Final = 200

_CHOICE, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _QUOTIENT, _ATOM = range(9)
_INFIX: Final = {
    "add": ("+", _SUM),
    "sub": ("-", _SUM),
    "mul": ("*", _PRODUCT),
    "quot": ("/", _QUOTIENT),
    "rem": ("mod", _QUOTIENT),
    "floordiv": ("//", _QUOTIENT),
    "mod": ("%", _QUOTIENT),
}
# Each as it stands, and negated.
_RELATIONS: Final = {"eq": ("=", "<>"), "lt": ("<", ">="), "le": ("<=", ">")}
_IN_PYTHON: Final = {"=": "==", "<>": "!="}
_PREFIX: Final = {"all": "and", "any": "or", "if": "ite", "not": "not"}
# Bars would not help these: |abs| and abs are one symbol.
_BUILT_IN: Final = frozenset("_ as true false not and or xor distinct ite abs div mod".split())
_SIMPLE_SYMBOL: Final = re.compile(r"(?!(let|par|match|exists|forall)$)\w+", re.ASCII)

# Text, and how tightly its outermost operator binds.
_Piece: TypeAlias = tuple[str, int]
_Writer: TypeAlias = Callable[[Operand, Callable[[Operand], _Piece]], _Piece]


@dataclass(frozen=True, slots=True)
class Text:
    body: str
    names: tuple[tuple[str, str], ...] = ()  # each defined by those before it

    def __str__(self) -> str:
        definitions = ", ".join(f"{name} = {text}" for name, text in self.names)
        return f"{self.body} where {definitions}" if self.names else self.body


def written(operand: Operand, language: str) -> Text:
    return _render(operand, lambda o, piece: _infix(o, piece, language == "python"), _SHORT)


def can_write(term: Term) -> bool:
    """Whether `written` has words for it. It has none for sequences, bits and fixed widths."""
    known = {"int", "bool", *_INFIX, *_RELATIONS, *_PREFIX}
    return all(part.operator in known for part in subterms([term]))


def smtlib(operand: Operand) -> str:
    text = _render(operand, _prefix, _SHORT // 2)
    bindings = "".join(f"(let (({name} {value})) " for name, value in text.names)
    return bindings + text.body + ")" * len(text.names)


def _render(root: Operand, write: _Writer, short: int) -> Text:
    terms = subterms([root] if isinstance(root, Term) else [])
    uses = Counter[bytes]()
    sizes: dict[bytes, int] = {}
    for term in terms:
        # SMT-LIB has neither kind of division, and spells each with its operands repeated.
        times = 3 if write is _prefix and term.operator in DIVISIONS else 1
        below = [operand.digest for operand in term.operands if isinstance(operand, Term)]
        uses.update(below * times)
        size = (term.operator not in VARIABLES) + times * sum(sizes[digest] for digest in below)
        sizes[term.digest] = min(size, short + 1)
    is_long = isinstance(root, Term) and sizes[root.digest] > short
    stem, taken = "t", {name.lower().rstrip("0123456789") for name in variables_in([root])}
    while stem in taken:
        stem += "_"
    pieces: dict[bytes, _Piece] = {}
    names: list[tuple[str, str]] = []

    def piece(operand: Operand) -> _Piece:
        return pieces[operand.digest] if isinstance(operand, Term) else write(operand, piece)

    for term in terms:
        text, level = pieces[term.digest] = write(term, piece)
        longest = _WORTH_A_NAME if uses[term.digest] > 1 else _LONGEST_PART
        is_nameable = level != _COMPARISON and term.operator not in VARIABLES and term is not root
        if is_long and is_nameable and len(text) > longest:
            names.append((f"{stem}{len(names) + 1}", text))
            pieces[term.digest] = names[-1][0], _ATOM
    return Text(piece(root)[0], tuple(names))


def _infix(term: Operand, piece: Callable[[Operand], _Piece], python: bool) -> _Piece:
    if not isinstance(term, Term):
        return str(term) if python else str(term).lower(), _ATOM

    def part(operand: Operand, least: int) -> str:
        text, level = piece(operand)
        return text if level >= least else f"({text})"

    operator, operands = term.operator, term.operands
    if operator in VARIABLES:
        return str(operands[0]), _ATOM
    if compared := _compared(term):
        relation, a, b = compared
        relation = _IN_PYTHON.get(relation, relation) if python else relation
        return f"{part(a, _SUM)} {relation} {part(b, _SUM)}", _COMPARISON
    if operator == "not":
        return f"not {part(operands[0], _NOT)}", _NOT
    if operator in ("all", "any"):
        word, level = (" and ", _AND) if operator == "all" else (" or ", _OR)
        return word.join(part(operand, _NOT) for operand in operands), level
    if operator == "if":
        condition, when, unless = (part(operand, _OR) for operand in operands)
        return f"{when} if {condition} else {unless}", _CHOICE
    (symbol, level), (a, b) = _INFIX[operator], operands
    if level == _SUM:
        return f"{part(a, _SUM)} {symbol} {part(b, _PRODUCT)}", level
    if level == _QUOTIENT:
        return f"{part(a, _ATOM)} {symbol} {part(b, _ATOM)}", level
    # A division beside a product is always in brackets, since the order matters.
    left, right = (part(o, _PRODUCT if piece(o)[1] == _PRODUCT else _ATOM) for o in operands)
    return f"-{right}" if a == -1 else f"{left} * {right}", level


def _prefix(term: Operand, piece: Callable[[Operand], _Piece]) -> _Piece:
    numbers = Integers()
    if not isinstance(term, Term):
        return str(term).lower() if isinstance(term, bool) else numbers.constant(int(term)), _ATOM
    if term.operator in VARIABLES:
        name = str(term.operands[0])
        if name in _BUILT_IN:
            return f"{name}!", _ATOM
        return name if _SIMPLE_SYMBOL.fullmatch(name) else f"|{name}|", _ATOM
    if compared := _compared(term):
        relation, sides = compared[0], " ".join(piece(side)[0] for side in compared[1:])
        return f"(not (= {sides}))" if relation == "<>" else f"({relation} {sides})", _COMPARISON
    parts = [piece(operand)[0] for operand in term.operands]
    if term.operator in _PREFIX:
        return f"({_PREFIX[term.operator]} {' '.join(parts)})", _ATOM
    if term.operator in DIVISIONS:
        return numbers.divide(term.operator, parts[0], parts[1], term.operands[1]), _ATOM
    return numbers.apply(term.operator, *parts), _ATOM


def _compared(term: Term) -> tuple[str, Operand, Operand] | None:
    inner = term.operands[0] if term.operator == "not" else term
    if not isinstance(inner, Term) or inner.operator not in _RELATIONS:
        return None
    return _RELATIONS[inner.operator][inner is not term], inner.operands[0], inner.operands[1]
