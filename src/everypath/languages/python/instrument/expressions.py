"""Rewrites expressions so that each access to shared state calls a hook first.

Where it can, a hook only returns its object, and the access itself stays in the user's frame.
That keeps exceptions, `super()`, `locals()` and frame inspection as they were.
"""

import ast
import sys

from everypath.languages.python.inputs import EXACT_RETURNS
from everypath.languages.python.instrument.building import (
    ENTERED,
    Builder,
    after_hook,
    at,
    both,
    cell_getter,
    holds_number,
    hook,
    hook_name,
    leaving,
    reentry,
    then_leaving,
)
from everypath.languages.python.instrument.rounds import only_joins
from everypath.languages.python.instrument.scopes import Comprehension, Storage

# The operators that built-in containers have, by their name in the `operator` module.
_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Mod: "mod",
    ast.BitOr: "or_",
    ast.BitAnd: "and_",
    ast.BitXor: "xor",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
_ORDERINGS = ast.Lt, ast.LtE, ast.Gt, ast.GtE
# In the site of a call such as that in `random() < 0.5`, whose result only one comparison sees.
ONLY_COMPARED = "random()<"
# And in that of the first in `super().method()`, which since Python 3.12 is no call.
SUPER_ATTRIBUTE = "super()."
OPERATOR_NAMES = tuple(_OPERATORS.values())
# The others, which look into a container only beside a C extension's array.
_ARITHMETIC: dict[type[ast.AST], str] = {
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.MatMult: "matmul",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
}
ARITHMETIC_NAMES = tuple(_ARITHMETIC.values())
HANDING_OUT = frozenset(["__iter__", "__reversed__", "keys"])
COMPARING = frozenset(f"__{name}__" for name in "eq ne lt le gt ge".split())
GENERATOR_FIELDS = "gi_running gi_suspended gi_frame gi_yieldfrom gi_state".split()
COROUTINE_FIELDS = [
    f"{kind}_{name}"
    for kind in ("cr", "ag")
    for name in "running suspended frame await state".split()
]
# The interpreter's own and a UUID's number, whose reads take a slower hook.
_FIELDS = {
    "__dict__",
    "__kwdefaults__",
    "__traceback__",
    "__weakref__",
    "cell_contents",
    "f_locals",
    "int",
    "_name",
    "_ident",
    "_native_id",
    "_target",
    "_args",
    "_kwargs",
}
_FIELDS.update(GENERATOR_FIELDS, COROUTINE_FIELDS)
_ATTRIBUTE_HOOKS = {ast.Load: "read", ast.Store: "write", ast.Del: "delete"}
_NEW_VALUES = ast.Constant | ast.Tuple | ast.List | ast.Dict | ast.JoinedStr | ast.ListComp


def is_scalar(node: ast.expr) -> bool:
    """Whether it is a constant, or arithmetic with a number, and so no container."""
    if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Mult):
        return is_scalar(node.left) or (is_scalar(node.right) and not isinstance(node.op, ast.Mod))
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not) or is_scalar(node.operand)
    return isinstance(node, ast.Constant) and type(node.value) is not bytes  # as in `buffer + b""`


def _name_called(node: ast.Call) -> str:
    return str(getattr(node.func, "attr", None) or getattr(node.func, "id", ""))


def _takes_source(node: ast.Call) -> bool:
    """These look at their caller's frame, so no model can pin an input on the way in."""
    named = getattr(node.func, "id", "") in ("eval", "exec", "compile", "__import__")
    return named and bool(node.args) and not isinstance(node.args[0], ast.Starred)


def _sees_variables(node: ast.Call) -> bool:
    name, count = getattr(node.func, "id", ""), len(node.args)
    return (name, count) in (("locals", 0), ("vars", 0), ("eval", 1), ("exec", 1))


def _makes_class(node: ast.Call) -> bool:
    """`type` copies the namespace. It looks at its caller's frame, so it has no model."""
    function, count = node.func, len(node.args)
    is_spread = ast.Starred in map(type, node.args)
    if isinstance(function, ast.Attribute) and function.attr == "__new__":
        is_of_type = _is_super(function.value) or getattr(function.value, "id", "") == "type"
        return is_of_type and (count == 4 or is_spread)
    return getattr(function, "id", "") == "type" and (count == 3 or is_spread)


def _is_super(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "super"


def _move_to_method(call: ast.Call) -> None:
    """Python blames a method call on the line of the method's name, if it can see that name."""
    method = call.func
    starred = ast.Starred in map(type, call.args) or not all(k.arg for k in call.keywords)
    if isinstance(method, ast.Attribute) and not starred:
        line, end = method.end_lineno or 0, method.end_col_offset or 0
        if line > call.lineno:
            call.lineno, call.col_offset = line, max(end - len(method.attr), 0)


def _spread_into(node: ast.expr, kind: str, is_late: bool = False) -> ast.expr:
    """Tell the hook of `*values` what is made of them, which decides whether CPython locks them."""
    call = node.value if isinstance(node, ast.Starred) else None
    if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "@spread":
        call.args[2:] = [hook_name(kind, call)]
        if is_late:
            call.func = hook_name("spread_later", call)
    return node


def _shape(target: ast.expr) -> str:
    """The pattern of an unpacking: `a, (b, *c)` gives "(_(_*))". A star's own pattern is new."""
    if isinstance(target, ast.Tuple | ast.List):
        return f"({''.join(map(_shape, target.elts))})"
    return "*" if isinstance(target, ast.Starred) else "_"


def _keeping_cell(name: str, place: ast.AST) -> ast.comprehension:
    """`for name in (name,)`, which keeps it the comprehension's own now that a hook assigns it."""
    same = at(place, ast.Tuple([at(place, ast.Name(name, ast.Load()))], ast.Load()))
    return ast.comprehension(at(place, ast.Name(name, ast.Store())), same, [], 0)


def _unpacking_apart(loop: ast.comprehension) -> list[ast.comprehension]:
    """`async for a, b in source` gets a plain loop over each item, whose unpacking has a hook."""
    place = loop.target
    if not loop.is_async or _shape(place) == "_":
        return [loop]
    stored, loaded = [at(place, ast.Name(ENTERED, use)) for use in (ast.Store(), ast.Load())]
    item = at(place, ast.Tuple([loaded], ast.Load()))
    return [
        ast.comprehension(stored, loop.iter, [], 1),
        ast.comprehension(place, item, loop.ifs, 0),
    ]


def _spread_by_loop(node: ast.GeneratorExp) -> None:
    """`(*row for ...)` gets the inner loop that it stands for. No loop's source may have a `:=`."""
    star = node.elt
    if isinstance(star, ast.Starred) and ast.NamedExpr not in map(type, ast.walk(star)):
        stored, node.elt = [at(star, ast.Name(ENTERED, use)) for use in (ast.Store(), ast.Load())]
        node.generators.append(ast.comprehension(stored, star.value, [], 0))


class Expressions(Builder):
    def wrapped(self, name: str, node: ast.expr) -> ast.expr:
        """The expression, handed to a hook because its value is about to be looked into."""
        plain = not self.active or is_scalar(node) or isinstance(node, _NEW_VALUES)
        result = self.rewritten(node)
        return result if plain else hook(name, node, result, self.site(name))

    def holding(self, name: str, node: ast.expr) -> ast.expr:
        """The same where even a new container needs the hook, for what it holds."""
        plain, result = not self.active or is_scalar(node), self.rewritten(node)
        return result if plain else hook(name, node, result, self.site(name))

    def computed_with(self, node: ast.expr, other: ast.expr | None = None) -> ast.expr:
        """An operand that is looked into only if it, or the other, is a C extension's array."""
        if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Compare):
            return self.rewritten(node)
        may_meet_array = isinstance(other, ast.BinOp)
        result = self.holding("rows", node) if may_meet_array else self.wrapped("array", node)
        if self.active and isinstance(node, ast.Name) and self.storage(node.id) is Storage.LOCAL:
            local: ast.expr = at(node, ast.Name(node.id, ast.Load()))
            local = hook("noted", node, self.noted[node], local) if node in self.noted else local
            return at(node, ast.IfExp(holds_number(node.id, node), local, result))
        return result

    def _operands(self, left: ast.expr, right: ast.expr) -> tuple[ast.expr, ast.expr]:
        return self.computed_with(left, right), self.computed_with(right, left)

    def applied_to_number(self, node: ast.AugAssign) -> ast.expr:
        """The right side of `target op= value`, as a number or a text would read it."""
        name = {ast.Mult: "look", ast.Mod: "look_deeply"}.get(type(node.op))
        return self.holding(name, node.value) if name else self.computed_with(node.value)

    def tested(self, node: ast.expr) -> ast.expr:
        """An expression whose truth is about to be taken."""
        if isinstance(node, ast.BoolOp):
            node.values = [self.tested(value) for value in node.values]
            return node
        return self.rewritten(node) if isinstance(node, ast.Compare) else self.wrapped("test", node)

    def iterated(self, node: ast.expr, target: ast.expr) -> ast.expr:
        source = self.wrapped("iterate_result" if isinstance(node, ast.Call) else "iterate", node)
        shape = _shape(target)
        if not self.active or shape == "_":
            return source
        return hook("unpack_each", node, source, shape, self.site("unpack"))

    def in_rounds(self, source: ast.expr) -> ast.expr:
        """There is a safepoint before each item but the first."""
        return hook("rounds", source, source) if self.active else source

    def unpacked(self, node: ast.expr, target: ast.expr) -> ast.expr:
        """An expression whose value is about to be assigned to a tuple of targets."""
        shape = _shape(target)
        if not self.active or shape.count("(") == 1:
            return self.wrapped("spread", node)
        return hook("unpack", node, self.rewritten(node), shape, self.site("unpack"))

    def given(self, name: str, node: ast.expr) -> ast.expr:
        """A value that is returned or yielded, perhaps to C code that looks into it."""
        plain = is_scalar(node) or isinstance(node, ast.Constant | ast.JoinedStr | ast.Compare)
        result = self.rewritten(node)
        if plain or not self.active:
            return result
        is_free = at(node, ast.UnaryOp(ast.Not(), hook_name("open_calls", node)))
        chosen = at(node, ast.Subscript(hook_name(name, node), is_free, ast.Load()))
        return at(node, ast.Call(chosen, [result], []))

    def returned(self, node: ast.expr) -> ast.expr:
        """A function's result, which C code goes on to use if it called a special method."""
        result, names = self.given("returning", node), self.scope.function_names()
        if names & EXACT_RETURNS:
            return hook("returned", result, result)
        if names & COMPARING and not isinstance(node, ast.Compare | ast.Constant):
            return hook("test", result, result, self.site("return"))
        if names & HANDING_OUT:
            return hook("handed_out", result, result, self.site("return"))
        return result

    def variable(self, name: str, place: ast.AST) -> ast.expr | None:
        """A handle on a global or a changing cell; None for a variable that is not shared."""
        storage = self.storage(name)
        if storage is Storage.LOCAL:
            return None
        label = self.mangled(name)
        if storage is not Storage.CELL:
            kind = "named_variable" if storage is Storage.NAMED else "global_variable"
            return hook(kind, place, label, self.site(label))
        return hook("cell_variable", place, cell_getter(name, place), self.site(label))

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if isinstance(node.ctx, ast.Store):
            variable = self.variable(node.id, node)
            return at(node, ast.Attribute(variable, "value", node.ctx)) if variable else node
        storage = self.storage(node.id)
        if self.active and self.scope.may_fall_back(node.id):
            storage = Storage.GLOBAL
        if storage is Storage.LOCAL or isinstance(node.ctx, ast.Del):
            return node
        name = self.mangled(node.id)
        if storage is Storage.CELL:
            getter = cell_getter(node.id, node)
            return after_hook(hook("read_cell", node, getter, self.site(name)), node)
        if name[0] == "@":
            return node
        constant = at(node, ast.Constant(name))
        rebound = at(node, ast.Compare(constant, [ast.In()], [hook_name("rebound", node)]))
        kind = "read_name" if storage is Storage.NAMED else "read_global"
        return after_hook(both(rebound, hook(kind, node, name, self.site(name))), node)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.expr:
        node.value = self.rewritten(node.value)
        if variable := self.variable(node.target.id, node.target):
            node.value = hook("assigning", node.target, node.value, variable)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        observed = self.active and not isinstance(node.value, ast.Constant)
        if _is_super(node.value) and isinstance(node.ctx, ast.Load):
            vars(node.value)["mark"] = "."
        node.value = self.rewritten(node.value)
        if observed:
            name = self.mangled(node.attr)
            kind = _ATTRIBUTE_HOOKS[type(node.ctx)]
            kind = "read_named" if kind == "read" and name in _FIELDS else kind
            node.value = hook(kind, node, node.value, name, self.site(name))
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if self.active:
            # This hook stands in for a list even in a thread that is alone, and so sees a set.
            fills = isinstance(node.ctx, ast.Store) and isinstance(node.slice, ast.Slice)
            node.value = hook("update_item" if fills else "item", node, node.value, self.site("[]"))
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        label = f"{_name_called(node)}()" + vars(node).get("mark", "")
        takes_source, sees_variables = _takes_source(node), _sees_variables(node)
        makes_class = _makes_class(node)
        self.generic_visit(node)
        if self.active and not _is_super(node):
            _move_to_method(node)
            if len(node.args) == 1:
                _spread_into(node.args[0], "tuple", is_late=bool(node.keywords))
            kind = "call"
            if makes_class and ast.Starred in map(type, node.args):
                kind = "call_to_make_class"
            elif makes_class:
                node.args[-1] = hook("look", node.args[-1], node.args[-1], self.site("namespace"))
            if takes_source:
                node.args[0] = hook("returned", node.args[0], node.args[0])
            node.func = hook(kind, node, node.func, self.site(label))
            if sees_variables and (cells := self.scope.visible_cells()):
                getters = [cell_getter(name, node) for name in cells]
                reading = hook("read_cells", node, self.site("locals"), *getters)
                node.func = after_hook(reading, node.func)
        return node

    def visit_Starred(self, node: ast.Starred) -> ast.expr:
        loads = isinstance(node.ctx, ast.Load)
        node.value = self.wrapped("spread", node.value) if loads else self.rewritten(node.value)
        _spread_into(node, "list")
        return node

    def visit_keyword(self, node: ast.keyword) -> ast.keyword:
        node.value = self.rewritten(node.value)
        if self.active and not node.arg:
            node.value = hook("keywords", node.value, node.value, self.site("look"))
        return node

    def visit_Dict(self, node: ast.Dict) -> ast.expr:
        for index, (key, value) in enumerate(zip(node.keys, node.values, strict=True)):
            node.keys[index] = self.rewritten(key) if key else None
            node.values[index] = self.rewritten(value) if key else self.wrapped("merged", value)
        return node

    def visit_Set(self, node: ast.Set) -> ast.expr:
        node.elts = [_spread_into(self._member(element), "set") for element in node.elts]
        return node

    def _member(self, node: ast.expr) -> ast.expr:
        plain = not self.active or isinstance(node, ast.Constant | ast.Starred)
        return self.rewritten(node) if plain else hook("member", node, self.rewritten(node))

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        node.values = [*map(self.tested, node.values[:-1]), self.rewritten(node.values[-1])]
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        negates = isinstance(node.op, ast.Not)
        node.operand = self.tested(node.operand) if negates else self.computed_with(node.operand)
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        node.test = self.tested(node.test)
        node.body, node.orelse = self.rewritten(node.body), self.rewritten(node.orelse)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        name = _OPERATORS.get(type(node.op)) or _ARITHMETIC[type(node.op)]
        formats = name == "mod" and not isinstance(getattr(node.right, "value", None), int)
        if name == "mul" and (is_scalar(node.left) or isinstance(node.right, ast.Constant)):
            node.left, node.right = (
                self.wrapped("look", node.left),
                self.wrapped("look", node.right),
            )
            return node
        plain = not formats and name != "mul" and any(map(is_scalar, (node.left, node.right)))
        if plain or not self.active:
            node.left, node.right = self._operands(node.left, node.right)
            return node
        self.generic_visit(node)
        return hook(name, node, node.left, node.right, self.site(name))

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        if len(node.ops) > 1:
            node.left, *node.comparators = map(self._compared, (node.left, *node.comparators))
            if self.active and any(isinstance(op, ast.Is | ast.IsNot) for op in node.ops):
                pinned = [hook("plain", node, each) for each in (node.left, *node.comparators)]
                node.left, *node.comparators = pinned
            return node
        operator, operands = node.ops[0], (node.left, node.comparators[0])
        is_drawn = False
        for each in operands if isinstance(operator, _ORDERINGS) else ():
            if isinstance(each, ast.Call) and _name_called(each) == "random" and not each.args:
                vars(each)["mark"], is_drawn = "<", True
        by_value = type(operator) in _OPERATORS
        if by_value and any(map(is_scalar, operands)):
            node.left, node.comparators[0] = self._operands(*operands)
            return node
        none = any(isinstance(o, ast.Constant) and o.value is None for o in operands)
        self.generic_visit(node)
        left, right = node.left, node.comparators[0]
        if not self.active:
            return node
        if is_drawn:
            left, right = hook("threshold", left, left), hook("threshold", right, right)
        if by_value:
            name = _OPERATORS[type(operator)]
            return hook(name, node, left, right, self.site(name))
        if isinstance(operator, ast.In | ast.NotIn):
            result = hook("contains", node, left, right, self.site("in"))
        elif none:
            return node
        else:
            result = hook("identical", node, left, right)
        negated = isinstance(operator, ast.NotIn | ast.IsNot)
        return at(node, ast.UnaryOp(ast.Not(), result)) if negated else result

    def _compared(self, node: ast.expr) -> ast.expr:
        plain, result = not self.active or is_scalar(node), self.rewritten(node)
        return result if plain else hook("chained", node, result, self.site("look"))

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        if not self.active:
            self.generic_visit(node)
            return node
        return hook("concatenate", node, *map(self._field, node.values))

    def _field(self, node: ast.expr) -> ast.expr:
        if not isinstance(node, ast.FormattedValue):
            return node
        value = self.rewritten(node.value)
        specification = self.rewritten(node.format_spec) if node.format_spec else ""
        return hook("field", node.value, value, node.conversion, specification, self.site("{}"))

    def visit_Interpolation(self, node: ast.FormattedValue) -> ast.expr:
        node.value = self.rewritten(node.value)
        node.format_spec = node.format_spec and self.rewritten(node.format_spec)
        return node

    def visit_Yield(self, node: ast.Yield) -> ast.expr:
        node.value = then_leaving(self.given("giving", node.value or at(node, ast.Constant(None))))
        return hook("resumed", node, node)

    def visit_YieldFrom(self, node: ast.YieldFrom) -> ast.expr:
        name = "delegate_result" if isinstance(node.value, ast.Call) else "delegate"
        node.value = self.holding(name, node.value)
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        self.rewrite_defaults(node.args)
        with self.inside(node):
            node.body = after_hook(reentry(node.body), then_leaving(self.returned(node.body)))
        return node

    def rewrite_defaults(self, parameters: ast.arguments) -> None:
        parameters.defaults = [self.rewritten(value) for value in parameters.defaults]
        parameters.kw_defaults = [v and self.rewritten(v) for v in parameters.kw_defaults]

    def lazy(self, node: ast.expr) -> ast.expr:
        """Only the functions in it get hooks: it may be evaluated with a stand-in for each name."""
        was_active, self.active = self.active, False
        node, self.active = self.rewritten(node), was_active
        return node

    def annotation(self, node: ast.expr, is_generic: bool = False) -> ast.expr:
        if self.annotations_are_text:
            return node
        return (
            self.lazy(node) if is_generic or sys.version_info >= (3, 14) else self.rewritten(node)
        )

    def rewrite_type_parameters(self, node: ast.stmt) -> None:
        for parameter in getattr(node, "type_params", ()):
            for field, value in ast.iter_fields(parameter):
                if isinstance(value, ast.expr):
                    setattr(parameter, field, self.lazy(value))

    def visit_ListComp(self, node: Comprehension) -> ast.expr:
        node.generators = [each for one in node.generators for each in _unpacking_apart(one)]
        if isinstance(node, ast.GeneratorExp):
            _spread_by_loop(node)
        first = node.generators[0]
        self._rewrite_source(first)
        is_simple = isinstance(node, ast.ListComp) and len(node.generators) == 1 and not first.ifs
        if self.active and is_simple and only_joins(first.target, node.elt):  # type: ignore[union-attr]
            first.iter = self.joining(first.iter)
        with self.inside(node):
            for generator in node.generators:
                if generator is not first:
                    self._rewrite_source(generator)
                generator.target = self.rewritten(generator.target)
                generator.ifs = [self.tested(condition) for condition in generator.ifs]
            if isinstance(node, ast.GeneratorExp):
                self._rewrite_yielded(node)
            elif isinstance(node, ast.SetComp):
                node.elt = _spread_into(self._member(node.elt), "set")
            elif isinstance(node, ast.ListComp):
                node.elt = self.rewritten(node.elt)
            elif node.value:
                node.key, node.value = self.rewritten(node.key), self.rewritten(node.value)
            else:
                node.key = self.wrapped("merged", node.key)
            node.generators += [_keeping_cell(name, node) for name in self.scope.changing_cells()]
        return node

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def _rewrite_yielded(self, node: ast.GeneratorExp) -> None:
        if isinstance(star := node.elt, ast.Starred):
            star.value = after_hook(reentry(star), self.holding("delegate", star.value))
        else:
            item = self.given("giving", node.elt)
            node.elt = after_hook(reentry(item), then_leaving(item))
        for generator in node.generators:
            generator.ifs = [after_hook(test, leaving(test)) for test in generator.ifs]

    def joining(self, source: ast.expr) -> ast.expr:
        return hook("joining", source, source, self.site("join()s"))

    def _rewrite_source(self, generator: ast.comprehension) -> None:
        if generator.is_async:
            generator.iter = self.wrapped("iterate_async", generator.iter)
        else:
            generator.iter = self.in_rounds(self.iterated(generator.iter, generator.target))
