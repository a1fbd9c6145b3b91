"""The call network of a ranking: the part that is worth drawing, and that part for Graphviz."""

from math import ceil
from typing import Final

import networkx

from everypath.model.locate.suspects import Ranking

_MAX_NODES: Final = 36
_FILLS: Final = ("#ffffff", "#fef3ee", "#fddfd0", "#fbc3a7", "#f8a178", "#f47a45")


def heat(score: float, top: float) -> int:
    """From 0 to 5. Squared, so that the few worth reading stand out."""
    return min(5, ceil(5 * (score / top) ** 2 - 0.2)) if top > 0 else 0


def drawn_part(ranking: Ranking) -> "networkx.DiGraph[int]":
    """The top suspects, each with a shortest chain of callers. A node is an index of a function."""
    graph: networkx.DiGraph[int] = networkx.DiGraph()
    graph.add_nodes_from(range(len(ranking.functions)))
    graph.add_edges_from((e.caller, e.callee, {"calls": e.calls}) for e in ranking.network)
    roots = {node for node in graph if set(graph.predecessors(node)) <= {node}}
    chains = networkx.multi_source_dijkstra_path(graph, roots) if roots else {}
    kept: set[int] = set()
    for node in graph:
        chain = chains.get(node, [node])
        if len(kept) < _MAX_NODES and (graph.degree[node] or node < 3):
            kept.update(chain[len(kept) - _MAX_NODES :])
    graph.remove_nodes_from(set(graph) - kept)
    return graph


def network_dot(ranking: Ranking) -> str:
    lines = ["digraph calls {", "  rankdir=LR;", '  node [shape=box, style="rounded,filled"];']
    for index, function in enumerate(ranking.functions):
        label = _quoted(f"{index + 1}. {function.name}\n{function.file}:{function.line}")
        fill = _FILLS[heat(function.score, ranking.functions[0].score)]
        lines.append(f'  f{index} [label={label}, fillcolor="{fill}"];')
    lines += [f'  f{e.caller} -> f{e.callee} [label="{e.calls}"];' for e in ranking.network]
    return "\n".join([*lines, "}", ""])


def _quoted(text: str) -> str:
    for plain, escaped in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("&", "&amp;")):
        text = text.replace(plain, escaped)
    return f'"{text}"'
