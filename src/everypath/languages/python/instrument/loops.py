"""Rewrites loops, so that each item is an access and each round of a `while` is looked at."""

import ast
import sys
from typing import Any, cast

from everypath.languages.python.instrument.building import (
    after_hook,
    at,
    both,
    for_safepoints,
    hook,
    hook_name,
    statement,
    unpacking_later,
)
from everypath.languages.python.instrument.counts import (
    Counts,
    called_name,
    counts_of,
    updated_read,
)
from everypath.languages.python.instrument.expressions import Expressions
from everypath.languages.python.instrument.rounds import (
    carried_names,
    is_endless,
    only_joins,
    own_nodes,
    yields,
)
from everypath.languages.python.instrument.scopes import Storage


def _add_safepoints(loop: ast.While, *, continues: bool) -> None:
    """There is one where this release jumps back."""
    test = loop.test
    is_constant = isinstance(test, ast.Constant)
    if is_constant or sys.version_info >= (3, 14):
        loop.body.append(statement(for_safepoints("safepoint", test)))
    else:
        is_off = at(test, ast.UnaryOp(ast.Not(), hook_name("has_safepoints", test)))
        loop.test = both(test, at(test, ast.BoolOp(ast.Or(), [is_off, hook("passed_test", test)])))
    if continues and is_constant:
        loop.body.insert(0, statement(for_safepoints("land", test, loop.lineno)))
    elif continues:
        loop.test = after_hook(for_safepoints("land", test, loop.lineno), loop.test)


class Loops(Expressions):
    # What ends an iteration of the innermost loop, if that one's rounds are looked at.
    _round_end: ast.stmt | None = None
    # The innermost loop if it is a `while`, and whether it has a `continue`.
    _while: ast.While | None = None
    _continues = False

    def __init__(self, tree: ast.mod, module: str) -> None:
        super().__init__(tree, module)
        # The reads and writes of counts, with their sites once those are named.
        self._counting_sites: dict[ast.AST, str] = {}
        self._awaited_sleeps: set[ast.AST] = set()

    def visit(self, node: ast.AST) -> Any:
        if node not in self._counting_sites:
            return super().visit(node)
        self.last_site = ""
        new = super().visit(node)
        self._counting_sites[node] = self.last_site
        return new

    def visit_Call(self, node: ast.Call) -> ast.expr:
        new = super().visit_Call(node)
        if node in self._awaited_sleeps:
            node.func = hook("napping", node, node.func)
        return new

    def visit_Await(self, node: ast.Await) -> ast.expr:
        node.value = self.wrapped("awaiting", node.value)
        return node

    def visit_Yield(self, node: ast.Yield) -> ast.expr:
        new = super().visit_Yield(node)
        is_async = isinstance(self.scope.node, ast.AsyncFunctionDef)
        return after_hook(hook("yielding", node), new) if is_async else new

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        block: list[ast.stmt] = []
        for old in statements:
            read = updated_read(old) if self.active else None
            if read and not (isinstance(read, ast.Name) and self._is_local(read.id)):
                new = self._update(cast(ast.Assign, old), read)
            else:
                new = self.visit(old)
            block += new if isinstance(new, list) else [new]
        return block

    def _update(self, node: ast.Assign, read: ast.expr) -> Any:
        """`x.n = x.n + 1` counts as `x.n += 1` does, in whichever loop has called its function."""
        places = read, node.targets[0]
        self._counting_sites |= dict.fromkeys(places, "")
        new = self.visit(node)
        sites = tuple(self._counting_sites[place] for place in places)
        node.value = after_hook(hook("updating", node.value, sites), node.value)
        return new

    def visit_For(self, node: ast.For | ast.AsyncFor) -> ast.stmt | list[ast.stmt]:
        if isinstance(node, ast.For) and (counts := self._counts_up(node)):
            return self._with_rounds(node, counts)
        if isinstance(node, ast.For):
            node.iter = self.in_rounds(self.iterated(node.iter, node.target))
            joins = len(node.body) == 1 and only_joins(node.target, node.body[0])
            if self.active and joins and self._is_local(ast.unparse(node.target)):
                node.iter = self.joining(node.iter)
        else:
            node.iter = self.wrapped("iterate_async", node.iter)
            if self.active and isinstance(node.target, ast.Tuple | ast.List):
                node.target, node.body[:0] = unpacking_later(node.target)
        node.target = self.rewritten(node.target)
        self._rewrite_loop(node, None)
        return node

    visit_AsyncFor = visit_For

    def _counts_up(self, node: ast.For) -> Counts | None:
        """Its counts, if it seems to go through `itertools.count` and its variable is one."""
        if not self.active or called_name(node.iter) != "count" or yields(node):
            return None
        counts = counts_of(node, self.scope.node, self._is_local)
        return counts if getattr(node.target, "id", None) in counts.names else None

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        if self.active and not yields(node):
            return self._with_rounds(node, counts_of(node, self.scope.node, self._is_local))
        round_end = statement(hook("tick", node.test)) if self.active else None
        node.test = self.tested(node.test)
        self._rewrite_loop(node, round_end)
        return [node]

    def _is_local(self, name: str) -> bool:
        return self.storage(name) is Storage.LOCAL

    def _with_rounds(self, node: ast.While | ast.For, counts: Counts) -> list[ast.stmt]:
        site = self.site("forever" if is_endless(node) else "while")
        head = node.test if isinstance(node, ast.While) else node.iter
        names = sorted(filter(self._is_local, carried_names(node)), key=counts.names.__contains__)
        self._counting_sites |= dict.fromkeys(counts.places, "")
        for inner in own_nodes(node):
            if isinstance(inner, ast.Await) and called_name(inner.value) == "sleep":
                self._awaited_sleeps.add(inner.value)
        counting = at(head, ast.Constant(None))
        before = self._reporting("loop", head, names, site)
        round_end = self._reporting("round", head, names, site, counting)
        if isinstance(node, ast.While):
            node.test = self.tested(head)
        else:
            source = hook("counting_up", head, self.rewritten(head), site, self.site("iterate"))
            node.iter = self.in_rounds(source)
        self._rewrite_loop(node, round_end)
        sites = tuple(self._counting_sites[place] for place in counts.places)
        others, callees = len(set(names) - counts.names), tuple(sorted(counts.callees))
        shape: Any = isinstance(node, ast.For), others, counts.are_used, sites, callees
        counting.value = shape
        return [before, node]

    def _rewrite_loop(
        self, node: ast.While | ast.For | ast.AsyncFor, round_end: ast.stmt | None
    ) -> None:
        outer = self._round_end, self._while, self._continues
        self._round_end, self._continues = round_end, False
        self._while = node if self.active and isinstance(node, ast.While) else None
        node.body = self.block(node.body)
        if self._while:
            _add_safepoints(self._while, continues=self._continues)
        node.body += [round_end] if round_end else []
        self._round_end, self._while, self._continues = outer
        node.orelse = self.block(node.orelse)

    def visit_Continue(self, node: ast.Continue) -> list[ast.stmt]:
        self._continues = True
        leaving = (
            [statement(for_safepoints("continue", node, self._while.lineno))] if self._while else []
        )
        return [*filter(None, [self._round_end]), *leaving, node]

    def _reporting(self, name: str, place: ast.AST, variables: list[str], *first: Any) -> ast.stmt:
        """Hands a hook the variables' values, or only their names if one of them is unbound."""
        values = [at(place, ast.Name(variable, ast.Load())) for variable in variables]
        direct = statement(hook(name, place, *first, *values))
        if not variables:
            return direct
        named = at(
            place, ast.Starred(hook("locals", place, *map(self.mangled, variables)), ast.Load())
        )
        indirect = statement(hook(name, place, *first, named))
        handler = at(place, ast.ExceptHandler(hook_name("unbound", place), None, [indirect]))
        return at(place, ast.Try([direct], [handler], [], []))
