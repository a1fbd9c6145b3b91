"""Coverage of a PET program: each node is a block, and each condition a branch."""

import os
from collections.abc import Collection, Iterator

from everypath.languages.pet.instructions import instructions
from everypath.languages.pet.programs import load
from everypath.model.cover.counts import Block, Branch, CoverageMap, Function
from everypath.model.cover.probes import ProbeMap, check_unchanged
from everypath.model.flow.graphs import Graph, Node, NodeKind, Program
from everypath.model.runs import Probe, fingerprint
from everypath.model.sources import Source, Span
from everypath.model.targets import Target

_NO_STATEMENTS = (NodeKind.BEGIN, NodeKind.END)


class Probes:
    """Each node has three in a row: it is taken, and its test is true, or false."""

    def __init__(self, program: Program, directory: str = ".") -> None:
        self._firsts: dict[str, Probe] = {}
        self.at_start: set[Probe] = set()
        count = 0
        for graph in program.graphs.values():
            path = os.path.relpath(graph.source.path, directory)
            self._firsts[graph.name] = path, count
            self.at_start |= {(path, count), (path, fingerprint(graph.source.text.encode()))}
            count += 3 * len(graph.nodes)

    def of(self, graph: Graph, node: Node, holds: bool | None = None) -> Probe:
        path, first = self._firsts[graph.name]
        return path, first + 3 * node.number + (None, True, False).index(holds)


def probe_maps(target: Target, directory: str, reached: Collection[Probe]) -> Iterator[ProbeMap]:
    program = load([os.path.join(directory, path) for path in (target.path, *target.others)])
    probes = Probes(program, directory)
    for source in dict.fromkeys(graph.source for graph in program.graphs.values()):
        graphs = [graph for graph in program.graphs.values() if graph.source == source]
        found = _probe_map(source, graphs, probes)
        check_unchanged(found.path, source.text.encode(), reached)
        yield found


def _probe_map(source: Source, graphs: list[Graph], probes: Probes) -> ProbeMap:
    blocks: dict[Block, int] = {}
    branches: dict[Branch, tuple[int, ...]] = {}
    functions: dict[Function, int] = {}
    for graph in graphs:
        begin, end = graph.nodes[0].span, graph.nodes[-1].span
        whole = Span(begin.line, begin.column, end.end_line, end.end_column)
        path, entry = probes.of(graph, graph.nodes[0])
        functions[Function(graph.name, _in_bytes(source, whole))] = entry
        for step in instructions(graph):
            node, span = step.node, _in_bytes(source, step.node.span)
            if node.kind not in _NO_STATEMENTS:
                blocks[Block(span, 1)] = probes.of(graph, node)[1]
            if node.kind is NodeKind.CONDITION and step.reads:
                branches[Branch(span)] = tuple(probes.of(graph, node, h)[1] for h in (True, False))
    text = source.text.encode()
    shape = CoverageMap(
        os.path.abspath(source.path), text, tuple(blocks), tuple(branches), tuple(functions)
    )
    numbers = tuple(blocks.values()), tuple(branches.values()), tuple(functions.values())
    return ProbeMap(path, shape, *numbers)


def _in_bytes(source: Source, span: Span) -> Span:
    def column(line: int, characters: int) -> int:
        return len(source.line(line)[: characters - 1].encode()) + 1

    start, end = column(span.line, span.column), column(span.end_line, span.end_column)
    return Span(span.line, start, span.end_line, end)
