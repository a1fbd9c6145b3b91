"""The cap on a search over states rests on an estimate of its memory."""

import tracemalloc

import pytest

from everypath.search.states import search
from everypath.search.states.graph import Edge, Graph, Trail


@pytest.mark.parametrize(("steps", "tail"), [(10, 0), (2000, 0), (10, 200)])
def test_the_estimate_is_near_what_is_allocated_and_stops_the_search(steps, tail, monkeypatch):
    tracemalloc.start()
    graph = Graph()
    for number in range(500):
        key, trail = number.to_bytes(16), Trail(bytes(steps), (0,) * steps)
        graph.reach(key, tails := frozenset(range(number % 50, number % 50 + tail)))
        graph.add(Edge(trail, steps, 0, 0, key=key, tails=graph.states[key]))
    allocated, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert graph.states[key] == tails
    assert allocated / 1.5 < graph.size < allocated * 1.5
    assert search.StateSearch(graph=graph).can_go_on
    monkeypatch.setattr(search, "MAX_SIZE", allocated // 2)
    assert not search.StateSearch(graph=graph).can_go_on
