"""The statements of a Python function as a flow graph.

An assert that comes first in the function or in a loop's body is an annotation on the edge into it,
as well as a node. A postcondition needs none, since a proof has to show every assert.
"""

import ast
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import takewhile

from everypath.languages.python.graphs.expressions import (
    Expressions,
    as_number,
    is_condition,
    refusal,
    span_of,
    text_of,
)
from everypath.model.flow.builder import Draft
from everypath.model.flow.graphs import Annotation, Node, NodeKind
from everypath.model.sources import MAX_NESTING, TOO_DEEP, Source, Span
from everypath.model.terms import Operand, Term, comparison, variables_in

_FOLLOWED = "assignments, if, while, for over range, assert and return"


@dataclass(slots=True)
class Facts:
    names: list[str]
    numbers: set[str]  # the others hold only bools
    doubtful: set[str] = field(default_factory=set)  # read where they may have no value


def assigned_in(statements: Iterable[ast.AST]) -> list[str]:
    names = [node for each in statements for node in ast.walk(each) if isinstance(node, ast.Name)]
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


class Body:
    def __init__(
        self, source: Source, function: ast.FunctionDef, parameters: list[str], facts: Facts
    ) -> None:
        self._source = source
        self._facts = facts
        self.variables = {
            n: Term("int" if n in facts.numbers else "bool", (n,)) for n in facts.names
        }
        self._locals = dict(self.variables)
        self._flags = {n: self._hidden(f"{n}_is_set", "bool") for n in sorted(facts.doubtful)}
        self._unset = set(facts.names) - set(parameters)  # those that may have no value here
        whole = span_of(source, function)
        first = Span(whole.line, whole.column, whole.line, len(source.line(whole.line)) + 1)
        cleared = tuple((_name(flag), False) for flag in self._flags.values())
        self._draft = Draft(Node(NodeKind.BEGIN, "begin", first, assignments=cleared))
        statements = _effective(function.body)
        # What the for loops around this point guarantee, which no invariant could say.
        self._given: list[Operand] = []
        if statements and isinstance(statements[0], ast.Assert):
            self._draft.annotate(self._annotation([statements[0]], True))
        self._block(statements, 0)
        last = replace(whole, line=whole.end_line, column=whole.end_column)
        self.nodes = self._draft.finish(Node(NodeKind.END, "end", last))

    def _block(self, body: Sequence[ast.stmt], depth: int) -> None:
        for statement in _effective(body):
            if depth > MAX_NESTING:
                raise refusal(self._source, statement, TOO_DEEP)
            self._statement(statement, depth + 1)

    def _statement(self, statement: ast.stmt, depth: int) -> None:
        match statement:
            case ast.Assign(targets, value):
                self._assign(statement, targets, value)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(statement, [target], value)
            case ast.AugAssign(target, operator, value):
                combined = ast.copy_location(ast.BinOp(target, operator, value), statement)
                self._assign(statement, [target], combined)
            case ast.If():
                self._if(statement, depth)
            case ast.While(test, body, []):
                condition, before = self._condition(test), set(self._unset)
                with self._draft.loop(condition):
                    self._loop_body(body, condition.test, depth)
                self._unset = before
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), [*bounds], []), _, []) if (
                1 <= len(bounds) <= 3 and "range" not in self._locals
            ):
                self._count(statement, name, bounds, depth)
            case ast.While(orelse=[first, *_]) | ast.For(orelse=[first, *_]):
                raise refusal(self._source, first, "paths cannot follow the else of a loop")
            case ast.Assert(test):
                expressions = self._expressions()
                self._add(NodeKind.ASSERT, statement, expressions, expressions.condition(test))
            case ast.Return(returned):
                self._return(statement, returned)
            case _:
                problem = f"paths cannot follow this statement. It follows {_FOLLOWED}"
                raise refusal(self._source, statement, problem)

    def _if(self, statement: ast.If, depth: int) -> None:
        """A chain of `elif` is a deep tree, but does not count as nesting."""
        rest: list[ast.stmt] = [statement]
        before, after = self._unset, set[str]()
        with ExitStack() as branches:
            while len(rest) == 1 and isinstance(arm := rest[0], ast.If):
                otherwise = branches.enter_context(self._draft.branch(self._condition(arm.test)))
                self._unset = set(before)
                self._block(arm.body, depth)
                otherwise()
                after |= self._unset
                rest, self._unset = arm.orelse, before
            self._block(rest, depth)
        self._unset |= after

    def _assign(self, statement: ast.stmt, targets: list[ast.expr], value: ast.expr) -> None:
        expressions = self._expressions()
        parts = value.elts if isinstance(value, ast.Tuple) else [value]
        values = [expressions.value(part) for part in parts]
        assignments: dict[str, Operand] = {}
        for target in targets:
            names = target.elts if isinstance(target, ast.Tuple) else [target]
            if len(names) != len(values) or (parts[0] is value) != (names[0] is target):
                raise refusal(self._source, target, "each variable must get one int or bool")
            for name, term in zip(names, values, strict=True):
                if not isinstance(name, ast.Name):
                    raise refusal(self._source, name, "paths follows only local variables")
                assignments |= self._setting(name.id, term)
        self._add(NodeKind.ASSIGN, statement, expressions, assignments=tuple(assignments.items()))

    def _setting(self, name: str, value: Operand) -> dict[str, Operand]:
        if not is_condition(value):
            self._facts.numbers.add(name)
        self._unset.discard(name)
        flag = {_name(self._flags[name]): True} if name in self._flags else {}
        return {name: as_number(value) if name in self._facts.numbers else value, **flag}

    def _return(self, statement: ast.stmt, value: ast.expr | None) -> None:
        expressions = self._expressions()
        result: Operand | tuple[Operand, ...] | None = None
        if isinstance(value, ast.Tuple):
            result = tuple(map(expressions.value, value.elts))
        elif value and not (isinstance(value, ast.Constant) and value.value is None):
            result = expressions.value(value)
        self._add(NodeKind.ASSIGN, statement, expressions, result=result)
        self._draft.leave()
        self._unset = set()

    def _count(self, loop: ast.For, name: str, bounds: list[ast.expr], depth: int) -> None:
        """Three nodes: one evaluates the range, one tests for more, and one takes the next."""
        expressions, span = self._expressions(), span_of(self._source, loop.iter)
        numbers = [expressions.number(bound) for bound in bounds]
        start, stop, step = [0, *numbers, 1] if len(numbers) == 1 else [*numbers, 1][:3]
        moves = comparison("<>", step, 0) if isinstance(step, Term) else step != 0
        expressions.require(moves, "ValueError", "the step is not zero", "the step is zero")
        counter, changed = self._hidden(f"{name}_next", "int"), set(assigned_in([loop]))
        setup = {_name(counter): start}

        def kept(role: str, value: Operand) -> Operand:
            if changed.isdisjoint(variables_in([value])):
                return value
            copy = self._hidden(f"{name}_{role}", "int")
            setup[_name(copy)] = value
            return copy

        start, stop, step = kept("start", start), kept("stop", stop), kept("step", step)
        self._add(NodeKind.ASSIGN, loop.iter, expressions, assignments=tuple(setup.items()))
        text, before = f"{name} in {text_of(self._source, loop.iter)}", set(self._unset)
        more = Node(NodeKind.CONDITION, text, span, _before(counter, stop, step))
        with self._draft.loop(more):
            advance = Term("add", (counter, step))
            taking = {**self._setting(name, counter), _name(counter): advance}
            target = span_of(self._source, loop.target)
            self._draft.add(
                Node(NodeKind.ASSIGN, f"next {name}", target, assignments=tuple(taking.items()))
            )
            index = self.variables[name] if name in self._facts.numbers else counter
            given = (
                moves,
                comparison("=", counter, Term("add", (index, step))),
                comparison("=", Term("mod", (Term("sub", (index, start)), step)), 0),
                Term("not", (_before(index, start, step),)),
                _before(index, stop, step),
            )
            self._given.append(name in assigned_in(loop.body) or Term("all", given))
            self._loop_body(loop.body, Term("all", given), depth)
            self._given.pop()
        self._unset = before

    def _loop_body(self, body: list[ast.stmt], given: Operand, depth: int) -> None:
        statements = _effective(body)
        leading = takewhile(lambda statement: isinstance(statement, ast.Assert), statements)
        asserts = [statement for statement in leading if isinstance(statement, ast.Assert)]
        if asserts:
            self._draft.annotate(self._annotation(asserts, given))
        self._block(statements, depth)

    def _annotation(self, asserts: list[ast.Assert], given: Operand) -> Annotation:
        expressions = self._expressions()
        tests = [expressions.condition(statement.test) for statement in asserts]
        condition = Term("all", (*(guard.condition for guard in expressions.guards), *tests))
        text = "; ".join(text_of(self._source, statement.test) for statement in asserts)
        first, last = span_of(self._source, asserts[0]), span_of(self._source, asserts[-1])
        span = replace(last, line=first.line, column=first.column)
        flags = [flag for name, flag in self._flags.items() if name not in self._unset]
        return Annotation(condition, text, span, Term("all", (given, *self._given, *flags)))

    def _condition(self, test: ast.expr) -> Node:
        expressions = self._expressions()
        return self._node(NodeKind.CONDITION, test, expressions, expressions.condition(test))

    def _add(
        self,
        kind: NodeKind,
        syntax: ast.stmt | ast.expr,
        expressions: Expressions,
        test: Operand = True,
        assignments: tuple[tuple[str, Operand], ...] = (),
        result: Operand | tuple[Operand, ...] | None = None,
    ) -> None:
        node = self._node(kind, syntax, expressions, test)
        self._draft.add(replace(node, assignments=assignments, result=result))

    def _node(
        self, kind: NodeKind, syntax: ast.stmt | ast.expr, expressions: Expressions, test: Operand
    ) -> Node:
        self._facts.doubtful |= expressions.doubtful
        span = span_of(self._source, syntax)
        return Node(kind, text_of(self._source, syntax), span, test, tuple(expressions.guards))

    def _expressions(self) -> Expressions:
        # A flag that this pass lacks is made by the next.
        flags = {name: self._flags.get(name, self._locals[name]) for name in self._unset}
        return Expressions(self._source, self._locals, flags)

    def _hidden(self, name: str, kind: str) -> Term:
        while name in self.variables:
            name += "_"
        self.variables[name] = Term(kind, (name,))
        return self.variables[name]


def _name(variable: Term) -> str:
    return str(variable.operands[0])


def _before(value: Operand, limit: Operand, step: Operand) -> Term:
    """In the direction of the step."""
    up, down = comparison("<", value, limit), comparison(">", value, limit)
    if isinstance(step, int):
        return up if step > 0 else down
    rising, falling = comparison(">", step, 0), comparison("<", step, 0)
    return Term("any", (Term("all", (rising, up)), Term("all", (falling, down))))


def _effective(statements: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Without `pass`, docstrings and bare declarations."""
    return [
        statement
        for statement in statements
        if not isinstance(statement, ast.Pass)
        and not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        and not (isinstance(statement, ast.AnnAssign) and statement.value is None)
    ]
