"""Adds coverage probes to code that is being rewritten.

They go in after the hooks, so sites keep their names, and a case replays with or without them.
"""

import ast
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from everypath.languages.python.instrument.building import after_hook, at, hook, statement
from everypath.languages.python.instrument.spots import Way, spots
from everypath.languages.python.instrument.statements import Rewriter


class ProbingRewriter(Rewriter):
    def __init__(
        self, tree: ast.Module, module: str, modelled: Collection[str], atomic: bool, path: str
    ) -> None:
        super().__init__(tree, module, modelled, atomic)
        self._probes: dict[ast.AST, dict[Way, ast.expr]] = defaultdict(dict)
        for number, (node, way) in enumerate(spots(tree)):
            probe: Any = path, number
            self._probes[node][way] = hook("reached", node, at(node, ast.Constant(probe)))

    def visit(self, node: ast.AST) -> Any:
        result = super().visit(node)
        probes = self._probes.pop(node, {})
        if isinstance(node, ast.IfExp) and probes:
            node.body = after_hook(probes[Way.TRUE], node.body)
            node.orelse = after_hook(probes[Way.FALSE], node.orelse)
        elif isinstance(node, ast.If | ast.While | ast.For | ast.AsyncFor) and Way.TRUE in probes:
            node.body.insert(0, statement(probes[Way.TRUE]))
            node.orelse.insert(0, statement(probes[Way.FALSE]))
        elif isinstance(node, ast.Match) and Way.FALSE in probes:
            anything = at(node, ast.MatchAs(None, None))
            node.cases.append(ast.match_case(anything, None, [statement(probes[Way.FALSE])]))
        if Way.STATEMENT in probes:
            rest = result if isinstance(result, list) else [result]
            return [statement(probes[Way.STATEMENT]), *rest]
        return result
