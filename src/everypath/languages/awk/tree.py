"""The syntax tree of an AWK program. Every place is a byte offset, and an end is exclusive."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from everypath.languages.awk.texts import Text


@dataclass(frozen=True, slots=True)
class Expression:
    """Only what changes the flow of control has a shape of its own.

    The awks disagree on the precedence of the operators that bind tighter than `&&`, and agree on
    where a run of them ends. Such a run is one "operation", whose parts are the expressions in its
    brackets and calls, and what it assigns.

    `a && b && c` has three parts. `a ? b : c ? d : e` has five.
    """

    kind: Literal["operation", "&&", "||", "?:"]
    start: int
    end: int
    parts: tuple["Expression", ...] = ()

    def decides(self, index: int) -> bool:
        """Whether the truth of this part chooses what is evaluated next."""
        is_test = self.kind in ("&&", "||") or (self.kind == "?:" and index % 2 == 0)
        return is_test and index < len(self.parts) - 1


@dataclass(frozen=True, slots=True)
class Body:
    """A list of statements. Without braces it is one statement or a lone `;`.

    Braces may be put at the start and end of such a body.
    """

    start: int
    end: int
    is_braced: bool
    statements: tuple["Statement", ...]

    @property
    def is_empty(self) -> bool:
        """It holds nothing but braces."""
        return all(isinstance(each, Group) and each.body.is_empty for each in self.statements)


@dataclass(frozen=True, slots=True)
class _Placed:
    start: int
    end: int  # includes the `;` that ends a simple statement or a `do`
    stop: int  # where a block that ends with this statement ends in GoAWK's profile


@dataclass(frozen=True, slots=True)
class Simple(_Placed):
    keyword: str  # such as "print", "return" or "next"; empty for an expression
    expressions: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Arm:
    start: int  # of its `if`
    condition: Expression
    body: Body


@dataclass(frozen=True, slots=True)
class If(_Placed):
    arms: tuple[Arm, ...]  # the `if`, then each `else if`: a long chain is not a deep tree
    otherwise: Body | None


@dataclass(frozen=True, slots=True)
class Loop(_Placed):
    keyword: Literal["while", "do", "for", "for-in"]
    condition: Expression | None
    clauses: tuple[Simple, ...]  # the rest of what is in the brackets of a `for`
    body: Body


@dataclass(frozen=True, slots=True)
class Group(_Placed):
    """A bare `{ }`."""

    body: Body


@dataclass(frozen=True, slots=True)
class Case:
    start: int
    colon: int
    is_default: bool
    statements: tuple["Statement", ...]


@dataclass(frozen=True, slots=True)
class Switch(_Placed):
    subject: Expression
    cases: tuple[Case, ...]


Statement: TypeAlias = Simple | If | Loop | Group | Switch


@dataclass(frozen=True, slots=True)
class Rule:
    kind: str  # "BEGIN", "END", "BEGINFILE", "ENDFILE", or empty for a rule that sees records
    start: int
    end: int
    patterns: tuple[Expression, ...]  # two for a range
    body: Body | None

    @property
    def is_empty(self) -> bool:
        """Some awks drop such a rule, and so would read more input if it had a counter."""
        return not self.patterns and (self.body is None or self.body.is_empty)


@dataclass(frozen=True, slots=True)
class Function:
    name: str
    start: int
    end: int
    parameters: tuple[str, ...]
    body: Body


@dataclass(frozen=True, slots=True)
class Directive:
    """gawk's `@include "value"`, `@load` or `@namespace`. Its place is that of the string."""

    name: str
    start: int
    end: int
    value: str


Item: TypeAlias = Rule | Function | Directive


@dataclass(frozen=True, slots=True)
class Program:
    """One file of it."""

    text: Text
    items: tuple[Item, ...]
    strings: frozenset[str]
    may_write: bool  # it could change a file, start a process or use the network
