"""Rewrites the statements that bind a name with no assignment: `import`, `del` and `except`.

Each is spelt out, so that a thread can be switched just before each read and each binding.
"""

import ast
from collections.abc import Iterator

from everypath.languages.python.instrument.building import at, hook, statement
from everypath.languages.python.instrument.loops import Loops
from everypath.languages.python.instrument.scopes import Storage, imported_name


class Bindings(Loops):
    def assignment(self, name: str, value: ast.expr, place: ast.AST) -> ast.stmt:
        return at(place, ast.Assign([self._target(name, place)], value))

    def _target(self, name: str, place: ast.AST) -> ast.expr:
        return self.rewritten(at(place, ast.Name(name, ast.Store())))

    def visit_Import(self, node: ast.Import) -> ast.stmt:
        if not self.active:
            return node
        body = []
        for alias in node.names:
            top, _, rest = alias.name.partition(".")
            module = self._importing(node, alias.name, None, 0)
            for name in rest.split(".") if alias.asname and rest else ():
                module = hook("import_from", node, module, name, self.site(name))
            body.append(self.assignment(alias.asname or top, module, node))
        return _in_a_run(body, node)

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
        return _in_a_run([at(node, unpacking)], node)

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


def _in_a_run(body: list[ast.stmt], original: ast.stmt) -> ast.stmt:
    return at(original, ast.If(hook("running", original), body, [original]))


def _flattened(targets: list[ast.expr]) -> Iterator[ast.expr]:
    for target in targets:
        yield from _flattened(target.elts) if isinstance(target, ast.Tuple | ast.List) else [target]
