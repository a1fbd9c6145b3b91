"""A node made ready to be run many times, on plain values."""

from collections.abc import Mapping
from dataclasses import dataclass

from everypath.model.accesses import Access
from everypath.model.flow.graphs import Graph, Guard, Node, NodeKind
from everypath.solver.computing import Computation, compiled


@dataclass(frozen=True, slots=True)
class Instruction:
    node: Node
    site: str
    reads: tuple[str, ...]
    accesses: tuple[Access, ...]
    guards: tuple[tuple[Guard, Computation], ...]
    test: Computation
    target: str  # the variable that it assigns, if any
    value: Computation

    @property
    def is_endless(self) -> bool:
        return self.node.body is not None and not (self.reads or self.guards) and self.test({})

    def successor(self, holds: bool) -> int:
        """-1 after the end."""
        return self.node.exits[not holds].target if self.node.exits else -1

    def broken_guard(self, values: Mapping[str, int]) -> Guard | None:
        return next((guard for guard, holds in self.guards if not holds(values)), None)

    def blocks(self, values: Mapping[str, int]) -> bool:
        is_wait = self.node.kind is NodeKind.WAIT
        return is_wait and not self.broken_guard(values) and not self.test(values)


def instructions(graph: Graph) -> list[Instruction]:
    return [_instruction(graph.name, node) for node in graph.nodes]


def _instruction(process: str, node: Node) -> Instruction:
    target, value = node.assignments[0] if node.assignments else ("", 0)
    reads = tuple(node.reads)
    accesses = [(0, name, False) for name in reads] + [(0, target, True)] * bool(target)
    guards = tuple((guard, compiled(guard.condition)) for guard in node.guards)
    site = f"{process}:{node.number}"
    return Instruction(
        node, site, reads, tuple(accesses), guards, compiled(node.test), target, compiled(value)
    )
