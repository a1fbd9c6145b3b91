"""Compiles a module with probes, and lists their places.

A plain probe is one store into a dict, which costs less than any trace function and works on
every thread. A recording probe calls the recorder. Both find their names among the builtins, so
the module's own namespace stays as it was.
"""

import ast
import re
import warnings
from collections.abc import Callable
from importlib.util import decode_source
from types import CodeType
from typing import Any, Final, TypeAlias

from everypath.model.locate.recordings import OUTSIDE, Kind

# A place's kind, function name, function line, line, text and owner, in a form that marshal takes.
Row: TypeAlias = tuple[int, str, int, int, str, int]

PLACES_PER_FILE: Final = 1 << 20
_LOAD, _STORE = ast.Load(), ast.Store()
_TOKEN: Final = re.compile(r"""\#.*|("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\w+|\S)""")
_PRINTS: Final = re.compile(r"print|write|dump|echo")
_DECLARATIONS: Final = (ast.Global, ast.Nonlocal)


def compile_traced(data: bytes, path: str, index: int, records: bool) -> tuple[CodeType, list[Row]]:
    """The places are numbered from `index` times PLACES_PER_FILE."""
    # A cached module would not warn, and warnings may be errors.
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(data, path)
        probing = _Probing(decode_source(data), index * PLACES_PER_FILE, records)
        probing.scope(tree, OUTSIDE, "")
        return compile(tree, path, "exec", dont_inherit=True), probing.rows


class _Probing:
    def __init__(self, text: str, first: int, records: bool) -> None:
        self.rows: list[Row] = []
        self._lines = text.encode(errors="replace").split(b"\n")  # as columns count bytes
        self._first, self._records = first, records
        self._function, self._call, self._prefix = (OUTSIDE, 1), first, ""
        self._owner = first
        self._at: dict[str, Any] = {}  # the position that new nodes are given

    def scope(
        self, node: ast.Module | ast.FunctionDef | ast.AsyncFunctionDef, name: str, header: str
    ) -> None:
        outer = self._function, self._call, self._prefix
        line = 1 if isinstance(node, ast.Module) else node.lineno
        self._function, self._prefix = (name, line), "" if name == OUTSIDE else f"{name}."
        self._call = self._own(Kind.CALL, line, header)
        self._part(Kind.RETURN)
        opening = [self._probe(self._call)]
        if not isinstance(node, ast.Module):
            listed = node.args
            every = [*listed.posonlyargs, *listed.args, listed.vararg, *listed.kwonlyargs]
            for each in filter(None, [*every, listed.kwarg]):
                if each.arg not in ("self", "cls"):
                    opening += self._watch(Kind.ARGUMENT, each.arg, self._name(each.arg))
        node.body = self._with_docstring(node.body, opening)
        self._function, self._call, self._prefix = outer

    def _with_docstring(self, body: list[ast.stmt], opening: list[ast.stmt]) -> list[ast.stmt]:
        fixed = next((n for n, each in enumerate(body) if not _must_lead(each)), len(body))
        return body[:fixed] + opening + self._block(body[fixed:])

    def _block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        probed: list[ast.stmt] = []
        for node in body:
            if isinstance(node, _DECLARATIONS) or _must_lead(node):
                probed.append(node)
            elif isinstance(node, ast.Try | ast.TryStar):
                for part in (node, *node.handlers):
                    part.body = self._block(part.body)
                node.orelse, node.finalbody = self._block(node.orelse), self._block(node.finalbody)
                probed.append(node)
            else:
                number = self._own(Kind.LINE, node.lineno, self._header(node))
                probed += [self._probe(number), node]
                probed += self._statement(node, number)
        return probed

    def _statement(self, node: ast.stmt, number: int) -> list[ast.stmt]:
        """Probes what is inside it, and returns what is to follow it."""
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                header = self._text(node, node.returns or _last_parameter(node.args))
                decorators = (self._text(each, each) for each in node.decorator_list)
                self.scope(node, self._prefix + node.name, " ".join([*decorators, header]))
            case ast.ClassDef():
                outer, self._prefix = self._prefix, f"{self._prefix}{node.name}."
                node.body = self._with_docstring(node.body, [])
                self._prefix = outer
            case ast.If() | ast.While():
                self._branch(node, number)
            case ast.For() | ast.AsyncFor():
                opening = [self._probe(number)] if self._records else []
                if isinstance(node.target, ast.Name):
                    opening += self._watch(Kind.STORE, node.target.id, self._name(node.target.id))
                node.body, node.orelse = opening + self._block(node.body), self._block(node.orelse)
            case ast.With() | ast.AsyncWith():
                node.body = self._block(node.body)
            case ast.Match():
                for case in node.cases:
                    case.body = self._block(case.body)
            case _:
                return self._simple(node)
        return []

    def _branch(self, node: ast.If | ast.While, number: int) -> None:
        node.test = self._operands(node.test)
        if isinstance(node, ast.While):
            if self._records:  # the probe before the loop stands for the first test
                again = self._recorder("at", number)
                node.test = ast.BoolOp(ast.Or(), [again, node.test], **self._at)
            node.body, node.orelse = self._block(node.body), self._block(node.orelse)
            return
        true = self._hit(self._part(Kind.WAY, "the condition was true"))
        false = self._hit(self._part(Kind.WAY, "the condition was false"))
        node.body, node.orelse = [true, *self._block(node.body)], [false, *self._block(node.orelse)]

    def _simple(self, node: ast.stmt) -> list[ast.stmt]:
        match node:
            case ast.Return(value=ast.expr() as value):
                node.value = self._seen(Kind.RESULT, "", value)
            case ast.Raise(exc=ast.expr() as value):
                node.exc = self._seen(Kind.STORE, "what it raises", value)
            case ast.Expr(value=ast.Yield(value=ast.expr() as value) as yielding):
                yielding.value = self._seen(Kind.STORE, "what it yields", value)
            case (
                ast.Assign(targets=[target, *_], value=value)
                | ast.AnnAssign(target=target, value=ast.expr() as value)
            ):
                node.value = self._seen(Kind.STORE, self._label(target), value)
                return (
                    self._state(target.value, "held") if isinstance(target, ast.Subscript) else []
                )
            case ast.AugAssign(target=target):
                node.value = self._operands(node.value)
                return self._state(target, "see")
            case ast.Expr(value=ast.Call(func=called)):
                after = (
                    self._state(called.value, "held") if isinstance(called, ast.Attribute) else []
                )
                if _PRINTS.search(self._label(called)):
                    place = self._part(Kind.OUTPUT)
                    after += self._if_recording(lambda: self._recorder("printed", place))
                return after
        return []

    def _operands(self, node: ast.expr) -> ast.expr:
        """Notes which operands of `and`, `or` and `if else` are evaluated."""
        match node:
            case ast.BoolOp(op=op, values=[first, *rest]):
                way = "and was true" if isinstance(op, ast.And) else "or was false"
                later = [self._way(f"the left side of {way}", each) for each in rest]
                node.values = [self._operands(first), *later]
            case ast.IfExp():
                node.test = self._operands(node.test)
                node.body = self._way("the condition was true", node.body)
                node.orelse = self._way("the condition was false", node.orelse)
            case ast.UnaryOp(op=ast.Not()):
                node.operand = self._operands(node.operand)
        return node

    def _way(self, meaning: str, operand: ast.expr) -> ast.expr:
        place = ast.Constant(self._part(Kind.WAY, meaning), **self._at)
        hit = ast.Call(self._name("__everypath_way__"), [place], [], **self._at)
        return ast.BoolOp(ast.Or(), [hit, self._operands(operand)], **self._at)

    def _seen(self, kind: Kind, label: str, value: ast.expr) -> ast.expr:
        place, value = self._part(kind, label), self._operands(value)
        return self._recorder("see", place, value) if self._records else value

    def _watch(self, kind: Kind, label: str, value: ast.expr) -> list[ast.stmt]:
        place = self._part(kind, label)
        return self._if_recording(lambda: self._recorder("see", place, value))

    def _state(self, target: ast.expr, probe: str) -> list[ast.stmt]:
        """What a statement left in `a.b.c`, looked up without running any of the user's code."""
        path: list[str] = []
        label = target
        while isinstance(target, ast.Attribute | ast.Subscript):
            path = [target.attr, *path] if isinstance(target, ast.Attribute) else []
            label = label if isinstance(target, ast.Attribute) else target.value
            target = target.value
        if not isinstance(target, ast.Name):
            return []
        place, root = self._part(Kind.STORE, self._label(label)), self._name(target.id)
        names = [ast.Constant(name, **self._at) for name in path]
        return self._if_recording(lambda: self._recorder(probe, place, root, *names))

    def _if_recording(self, call: Callable[[], ast.expr]) -> list[ast.stmt]:
        return [ast.Expr(call(), **self._at)] if self._records else []

    def _probe(self, number: int) -> ast.stmt:
        return (
            ast.Expr(self._recorder("at", number), **self._at)
            if self._records
            else self._hit(number)
        )

    def _hit(self, number: int) -> ast.stmt:
        at = self._at
        slot = ast.Subscript(
            self._name("__everypath_hits__"), ast.Constant(number, **at), _STORE, **at
        )
        return ast.Assign([slot], ast.Constant(None, **at), **at)

    def _recorder(self, probe: str, number: int, *values: ast.expr) -> ast.expr:
        numbers = [ast.Constant(each, **self._at) for each in (number, self._call)]
        return ast.Call(self._name(f"__everypath_{probe}__"), [*numbers, *values], [], **self._at)

    def _name(self, name: str) -> ast.expr:
        return ast.Name(name, _LOAD, **self._at)

    def _own(self, kind: Kind, line: int, text: str) -> int:
        self._at = {"lineno": line, "col_offset": 0, "end_lineno": line, "end_col_offset": 0}
        self._owner = self._first + len(self.rows)
        return self._part(kind, text)

    def _part(self, kind: Kind, text: str = "") -> int:
        self.rows.append((kind.value, *self._function, self._at["lineno"], text, self._owner))
        return self._first + len(self.rows) - 1

    def _header(self, node: ast.stmt) -> str:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return ""  # a function that is added or edited is no change to the code around it
            case ast.If(test=last) | ast.While(test=last) | ast.Match(subject=last):
                return self._text(node, last)
            case ast.For(iter=last) | ast.AsyncFor(iter=last):
                return self._text(node, last)
            case ast.With() | ast.AsyncWith():
                return self._text(node, node.items[-1].context_expr)
        return self._text(node, node)

    def _label(self, node: ast.expr) -> str:
        return node.id if isinstance(node, ast.Name) else self._text(node, node).replace(" ", "")

    def _text(self, first: ast.stmt | ast.expr, last: ast.stmt | ast.expr | ast.arg | None) -> str:
        if last is None:
            return ""
        lines = self._lines[first.lineno - 1 : last.end_lineno]
        lines[-1] = lines[-1][: last.end_col_offset]
        code = b"\n".join(lines)[first.col_offset :].decode(errors="replace")
        return " ".join(filter(None, _TOKEN.findall(code)))


def _must_lead(node: ast.stmt) -> bool:
    if isinstance(node, ast.ImportFrom):
        return node.module == "__future__"
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _last_parameter(listed: ast.arguments) -> ast.expr | ast.arg | None:
    parts = [each for each in ast.iter_child_nodes(listed) if isinstance(each, ast.expr | ast.arg)]
    return max(parts, key=lambda part: (part.end_lineno, part.end_col_offset), default=None)
