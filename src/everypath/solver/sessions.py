"""A conversation with z3: a stack of conditions, checks of it, and the models found."""

import mmap
import re
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Final

from everypath.model.errors import EverypathError
from everypath.model.terms import Term, Value
from everypath.solver.bit_vectors import BitVectors
from everypath.solver.encoding import Encoding
from everypath.solver.integers import Integers
from everypath.solver.scripts import Script, conjunction
from everypath.solver.sequences import View
from everypath.solver.solutions import Status

# Effort is counted in z3's own resource units, so that answers don't depend on the machine.
SECOND: Final = 2_000_000
# The clock is only a backstop, for the work that z3 doesn't count.
_CLOCK_FACTOR: Final = 4

_LONGEST_SEQUENCE: Final = 100_000
_START_UP_BYTES: Final = 32 << 20
_ANSWERS: Final = {"sat": Status.SAT, "unsat": Status.UNSAT}
_VALUE: Final = r"\s(\(-\s+\d+\)|[#\w]+)\)\)$"
_UNLIMITED: Final = "(set-option :reproducible-resource-limit 0) (set-option :timeout 4294967295)"


def _limited(seconds: float) -> str:
    return (
        f"(set-option :reproducible-resource-limit {int(seconds * SECOND)})"
        f"(set-option :timeout {int(1000 * (seconds * _CLOCK_FACTOR + 1))})"
    )


def _require_room_to_start() -> None:
    """z3 crashes if it cannot allocate a context or its timer's thread."""
    try:
        # Not with `bytes`: free-threaded Python would serve that from what it has set aside.
        mmap.mmap(-1, _START_UP_BYTES, mmap.MAP_PRIVATE).close()
    except OSError:
        raise MemoryError from None


class Session:
    def __init__(self) -> None:
        try:
            with redirect_stdout(None):  # where it lists the folders that it has tried
                import z3
        except Exception as error:
            raise EverypathError(f"z3 cannot be loaded (out of memory?): {error}") from None
        # z3 would catch Ctrl-C itself, answer "unknown", and tell nobody.
        z3.set_param("ctrl_c", False)
        _require_room_to_start()
        self._context = z3.Context()
        self._evaluate = z3.Z3_eval_smtlib2_string
        self._error = z3.Z3Exception
        self._stack: list[Term] = []
        self._has_script = False
        self.encoding = Encoding(Script(Integers()), 0)

    def restart(self, numbers: Integers | BitVectors, reach: int, sketches: bool = True) -> None:
        self._evaluate(self._context.ref(), f"{_UNLIMITED} (reset)")  # a reset keeps the limits
        self._stack = []
        self.encoding = Encoding(Script(numbers), reach, sketches)

    def hold(self, conditions: Sequence[Term]) -> None:
        """Make these the conditions, sending only those after the prefix already held."""
        shared = 0
        for held, wanted in zip(self._stack, conditions, strict=False):
            if held.digest != wanted.digest:
                break
            shared += 1
        while len(self._stack) > shared:
            self._stack.pop()
            self.encoding.pop()
        for condition in conditions[shared:]:
            self._stack.append(condition)
            self.encoding.push()
            self.encoding.require(condition)

    def check(
        self, seconds: float, extra: str = "true", tactic: str = ""
    ) -> tuple[Status, dict[str, Value] | None]:
        """Whether the conditions and `extra` can hold, with a model if one can be read.

        A tactic starts from nothing, and so may preprocess what the incremental solver cannot.
        """
        self._send(f"(push) (assert {extra})")
        status = self._decide(seconds, tactic)
        model = self._model() if status is Status.SAT else None
        self._send("(pop)")
        return status, model

    def check_script(
        self, script: str, seconds: float, symbols: list[str], tactic: str = ""
    ) -> tuple[Status, list[str]]:
        """Whether a whole script about bit-vectors can hold, and then these symbols' values."""
        self._send(f"(pop {int(self._has_script)}) (push) {script}")
        self._has_script = True
        status = self._decide(seconds, tactic)
        return status, self._values(symbols) if status is Status.SAT else []

    def refutes(self, facts: Sequence[Sequence[str]], seconds: float) -> list[bool]:
        """For each list of facts, whether it was shown that they cannot all hold. No models."""
        checks = [f"(push) (assert {conjunction(list(each))}) (check-sat) (pop)" for each in facts]
        self._send("")
        try:
            answers = self._send(_limited(seconds) + "".join(checks)).split()
        except self._error:
            self.restart(Integers(), 0)  # it may have stopped with a fact still pushed
            raise TimeoutError from None
        self._send(_UNLIMITED)
        return [answer == "unsat" for answer in answers]

    def within(self, bound: int, only: Term | None = None) -> str:
        """The fact that no integer or length, or just one variable's, is beyond the bound."""
        return conjunction(
            [
                self.encoding.script.between(
                    -bound, name.length if isinstance(name, View) else name, bound
                )
                for variable, name in self.encoding.variables
                if variable.operator != "bool" and only in (None, variable)
            ]
        )

    def within_reach(self) -> str:
        """The fact that makes the rules about sequences exact."""
        script, rules = self.encoding.script, self.encoding.sequences.rules
        return conjunction([script.le(rule.extent, self.encoding.reach) for rule in rules])

    def _decide(self, seconds: float, tactic: str) -> Status:
        check = f"(check-sat-using {tactic})" if tactic else "(check-sat)"
        try:
            answer = self._send(_limited(seconds) + check)
        except self._error:  # how some tactics say that they ran out of effort
            answer = "unknown"
        self._send(_UNLIMITED)
        return _ANSWERS.get(answer.strip(), Status.UNKNOWN)

    def _model(self) -> dict[str, Value] | None:
        numbers = self.encoding.script.numbers
        variables = self.encoding.variables
        texts = self._values([n.length if isinstance(n, View) else n for _, n in variables])
        model: dict[str, Value] = {}
        for (variable, name), text in zip(variables, texts, strict=True):
            value: Value = text == "true" if variable.operator == "bool" else numbers.parse(text)
            if isinstance(name, View):
                if int(value) > _LONGEST_SEQUENCE:
                    return None
                cells = [f"({name.codes} {numbers.constant(i)})" for i in range(int(value))]
                codes = [numbers.parse(code) for code in self._values(cells)]
                value = bytes(codes) if variable.operator == "bytes" else "".join(map(chr, codes))
            model[str(variable.operands[0])] = value
        return model

    def _values(self, expressions: list[str]) -> list[str]:
        answer = self._send("".join(f"(get-value ({expression}))" for expression in expressions))
        return re.findall(_VALUE, answer, re.MULTILINE)

    def _send(self, commands: str) -> str:
        try:
            return str(self._evaluate(self._context.ref(), self.encoding.script.take() + commands))
        except self._error as error:
            if "out of memory" in str(error):
                raise MemoryError from None
            raise
