"""Says what each name in a file refers to: a local, a global, or a cell that can change.

A cell that is filled once, before any closure can see it, cannot race, and counts as a local.
"""

import ast
from dataclasses import dataclass, field
from enum import Enum, auto

Definition = ast.FunctionDef | ast.AsyncFunctionDef
Function = Definition | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class Storage(Enum):
    LOCAL = auto()
    CELL = auto()
    GLOBAL = auto()
    NAMED = auto()  # at the top level: a global, unless `exec` was given locals too


@dataclass(eq=False)
class Scope:
    node: ast.AST
    parent: "Scope | None"
    # Times are positions in evaluation order. A binding inside a loop has no last time.
    last_bound: dict[str, float] = field(default_factory=dict)
    first_captured: dict[str, float] = field(default_factory=dict)
    declared_global: set[str] = field(default_factory=set)
    declared_nonlocal: set[str] = field(default_factory=set)
    used: set[str] = field(default_factory=set)
    created: int = 0
    loop_depth: int = 0

    def owner(self, name: str) -> "Scope | None":
        """The scope whose variable this is; None for a global."""
        scope = self
        while scope.parent:
            if scope is self or not isinstance(scope.node, ast.ClassDef):
                if name in scope.declared_global:
                    return None
                if name in scope.last_bound and name not in scope.declared_nonlocal:
                    return scope
            scope = scope.parent
        return None

    def storage(self, name: str) -> Storage:
        owner = self.owner(name)
        if owner is None and name in ("__class__", "__debug__"):
            return Storage.LOCAL
        if owner is None:
            return Storage.GLOBAL if self.parent or name in self.declared_global else Storage.NAMED
        return Storage.CELL if name in owner.changing_cells() else Storage.LOCAL

    def may_fall_back(self, name: str) -> bool:
        """Whether it is a class's own variable, which until it is bound means the global."""
        return isinstance(self.node, ast.ClassDef) and self.owner(name) is self

    def function_names(self) -> set[str]:
        """Its own name, and those that its class gives it, as in `__iter__ = keys`."""
        own = getattr(self.node, "name", "")
        outer = self.parent.node if self.parent else None
        return {own} | {
            target.id
            for part in (outer.body if isinstance(outer, ast.ClassDef) else ())
            if isinstance(part, ast.Assign)
            if part.value is self.node or getattr(part.value, "id", None) == own
            for target in part.targets
            if isinstance(target, ast.Name)
        }

    def visible_cells(self) -> list[str]:
        """Those that can change, of the variables that `locals()` gives."""
        if not isinstance(self.node, Function):
            return []
        names = self.used | self.declared_nonlocal | self.last_bound.keys()
        return sorted(name for name in names if self.storage(name) is Storage.CELL)

    def changing_cells(self) -> list[str]:
        if not isinstance(self.node, Function | Comprehension):
            return []
        captured = self.first_captured
        return [name for name in captured if self.last_bound[name] > captured[name]]


class Scopes(ast.NodeVisitor):
    """The scope of every function, class and comprehension in a module."""

    def __init__(self, module: ast.mod) -> None:
        self._scope = self._top = Scope(module, None)
        self._time = 0
        self.by_node: dict[ast.AST, Scope] = {module: self._scope}
        self.generic_visit(module)
        for scope in self.by_node.values():
            self._note_captures(scope)

    def _note_captures(self, scope: Scope) -> None:
        for name in sorted(scope.used | scope.declared_nonlocal):
            owner = scope.owner(name)
            if owner is None or owner is scope:
                continue
            if name in scope.declared_nonlocal:
                owner.last_bound[name] = float("inf")
            inner: Scope | None = scope
            while inner and inner is not owner:
                if isinstance(inner.node, Function | ast.GeneratorExp):
                    captured = owner.first_captured.get(name, inner.created)
                    owner.first_captured[name] = min(captured, inner.created)
                inner = inner.parent

    def _bind(self, name: str | None, scope: Scope | None = None) -> None:
        scope = scope or self._scope
        if name:
            self._time += 1
            time = float("inf") if scope.loop_depth or scope is not self._scope else self._time
            scope.last_bound[name] = max(time, scope.last_bound.get(name, 0))

    def _visit_all(self, *nodes: ast.AST | None) -> None:
        for node in nodes:
            if node:
                self.visit(node)

    def _within(self, node: ast.AST, names: list[str], *body: ast.AST | None) -> None:
        self._time += 1
        outer = self._scope
        self._scope = self.by_node[node] = Scope(node, outer, created=self._time)
        for name in names + [parameter.name for parameter in getattr(node, "type_params", ())]:
            self._bind(name)
        self._visit_all(*body)
        self._scope = outer

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Load):
            self._scope.used.add(node.id)
        else:
            self._bind(node.id)

    def visit_Constant(self, node: ast.Constant) -> None:
        pass

    def visit_Assign(self, node: ast.Assign) -> None:
        self._visit_all(node.value, *node.targets)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        self._visit_all(node.value, node.target, node.annotation)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self._visit_all(node.value, node.target)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> None:
        self.visit(node.value)
        scope = self._scope
        while scope.parent and isinstance(scope.node, Comprehension):
            scope = scope.parent
        self._scope.used.add(node.target.id)
        self._bind(node.target.id, scope)
        if scope is self._top and scope is not self._scope:
            scope.declared_global.add(node.target.id)

    def visit_Global(self, node: ast.Global) -> None:
        self._scope.declared_global.update(node.names)
        self._top.declared_global.update(node.names)

    def visit_Nonlocal(self, node: ast.Nonlocal) -> None:
        self._scope.declared_nonlocal.update(node.names)

    def visit_alias(self, node: ast.alias) -> None:
        self._bind(imported_name(node))

    def visit_ExceptHandler(self, node: ast.ExceptHandler | ast.MatchAs | ast.MatchStar) -> None:
        self._bind(node.name)
        self.generic_visit(node)
        self._bind(node.name)  # the end of a handler deletes it

    visit_MatchAs = visit_MatchStar = visit_ExceptHandler

    def visit_MatchMapping(self, node: ast.MatchMapping) -> None:
        self._bind(node.rest)
        self.generic_visit(node)

    def visit_While(self, node: ast.While | ast.For | ast.AsyncFor) -> None:
        self._scope.loop_depth += 1
        self.generic_visit(node)
        self._scope.loop_depth -= 1

    visit_For = visit_AsyncFor = visit_While

    def visit_FunctionDef(self, node: Definition) -> None:
        self._visit_all(*node.decorator_list, *node.args.defaults, *node.args.kw_defaults)
        self._visit_all(*[each.annotation for each in parameters(node)], node.returns)
        self._define(node, parameter_names(node))

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self._visit_all(*node.args.defaults, *node.args.kw_defaults)
        self._within(node, parameter_names(node), node.body)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self._visit_all(*node.decorator_list, *node.bases, *node.keywords)
        self._define(node, [])

    def _define(self, node: Definition | ast.ClassDef, names: list[str]) -> None:
        self._visit_all(*getattr(node, "type_params", ()))
        self._bind(node.name)
        self._within(node, names, *node.body)
        if node.decorator_list:  # one may hand it to a thread before the name is bound
            self._bind(node.name)

    def visit_ListComp(self, node: Comprehension) -> None:
        first, *others = node.generators
        self.visit(first.iter)
        results = (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)
        self._within(node, [], first.target, *first.ifs, *others, *results)
        own = self.by_node[node].last_bound
        own.update(dict.fromkeys(own, float("inf")))  # they are bound in a loop

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp


def imported_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def parameters(node: Function) -> list[ast.arg]:
    given = node.args
    every = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
    return [parameter for parameter in every if parameter]


def parameter_names(node: Function) -> list[str]:
    return [parameter.arg for parameter in parameters(node)]
