"""Rewrites statements: assignments, `with`, and the start of each function."""

import ast
import sys
from collections.abc import Collection

from everypath.languages.python.instrument import asserts
from everypath.languages.python.instrument.building import (
    ENTERED,
    NOWHERE,
    after_hook,
    at,
    both,
    dead_code,
    holds_number,
    hook,
    hook_name,
    is_hook,
    reentry,
    statement,
    unpacking_later,
    with_leaving,
)
from everypath.languages.python.instrument.expressions import is_scalar
from everypath.languages.python.instrument.patterns import Patterns
from everypath.languages.python.instrument.rounds import (
    cleans_up_when_dropped,
    has_room_for_block,
    own_nodes,
    suspends,
)
from everypath.languages.python.instrument.scopes import (
    Definition,
    Storage,
    parameter_names,
    parameters,
)

# The operators whose methods are not named as their nodes are.
_IN_PLACE: dict[type[ast.AST], str] = {
    ast.Mult: "mul",
    ast.MatMult: "matmul",
    ast.Div: "truediv",
    ast.BitOr: "or",
    ast.BitAnd: "and",
    ast.BitXor: "xor",
}


# CPython's own tests are in the package `test`.
_STANDARD = sys.stdlib_module_names - {"test"}


class Rewriter(Patterns):
    """`modelled` names functions that give way to our model; `atomic` makes each call one step."""

    def __init__(self, tree: ast.mod, module: str, modelled: Collection[str], atomic: bool) -> None:
        super().__init__(tree, module)
        self._modelled = modelled
        self._atomic = atomic

    def visit_FunctionDef(self, node: Definition) -> ast.stmt:
        mortal = cleans_up_when_dropped(node)
        self._rewrite_decorators(node)
        self.rewrite_defaults(node.args)
        self._rewrite_annotations(node)
        start = ast.get_docstring(node, clean=False) is not None
        is_generator = suspends(node.body)
        one_step = self._atomic and not is_generator
        stores = _stores_to_self(node) if sys.version_info >= (3, 13) else []
        with self.inside(node):
            first = node.body[-1] if start == len(node.body) else node.body[start]
            body = self.block(node.body[start:])
            if one_step and body:
                trusting = ast.withitem(hook("atomic", first, self.module))
                body = [at(first, ast.With([trusting], body))]
            if body:
                if has_room_for_block(body):
                    body = [with_leaving(body, is_generator or type(node) is not ast.FunctionDef)]
                else:
                    body.insert(0, statement(hook("too_deep_to_leave", first)))
            prelude = [*self._keeping_cells(node, first), statement(reentry(first))]
            name = f"{self.module}:{'.'.join(self.path)}"
            if name.replace(":", ".") in self._modelled:
                prelude.append(_giving_way(name, node, first, is_generator))
            if mortal:
                prelude.append(statement(hook("mortal", first)))
        node.body[start:] = prelude + body + stores
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def _rewrite_annotations(self, node: Definition) -> None:
        self.rewrite_type_parameters(node)
        is_generic = bool(getattr(node, "type_params", ()))
        for each in parameters(node):
            each.annotation = each.annotation and self.annotation(each.annotation, is_generic)
        node.returns = node.returns and self.annotation(node.returns, is_generic)

    def _rewrite_decorators(self, node: Definition | ast.ClassDef) -> None:
        """The outermost is ours, and comes just before the name is bound."""
        first = node.decorator_list[0] if node.decorator_list else node
        node.decorator_list = list(map(self._decorator, node.decorator_list))
        if variable := self.variable(node.name, first):
            node.decorator_list.insert(0, hook("binder", first, variable))

    def _decorator(self, node: ast.expr) -> ast.expr:
        """It may be written in C, as `@handlers.append` is."""
        result = self.rewritten(node)
        return hook("call", node, result, self.site("@")) if self.active else result

    def _keeping_cells(self, node: Definition, place: ast.AST) -> list[ast.stmt]:
        """Bare annotations, which keep a variable local now that no statement assigns its name."""
        nothing = at(place, ast.Constant(None))
        return [
            at(place, ast.AnnAssign(at(place, ast.Name(name, ast.Store())), nothing, None, 1))
            for name in self.scope.changing_cells()
            if name not in parameter_names(node)
            and all(name != parameter.name for parameter in getattr(node, "type_params", ()))
        ]

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.stmt:
        self._rewrite_decorators(node)
        self.rewrite_type_parameters(node)
        node.bases = [self.rewritten(base) for base in node.bases]
        node.keywords = [self.visit_keyword(keyword) for keyword in node.keywords]
        with self.inside(node):
            node.body = self.block(node.body)
        if self.active:
            node.body.append(statement(hook("making_class", NOWHERE, self.site("class"))))
            # The body is a function, which a call of C code runs. The hook itself asks whether
            # it is wanted: from 3.14, a branch with no line after a `match` does not compile.
            for place in (len(node.body), ast.get_docstring(node, clean=False) is not None):
                node.body.insert(place, statement(hook("class_safepoint", NOWHERE)))
            _bypass_namespace(node)
        return node

    def visit_Raise(self, node: ast.Raise) -> ast.stmt:
        is_result = isinstance(node.exc, ast.Call)
        self.generic_visit(node)
        if self.active and node.exc:
            cause = [node.cause] if node.cause else []
            node.exc = hook("raising", node, node.exc, is_result, self.site("raise"), *cause)
            node.cause = None
        return node

    def visit_Return(self, node: ast.Return) -> ast.stmt:
        if node.value:
            node.value = self.returned(node.value)
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.stmt | list[ast.stmt]:
        unpacks = any(isinstance(target, ast.Tuple | ast.List) for target in node.targets)
        if unpacks and len(node.targets) > 1 and isinstance(self.scope.node, Definition):
            holder, assignments = unpacking_later(*node.targets)
            return self.block([at(node, ast.Assign([holder], node.value)), *assignments])
        if unpacks and len(node.targets) == 1:
            node.value = self.unpacked(node.value, node.targets[0])
        elif unpacks or getattr(node.targets[0], "id", "") == "__slots__":  # `type` reads those
            node.value = self.wrapped("look", node.value)
        else:
            node.value = self.rewritten(node.value)
        node.targets = [self.rewritten(target) for target in node.targets]
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        if not isinstance(self.scope.node, Definition):  # where it is never evaluated
            node.annotation = self.annotation(node.annotation)
        if node.value:
            node.value = self.rewritten(node.value)
            target = node.target
            if isinstance(target, ast.Name) and self.storage(target.id) is not Storage.CELL:
                # A module's `__annotations__` has only the names that are assigned directly.
                if variable := self.variable(target.id, target):
                    node.value = hook("assigning", target, node.value, variable)
            else:
                node.target, node.simple = self.visit(target), 0
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        target = node.target
        if not self.active:
            self.generic_visit(node)
            return node
        numeric = is_scalar(node.value) and not isinstance(node.op, ast.Mult)
        numeric &= not isinstance(getattr(node.value, "value", None), str)
        if isinstance(target, ast.Attribute):
            site = self.site(self.mangled(target.attr))
            target.value = hook("update", target, self.rewritten(target.value), site)
        elif isinstance(target, ast.Subscript):
            self.generic_visit(target)
            site = self.site("[]")
            target.value = hook("update_item", target, target.value, site)
        else:
            node.target = self.visit(target)
            site = self.last_site
        if not isinstance(node.target, ast.Name):
            node.value = self.applied_to_number(node)
            if isinstance(node.op, ast.Add | ast.Sub):
                node.value = hook("addend", node.value, node.value, site)
            return node
        node.value = self.rewritten(node.value)
        current = at(target, ast.Name(node.target.id, ast.Load()))
        if numeric:
            other = ast.UnaryOp(ast.Not(), holds_number(current.id, target))
            changing = hook("changing_array", node, current, self.site("array"))
            node.value = after_hook(both(at(target, other), changing), node.value)
        else:
            method = f"__i{_IN_PLACE.get(type(node.op), type(node.op).__name__.lower())}__"
            node.value = hook("operand", node, current, node.value, method, self.site("+="))
        return node

    def visit_If(self, node: ast.If) -> ast.stmt:
        node.test = self.tested(node.test)
        node.body, node.orelse = self.block(node.body), self.block(node.orelse)
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        is_standard = self.module.partition(".")[0] in _STANDARD
        if not self.active or is_standard or isinstance(node.test, ast.Constant):
            node.test = self.tested(node.test)
        else:
            node.test = self._explained(node)
        node.msg = node.msg and self.rewritten(node.msg)
        return node

    def _explained(self, node: ast.Assert) -> ast.expr:
        """`test and noted(PASSED, True) or noted(FAILED, False)`, with the test's parts noted."""
        place, self.noted = node.test, asserts.noted_parts(node.test)
        lines = node.lineno, (node.end_lineno or node.lineno) + 1
        joints, test = asserts.joints(node.test), self.tested(node.test)
        for joint in joints:
            first, *rest = joint.values
            joint.values = [first]
            for value in rest:
                goes_on = isinstance(joint.op, ast.And)
                joint.values += [hook("noted", value, (asserts.NEXT,), goes_on), value]
        passed = both(test, hook("noted", place, (asserts.PASSED,), True))
        failed = hook("noted", place, (asserts.FAILED, *lines), False)
        return at(place, ast.BoolOp(ast.Or(), [passed, failed]))

    def visit_With(self, node: ast.With | ast.AsyncWith) -> ast.stmt:
        if self.active:
            _unpack_in_body(node)
        for item in node.items:
            if isinstance(node, ast.With):
                item.context_expr = self.wrapped("context", item.context_expr)
            else:
                item.context_expr = self.rewritten(item.context_expr)
            item.optional_vars = item.optional_vars and self.rewritten(item.optional_vars)
        node.body = self.block(node.body)
        return node

    visit_AsyncWith = visit_With


def _bypass_namespace(node: ast.ClassDef) -> None:
    """Declare the hooks global, since a metaclass's namespace would be asked for them first."""
    names = {getattr(part, "id", "") for part in ast.walk(node)}
    if hooks := sorted(filter(is_hook, names)):
        start = ast.get_docstring(node, clean=False) is not None
        node.body.insert(start, at(node, ast.Global(hooks)))


def _unpack_in_body(node: ast.With | ast.AsyncWith) -> None:
    """Turn `with x as (a, b)` into an assignment, whose unpacking gets its hook."""
    for index, item in enumerate(node.items, 1):
        if isinstance(targets := item.optional_vars, ast.Tuple | ast.List):
            if later := node.items[index:]:
                node.body = [at(node, type(node)(later, node.body))]
            item.optional_vars, node.body[:0] = unpacking_later(targets)
            node.items = node.items[:index]
            return


def _stores_to_self(node: Definition) -> list[ast.stmt]:
    """Dead code, from which the compiler still makes a class's `__static_attributes__`."""
    stores: list[ast.expr] = [
        at(target, ast.Attribute(target.value, target.attr, target.ctx))
        for part in node.body
        for target in own_nodes(part)
        if isinstance(target, ast.Attribute) and isinstance(target.ctx, ast.Store)
        if getattr(target.value, "id", "") == "self"
    ]
    return [dead_code(at(node, ast.Assign(stores, at(node, ast.Constant(None)))))] if stores else []


def _giving_way(name: str, node: Definition, place: ast.AST, is_generator: bool) -> ast.stmt:
    """`if a run is on, and our model does not decline: return what that returns`."""
    given = node.args

    def value(parameter: ast.arg) -> ast.expr:
        return at(place, ast.Name(parameter.arg, ast.Load()))

    arguments = [value(parameter) for parameter in (*given.posonlyargs, *given.args)]
    keywords = [at(place, ast.keyword(p.arg, value(p))) for p in given.kwonlyargs]
    if given.vararg:
        arguments.append(at(place, ast.Starred(value(given.vararg), ast.Load())))
    if given.kwarg:
        keywords.append(at(place, ast.keyword(None, value(given.kwarg))))
    stored, answer = [at(place, ast.Name(ENTERED, use)) for use in (ast.Store(), ast.Load())]
    call = at(place, ast.Call(hook("model", place, name), arguments, keywords))
    kept = at(place, ast.NamedExpr(stored, call))
    is_answered = at(place, ast.Compare(kept, [ast.IsNot()], [hook_name("declined", place)]))
    test = at(place, ast.BoolOp(ast.And(), [hook("running", place), is_answered]))
    result = at(place, ast.YieldFrom(answer)) if is_generator else answer
    return at(place, ast.If(test, [at(place, ast.Return(result))], []))
