"""Flow graphs as text, JSON, DOT and SVG."""

from collections.abc import Iterator
from dataclasses import asdict
from textwrap import shorten, wrap
from typing import Final

from everypath.model.errors import EverypathError
from everypath.model.flow.graphs import Edge, Graph, Node, NodeKind, Program
from everypath.report.layout_limits import MAX_NODES, effort_for, too_long
from everypath.report.lines import BLANK, Line, Style, cells, line, printable

SHAPES: Final = {"begin": "oval", "end": "oval", "condition": "diamond", "wait": "hexagon"}
_LABEL_WIDTH: Final = 36
_LONGEST_LABEL: Final = 300
_TEXT_WIDTH: Final = 44
_REST_WIDTH: Final = 36  # a row's gaps, the word "line", and a condition's two exits


def graph_lines(program: Program, width: int) -> list[Line]:
    lines: list[Line] = []
    for graph in program.graphs.values():
        lines += [BLANK, line((graph.name, Style.STRONG), "  ", (graph.source.path, Style.FAINT))]
        labels = [node.label(graph.name) for node in graph.nodes]
        texts = [printable(node.wording) for node in graph.nodes]
        left, digits = max(map(cells, labels)), len(str(graph.nodes[-1].span.line))
        middle = min(max(map(cells, texts)), _TEXT_WIDTH, width - left - digits - _REST_WIDTH)
        for node, label, text in zip(graph.nodes, labels, texts, strict=True):
            exits = ", ".join(f"{side} -> {e.target}".strip() for side, e in exits_of(node))
            lines.append(
                line(
                    (f"  line {node.span.line:<{digits}}  ", Style.FAINT),
                    label.ljust(left + 2),
                    (text, Style.VALUE),
                    " " * max(middle - cells(text) + 2, 2) + exits if exits else "",
                )
            )
    return lines[1:]


def graph_document(program: Program) -> dict[str, object]:
    return {
        "processes": [
            {
                "name": graph.name,
                "file": graph.source.path,
                "nodes": list(map(_node_document, graph.nodes)),
            }
            for graph in program.graphs.values()
        ],
        "variables": list(program.variables),
    }


def to_dot(program: Program) -> str:
    return _dot(program, "", cuts_edges=False)


def to_svg(program: Program) -> str:
    try:
        from pygraphviz import AGraph
    except ImportError:
        raise EverypathError(
            "SVG needs Graphviz. Install everypath[ui], or pipe --format dot into `dot -Tsvg`."
        ) from None
    nodes = sum(len(graph.nodes) for graph in program.graphs.values())
    if nodes > MAX_NODES:
        raise EverypathError(
            f"{nodes:,} nodes are over the limit of {MAX_NODES:,} for SVG. "
            "Give fewer processes, or pipe --format dot into `dot -Tsvg`."
        )
    dot = _dot(program, f"; {effort_for(nodes)}", cuts_edges=True)
    return bytes(AGraph(string=dot).draw(format="svg", prog="dot")).decode()


def exits_of(node: Node) -> Iterator[tuple[str, Edge]]:
    sides = ("true", "false") if node.kind is NodeKind.CONDITION else ("",)
    return zip(sides, node.exits, strict=False)


def _node_document(node: Node) -> dict[str, object]:
    edges = [
        {
            "to": edge.target,
            "when": side == "true" if side else None,
            "annotations": [annotation.text for annotation in edge.annotations],
        }
        for side, edge in exits_of(node)
    ]
    # A no-op and an assert are drawn as assignments.
    shape = node.kind if node.kind in SHAPES else NodeKind.ASSIGN
    named = {"id": node.number, "type": shape, "statement": node.kind, "text": node.text}
    return {**named, **asdict(node.span), "edges": edges}


def _dot(program: Program, settings: str, *, cuts_edges: bool) -> str:
    fonts = 'node [fontname="monospace", fontsize=11]; edge [fontsize=10]'
    rows = ["digraph {", f"  {fonts}{settings}"]
    for index, graph in enumerate(program.graphs.values()):
        cluster = _dot_rows(graph, f"p{index}_", cuts_edges)
        rows += [f"  subgraph cluster_{index} {{", *cluster, "  }"]
    return "\n".join([*rows, "}"])


def _dot_rows(graph: Graph, prefix: str, cuts_edges: bool) -> Iterator[str]:
    yield f"    label={_quoted(graph.name)}"
    for node in graph.nodes:
        label, shape = _quoted(f"{node.number}: {node.wording}"), SHAPES.get(node.kind, "box")
        name = f"{prefix}{node.number}"
        yield f'    {name} [id="{name}", shape={shape}, label={label}]'
    exits = [(node.number, side, edge) for node in graph.nodes for side, edge in exits_of(node)]
    links = [(tail, edge.target) for tail, _, edge in exits]
    cut = too_long(graph, links) if cuts_edges else set()
    for index, (tail, side, edge) in enumerate(exits):
        words = " ".join([side, *(f"{{{each.text}}}" for each in edge.annotations)]).strip()
        label = f" [label={_quoted(words)}]" if words else ""
        head = f"{prefix}connector{index}" if index in cut else f"{prefix}{edge.target}"
        if index in cut:
            yield f'    {head} [shape=plain, label="to {edge.target}"]'
        yield f"    {prefix}{tail} -> {head}{label}"


def _quoted(text: str) -> str:
    """Graphviz reads escapes and HTML entities in a label."""
    rows = wrap(shorten(printable(text), _LONGEST_LABEL, placeholder=" ..."), _LABEL_WIDTH)
    plain = (row.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for row in rows)
    return '"' + "\\n".join(plain) + '"'
