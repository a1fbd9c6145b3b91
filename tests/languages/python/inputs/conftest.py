"""A stand-in for the executor: a host that records, and just enough rewriting to reach it."""

import ast
import contextlib
import operator
import types

import pytest

from everypath.languages.python import inputs
from everypath.model.runs import DecisionKind
from everypath.model.terms import negate
from everypath.solver import Solver, Status


class Discarded(BaseException):
    pass


class Host:
    def __init__(self, choices=()):
        self.decisions = []
        self.limits = []
        self.assumptions = set()
        self._choices = list(choices)

    def decision(self, kind, condition, taken=1):
        self.decisions.append((kind, condition))

    def choose(self, options):
        answer = self._choices.pop(0) if self._choices else 0
        self.decisions.append((DecisionKind.CHOICE, (answer, options)))
        return answer

    def limit(self, kind, message):
        self.limits.append(message)

    def rest_on(self, assumption):
        self.assumptions.add(assumption)

    def discard(self):
        raise Discarded

    def unobserved(self):
        return contextlib.nullcontext()

    @property
    def conditions(self):
        return [fact for kind, fact in self.decisions if kind is not DecisionKind.CHOICE]

    @property
    def pins(self):
        return [fact for kind, fact in self.decisions if kind is DecisionKind.CONCRETIZATION]


def _call(function, /, *args, **kwargs):
    if isinstance(function, (types.FunctionType, types.MethodType)) and function.__module__ != "re":
        return function(*args, **kwargs)
    if isinstance(getattr(function, "__self__", None), dict) and function.__name__ == "get":
        args = (inputs.key(function.__self__, args[0], False), *args[1:])
    return inputs.call(function, args, kwargs)


def _assume(condition):
    if not condition:
        raise Discarded


HOOKS = {"_inputs": inputs, "_call": _call, "_mod": operator.mod}


class Rewriter(ast.NodeTransformer):
    def hook(self, name, *arguments, keywords=()):
        return ast.Call(ast.parse(name, mode="eval").body, list(arguments), list(keywords))

    def visit_Call(self, node):
        self.generic_visit(node)
        return self.hook("_call", node.func, *node.args, keywords=node.keywords)

    def visit_Subscript(self, node):
        self.generic_visit(node)
        index = node.slice
        if isinstance(index, ast.Slice):
            ends = (index.lower, index.upper, index.step)
            index = self.hook("slice", *[end or ast.Constant(None) for end in ends])
        return self.hook("_inputs.item", node.value, index)

    def visit_BinOp(self, node):
        self.generic_visit(node)
        if isinstance(node.op, ast.Mod):
            return self.hook("_inputs.binary", ast.Name("_mod", ast.Load()), node.left, node.right)
        return node

    def visit_Compare(self, node):
        self.generic_visit(node)
        name = {ast.In: "_inputs.contains", ast.Is: "_inputs.identical"}.get(type(node.ops[0]))
        return self.hook(name, node.left, *node.comparators) if name else node

    def visit_JoinedStr(self, node):
        self.generic_visit(node)
        return self.hook("_inputs.formatted", ast.List(node.values, ast.Load()))

    def visit_FormattedValue(self, node):
        self.generic_visit(node)
        fields = [node.value, ast.Constant(node.conversion), node.format_spec or ast.Constant("")]
        return ast.Tuple(fields, ast.Load())


class Harness:
    Host = Host
    Discarded = Discarded

    @staticmethod
    def compile(expression, **names):
        """A function from keyword arguments to the expression's value."""
        tree = ast.fix_missing_locations(Rewriter().visit(ast.parse(expression, mode="eval")))
        code = compile(tree, expression, "eval")
        return lambda **values: eval(code, {**HOOKS, "assume": _assume, **names, **values})

    @classmethod
    def explore(cls, signature, expression, most=400, **names):
        """Take every path. Gives (inputs as source, outcome) for each, and the limits met."""
        function, shapes = cls.compile(expression, **names), inputs.parameters(signature)
        solver, paths, limits = Solver(), [], []
        open_paths = [({}, [], 0, [])]
        while open_paths:
            assert len(paths) < most, "too many paths"
            values, choices, old, tried = open_paths.pop(0)
            host = Host(choices)
            run = inputs.Inputs(host, values, symbolic=True)
            try:
                outcome = bool(function(**run.arguments(shapes)))
            except Discarded:
                outcome = None
            except Exception as error:
                outcome = type(error)
            run.close()
            limits += host.limits
            if outcome is not None:
                paths.append((run.shown()[1], outcome))
            facts, answers = [], []
            for index, (kind, fact) in enumerate(host.decisions):
                if kind is DecisionKind.CHOICE:
                    if index >= old and fact[0] + 1 < fact[1]:
                        open_paths.append((run.values, [*answers, fact[0] + 1], index, []))
                    answers.append(fact[0])
                    continue
                if index >= old and kind is not DecisionKind.ASSUMPTION:
                    others = [*(tried if index == old else []), negate(fact)]
                    found = solver.solve(facts + others, run.values)
                    assert found.status is not Status.UNKNOWN, (facts, others)
                    if found.status is Status.SAT and kind is DecisionKind.CONCRETIZATION:
                        open_paths.append((found.inputs, answers[:], index, others))
                    elif found.status is Status.SAT:
                        open_paths.append((found.inputs, answers[:], index + 1, []))
                facts.append(fact)
        return paths, limits


@pytest.fixture
def harness():
    return Harness
