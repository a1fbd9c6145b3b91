"""What every rewrite needs: where it is in the file, names for sites, and calls of hooks.

A hook is a builtin whose name starts with "@", so that it can clash with no name in a program.
"""

import ast
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from everypath.languages.python.instrument.asserts import Key
from everypath.languages.python.instrument.scopes import Function, Scopes, Storage

Node = TypeVar("Node", bound=ast.AST)

# The only parameter of the lambdas that we add to reach a closure's cell.
CELL_GETTER_MARK = "@"
# The variable that holds what a statement is about to unpack.
ENTERED = "@entered"
# The place of what a debugger is not to stop at.
NOWHERE = ast.Pass(lineno=-1, col_offset=-1, end_lineno=-1, end_col_offset=-1)


def at(place: ast.AST, node: Node) -> Node:
    return ast.copy_location(node, place)


def is_hook(name: str) -> bool:
    """pytest's rewriting of asserts uses such names too."""
    return name[:1] == "@" and name != ENTERED and not name.startswith("@py")


def hook_name(name: str, place: ast.AST) -> ast.expr:
    return at(place, ast.Name("@" + name, ast.Load()))


def hook(name: str, place: ast.AST, *arguments: Any) -> ast.expr:
    """A call of a hook, which takes the position of `place` so that reports can quote that."""
    values = [a if isinstance(a, ast.expr) else at(place, ast.Constant(a)) for a in arguments]
    return at(place, ast.Call(hook_name(name, place), values, []))


def statement(expression: ast.expr) -> ast.stmt:
    return at(expression, ast.Expr(expression))


def dead_code(never_run: ast.stmt) -> ast.stmt:
    """With no line of its own, so that the function still ends on its last real one."""
    return at(NOWHERE, ast.If(at(NOWHERE, ast.Constant(False)), [never_run], []))


def unpacking_later(*targets: ast.expr) -> tuple[ast.expr, list[ast.stmt]]:
    """A target in place of these, and the statements that then unpack it, which can have a hook."""

    def holder(use: ast.expr_context) -> ast.expr:
        return at(targets[0], ast.Name(ENTERED, use))

    assignments = [at(each, ast.Assign([each], holder(ast.Load()))) for each in targets]
    return holder(ast.Store()), [*assignments, at(targets[-1], ast.Delete([holder(ast.Del())]))]


def cell_getter(name: str, place: ast.AST) -> ast.expr:
    mark = at(place, ast.arg(CELL_GETTER_MARK))
    parameters = ast.arguments([], [], mark, [], [], None, [])
    return at(place, ast.Lambda(parameters, at(place, ast.Name(name, ast.Load()))))


def after_hook(call: ast.expr, value: ast.expr) -> ast.expr:
    """`value`, evaluated after a call that returns nothing."""
    return at(value, ast.BoolOp(ast.Or(), [call, value]))


def both(condition: ast.expr, call: ast.expr) -> ast.expr:
    return at(call, ast.BoolOp(ast.And(), [condition, call]))


def for_safepoints(name: str, place: ast.AST, *arguments: Any) -> ast.expr:
    """A hook that is called only in a run with signals or with the GIL. Its value is false."""
    return both(hook_name("has_safepoints", place), hook(name, place, *arguments))


def holds_number(name: str, place: ast.AST) -> ast.expr:
    """Whether a local variable is a plain number, as most operands are. That spares them a hook."""

    def has_type(number: str) -> ast.expr:
        kind = hook("type", place, at(place, ast.Name(name, ast.Load())))
        return at(place, ast.Compare(kind, [ast.Is()], [hook_name(number, place)]))

    return at(place, ast.BoolOp(ast.Or(), [has_type("int"), has_type("float")]))


def reentry(place: ast.AST) -> ast.expr:
    """Lets a thread be switched where C code, or a generator's caller, enters Python code."""
    return both(hook_name("reentry", place), hook("enter", place))


def leaving(place: ast.AST) -> ast.expr:
    """The like where Python code hands back to C. Its value is always false."""
    return both(hook_name("open_calls", place), hook("leave", place))


def then_leaving(value: ast.expr) -> ast.expr:
    pair = at(value, ast.Tuple([value, leaving(value)], ast.Load()))
    return at(value, ast.Subscript(pair, at(value, ast.Constant(0)), ast.Load()))


def with_leaving(body: list[ast.stmt], is_generator: bool) -> ast.stmt:
    """What we add is on no line, so that a debugger does not stop at it.

    A `finally` would leave the finished frame on no line too. A `with` puts back the line that
    raised, and the compiler gives a return without branches the line of the code before it.
    """
    first = body[0]
    # A generator may be resumed by a C call that began after it.
    is_free = ast.UnaryOp(ast.Not(), hook_name("open_calls", first))
    index = at(first, ast.Constant(0) if is_generator else is_free)
    manager = at(NOWHERE, ast.Subscript(hook_name("exits", first), index, ast.Load()))
    return at(NOWHERE, ast.With([ast.withitem(manager)], [*body, at(NOWHERE, ast.Return())]))


class Builder(ast.NodeTransformer):
    def __init__(self, tree: ast.mod, module: str) -> None:
        self.module = module
        self.scopes = Scopes(tree)
        self.scope = self.scopes.by_node[tree]
        self.path: list[str] = []
        # What is outside every function needs hooks only if it is to be executed in a run.
        self.active = False
        self.annotations_are_text = any(
            alias.name == "annotations"
            for part in (tree.body if isinstance(tree, ast.Module) else ())
            if isinstance(part, ast.ImportFrom) and part.module == "__future__"
            for alias in part.names
        )
        self.last_site = ""
        self.noted: dict[ast.AST, Key] = {}  # the parts of the assert that is being rewritten
        self._class_name = ""
        self._labels: Counter[str] = Counter()

    def site(self, label: str) -> str:
        """Such as "bank:Account.withdraw:balance#2", for that function's second such access."""
        stem = f"{self.module}:{'.'.join(self.path)}:{label}"
        self._labels[stem] += 1
        self.last_site = f"{stem}#{self._labels[stem]}"
        return self.last_site

    def storage(self, name: str) -> Storage:
        return self.scope.storage(name) if self.active and name != ENTERED else Storage.LOCAL

    def mangled(self, name: str) -> str:
        prefix = self._class_name.lstrip("_")
        private = name.startswith("__") and not name.endswith("__")
        return f"_{prefix}{name}" if private and prefix else name

    def visit(self, node: ast.AST) -> Any:
        result = super().visit(node)
        return hook("noted", node, self.noted[node], result) if node in self.noted else result

    def rewritten(self, node: ast.expr) -> ast.expr:
        result: ast.expr = self.visit(node)
        return result

    @contextmanager
    def inside(self, node: ast.AST) -> Iterator[None]:
        saved = self.scope, self.path, self.active, self._class_name
        self.scope = self.scopes.by_node[node]
        if isinstance(node, ast.ClassDef):
            self.path, self._class_name = [*self.path, node.name], node.name
        elif isinstance(node, Function | ast.GeneratorExp):
            self.path, self.active = [*self.path, getattr(node, "name", "lambda")], True
        yield
        self.scope, self.path, self.active, self._class_name = saved
