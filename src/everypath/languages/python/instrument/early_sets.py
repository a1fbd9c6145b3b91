"""Marks where the body of a module, which otherwise has no hooks, may see the order of a set."""

import ast

from everypath.languages.python.instrument.building import hook

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_NO_SETS = (ast.Constant, ast.List, ast.Tuple, ast.Dict, ast.JoinedStr, ast.Starred, *_FUNCTIONS)
_ANNOTATIONS = ("annotation", "type_params")
_BLIND = frozenset(
    """set frozenset len bool sorted min max any all isinstance union intersection difference
    symmetric_difference issubset issuperset isdisjoint""".split()
)


def mark(node: ast.AST) -> None:
    if isinstance(node, (*_FUNCTIONS, ast.SetComp)):
        return
    for name, field in ast.iter_fields(node):
        for child in field if isinstance(field, list) else [field]:
            if isinstance(child, ast.AST) and name not in _ANNOTATIONS:
                mark(child)
    if isinstance(node, ast.For | ast.comprehension):
        node.iter = _seen(node.iter)
    elif isinstance(node, ast.Starred | ast.FormattedValue | ast.Assign | ast.AugAssign):
        node.value = _seen(node.value) if _goes_through_value(node) else node.value
    elif isinstance(node, ast.Call):
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        if name not in _BLIND and not name.startswith("@"):
            node.args = list(map(_seen, node.args))


def _goes_through_value(node: ast.AST) -> bool:
    if isinstance(node, ast.Assign):
        return isinstance(node.targets[0], ast.Tuple | ast.List)
    if isinstance(node, ast.AugAssign):
        return isinstance(node.op, ast.Add)
    return not isinstance(getattr(node, "ctx", None), ast.Store)


def _seen(value: ast.expr) -> ast.expr:
    return value if isinstance(value, _NO_SETS) else hook("seen_at_import", value, value)
