"""Compiles code that comes from no file, with its hooks.

`exec` may be given any built-ins and any mapping for the locals, so such code cannot look a hook up
by name. It has the real `builtins` among its constants instead.
"""

import __future__

import ast
import builtins
from functools import cache
from types import CodeType
from typing import Any

from everypath.languages.python.instrument.building import at, is_hook
from everypath.languages.python.instrument.code_objects import mark_observed
from everypath.languages.python.instrument.compiling import room_to_rewrite
from everypath.languages.python.instrument.origins import Origin
from everypath.languages.python.instrument.statements import Rewriter

# Neither the file's name nor the module's need be the same in two runs, so no site has them.
MODULE = "<generated>"
_PLACEHOLDER = "@the hooks@"


@cache
def generated_code(origin: Origin, atomic_module: str) -> CodeType | None:
    """All of it has hooks. With an `atomic_module`, each call is one step of that module's."""
    flags, filename = origin.flags, origin.code.co_filename

    def compiled(source: Any, more_flags: int = 0) -> Any:
        return compile(source, filename, origin.mode, flags | more_flags, True, origin.optimize)

    try:
        with room_to_rewrite():
            if not isinstance(origin.source, ast.AST):
                tree = compiled(origin.source, ast.PyCF_ONLY_AST)
            elif compiled(tree := _copy(origin.source)) != origin.code:
                return None  # the tree has been changed since
            rewriter = Rewriter(tree, atomic_module or MODULE, (), bool(atomic_module))
            rewriter.active = True
            rewriter.annotations_are_text |= bool(flags & __future__.annotations.compiler_flag)
            code = _with_hooks(compiled(_HooksAsConstants().visit(rewriter.visit(tree))))
    except (SyntaxError, TypeError, ValueError):
        return None
    mark_observed(code)
    return code


def _copy(part: Any) -> Any:
    """A tree that a program built may use one node in two places, or leave out where it ends."""
    if isinstance(part, list):
        return list(map(_copy, part))
    if not isinstance(part, ast.AST):
        return part
    cls = next(each for each in type(part).__mro__ if getattr(ast, each.__name__, None) is each)
    node = cls(**{name: _copy(value) for name, value in ast.iter_fields(part)})
    if "lineno" in cls._attributes:
        for name in ("lineno", "col_offset"):
            start, end = getattr(part, name, 0), getattr(part, f"end_{name}", None)
            vars(node).update({name: start, f"end_{name}": start if end is None else end})
    return node


class _HooksAsConstants(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        if not is_hook(node.id):
            return node
        return at(node, ast.Attribute(at(node, ast.Constant(_PLACEHOLDER)), node.id, ast.Load()))


def _with_hooks(code: CodeType) -> CodeType:
    def replaced(constant: object) -> object:
        if type(constant) is CodeType:
            return _with_hooks(constant)
        return builtins if type(constant) is str and constant == _PLACEHOLDER else constant

    return code.replace(co_consts=tuple(map(replaced, code.co_consts)))
