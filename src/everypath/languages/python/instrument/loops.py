"""Rewrites loops, so that each item is an access and each round of a `while` is looked at."""

import ast

from everypath.languages.python.instrument.building import (
    at,
    hook,
    hook_name,
    statement,
    unpacking_later,
)
from everypath.languages.python.instrument.expressions import Expressions
from everypath.languages.python.instrument.rounds import carried_names, is_endless, suspends
from everypath.languages.python.instrument.scopes import Storage


class Loops(Expressions):
    # What ends an iteration of the innermost loop, if that is a `while` loop.
    _round_end: ast.stmt | None = None

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        block: list[ast.stmt] = []
        for old in statements:
            new = self.visit(old)
            block += new if isinstance(new, list) else [new]
        return block

    def visit_For(self, node: ast.For | ast.AsyncFor) -> ast.stmt:
        if isinstance(node, ast.For):
            node.iter = self.iterated(node.iter, node.target)
        else:
            node.iter = self.wrapped("iterate_async", node.iter)
            if self.active and isinstance(node.target, ast.Tuple | ast.List):
                node.target, node.body[:0] = unpacking_later(node.target)
        node.target = self.rewritten(node.target)
        self._rewrite_loop(node, None)
        return node

    visit_AsyncFor = visit_For

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        before: list[ast.stmt] = []
        round_end = None
        if self.active and suspends([node]):
            round_end = statement(hook("tick", node.test))
        elif self.active:
            site = self.site("forever" if is_endless(node) else "while")
            names = [n for n in carried_names(node) if self.storage(n) is Storage.LOCAL]
            before = [self._reporting("loop", site, names, node.test)]
            round_end = self._reporting("round", site, names, node.test)
        node.test = self.tested(node.test)
        self._rewrite_loop(node, round_end)
        return [*before, node]

    def _rewrite_loop(
        self, node: ast.While | ast.For | ast.AsyncFor, round_end: ast.stmt | None
    ) -> None:
        outer, self._round_end = self._round_end, round_end
        node.body = self.block(node.body) + ([round_end] if round_end else [])
        self._round_end = outer
        node.orelse = self.block(node.orelse)

    def visit_Continue(self, node: ast.Continue) -> list[ast.stmt]:
        return [self._round_end, node] if self._round_end else [node]

    def _reporting(self, name: str, site: str, variables: list[str], place: ast.AST) -> ast.stmt:
        """Hands a hook the variables' values, or only their names if one of them is unbound."""
        values = [at(place, ast.Name(variable, ast.Load())) for variable in variables]
        direct = statement(hook(name, place, site, *values))
        if not variables:
            return direct
        named = hook("locals", place, *map(self.mangled, variables))
        indirect = statement(hook(name, place, site, at(place, ast.Starred(named, ast.Load()))))
        handler = at(place, ast.ExceptHandler(hook_name("unbound", place), None, [indirect]))
        return at(place, ast.Try([direct], [handler], [], []))
