"""What keeps Graphviz from taking minutes over a large flow graph."""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from typing import Final

from everypath.model.flow.graphs import Graph

MAX_NODES: Final = 1_000

# Each of Graphviz's rounds of straightening edges costs more in a larger graph, which gets fewer.
_STRAIGHTENING: Final = 4 * 300**3
# Routing an edge costs the square of the ranks that it spans.
_ROUTING: Final = 8_000
_LONGEST_SPAN: Final = 12


def effort_for(nodes: int) -> str:
    """As attributes of a DOT graph."""
    return f"nslimit={min(_STRAIGHTENING / nodes**3, 10):.4f}; mclimit=0.5"


def goes_back(graph: Graph, tail: int, head: int) -> bool:
    return tail == head or tail in (graph.nodes[head].body or ())


def too_long(graph: Graph, links: Sequence[tuple[int, int]]) -> set[int]:
    """Many long edges, as from a hundred returns, cannot be followed and take minutes to lay out.

    Gives their indices. Each is to end at a connector, which names its head.
    """
    above: dict[int, list[int]] = {node.number: [] for node in graph.nodes}
    for tail, head in links:
        if not goes_back(graph, tail, head):
            above[head].append(tail)
    depths: dict[int, int] = {}
    for number in TopologicalSorter(above).static_order():
        depths[number] = max((depths[tail] + 1 for tail in above[number]), default=0)
    spans = [abs(depths[head] - depths[tail]) for tail, head in links]
    if sum(span**2 for span in spans) <= _ROUTING:
        return set()
    return {index for index, span in enumerate(spans) if span > _LONGEST_SPAN}
