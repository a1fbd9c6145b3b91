"""Lays a directed graph out from left to right, after Sugiyama, where there may be no Graphviz."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Final, TypeAlias

import networkx

HEIGHT: Final = 24
_GAP_X, _GAP_Y, _LANE, _MARGIN = 36, 10, 8, 16
_SWEEPS: Final = 8

# A node, or the point where an edge passes a column.
_Stop: TypeAlias = int | tuple[int, int, int]


@dataclass(frozen=True, slots=True)
class Layout:
    width: float
    height: float
    corners: dict[int, tuple[float, float]]  # top left
    paths: dict[tuple[int, int], str]  # as SVG spells them


def lay_out(graph: "networkx.DiGraph[int]", widths: Mapping[int, float]) -> Layout:
    column = _columns(graph)
    routes: dict[tuple[int, int], list[_Stop]] = {}
    columns: dict[int, list[_Stop]] = defaultdict(list)
    for node in graph:
        columns[column[node]].append(node)
    for a, b in graph.edges:
        if a != b:
            left, right = sorted((a, b), key=column.__getitem__)
            between = [(a, b, at) for at in range(column[left] + 1, column[right])]
            routes[a, b] = [left, *between, right]
            for stop in between:
                columns[stop[2]].append(stop)
    ordered = [columns[at] for at in range(len(columns))]
    middle = _middles(ordered, networkx.Graph([p for r in routes.values() for p in pairwise(r)]))
    spans: dict[_Stop, tuple[float, float]] = {}
    x: float = _MARGIN
    for stops in ordered:
        widest = max(widths[stop] for stop in stops if isinstance(stop, int))
        spans |= {s: (x, x + (widths[s] if isinstance(s, int) else widest)) for s in stops}
        x += widest + _GAP_X
    paths = {
        (a, b): _path(route, spans, middle, is_backward=route[0] != a)
        for (a, b), route in routes.items()
    }
    for node in networkx.nodes_with_selfloops(graph):
        paths[node, node] = f"M{spans[node][1] - 8},{middle[node] - HEIGHT / 2}c4,-14 26,-2 9,9"
    corners = {node: (spans[node][0], middle[node] - HEIGHT / 2) for node in graph}
    return Layout(x - _GAP_X + _MARGIN, max(middle.values()) + HEIGHT / 2 + _MARGIN, corners, paths)


def _columns(graph: "networkx.DiGraph[int]") -> dict[int, int]:
    """Each node goes right of its callers, but for the calls that close a cycle."""
    order: dict[int, int] = {}
    rest = graph.copy()
    for start in sorted(graph, key=lambda node: graph.in_degree[node]):
        if start in rest:
            finished = list(networkx.dfs_postorder_nodes(rest, start))
            order |= {node: len(order) + index for index, node in enumerate(finished)}
            rest.remove_nodes_from(finished)
    column: dict[int, int] = {}
    for node in reversed(order):
        callers = [column[caller] for caller in graph.predecessors(node) if caller in column]
        column[node] = max(callers, default=-1) + 1
    return column


def _middles(columns: list[list[_Stop]], links: "networkx.Graph[_Stop]") -> dict[_Stop, float]:
    """Moves each stop towards its neighbours, column by column, without overlaps."""
    middle: dict[_Stop, float] = {s: n * HEIGHT for stops in columns for n, s in enumerate(stops)}
    for sweep in range(_SWEEPS):
        for stops in columns if sweep % 2 else columns[::-1]:
            wish = {s: fmean(middle[n] for n in links.adj.get(s, [s])) for s in stops}
            floor = float("-inf")
            for stop in sorted(stops, key=wish.__getitem__):
                half = (HEIGHT + _GAP_Y if isinstance(stop, int) else _LANE) / 2
                middle[stop] = max(wish[stop], floor + half)
                floor = middle[stop] + half
            drift = fmean(middle[stop] - wish[stop] for stop in stops)
            middle |= {stop: middle[stop] - drift for stop in stops}
    top = min(middle.values()) - HEIGHT / 2 - _MARGIN
    return {stop: round(y - top) for stop, y in middle.items()}


def _path(
    route: list[_Stop],
    spans: Mapping[_Stop, tuple[float, float]],
    middle: Mapping[_Stop, float],
    is_backward: bool,
) -> str:
    shift = 6 * is_backward  # so that a call back is not hidden under the call forth
    points = [(x, middle[stop] + shift) for stop in route for x in spans[stop]][1:-1]
    points = points[::-1] if is_backward else points
    curves = (
        f"C{(a + c) / 2},{b} {(a + c) / 2},{d} {c},{d}" for (a, b), (c, d) in pairwise(points)
    )
    return f"M{points[0][0]},{points[0][1]}{''.join(curves)}"
