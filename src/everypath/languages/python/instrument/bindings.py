"""Rewrites the statements that bind a name with no assignment: `import`, `del` and `except`.

Each is spelt out, so that a thread can be switched just before each read and each binding.
"""

import ast
import sys
from collections.abc import Iterator
from copy import copy

from everypath.languages.python.instrument.building import at, both, for_safepoints, hook, statement
from everypath.languages.python.instrument.loops import Loops
from everypath.languages.python.instrument.scopes import Definition, Storage, imported_name
from everypath.languages.python.interpreter import LAZY_IMPORT


class Bindings(Loops):
    def __init__(self, tree: ast.mod, module: str) -> None:
        super().__init__(tree, module)
        # `__lazy_modules__` can make any import lazy that is at the top level and in no `try`.
        self._perhaps_lazy = set(_outside_try(tree) if LAZY_IMPORT else ())

    def assignment(self, name: str, value: ast.expr, place: ast.AST) -> ast.stmt:
        return at(place, ast.Assign([self._target(name, place)], value))

    def _target(self, name: str, place: ast.AST) -> ast.expr:
        return self.rewritten(at(place, ast.Name(name, ast.Store())))

    def visit_Import(self, node: ast.Import) -> ast.stmt | list[ast.stmt]:
        if not self.active:
            return node
        return [self._import_one(node, alias) for alias in node.names]

    def _import_one(self, node: ast.Import, alias: ast.alias) -> ast.stmt:
        top, _, rest = alias.name.partition(".")
        module = self._importing(node, alias.name, None, 0)
        for name in rest.split(".") if alias.asname and rest else ():
            module = hook("import_from", node, module, name, self.site(name))
        original = copy(node)
        original.names = [alias]
        choice = _in_a_run([self.assignment(alias.asname or top, module, node)], original)
        if node in self._perhaps_lazy:
            self._unless_lazy(choice, original, alias.name, None, 0)
        return choice

    def _unless_lazy(
        self, choice: ast.If, node: ast.Import | ast.ImportFrom, *asked: object
    ) -> None:
        """Python's own statement makes the placeholders."""
        has_keyword = bool(vars(node).get("is_lazy"))
        is_lazy = hook("is_lazy", node, *asked, has_keyword, self.site("lazy import"))
        choice.test = both(choice.test, at(node, ast.UnaryOp(ast.Not(), is_lazy)))
        names = list(map(imported_name, node.names))
        choice.orelse = [
            *[statement(hook("assigning", node, None, self.variable(n, node))) for n in names],
            node,
            statement(hook("declared_lazy", node, *[self.variable(n, node) for n in names])),
        ]

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt:
        if not self.active or (node.module, node.level) == ("__future__", 0):
            return node
        names = tuple(alias.name for alias in node.names)
        module = self._importing(node, node.module or "", names, node.level)
        if names == ("*",):
            return _in_a_run([statement(hook("import_all", node, module, self.site("*")))], node)
        # In `(a,), (b,) = ...` each value is asked for only once the name before it is bound.
        targets: list[ast.expr] = [
            at(node, ast.Tuple([self._target(imported_name(alias), node)], ast.Store()))
            for alias in node.names
        ]
        names = tuple(map(self.mangled, names))
        values = hook("import_each", node, module, names, tuple(map(self.site, names)))
        unpacking = ast.Assign([at(node, ast.Tuple(targets, ast.Store()))], values)
        choice = _in_a_run([at(node, unpacking)], node)
        if node in self._perhaps_lazy:
            self._unless_lazy(choice, node, node.module or "", names, node.level)
        return choice

    def _importing(
        self, node: ast.stmt, module: str, names: tuple[str, ...] | None, level: int
    ) -> ast.expr:
        module = module if "." in module else self.mangled(module)
        importer = hook("importer", node, module, names, level, self.site("__import__()"))
        return at(node, ast.Call(importer, [], []))

    def visit_Delete(self, node: ast.Delete) -> list[ast.stmt]:
        body: list[ast.stmt] = []
        for target in _flattened(node.targets):
            if isinstance(target, ast.Name) and (variable := self.variable(target.id, target)):
                body.append(statement(hook("deleting", target, variable)))
            body.append(at(node, ast.Delete([self.rewritten(target)])))
        return body or [node]

    def visit_TypeAlias(self, node: ast.stmt) -> list[ast.stmt]:
        self.rewrite_type_parameters(node)
        vars(node)["value"] = self.lazy(vars(node)["value"])
        variable = self.variable(vars(node)["name"].id, node)
        return [statement(hook("assigning", node, None, variable)), node] if variable else [node]

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.ExceptHandler:
        caught = ast.walk(node.type) if node.type else ()
        catches_all = not node.type or any(getattr(n, "id", "") == "BaseException" for n in caught)
        self.generic_visit(node)
        if node.name and self.storage(node.name) is not Storage.LOCAL:
            node.body, node.name = self._binding_exception(node.name, node), None
        if self.active and sys.version_info >= (3, 12):
            node.body.insert(0, statement(for_safepoints("handling", node.body[0])))
        if catches_all and self.active:
            node.body.insert(0, statement(hook("caught", node.body[0])))
        return node

    def _binding_exception(self, name: str, node: ast.ExceptHandler) -> list[ast.stmt]:
        """What Python makes of `as name`."""
        binding = self.assignment(name, hook("exception", node), node)
        deletion = at(node, ast.Delete([at(node, ast.Name(name, ast.Del()))]))
        clearing = self.assignment(name, at(node, ast.Constant(None)), node)
        guarded = ast.Try(node.body, [], [], [clearing, *self.visit_Delete(deletion)])
        return [binding, at(node, guarded)]


def _in_a_run(body: list[ast.stmt], original: ast.stmt) -> ast.If:
    return at(original, ast.If(hook("running", original), body, [original]))


def _outside_try(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, Definition | ast.ClassDef | ast.Try | ast.TryStar | ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _outside_try(child)


def _flattened(targets: list[ast.expr]) -> Iterator[ast.expr]:
    for target in targets:
        yield from _flattened(target.elts) if isinstance(target, ast.Tuple | ast.List) else [target]
