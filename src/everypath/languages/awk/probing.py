"""Puts the probes of tracer.awk into one file of AWK, and lists their places."""

import re
from collections.abc import Sequence
from typing import Final

from everypath.languages.awk import tree
from everypath.languages.awk.texts import Edits
from everypath.model.locate.recordings import Function, Kind, Place

_WORD: Final = re.compile(r'\#.*|("(?:[^"\\\n]|\\.)*"|/(?:[^/\\\n]|\\.)+/|\w+|[^\s\\;])')
_LITERAL: Final = re.compile(r'"(?:[^"\\\n]|\\.)*"|/(?:[^/\\\n]|\\.)+/|\#.*')
_TARGET: Final = r"(\$?\w+(?:\[[^=]*\])?|\$\([^=]*\))\s*"
_ASSIGNMENT: Final = re.compile(rf"{_TARGET}(?:[-+*/%^]|\*\*)?=(?!=)")
_STEP: Final = re.compile(rf"(?:\+\+|--){_TARGET}|{_TARGET}(?:\+\+|--)")
_SUBSTITUTION: Final = re.compile(r"g?sub\s*\(.*,.*,\s*(\$?\w+)\s*\)")
_SCALAR_TAKERS: Final = "substr|index|match|split|sprintf|int|tolower|toupper|if|while"


class Probing:
    def __init__(
        self, program: tree.Program, edits: Edits, file: str, prefix: str, places: dict[int, Place]
    ) -> None:
        self.rule_starts: set[int] = set()  # the places of patterns, and of entries into actions
        self._text, self._insert, self._close = program.text, edits.insert, edits.close
        self._file, self._prefix, self._places = file, prefix, places
        self._namespace = ""

    def item(self, item: tree.Item) -> None:
        if isinstance(item, tree.Directive):
            if item.name == "namespace":
                self._namespace = "" if item.value == "awk" else f"{item.value}::"
            return
        line, _ = self._text.position(item.start)
        is_function = isinstance(item, tree.Function)
        name = item.name if isinstance(item, tree.Function) else item.kind or f"rule:{line}"
        self._function = Function(name, self._file, line)
        call = self._own(Kind.CALL, item.start, item.body.start if item.body else item.end)
        self._return = self._part(Kind.RETURN)
        opening = self._probe("at", call) + ";"
        if isinstance(item, tree.Function):
            for parameter in self._scalars(item):
                opening += self._probe("see", self._part(Kind.ARGUMENT, parameter), parameter) + ";"
        else:
            self.rule_starts.add(call)
            for pattern in item.patterns:
                self.rule_starts.add(len(self._places))
                self._test(pattern, "the pattern")
        if item.body is not None:
            self._insert(item.body.start + 1, opening)
            self._statements(item.body.statements)
            if is_function:
                self._insert(item.body.end - 1, f";{self._probe('leave', self._return)};")

    def _scalars(self, function: tree.Function) -> list[str]:
        """The parameters that are surely no arrays, as to print one of those is a fatal error."""
        header = self._code(function.start, function.body.start)
        body = _LITERAL.sub(" ", self._code(function.body.start, function.body.end))
        if re.search(r"\b(?:isarray|typeof)\b", body):
            return []
        passed = re.split(r"[(,](?:\s{2,}|\t)", header)[0]  # by custom, locals follow a gap
        operator = r"[-+*/%^<>=!~?]"
        return [
            name
            for name in function.parameters
            if re.search(rf"[(,]\s*{name}\b", passed)
            and not re.search(rf"\b(?:in|delete)\s+{name}\b|\b{name}\s*\[", body)
            and re.search(
                rf"\b{name}\s*{operator}|(?:{operator}|\[|\b(?:{_SCALAR_TAKERS})\s*\()\s*{name}\b",
                body,
            )
        ]

    def _body(self, body: tree.Body) -> None:
        self._insert(body.start, "" if body.is_braced else "{")
        self._statements(body.statements)
        self._insert(body.end, "" if body.is_braced else "}")

    def _statements(self, statements: Sequence[tree.Statement]) -> None:
        for statement in statements:
            match statement:
                case tree.Simple():
                    self._simple(statement)
                case tree.If():
                    for arm in statement.arms:
                        self._test(arm.condition, "the condition")
                        self._body(arm.body)
                    if statement.otherwise is not None:
                        self._body(statement.otherwise)
                case tree.Loop():
                    self._loop(statement)
                case tree.Group():
                    self._statements(statement.body.statements)
                case tree.Switch():
                    self._start(statement.start, statement.subject.end)
                    for case in statement.cases:
                        self._statements(case.statements)

    def _loop(self, loop: tree.Loop) -> None:
        if loop.keyword == "do":
            self._body(loop.body)
        elif loop.keyword != "while":
            self._start(loop.start, loop.body.start)
            for clause in loop.clauses if loop.keyword == "for" else ():
                self._expressions(clause)
        if loop.condition is not None:
            self._test(loop.condition, "the condition")
        if loop.keyword != "do":
            self._body(loop.body)

    def _simple(self, statement: tree.Simple) -> None:
        self._start(statement.start, statement.end)
        keyword, expressions = statement.keyword, statement.expressions
        if keyword == "return" and not expressions:
            self._insert(statement.start, self._probe("leave", self._return) + ";")
        elif keyword == "return":
            opening = self._probe("see", self._part(Kind.RESULT), "")[:-1]
            self._wrap(expressions[0], " " + self._probe("leave", self._return, opening)[:-1], "))")
        else:
            self._expressions(statement)
        after = None
        if keyword in ("print", "printf"):
            after = self._probe("printed", self._part(Kind.OUTPUT))
        elif not keyword and (changed := self._substituted(expressions[0])):
            after = self._probe("see", self._part(Kind.STORE, changed), changed)
        if after:
            self._insert(statement.end, f";{after};")

    def _substituted(self, expression: tree.Expression) -> str:
        """The variable that it changes, if it is just one call of `sub` or `gsub`."""
        found = _SUBSTITUTION.fullmatch(self._code(expression.start, expression.end))
        if not found or expression.kind != "operation" or len(expression.parts) != 3:
            return ""
        return found[1]

    def _expressions(self, statement: tree.Simple) -> None:
        if statement.keyword or not self._store(statement.expressions[0]):
            self._operands(statement.expressions)

    def _store(self, expression: tree.Expression) -> bool:
        """Only for an expression whose value is not used, as the probe may change that."""
        code = self._code(expression.start, expression.end)
        found = _ASSIGNMENT.match(code) or _STEP.fullmatch(code)
        if found is None:
            return False
        target = "".join(filter(None, found.groups()))
        opening = self._probe("see", self._part(Kind.STORE, " ".join(target.split())), "")[:-1]
        # The value of `x++` is the old one.
        step = {"++": "+1", "--": "-1"}.get(code[-2:], "") if found.re is _STEP else ""
        self._wrap(expression, opening + "(", f"){step})")
        return True

    def _test(self, condition: tree.Expression, subject: str) -> None:
        at = self._probe("at", self._own(Kind.LINE, condition.start, condition.end))
        true = self._probe("way", self._part(Kind.WAY, f"{subject} was true"))
        false = self._probe("way", self._part(Kind.WAY, f"{subject} was false"))
        self._wrap(condition, f"(({at}&&(", f"))?{true}:!{false})")

    def _wrap(self, expression: tree.Expression, opening: str, closing: str) -> None:
        self._insert(expression.start, opening)
        self._operands([expression])
        self._close(expression.end, closing)

    def _operands(self, expressions: Sequence[tree.Expression]) -> None:
        for expression in expressions:
            kind = expression.kind
            subject = "the condition before ?" if kind == "?:" else f"the left side of {kind}"
            for index, part in enumerate(expression.parts):
                if expression.decides(index):
                    true = self._probe("way", self._part(Kind.WAY, f"{subject} was true"))
                    false = self._probe("way", self._part(Kind.WAY, f"{subject} was false"))
                    self._wrap(part, "((", f")?{true}:!{false})")
                else:
                    self._operands([part])

    def _start(self, start: int, end: int) -> None:
        self._insert(start, self._probe("at", self._own(Kind.LINE, start, end)) + ";")

    def _own(self, kind: Kind, start: int, end: int) -> int:
        self._owner, (self._line, _) = len(self._places), self._text.position(start)
        return self._part(kind, " ".join(filter(None, _WORD.findall(self._code(start, end)))))

    def _part(self, kind: Kind, text: str = "") -> int:
        number = len(self._places)
        self._places[number] = Place(kind, self._function, self._line, text, self._owner)
        return number

    def _probe(self, name: str, place: int, *arguments: str) -> str:
        scope = "awk::" if self._namespace else ""
        return f"{scope}{self._prefix}_{name}({','.join([str(place), *arguments])})"

    def _code(self, start: int, end: int) -> str:
        return self._text.data[start:end].decode(errors="replace")
