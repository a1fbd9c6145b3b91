"""Searches toy programs, taking open branches in a chosen order."""

from random import Random

from everypath.model.options import Options
from everypath.search.dpor.frontier import Frontier
from everypath.search.engine import Search

from .executor import ToyExecutor

ORDERS = ("default", "depth", "breadth", "random")


class Reordered(Frontier):
    def __init__(self, order):
        self._branches = []
        self._pick = {
            "depth": lambda size: size - 1,
            "breadth": lambda _: 0,
            "random": Random(0).randrange,
        }[order]

    def __len__(self):
        return len(self._branches)

    def __iter__(self):
        return iter(self._branches)

    def add(self, branch, kind=None):
        self._branches.append(branch)

    def take(self):
        return self._branches.pop(self._pick(len(self._branches)))


def explore(program, order="default", **options):
    """The result, and the executor with its log of runs."""

    class ReorderedSearch(Search):
        def new_frontier(self):
            return super().new_frontier() if order == "default" else Reordered(order)

    executor = ToyExecutor(program)
    search = ReorderedSearch(executor, Options(**{"time": float("inf"), **options}))
    return search.finish("toy", lambda _: None), executor
