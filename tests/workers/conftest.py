import pytest

from everypath.search.parallel import coordinator
from everypath.workers import coordination
from everypath.workers.local import LocalPool


@pytest.fixture
def short_slices(monkeypatch):
    """So that a small search is split many times, and its progress is seen often."""
    monkeypatch.setattr(coordinator, "LONGEST_SLICE", 0.01)
    monkeypatch.setattr(coordinator, "MAX_SLICES_A_SECOND", 1000)
    monkeypatch.setattr(coordination, "TICK", 0.01)


@pytest.fixture
def all_workers(monkeypatch, short_slices):
    """Holds each search back until this many have joined, or the first would do it all."""
    orders, begin = coordinator.Coordinator.orders, LocalPool.begin

    def wait_for(size):
        def held(self):
            self.has_been_full = getattr(self, "has_been_full", False) or self.workers >= size
            return orders(self) if self.has_been_full else ()

        monkeypatch.setattr(coordinator.Coordinator, "orders", held)
        monkeypatch.setattr(LocalPool, "begin", lambda *call: (begin(*call), call[0].grow())[0])

    return wait_for
