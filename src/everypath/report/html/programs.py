"""A program and a path on it, as the interactive page shows them.

Values go as text, because JavaScript would round a large number.
"""

from collections.abc import Sequence, Set

from everypath.model.errors import EverypathError
from everypath.model.flow.graphs import Graph, NodeKind, Program, Visit
from everypath.model.flow.paths import Condition, Steps
from everypath.model.sources import Source, SourceError, Span
from everypath.report.html.drawings import drawing, shape_of
from everypath.report.html.sources import Mark, source_view
from everypath.report.layout_limits import MAX_NODES
from everypath.report.lines import printable
from everypath.report.paths import assigned
from everypath.solver.printing import written


def program_view(
    program: Program, sources: Sequence[Source], on_disk: Set[str]
) -> dict[str, object]:
    return {
        "language": program.language,
        "sources": [
            _source(program, source, number) | {"added": source.path not in on_disk}
            for number, source in enumerate(sources)
        ],
        "processes": list(map(_process, program.graphs.values())),
    }


def graphless_view(source: Source, why: EverypathError) -> dict[str, object]:
    reason = f"line {why.line}: {why.problem}." if isinstance(why, SourceError) else why
    return {
        "language": "python",
        "sources": [{"path": source.path, "text": source.text, "html": source_view(source, "s0")}],
        "processes": [],
        "graphless": f"This test has no flow graph: {reason}",
    }


def path_view(
    program: Program, steps: Steps, choices: Sequence[Visit], condition: Condition
) -> dict[str, object]:
    """A condition's step has the way that it went, if a later step shows that."""
    ways = [""] * len(steps)
    indexes: dict[str, int] = {}
    for index, step in enumerate(steps):
        if (previous := indexes.get(step.process)) is not None:
            ways[previous] = _way(program, steps[previous], step)
        indexes[step.process] = index
    latest = {process: steps[index] for process, index in indexes.items()}
    text = written(condition.term, program.language)
    return {
        "steps": list(map(str, steps)),
        "ways": ways,
        "choices": {str(step): _way(program, latest.get(step.process), step) for step in choices},
        "condition": text.body,
        "names": [f"{name} = {value}" for name, value in text.names],
        "satisfiable": condition.satisfiable,
        "witness": assigned(condition.witness or {}),
        "infeasible": condition.infeasible_at,
        "reason": condition.reason,
    }


def _way(program: Program, step: Visit | None, following: Visit) -> str:
    if step is None or (node := program.node(step)).kind is not NodeKind.CONDITION:
        return ""
    is_true, is_false = (edge.target == following.node for edge in node.exits)
    return "" if is_true == is_false else "true" if is_true else "false"


def _source(program: Program, source: Source, number: int) -> dict[str, object]:
    # A `for` is several nodes in one place, which then stands for all of them.
    keys: dict[Span, list[str]] = {}
    for graph in program.graphs.values():
        for node in graph.nodes if graph.source.path == source.path else ():
            is_unwritten = node.kind is NodeKind.END and program.language == "python"
            span = graph.nodes[0].span if is_unwritten else node.span
            keys.setdefault(span, []).append(str(Visit(graph.name, node.number)))
    marks = [Mark(span, key=" ".join(each)) for span, each in keys.items()]
    html = source_view(source, f"s{number}", marks=marks)
    return {"path": source.path, "text": source.text, "html": html}


def _process(graph: Graph) -> dict[str, object]:
    drawn = drawing(graph)
    return {
        "name": graph.name,
        "nodes": [
            {"shape": shape_of(node), "kind": node.kind, "text": printable(node.wording)}
            for node in graph.nodes
        ],
        "drawing": drawn,
        "problem": "" if drawn else f"A graph of over {MAX_NODES:,} nodes is not drawn.",
    }
