"""Finds what a loop only counts with: values that cannot decide whether it goes on.

A *count* goes, through arithmetic, only into itself, into another local count, or to a call that
sleeps or logs. Which function such a call reaches, and whether anything else reads a count that is
no local variable, is checked as the loop runs.
"""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Final

from everypath.languages.python.instrument.rounds import own_nodes

_PASSING_ON: Final = frozenset("min max float int str round".split())
_PAUSING: Final = frozenset(["sleep", "wait"])
_LOGGING: Final = frozenset("print debug info warning error".split())
_SEEING_LOCALS: Final = frozenset("locals vars eval exec _getframe currentframe".split())
_GROWING: Final = (ast.Add, ast.Sub, ast.Mult, ast.Pow)
_Place = ast.Name | ast.Attribute | ast.Subscript


@dataclass(slots=True)
class Counts:
    names: set[str] = field(default_factory=set)
    # The reads and writes of those that are no local variables.
    places: list[ast.AST] = field(default_factory=list)
    calls: list[ast.Call] = field(default_factory=list)
    # A local one is used outside the loop, or one sets the length of a pause.
    are_used: bool = False


@dataclass(slots=True)
class _Flow:
    """Where a value ends up: in the target of an assignment, or in a call."""

    target: ast.expr | None = None
    calls: list[ast.Call] = field(default_factory=list)

    @property
    def pauses(self) -> bool:
        return any(called_name(call) in _PAUSING for call in self.calls)


def called_name(call: ast.AST) -> str:
    function = getattr(call, "func", None)
    return getattr(function, "attr", None) or getattr(function, "id", "")


def counts_of(
    loop: ast.While | ast.For, function: ast.AST, is_local: Callable[[str], bool]
) -> Counts:
    parts = [loop.test if isinstance(loop, ast.While) else loop.target, *loop.body]
    nodes = [node for part in parts for node in ast.walk(part)]
    parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
    own = {node for part in parts for node in own_nodes(part)}
    places = [node for node in nodes if isinstance(node, _Place)]
    stored = [place for place in places if isinstance(place.ctx, ast.Store)]
    names = {place.id for place in stored if isinstance(place, ast.Name) and is_local(place.id)}
    if any(called_name(node) in _SEEING_LOCALS for node in ast.walk(function)):
        return Counts()
    flows: dict[str, list[_Flow | None]] = {name: [] for name in names}
    counts = Counts(names)
    shared = {ast.unparse(place) for place in stored} - names
    for place in places:
        is_read = isinstance(place.ctx, ast.Load) or isinstance(parents.get(place), ast.AugAssign)
        if isinstance(place, ast.Name) and place.id in names:
            if is_read or isinstance(place.ctx, ast.Del):
                flows[place.id].append(_flow(place, parents) if place in own else None)
        elif shared and is_read and (text := ast.unparse(place)) in shared:
            flow = _flow(place, parents)
            if flow and (flow.target is None or ast.unparse(flow.target) == text):
                counts.places += [place, flow.target] if flow.target else [place]
                _add(counts, flow)
    while spoilt := {name for name in names if not all(_stays_in(names, f) for f in flows[name])}:
        names -= spoilt
    for flow in [flow for name in sorted(names) for flow in flows[name] if flow]:
        _add(counts, flow)
    inside = set(nodes)
    counts.are_used |= any(
        isinstance(node, ast.Name) and node.id in names and node not in inside
        for node in _reads_in(function)
    )
    return counts


def _reads_in(function: ast.AST) -> list[ast.AST]:
    return [
        node.target if isinstance(node, ast.AugAssign) else node
        for node in ast.walk(function)
        if isinstance(node, ast.AugAssign) or isinstance(getattr(node, "ctx", None), ast.Load)
    ]


def _stays_in(names: set[str], flow: _Flow | None) -> bool:
    return flow is not None and (flow.target is None or getattr(flow.target, "id", "") in names)


def _add(counts: Counts, flow: _Flow) -> None:
    counts.calls += [call for call in flow.calls if call not in counts.calls]
    counts.are_used |= flow.pauses


def _flow(source: ast.AST, parents: dict[ast.AST, ast.AST]) -> _Flow | None:
    """None if the value could decide something, or make an operation raise."""
    flow, node = _Flow(), source
    while parent := parents.get(node):
        match parent:
            case ast.Assign(targets=[target], value=value) if value is node:
                flow.target = target
                return flow
            case ast.AugAssign(target=target, op=op) if isinstance(op, _GROWING) or target is node:
                flow.target = target
                return flow
            case ast.BinOp(left=left, op=op):
                is_text = isinstance(getattr(left, "value", None), str)
                if not (isinstance(op, _GROWING) or left is node or is_text):
                    return None
            case ast.Call(func=callee, keywords=keywords) if callee is not node:
                name = called_name(parent)
                if any(keyword.arg in (None, "file", "key") for keyword in keywords):
                    return None
                flow.calls.append(parent)
                if name not in _PASSING_ON:
                    return flow if name in _PAUSING or name in _LOGGING else None
            case ast.JoinedStr() | ast.FormattedValue() | ast.keyword():
                pass
            case _:
                return None
        node = parent
    return None
