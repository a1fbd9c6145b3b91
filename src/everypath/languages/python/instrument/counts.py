"""Finds what a loop only counts with: values that cannot decide whether it goes on.

A *count* goes, through arithmetic, only into itself, into another local count, or to a call that
sleeps or logs. It may also decide whether those things are done. Which function such a call
reaches, and whether anything else reads a count that is no local variable, is checked in the run.
"""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Final

from everypath.languages.python.instrument.rounds import own_nodes

_PASSING_ON: Final = frozenset("min max float int str round".split())
_PAUSING: Final = frozenset(["sleep", "wait"])
_LOGGING: Final = frozenset("print debug info warning error".split())
_SEEING_LOCALS: Final = frozenset("locals vars eval exec _getframe currentframe".split())
_GROWING: Final = (ast.Add, ast.Sub, ast.Mult, ast.Pow)
_ORDERINGS: Final = (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE)
# What code that a count keeps from running may be made of, besides calls.
_INERT: Final = (
    *(ast.Expr, ast.Pass, ast.Assign, ast.AugAssign, ast.If, ast.IfExp, ast.Compare, *_ORDERINGS),
    *(ast.Name, ast.Load, ast.Store, ast.Constant, ast.BinOp, ast.Add, ast.Mult),
    *(ast.JoinedStr, ast.FormattedValue, ast.keyword),
)
_Place = ast.Name | ast.Attribute | ast.Subscript


@dataclass(slots=True)
class Counts:
    names: set[str] = field(default_factory=set)
    # The reads and writes of those that are no local variables.
    places: list[ast.AST] = field(default_factory=list)
    # The dotted names of the functions that they go to.
    callees: set[str] = field(default_factory=set)
    # A local one is used outside the loop, or one decides on a pause.
    are_used: bool = False


@dataclass(slots=True)
class _Flow:
    """What a value has an effect on."""

    targets: list[ast.expr] = field(default_factory=list)
    callees: set[str] = field(default_factory=set)
    decides: bool = False

    @property
    def pauses(self) -> bool:
        return any(name.rpartition(".")[2] in _PAUSING for name in self.callees)


def called_name(call: ast.AST) -> str:
    function = getattr(call, "func", None)
    return getattr(function, "attr", None) or getattr(function, "id", "")


def updated_read(node: ast.stmt) -> ast.expr | None:
    """The read in `x.n = x.n + 1`, or in `d[k] = d.get(k, 0) + 1`."""
    match node:
        case ast.Assign([target], ast.BinOp(read, ast.Add() | ast.Sub(), ast.Constant(int()))):
            spellings = [ast.unparse(target)]
            if isinstance(target, ast.Subscript):
                spellings.append(f"{ast.unparse(target.value)}.get({ast.unparse(target.slice)}, 0)")
            return read if ast.unparse(read) in spellings else None
    return None


def counts_of(
    loop: ast.While | ast.For, function: ast.AST, is_local: Callable[[str], bool]
) -> Counts:
    if any(called_name(node) in _SEEING_LOCALS for node in ast.walk(function)):
        return Counts()
    parts = [loop.test if isinstance(loop, ast.While) else loop.target, *loop.body]
    nodes = [node for part in parts for node in ast.walk(part)]
    own = [node for part in parts for node in own_nodes(part)]
    parents = {child: node for node in own for child in ast.iter_child_nodes(node)}
    places = [node for node in nodes if isinstance(node, _Place)]
    stored = [place for place in places if isinstance(place.ctx, ast.Store)]
    names = {place.id for place in stored if isinstance(place, ast.Name) and is_local(place.id)}
    shared = {ast.unparse(place) for place in stored} - names
    # The run sees whether a pause gets shorter, but only if every round makes it.
    subtracts = any(isinstance(node, ast.Sub | ast.USub) for node in nodes)
    flows: dict[str, list[_Flow | None]] = {name: [] for name in names}
    counts = Counts(names)
    for place in _reads_among(places, parents):
        flow = _flow(place, parents)
        flow = None if flow and flow.decides and subtracts else flow
        if isinstance(place, ast.Name) and place.id in names:
            flows[place.id].append(flow)
        elif flow and not flow.decides:
            texts = set(map(ast.unparse, [place, *flow.targets]))
            if len(texts) == 1 and texts <= shared:
                counts.places += [place, *flow.targets]
                _add(counts, flow)
    while spoilt := {name for name in names if not all(_stays_in(names, f) for f in flows[name])}:
        names -= spoilt
    for flow in [flow for name in names for flow in flows[name] if flow]:
        _add(counts, flow)
    outside = set(ast.walk(function)).difference(nodes)
    updates: dict[ast.AST, ast.AST] = {
        node.target: node for node in outside if isinstance(node, ast.AugAssign)
    }
    used = [node for node in outside if isinstance(node, ast.Name) and node.id in names]
    counts.are_used |= bool(_reads_among(used, updates))
    return counts


def _reads_among(places: Iterable[_Place], parents: dict[ast.AST, ast.AST]) -> list[_Place]:
    return [
        place
        for place in places
        if not isinstance(place.ctx, ast.Store) or isinstance(parents.get(place), ast.AugAssign)
    ]


def _stays_in(names: set[str], flow: _Flow | None) -> bool:
    return flow is not None and all(getattr(target, "id", "") in names for target in flow.targets)


def _add(counts: Counts, flow: _Flow) -> None:
    counts.callees |= flow.callees
    counts.are_used |= flow.pauses


def _flow(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> _Flow | None:
    """None if the value could decide something that matters, or make an operation raise."""
    flow = _Flow()
    while parent := parents.get(node):
        match parent:
            case ast.Assign(targets=targets, value=value) if value is node:
                flow.targets += targets
                return flow
            case ast.AugAssign(target=target, op=op) if isinstance(op, _GROWING) or target is node:
                flow.targets.append(target)
                return flow
            case ast.BinOp(left=left, op=op):
                is_text = isinstance(getattr(left, "value", None), str)
                if not (isinstance(op, _GROWING) or left is node or is_text):
                    return None
            case ast.Call() if parent.func is not node and _add_call(flow, parent):
                if called_name(parent) not in _PASSING_ON:
                    return flow
            case ast.If(body=body, orelse=others):
                return flow if _add_branches(flow, [*body, *others]) else None
            case ast.IfExp(test=test, body=one, orelse=other):
                if test is node and not _add_branches(flow, [one, other]):
                    return None
            case ast.Compare(ops=[op]) if isinstance(op, _ORDERINGS):
                pass
            case ast.JoinedStr() | ast.FormattedValue() | ast.keyword():
                pass
            case _:
                return None
        node = parent
    return None


def _add_call(flow: _Flow, call: ast.Call) -> bool:
    name = ast.unparse(call.func)
    flow.callees.add(name)
    return (
        called_name(call) in _PASSING_ON | _PAUSING | _LOGGING
        and all(map(str.isidentifier, name.split(".")))
        and not any(keyword.arg in (None, "file", "key") for keyword in call.keywords)
    )


def _add_branches(flow: _Flow, pending: list[ast.AST]) -> bool:
    """Code that may not have run yet. Returns whether it only counts, pauses and logs."""
    flow.decides = True
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Call) and _add_call(flow, node):
            pending += [*node.args, *node.keywords]
        elif isinstance(node, _INERT):
            pending += ast.iter_child_nodes(node)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                flow.targets.append(node)
        else:
            return False
    return True
