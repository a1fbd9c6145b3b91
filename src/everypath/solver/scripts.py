"""The SMT-LIB commands being written for z3, and the names that they define.

Text goes to z3 in one call, where its Python classes would cost tens of microseconds a node.
"""

from everypath.solver.bit_vectors import BitVectors
from everypath.solver.integers import Integers


class Script:
    def __init__(self, numbers: Integers | BitVectors) -> None:
        self.numbers = numbers
        self.zero = numbers.constant(0)
        self._commands = [numbers.prelude]
        self._count = 0

    def take(self) -> str:
        """The commands since the last call."""
        text = "\n".join(self._commands)
        self._commands.clear()
        return text

    def write(self, command: str) -> None:
        self._commands.append(command)

    def require(self, fact: str) -> None:
        if fact != "true":
            self.write(f"(assert {fact})")

    def declare(self, sort: str = "", *, indexed: bool = False) -> str:
        """A new unknown, by default a number. An indexed one is a function of a number."""
        self._count += 1
        number = self.numbers.sort
        self.write(f"(declare-fun t{self._count} ({number if indexed else ''}) {sort or number})")
        return f"t{self._count}"

    def define(self, body: str, sort: str = "", *, indexed: bool = False) -> str:
        """A name for `body`. An indexed one is a function of the number `i`."""
        self._count += 1
        number = self.numbers.sort
        parameter = f"(i {number})" if indexed else ""
        self.write(f"(define-fun t{self._count} ({parameter}) {sort or number} {body})")
        return f"t{self._count}"

    def add(self, a: str, b: str | int) -> str:
        return self._apply("add", a, b)

    def sub(self, a: str, b: str | int) -> str:
        return self._apply("sub", a, b)

    def lt(self, a: str | int, b: str | int) -> str:
        return self._apply("lt", a, b)

    def le(self, a: str | int, b: str | int) -> str:
        return self._apply("le", a, b)

    def eq(self, a: str, b: str | int) -> str:
        return self._apply("eq", a, b)

    def between(self, low: str | int, value: str, high: str | int) -> str:
        return f"(and {self.le(low, value)} {self.le(value, high)})"

    def _apply(self, operator: str, a: str | int, b: str | int) -> str:
        constant = self.numbers.constant
        return self.numbers.apply(
            operator,
            constant(a) if isinstance(a, int) else a,
            constant(b) if isinstance(b, int) else b,
        )


def conjunction(facts: list[str]) -> str:
    return f"(and true {' '.join(facts)})"
