"""Which local variables one round of a `while` loop can hand on to the next."""

import ast
from collections.abc import Iterator

from everypath.languages.python.instrument.scopes import Comprehension, Definition, Function


def carried_names(loop: ast.While | ast.For) -> list[str]:
    """The names that a round may assign, less those that it always assigns before any use."""
    assigned: dict[str, None] = {}
    overwritten: set[str] = set()
    mentioned: set[str] = set()
    for part in (loop.test if isinstance(loop, ast.While) else loop.target, *loop.body):
        names = [node for node in ast.walk(part) if isinstance(node, ast.Name)]
        used = {name.id for name in names if isinstance(name.ctx, ast.Load)}
        overwritten |= _always_assigned(part) - used - mentioned
        mentioned.update(name.id for name in names)
        assigned.update(dict.fromkeys(_assigned(part)))
    return [name for name in assigned if name not in overwritten]


def is_endless(loop: ast.While | ast.For) -> bool:
    """Whether nothing in the loop's own text can end it."""
    exits = ast.Break | ast.Return | ast.Raise
    leaves = any(isinstance(node, exits) for node in own_nodes(loop))
    return (isinstance(loop, ast.For) or isinstance(loop.test, ast.Constant)) and not leaves


def only_joins(target: ast.expr, body: ast.AST) -> bool:
    """Whether a loop only calls `join` on each item, with a plain timeout or none."""
    match target, body.value if isinstance(body, ast.Expr) else body:
        case ast.Name(name), ast.Call(ast.Attribute(ast.Name(joined), "join"), args, keywords):
            given = [*args, *[keyword.value for keyword in keywords]]
            return name == joined and all(isinstance(a, ast.Constant | ast.Name) for a in given)
    return False


def yields(loop: ast.While | ast.For) -> bool:
    """Whether a round can hand on a value, which is an effect."""
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(loop))


def suspends(nodes: list[ast.stmt]) -> bool:
    """Whether this code yields or awaits, and so lets other code of its own thread run."""
    kinds = ast.Yield | ast.YieldFrom | ast.Await | ast.AsyncFor | ast.AsyncWith
    return any(isinstance(inner, kinds) for node in nodes for inner in own_nodes(node))


def cleans_up_when_dropped(node: Definition) -> bool:
    """Whether it is a generator that could be left suspended inside a `with` or a `finally`."""
    # Whoever calls a context manager, or one of pytest's wrappers, runs it to its end.
    decorators = " ".join(map(ast.unparse, node.decorator_list))
    if "contextmanager" in decorators or "hookimpl" in decorators:
        return False
    return isinstance(node, ast.FunctionDef) and any(
        (isinstance(inner, ast.With) or getattr(inner, "finalbody", None)) and suspends([inner])
        for part in node.body
        for inner in own_nodes(part)
        if isinstance(inner, ast.stmt)
    )


def has_room_for_block(body: list[ast.stmt]) -> bool:
    """Python allows 20 nested blocks, and each item of a `with` is one."""
    blocks = ast.For | ast.While | ast.Try | ast.TryStar | ast.ExceptHandler
    pending: list[tuple[ast.AST, int]] = [(node, 0) for node in body]
    while pending:
        node, depth = pending.pop()
        depth += isinstance(node, blocks) + bool(getattr(node, "finalbody", None))
        depth += len(node.items) if isinstance(node, ast.With) else 0
        if depth >= 19:  # a generator has one of its own
            return False
        if not isinstance(node, ast.expr | Definition | ast.ClassDef):
            pending += [(child, depth) for child in ast.iter_child_nodes(node)]
    return True


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, Function | ast.ClassDef):
        for child in ast.iter_child_nodes(node):
            yield from own_nodes(child)


def _assigned(part: ast.AST) -> Iterator[str]:
    nodes = list(own_nodes(part))
    private = {
        target
        for node in nodes
        if isinstance(node, Comprehension)
        for generator in node.generators
        for target in ast.walk(generator.target)
    }
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            if node not in private:
                yield node.id
        elif isinstance(node, ast.MatchAs | ast.MatchStar) and node.name:
            yield node.name


def _always_assigned(part: ast.AST) -> set[str]:
    while isinstance(part, ast.Compare | ast.UnaryOp):
        part = part.left if isinstance(part, ast.Compare) else part.operand
    if isinstance(part, ast.NamedExpr):
        return {part.target.id}
    if isinstance(part, ast.Assign):
        return {target.id for target in part.targets if isinstance(target, ast.Name)}
    return set()
