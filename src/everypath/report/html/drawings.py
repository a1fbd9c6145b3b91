"""Where a flow graph's nodes and edges go on a page. Graphviz is given sizes, and no text."""

import json
import re
from collections.abc import Iterator
from textwrap import wrap
from typing import Any, Final

from everypath.model.graphs import Graph, Node, NodeKind
from everypath.report.graphs import SHAPES, exits_of
from everypath.report.lines import cells, printable

MOST_NODES: Final = 2_000

# In pixels, for the type that graphs.css sets.
_CHARACTER: Final = 6.7
_ROW: Final = 14
_WRAP: Final = 26
_POINTS_IN_AN_INCH: Final = 72


def drawing(graph: Graph) -> dict[str, object] | None:
    """With y downwards. None for a graph that is too large."""
    from pygraphviz import AGraph

    if len(graph.nodes) > MOST_NODES:
        return None
    layout = json.loads(AGraph(string="\n".join(_dot(graph))).draw(format="json0", prog="dot"))
    *_, width, height = map(float, layout["bb"].split(","))

    def point(text: str) -> tuple[float, float]:
        x, y = map(float, text.split(",")[-2:])
        return round(x, 1), round(height - y, 1)

    def edge(laid: dict[str, Any]) -> dict[str, object]:
        node = graph.nodes[laid["tail"]]
        tip, *curve = map(point, laid["pos"].split())
        return {
            "from": node.number,
            "to": laid["head"],
            "curve": curve,
            "tip": tip,
            "rows": _edge_rows(node)[int(laid["id"])],
            "at": point(laid["lp"]) if "lp" in laid else None,
        }

    nodes = [
        {"at": point(laid["pos"]), "size": _size(node), "rows": _node_rows(node)}
        for node, laid in zip(graph.nodes, layout["objects"], strict=True)
    ]
    edges = [edge(laid) for laid in layout["edges"] if laid.get("id")]
    return {"size": (width, height), "nodes": nodes, "edges": edges}


def shape_of(node: Node) -> str:
    return SHAPES.get(node.kind, "box")


def _dot(graph: Graph) -> Iterator[str]:
    yield "digraph { nodesep=0.2; ranksep=0.34; nslimit=4; mclimit=0.5; edge [arrowsize=0.6]"
    for node in graph.nodes:
        width, height = (side / _POINTS_IN_AN_INCH for side in _size(node))
        # Its ovals are drawn with straight sides, which a box's edges meet better.
        shape = shape_of(node).replace("oval", "box")
        yield f'{node.number} [shape={shape} label="" fixedsize=true width={width} height={height}]'
    for node in graph.nodes:
        for index, (edge, rows) in enumerate(zip(node.exits, _edge_rows(node), strict=True)):
            label = f" label=<{_blank(*_extent(rows))}>" if rows else ""
            yield f"{node.number} -> {edge.target} [id={index}{label}]"
    # Else each loop's way out lies beside its body, and a long program runs off to the right.
    for node in graph.nodes:
        for loop in (graph.nodes[edge.target] for edge in node.exits):
            if _is_inside(node, loop) and not _is_inside(loop, graph.nodes[loop.exits[1].target]):
                yield f"{node.number} -> {loop.exits[1].target} [style=invis weight=4]"
    yield "}"


def _is_inside(node: Node, loop: Node) -> bool:
    return node.number in (loop.body or ())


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
