"""Puts counters into one file of AWK, and maps them to its blocks, branches and functions.

Blocks are cut and ordered as GoAWK does it. Each counter is a scalar of its own, which costs far
less than an element of an array. Where an outcome leads straight to a block, the two share one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

from everypath.languages.awk import tree
from everypath.languages.awk.texts import Edits
from everypath.model.cover.counts import (
    TRUE_OR_FALSE,
    Block,
    Branch,
    CoverageMap,
    FileCoverage,
    Function,
    Outcome,
)


def _outcomes(subject: str, unless_true: str = "", unless_false: str = "") -> tuple[Outcome, ...]:
    return (
        Outcome("true", f"{subject} was never true{unless_true}"),
        Outcome("false", f"{subject} was never false{unless_false}"),
    )


_SKIPPED: Final = ", so the right side never ran"
_OUTCOMES: Final = {
    "loop": _outcomes("the loop condition", ", so the body never ran"),
    "do": _outcomes("the loop condition", ", so the body was never repeated"),
    "?:": _outcomes("the condition before ?"),
    "&&": _outcomes("the left side of &&", _SKIPPED),
    "||": _outcomes("the left side of ||", "", _SKIPPED),
    "pattern": _outcomes("the pattern"),
    "from": _outcomes("the pattern that opens the range"),
    "to": _outcomes("the pattern that closes the range"),
}
_SECTIONS: Final = {"BEGIN": 0, "": 1, "BEGINFILE": 1, "ENDFILE": 1, "END": 2, "function": 3}


@dataclass(frozen=True, slots=True)
class Counted:
    """A map, and the number of the counter for each thing in it."""

    map: CoverageMap
    blocks: tuple[int, ...]
    branches: tuple[tuple[int, ...], ...]
    functions: tuple[int, ...]

    def coverage(self, counts: Sequence[int]) -> FileCoverage:
        return FileCoverage(
            self.map,
            tuple(counts[counter] for counter in self.blocks),
            tuple(tuple(counts[counter] for counter in branch) for branch in self.branches),
            tuple(counts[counter] for counter in self.functions),
        )


def add_counters(
    program: tree.Program, edits: Edits, *, path: str, prefix: str, numbers: Iterator[int]
) -> Counted:
    """Counter N is the variable PREFIX_N. The calls that are added go to `runtime.awk`."""
    counting = _Counting(program, edits, prefix, numbers)
    for item in program.items:
        counting.item(item)
    branches = sorted(counting.branches, key=lambda b: (b[0].span.line, b[0].span.column))
    shape = CoverageMap(
        path,
        program.text.data,
        tuple(block for block, _ in counting.blocks),
        tuple(branch for branch, _ in branches),
        tuple(function for function, _ in counting.functions),
    )
    return Counted(
        shape,
        tuple(counter for _, counter in counting.blocks),
        tuple(counters for _, counters in branches),
        tuple(counter for _, counter in counting.functions),
    )


class _Counting:
    def __init__(
        self, program: tree.Program, edits: Edits, prefix: str, numbers: Iterator[int]
    ) -> None:
        self._text, self._numbers = program.text, numbers
        self._insert, self._close = edits.insert, edits.close
        self._prefix, self._section, self._namespace = prefix, 0, ""
        self.blocks: list[tuple[Block, int]] = []
        self.branches: list[tuple[Branch, tuple[int, ...]]] = []
        self.functions: list[tuple[Function, int]] = []

    def item(self, item: tree.Item) -> None:
        if isinstance(item, tree.Rule):
            self._section = _SECTIONS[item.kind]
            self._rule(item)
        elif isinstance(item, tree.Function):
            self._section = _SECTIONS["function"]
            name = item.name if "::" in item.name else self._namespace + item.name
            function = Function(name, self._text.span(item.start, item.end))
            self.functions.append((function, self._entries(item.body)))
        elif item.name == "namespace":
            self._namespace = "" if item.value == "awk" else f"{item.value}::"

    def _rule(self, rule: tree.Rule) -> None:
        if rule.is_empty and rule.kind != "BEGIN":
            return
        if rule.body is not None and len(rule.patterns) == 1:
            self._guarded(rule.patterns[0], rule.body, "pattern")
            return
        kinds = ("from", "to") if len(rule.patterns) == 2 else ("pattern",)
        for pattern, kind in zip(rule.patterns, kinds, strict=False):
            self._decision(pattern, kind)
        if rule.body is not None:
            if rule.kind == "BEGIN":
                self._insert(rule.body.start + 1, f"{self._name('start')}();")
            self._statements(rule.body.statements)

    def _statements(self, statements: Sequence[tree.Statement]) -> int | None:
        """Returns the counter of the first block, if there is one."""
        first, begun = None, 0
        for index, statement in enumerate(statements):
            if index == begun:
                counter = self._count(statement.start)
                first = counter if first is None else first
            self._statement(statement)
            if not isinstance(statement, tree.Simple) or index + 1 == len(statements):
                self._block(statements[begun].start, statement.stop, index + 1 - begun, counter)
                begun = index + 1
        return first

    def _entries(self, body: tree.Body) -> int:
        """Returns the counter of how often this body is entered, even if it is empty."""
        if not body.is_braced:
            self._insert(body.start, "{")
        counter = self._statements(body.statements)
        if counter is None:
            counter = self._count(body.start + body.is_braced)
        if not body.is_braced:
            self._insert(body.end, "}")
        return counter

    def _statement(self, statement: tree.Statement) -> None:
        match statement:
            case tree.Simple(keyword="exit"):
                self._exit(statement)
            case tree.Simple():
                self._expressions(statement.expressions)
            case tree.If():
                self._if(statement)
            case tree.Loop():
                self._loop(statement)
            case tree.Group():
                self._statements(statement.body.statements)
            case tree.Switch():
                self._switch(statement)

    def _exit(self, statement: tree.Simple) -> None:
        """Any `exit` may be the last thing to run. Counts are saved after its status is known."""
        if not statement.expressions:
            self._insert(statement.start, f"{self._name('save')}(0);")
        for status in statement.expressions:
            # Not `+0`: to gawk, an unset status means that of the earlier `exit`.
            self._bracket(f" {self._name('save')}(1?", status, ":0)")

    def _if(self, statement: tree.If) -> None:
        entered, taken = [], []
        for index, arm in enumerate(statement.arms):
            if index:
                # Braces around each `else if` would overflow the stack of mawk's parser.
                entered.append(next(self._numbers))
                self._bracket(f"++{self._name(entered[-1])}&&", arm.condition, "")
            else:
                self._expressions([arm.condition])
            taken.append(self._entries(arm.body))
        if statement.otherwise is None:
            rest = next(self._numbers)
            self._insert(statement.end, f" else {{++{self._name(rest)}}}")
        else:
            rest = self._entries(statement.otherwise)
        for arm, counters in zip(
            statement.arms, zip(taken, [*entered, rest], strict=True), strict=True
        ):
            self._branch(arm.condition, TRUE_OR_FALSE, counters)
        for arm, counter in reversed(list(zip(statement.arms[1:], entered, strict=True))):
            self._block(arm.start, arm.body.start, 1, counter)

    def _loop(self, loop: tree.Loop) -> None:
        for clause in loop.clauses:
            self._expressions(clause.expressions)
        if loop.condition is None:
            self._entries(loop.body)
        elif loop.keyword == "do":
            self._entries(loop.body)
            self._decision(loop.condition, "do")
        else:
            self._guarded(loop.condition, loop.body, "loop")

    def _switch(self, switch: tree.Switch) -> None:
        """A case's counter is lowered just before its label, so falling into it does not count."""
        self._expressions([switch.subject])
        outcomes, counters = [], []
        for index, case in enumerate(switch.cases):
            counters.append(counter := next(self._numbers))
            if index:
                self._insert(case.start, f"--{self._name(counter)};")
            self._insert(case.colon + 1, f" ++{self._name(counter)};")
            self._statements(case.statements)
            label = " ".join(
                self._text.data[case.start : case.colon].decode(errors="replace").split()
            )
            outcomes.append(Outcome(label, f"the switch never chose {label}"))
        if not any(case.is_default for case in switch.cases):
            counters.append(counter := next(self._numbers))
            leave = ";break;" if switch.cases else ""
            self._insert(switch.end - 1, f"{leave}default: ++{self._name(counter)};")
            outcomes.append(Outcome("no case", "the switch never went without a matching case"))
        self._branch(switch.subject, tuple(outcomes), tuple(counters))

    def _expressions(self, expressions: Sequence[tree.Expression]) -> None:
        for expression in expressions:
            for index, part in enumerate(expression.parts):
                if expression.decides(index):
                    self._decision(part, expression.kind)
                else:
                    self._expressions([part])

    def _decision(self, condition: tree.Expression, kind: str) -> None:
        """Only the truth of a condition is ever used, and that is kept."""
        true, false = next(self._numbers), next(self._numbers)
        self._bracket("(", condition, f"?++{self._name(true)}:!++{self._name(false)})")
        self._branch(condition, _OUTCOMES[kind], (true, false))

    def _guarded(self, condition: tree.Expression, body: tree.Body, kind: str) -> None:
        """A condition whose body is entered just when it is true, so only false needs counting."""
        false = next(self._numbers)
        self._bracket("", condition, f"||!++{self._name(false)}")
        self._branch(condition, _OUTCOMES[kind], (self._entries(body), false))

    def _bracket(self, before: str, expression: tree.Expression, after: str) -> None:
        self._insert(expression.start, f"{before}(")
        self._expressions([expression])
        self._close(expression.end, f"){after}")

    def _count(self, offset: int) -> int:
        counter = next(self._numbers)
        self._insert(offset, f"++{self._name(counter)};")
        return counter

    def _block(self, start: int, stop: int, statements: int, counter: int) -> None:
        block = Block(self._text.span(start, stop), statements, self._section)
        self.blocks.append((block, counter))

    def _branch(
        self, decider: tree.Expression, outcomes: tuple[Outcome, ...], counters: tuple[int, ...]
    ) -> None:
        branch = Branch(self._text.span(decider.start, decider.end), outcomes)
        self.branches.append((branch, counters))

    def _name(self, suffix: int | str) -> str:
        return f"{'awk::' if self._namespace else ''}{self._prefix}_{suffix}"
