"""PET sources to one program, with a flow graph for each process."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from lark import Token, Tree

from everypath.languages.pet.expressions import Expressions
from everypath.languages.pet.parsing import Syntax, error_at, parse, read, span_of, text_of
from everypath.model.flow.builder import Draft
from everypath.model.flow.graphs import Annotation, Graph, Node, NodeKind, Program
from everypath.model.sources import MAX_NESTING, TOO_DEEP, Source
from everypath.model.terms import Term
from everypath.solver.computing import Valuation, within_limit


def load(paths: Sequence[str]) -> Program:
    return program_of([read(path) for path in paths])


def program_of(sources: Sequence[Source]) -> Program:
    parts = [(source, part) for source in sources for part in _subtrees(parse(source))]
    variables = _variables([part for _, part in parts])
    graphs: dict[str, Graph] = {}
    starts: dict[str, int] = {}
    for source, part in parts:
        if part.data == "declaration":
            for target, _, value in (each.children for each in _subtrees(part)):
                name = _name(variables, target)
                number = constant(source, value)
                if starts.setdefault(name, number) != number:
                    raise error_at(source, target, f"{name} already starts at {starts[name]}")
            continue
        # A name must be one word in a path.
        stem = re.sub(r"[^\w.-]", "_", PurePath(source.path).stem)
        name = str(part.children[0]) if part.data == "process" else stem
        if twin := graphs.get(name.lower()):
            problem = f"there is already a process called {name}, in {twin.source.path}"
            if twin.source is not source:
                problem += ". Files that are given together are one program"
            raise error_at(source, part, problem)
        nodes = _Process(source, variables, _subtrees(part)[0]).nodes
        graphs[name.lower()] = Graph(name, source, nodes)
    named = {str(variable.operands[0]): variable for variable in variables.values()}
    return Program("pet", {graph.name: graph for graph in graphs.values()}, named, starts)


def constant(source: Source, syntax: Syntax) -> int:
    def refuse(name: Token) -> Term:
        raise error_at(source, name, "a start value must be a number, with no variable in it")

    expressions, value = Expressions(source, refuse), Valuation({})
    number = expressions.number(syntax)
    try:
        for guard in expressions.guards:
            if not value(guard.condition):
                raise error_at(source, syntax, f"division by zero: {guard.problem}")
        return within_limit(value(number))
    except OverflowError as error:
        raise error_at(source, syntax, str(error)) from None


def _subtrees(syntax: Syntax) -> list[Tree[Token]]:
    return [] if isinstance(syntax, Token) else [c for c in syntax.children if isinstance(c, Tree)]


def _variables(parts: list[Tree[Token]]) -> dict[str, Term]:
    """By name in lower case. One that is spelt in several ways is shown in lower case too."""
    names = [
        (index, child.start_pos, str(child))
        for index, part in enumerate(parts)
        for tree in part.iter_subtrees()
        for child in tree.children
        if isinstance(child, Token) and child.type == "NAME" and tree.data != "process"
    ]
    spellings: dict[str, str] = {}
    for *_, name in sorted(names):
        if spellings.setdefault(name.lower(), name) != name:
            spellings[name.lower()] = name.lower()
    return {key: Term("int", (name,)) for key, name in spellings.items()}


def _name(variables: dict[str, Term], token: Syntax) -> str:
    return str(variables[str(token).lower()].operands[0])


class _Process:
    def __init__(self, source: Source, variables: dict[str, Term], block: Tree[Token]) -> None:
        self._source = source
        self._variables = variables
        self._draft = Draft(Node(NodeKind.BEGIN, "begin", span_of(block.children[0])))
        self._sequence(block, 0)
        self.nodes = self._draft.finish(Node(NodeKind.END, "end", span_of(block.children[-1])))

    def _sequence(self, tree: Syntax, depth: int) -> None:
        assert isinstance(tree, Tree)
        items = [c for c in tree.children if isinstance(c, Tree) or c.type == "NO_OP"]
        invariants: list[Annotation] = []
        for item, following in zip(items, [*items[1:], None], strict=False):
            if depth > MAX_NESTING:
                raise error_at(self._source, item, TOO_DEEP)
            if isinstance(item, Token):
                self._draft.add(Node(NodeKind.NO_OP, " ".join(item[2:-2].split()), span_of(item)))
            elif item.data != "annotation":
                self._statement(item, invariants, depth + 1)
                invariants = []
            elif isinstance(following, Tree) and following.data == "loop":
                invariants = [self._annotation(item)]
            else:
                self._draft.annotate(self._annotation(item))

    def _statement(self, tree: Tree[Token], invariants: list[Annotation], depth: int) -> None:
        first, *rest = tree.children
        match tree.data:
            case "block":
                self._sequence(tree, depth)
            case "assignment":
                expressions = self._expressions()
                assignment = _name(self._variables, first), expressions.number(rest[1])
                guards, text = tuple(expressions.guards), text_of(self._source, tree)
                self._draft.add(
                    Node(NodeKind.ASSIGN, text, span_of(tree), True, guards, (assignment,))
                )
            case "branch":
                with self._draft.branch(self._test(NodeKind.CONDITION, first, first)) as otherwise:
                    self._sequence(rest[0], depth)
                    otherwise()
                    for body in rest[1:]:
                        self._sequence(body, depth)
            case "loop":
                with self._draft.loop(self._test(NodeKind.CONDITION, first, first), invariants):
                    self._sequence(rest[0], depth)
            case _:
                kind = NodeKind.WAIT if tree.data == "wait" else NodeKind.ASSERT
                self._draft.add(self._test(kind, tree, first))

    def _test(self, kind: NodeKind, whole: Syntax, condition: Syntax) -> Node:
        expressions = self._expressions()
        test = expressions.condition(condition)
        text = text_of(self._source, whole)
        return Node(kind, text, span_of(whole), test, tuple(expressions.guards))

    def _annotation(self, tree: Tree[Token]) -> Annotation:
        [claim] = tree.children
        condition = self._expressions(lazy=True).claim(claim)
        return Annotation(condition, text_of(self._source, claim), span_of(tree))

    def _expressions(self, *, lazy: bool = False) -> Expressions:
        return Expressions(self._source, lambda name: self._variables[name.lower()], lazy=lazy)
