"""The texts of a scenario's calls, and of what makes its object. They hold values, and no code."""

import ast
import re
from functools import cache

SUBJECT = "subject"
# How a program uses each special method, by its name and its number of arguments.
PROTOCOLS = {
    ("__getitem__", 1): "{subject}[{0}]",
    ("__setitem__", 2): "{subject}[{0}] = {1}",
    ("__delitem__", 1): "del {subject}[{0}]",
    ("__contains__", 1): "{0} in {subject}",
    ("__len__", 0): "len({subject})",
    ("__iter__", 0): "iter({subject})",
    ("__reversed__", 0): "reversed({subject})",
    ("__next__", 0): "next({subject})",
    ("__bool__", 0): "bool({subject})",
}
# Two calls that are not the object's: time passes, and the invented functions tell of their calls.
SLEEP, TIMES_CALLED = "__sleep__()", "__times_called__()"
_OTHERS = {SLEEP: "time.sleep(100_000)", TIMES_CALLED: "times_called()"}
_DATA = (
    *(ast.Constant, ast.Tuple, ast.List, ast.Set, ast.Dict, ast.UnaryOp, ast.USub),
    *(ast.Name, ast.Attribute, ast.Call, ast.keyword, ast.expr_context),
    *(ast.Module, ast.Expr, ast.Assign),
)


def parsed(text: str) -> ast.stmt:
    """Raises `ValueError` unless it is made of literals, dotted names and calls of those."""
    try:
        [statement] = (tree := ast.parse(text)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ValueError(f"{text!r:.60} is not a name or a call") from None
    for node in ast.walk(tree):
        if not isinstance(node, _DATA):
            part = ast.unparse(node) or text
            raise ValueError(f"{part!r:.60} is no literal, dotted name or call of one")
    return statement


@cache
def operation_of(call: str) -> str:
    """Setting a property is another operation than getting it."""
    name, sign = re.split(r"(\(| = |$)", call, maxsplit=1)[:2]
    return f"{name} =" if sign == " = " else name


@cache
def statement_of(call: str, subject: str = SUBJECT) -> str:
    """As a program would make that call."""
    if call in _OTHERS:
        return _OTHERS[call]
    node = getattr(parsed(f"{SUBJECT}.{call}"), "value", None)
    name = operation_of(call)
    if isinstance(node, ast.Call) and (form := PROTOCOLS.get((name, len(node.args)))):
        return form.format(*map(ast.unparse, node.args), subject=subject)
    return subject + call.removeprefix(name) if name == "__call__" else f"{subject}.{call}"


def body_of(call: str) -> str:
    """The one line of a function that makes the call, and returns its result if it has one."""
    statement = statement_of(call)
    return (
        f"return {statement}" if isinstance(ast.parse(statement).body[0], ast.Expr) else statement
    )


def dotted_names(text: str) -> list[str]:
    """Those that the text uses, each as long as it goes."""
    nodes = [
        each for each in ast.walk(ast.parse(text)) if isinstance(each, ast.Name | ast.Attribute)
    ]
    inner = {each.value for each in nodes if isinstance(each, ast.Attribute)}
    names = [ast.unparse(each) for each in nodes if each not in inner]
    return [name for name in names if all(map(str.isidentifier, name.split(".")))]
