"""Puts a flow graph together from structured statements, for any language.

Begin is node 0. Statements are numbered in order, a body or both branches before their condition.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from everypath.model.flow.graphs import Annotation, Edge, Node


@dataclass(slots=True)
class _Exit:
    target: "_Slot | None" = None
    annotations: list[Annotation] = field(default_factory=list)


@dataclass(slots=True)
class _Slot:
    node: Node
    exits: list[_Exit]
    number: int = 0


class Draft:
    def __init__(self, begin: Node) -> None:
        self._slots: list[_Slot] = []
        self._loose: list[_Exit] = []  # the edges that lead to whatever is added next
        self._leaving: list[_Exit] = []
        self.add(begin)

    def add(self, node: Node) -> None:
        self._number(self._enter(node, 1))

    def annotate(self, *annotations: Annotation) -> None:
        for edge in self._loose:
            edge.annotations += annotations

    def leave(self) -> None:
        """Go from here straight to the end."""
        self._leaving += self._loose
        self._loose = []

    @contextmanager
    def branch(self, condition: Node) -> Iterator[Callable[[], None]]:
        """Add the true side, call what this gives, and add the false side."""
        slot = self._enter(condition, 2)
        ends: list[_Exit] = []

        def otherwise() -> None:
            ends.extend(self._loose)
            self._loose = [slot.exits[1]]

        yield otherwise
        self._loose += ends
        self._number(slot)

    @contextmanager
    def loop(self, condition: Node, invariants: Sequence[Annotation] = ()) -> Iterator[None]:
        self.annotate(*invariants)
        slot, first = self._enter(condition, 2), len(self._slots)
        yield
        self.annotate(*invariants)
        for edge in self._loose:
            edge.target = slot
        slot.node = replace(condition, body=range(first, len(self._slots)))
        self._loose = [slot.exits[1]]
        self._number(slot)

    def finish(self, end: Node) -> tuple[Node, ...]:
        self._loose += self._leaving
        self._number(self._enter(end, 0))
        return tuple(
            replace(
                slot.node,
                number=slot.number,
                exits=tuple(
                    Edge(edge.target.number, tuple(edge.annotations))
                    for edge in slot.exits
                    if edge.target
                ),
            )
            for slot in self._slots
        )

    def _enter(self, node: Node, exits: int) -> _Slot:
        slot = _Slot(node, [_Exit() for _ in range(exits)])
        for edge in self._loose:
            edge.target = slot
        self._loose = slot.exits[:1]
        return slot

    def _number(self, slot: _Slot) -> None:
        slot.number = len(self._slots)
        self._slots.append(slot)
