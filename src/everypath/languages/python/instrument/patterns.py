"""Lowers a `match` statement's patterns to their reads, so that each can be a step.

The statement stays, but its subject is a stand-in, which is a mapping. A mapping pattern's key may
be any attribute, and is evaluated only when its turn comes. So each test becomes a key, which the
stand-in answers with the parts that the test found, or not at all:

    case Point(x=0, y=height):
    case {instance(Point, "x", "y"): [{equal(0): _}, {"value": height}]}:
"""

import ast
from copy import deepcopy
from typing import Any

from everypath.languages.python.instrument.bindings import Bindings
from everypath.languages.python.instrument.building import at, dead_code, hook
from everypath.languages.python.instrument.expressions import is_scalar
from everypath.languages.python.instrument.scopes import Storage

_Entry = tuple[ast.expr, ast.pattern]


class Patterns(Bindings):
    def visit_Match(self, node: ast.Match) -> list[ast.stmt]:
        before: list[ast.stmt] = []
        parts = [part for case in node.cases for part in ast.walk(case.pattern)]
        if self.active and any(map(self._needs_hook, parts)):
            before.append(dead_code(_skeleton(node)))
            node.subject = hook("subject", node.subject, self.rewritten(node.subject))
            for case in node.cases:
                case.pattern = self._whole(case.pattern)
        else:
            node.subject = self.computed_with(node.subject)
        for case in node.cases:
            case.guard = case.guard and self.tested(case.guard)
            case.body = self.block(case.body)
        return [*before, node]

    def _needs_hook(self, part: ast.AST) -> bool:
        if isinstance(part, ast.MatchValue):
            return not is_scalar(part.value)
        if isinstance(part, ast.MatchSingleton):
            return part.value is not None  # a symbolic value has to be asked whether it is True
        opens = isinstance(part, ast.MatchClass | ast.MatchSequence | ast.MatchMapping)
        return opens or self._is_shared(_captured(part))

    def _is_shared(self, name: str | None) -> bool:
        return name is not None and self.storage(name) is not Storage.LOCAL

    def _whole(self, pattern: ast.pattern) -> ast.pattern:
        """Python binds no name until all of the pattern has matched."""
        names = dict.fromkeys(filter(self._is_shared, _captures(pattern)))
        lowered = self._lowered(pattern)
        bindings = [
            self._test("bind", pattern, name, self.variable(name, pattern)) for name in names
        ]
        return _in_turn(pattern, [lowered, *bindings]) if bindings else lowered

    def _lowered(self, node: ast.pattern) -> ast.pattern:
        match node:
            case ast.MatchValue(value):
                return self._test("equal", node, self.rewritten(value), self.site("case"))
            case ast.MatchSingleton(constant):
                return self._test("identical", node, constant)
            case ast.MatchOr(alternatives):
                return at(node, ast.MatchOr(list(map(self._lowered, alternatives))))
            case ast.MatchAs(ast.pattern() as inner, name):
                return _in_turn(node, [self._lowered(inner), self._capture(name, node)])
            case ast.MatchSequence():
                return self._sequence(node)
            case ast.MatchMapping():
                return self._mapping(node)
            case ast.MatchClass(cls, positional, names, named):
                arguments = self.rewritten(cls), len(positional), tuple(names), self.site("case")
                parts = list(map(self._lowered, [*positional, *named]))
                return self._test("instance", node, *arguments, parts=parts)
        return self._capture(_captured(node), node)

    def _capture(self, name: str | None, place: ast.pattern) -> ast.pattern:
        if self._is_shared(name):
            return self._test("capture", place, name)
        target = at(place, ast.MatchAs(None, name))
        return _entries(place, [(at(place, ast.Constant("value")), target)]) if name else target

    def _sequence(self, node: ast.MatchSequence) -> ast.pattern:
        parts, size = node.patterns, len(node.patterns)
        star = next((i for i, part in enumerate(parts) if isinstance(part, ast.MatchStar)), None)
        steps = [self._test("sequence", node, size, star, self.site("case"))]
        if star is not None and _is_wildcard(parts[star]):
            steps += [
                self._item(part, index if index < star else index - size)
                for index, part in enumerate(parts)
                if not _is_wildcard(part)
            ]
        elif not all(map(_is_wildcard, parts)):
            site, lowered = self.site("case"), list(map(self._lowered, parts))
            steps.append(self._test("unpack", node, size, star, site, parts=lowered))
        return _in_turn(node, steps)

    def _item(self, part: ast.pattern, index: int) -> ast.pattern:
        return self._test("item", part, index, self.site("case"), parts=[self._lowered(part)])

    def _mapping(self, node: ast.MatchMapping) -> ast.pattern:
        steps = [self._test("mapping", node, len(node.keys), self.site("case"))]
        if node.keys or node.rest:
            keys = at(node, ast.Tuple(list(map(self.rewritten, node.keys)), ast.Load()))
            rest = self._capture(node.rest, node)
            if node.rest:
                rest = self._test("rest", node, self.site("case"), parts=[rest])
            parts = [*map(self._lowered, node.patterns), rest]
            steps.append(self._test("keys", node, keys, self.site("case"), parts=parts))
        return _in_turn(node, steps)

    def _test(
        self, name: str, place: ast.pattern, *arguments: Any, parts: list[ast.pattern] | None = None
    ) -> ast.pattern:
        test = hook("case", place, name, *arguments)
        key = at(place, ast.Attribute(test, "__call__", ast.Load()))
        found = ast.MatchSequence(parts) if parts else ast.MatchAs(None, None)
        return _entries(place, [(key, at(place, found))])


def _entries(place: ast.pattern, entries: list[_Entry]) -> ast.pattern:
    keys, patterns = map(list, zip(*entries, strict=True))
    return at(place, ast.MatchMapping(keys, patterns, None))


def _in_turn(place: ast.pattern, steps: list[ast.pattern]) -> ast.pattern:
    """Under a number, the stand-in gives itself."""
    return _entries(place, [(at(place, ast.Constant(n)), step) for n, step in enumerate(steps)])


def _skeleton(node: ast.Match) -> ast.stmt:
    """The patterns as they were written, for the compiler to reject or to take names from."""
    nothing = at(node, ast.Constant(None))
    cases = [
        ast.match_case(deepcopy(case.pattern), case.guard and nothing, [at(node, ast.Pass())])
        for case in node.cases
    ]
    return at(node, ast.Match(nothing, cases))


def _captured(part: ast.AST) -> str | None:
    return getattr(part, "name", getattr(part, "rest", None))


def _captures(pattern: ast.AST) -> list[str]:
    inner = [name for part in ast.iter_child_nodes(pattern) for name in _captures(part)]
    return [*inner, name] if (name := _captured(pattern)) else inner


def _is_wildcard(part: ast.pattern) -> bool:
    return isinstance(part, ast.MatchAs | ast.MatchStar) and part.name is None
