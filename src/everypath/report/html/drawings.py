"""Where a flow graph's nodes and edges go on a page. Graphviz is given sizes, and no text."""

import json
import re
from collections.abc import Iterator
from textwrap import wrap
from typing import Any, Final, NamedTuple

from everypath.model.flow.graphs import Graph, Node, NodeKind
from everypath.report.graphs import SHAPES, exits_of
from everypath.report.layout_limits import MAX_NODES, effort_for, goes_back, too_long
from everypath.report.lines import cells, printable

# In pixels, for the type that graphs.css sets.
_CHARACTER: Final = 6.7
_ROW: Final = 14
_WRAP: Final = 26
_POINTS_IN_AN_INCH: Final = 72


class _Link(NamedTuple):
    tail: int
    head: int
    rows: list[str]
    is_drawn: bool = True


def drawing(graph: Graph) -> dict[str, object] | None:
    """With y downwards. None for a graph that is too large."""
    from pygraphviz import AGraph

    if len(graph.nodes) > MAX_NODES:
        return None
    links = list(_links(graph))
    cut = too_long(graph, [(link.tail, link.head) for link in links])
    dot = "\n".join(_dot(graph, links, cut))
    layout = json.loads(AGraph(string=dot).draw(format="json0", prog="dot"))
    *_, width, height = map(float, layout["bb"].split(","))

    def point(text: str) -> tuple[float, float]:
        x, y = map(float, text.split(",")[-2:])
        return round(x, 1), round(height - y, 1)

    places = [point(laid["pos"]) for laid in layout["objects"]]

    def edge(laid: dict[str, Any]) -> dict[str, object]:
        link = links[int(laid["id"])]
        tip, *curve = map(point, laid["pos"].split())
        return {
            "from": link.tail,
            "to": link.head,
            "curve": curve,
            "tip": tip,
            "rows": link.rows,
            "at": point(laid["lp"]) if "lp" in laid else None,
            "connector": places[laid["head"]] if int(laid["id"]) in cut else None,
        }

    nodes = [
        {"at": at, "size": _size(node), "rows": _node_rows(node)}
        for node, at in zip(graph.nodes, places, strict=False)
    ]
    edges = [edge(laid) for laid in layout["edges"] if links[int(laid["id"])].is_drawn]
    return {"size": (width, height), "nodes": nodes, "edges": edges}


def shape_of(node: Node) -> str:
    return SHAPES.get(node.kind, "box")


def _links(graph: Graph) -> Iterator[_Link]:
    for node in graph.nodes:
        for edge, rows in zip(node.exits, _edge_rows(node), strict=True):
            yield _Link(node.number, edge.target, rows)
            # Else a loop's way out lies beside its body, and a long program runs off to the right.
            if goes_back(graph, node.number, edge.target):
                way_out = graph.nodes[edge.target].exits[1].target
                if not goes_back(graph, edge.target, way_out):
                    yield _Link(node.number, way_out, [], is_drawn=False)


def _dot(graph: Graph, links: list[_Link], cut: set[int]) -> Iterator[str]:
    yield f"digraph {{ nodesep=0.2; ranksep=0.34; {effort_for(len(graph.nodes))}"
    yield 'node [label="" fixedsize=true]; edge [arrowsize=0.6]'
    for node in graph.nodes:
        width, height = (side / _POINTS_IN_AN_INCH for side in _size(node))
        # Its ovals are drawn with straight sides, which a box's edges meet better.
        shape = shape_of(node).replace("oval", "box")
        yield f"{node.number} [shape={shape} width={width} height={height}]"
    for index, link in enumerate(links):
        head = f"connector{index}" if index in cut else link.head
        label = f"label=<{_blank(*_extent(link.rows))}>" if link.rows else ""
        if link.is_drawn:
            yield f"{head} [shape=box width=0.7 height=0.25]" * (index in cut)
            yield f"{link.tail} -> {head} [id={index} {label}]"
        elif index not in cut:
            yield f"{link.tail} -> {head} [id={index} style=invis weight=4]"
    yield "}"


def _blank(width: float, height: float) -> str:
    cell = f'<td width="{width + 6:.0f}" height="{height:.0f}"></td>'
    return f'<table border="0" cellspacing="0" cellpadding="0"><tr>{cell}</tr></table>'


def _size(node: Node) -> tuple[float, float]:
    width, height = _extent(_node_rows(node))
    if node.kind is NodeKind.CONDITION:
        tall = 1.7 * height + 14
        return round(width / (1 - height / tall) + 10), tall
    return round(width * 1.2 + 26 if node.kind is NodeKind.WAIT else width + 20), height + 12


def _extent(rows: list[str]) -> tuple[float, float]:
    return max(map(cells, rows)) * _CHARACTER, len(rows) * _ROW


def _node_rows(node: Node) -> list[str]:
    return _rows(f"{node.number} {node.text}")


def _edge_rows(node: Node) -> list[list[str]]:
    return [
        [*_rows(side), *(row for each in edge.annotations for row in _rows(f"{{ {each.text} }}"))]
        for side, edge in exits_of(node)
    ]


def _rows(text: str) -> list[str]:
    """Broken before `and` or `or` if that will do, and otherwise between any words."""
    text = printable(text[: 10 * _WRAP])
    clauses = [clause.replace(" ", "\0") for clause in re.split(r"(?i) (?=and |or )", text)]
    if max(map(len, clauses)) <= _WRAP:
        text = " ".join(clauses)
    rows = wrap(text, _WRAP, max_lines=3, placeholder="…", break_on_hyphens=False)
    return [row.replace("\0", " ") for row in rows]
