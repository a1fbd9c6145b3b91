"""Finds a function in a file, and makes a program of it."""

import ast
import warnings
from importlib.util import decode_source

from everypath.languages.python.graphs.expressions import refusal
from everypath.languages.python.graphs.statements import Body, Facts, assigned_in
from everypath.model.errors import TargetError
from everypath.model.flow.graphs import Graph, Program
from everypath.model.sources import TOO_DEEP, Source, SourceError, read_bytes


def read(path: str) -> Source:
    try:
        return Source(path, decode_source(read_bytes(path)))
    except (SyntaxError, UnicodeError) as error:
        raise TargetError(f"{path} cannot be decoded: {error}.") from None


def program_of(source: Source, name: str) -> Program:
    function = _find(source, name)
    parameters = _parameters(source, function)
    facts = Facts(
        names=list(dict.fromkeys([*parameters, *assigned_in(function.body)])),
        numbers={name for name, is_flag in parameters.items() if not is_flag},
    )
    # Each pass may learn that a variable holds a number, or is read where it may have no value.
    while True:
        before = len(facts.numbers), len(facts.doubtful)
        body = Body(source, function, list(parameters), facts)
        if before == (len(facts.numbers), len(facts.doubtful)):
            break
    if widened := [
        name for name, is_flag in parameters.items() if is_flag and name in facts.numbers
    ]:
        problem = f"{widened[0]} is a bool, and is assigned a number. Use another variable for that"
        raise refusal(source, function, problem)
    graphs = {function.name: Graph(function.name, source, body.nodes)}
    positional = len(function.args.posonlyargs)
    return Program("python", graphs, body.variables, {}, tuple(parameters), positional)


def _find(source: Source, name: str) -> ast.FunctionDef:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source.text)
    except SyntaxError as error:
        raise SourceError(source, error.lineno or 1, error.offset or 1, error.msg) from None
    except (RecursionError, MemoryError):
        raise TargetError(f"{source.path}: {TOO_DEEP}.") from None
    except ValueError as error:
        raise TargetError(f"{source.path} is not Python: {error}.") from None
    functions = {
        node.name: node
        for node in module.body
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    }
    if name not in functions:
        problem = f"{source.path} has no function {name} at its top level"
        if not name:
            problem = f"name a function, as in {source.path}::{next(iter(functions), 'name')}"
        raise TargetError(f"{problem}. Its functions are: {', '.join(functions) or 'none'}.")
    function = functions[name]
    if isinstance(function, ast.AsyncFunctionDef):
        raise refusal(source, function, "paths cannot follow an async function")
    if function.decorator_list:
        raise refusal(source, function.decorator_list[0], "paths cannot follow a decorator")
    return function


def _parameters(source: Source, function: ast.FunctionDef) -> dict[str, bool]:
    """For each, whether it is a bool. One with no type is an int, unless its default says not."""
    arguments = function.args
    if starred := arguments.vararg or arguments.kwarg:
        raise refusal(source, starred, "paths cannot follow * or ** parameters")
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = dict(zip(positional[::-1], arguments.defaults[::-1], strict=False))
    defaults |= {
        a: d for a, d in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if d
    }
    found = {}
    for parameter in (*positional, *arguments.kwonlyargs):
        default = defaults.get(parameter)
        kind = type(default.value).__name__ if isinstance(default, ast.Constant) else "int"
        if parameter.annotation:
            kind = ast.unparse(parameter.annotation).strip("'")
        if kind not in ("int", "bool"):
            problem = f"paths follows only int and bool parameters, and {parameter.arg} is {kind}"
            raise refusal(source, parameter, problem)
        found[parameter.arg] = kind == "bool"
    return found
