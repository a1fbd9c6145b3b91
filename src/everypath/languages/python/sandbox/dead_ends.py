"""Pipes, sockets and terminals that were open before the first run, and lead to someone real.

Each becomes one end of a socket pair of our own, which shows afterwards whether a run used it.
"""

from _socket import socketpair
from collections.abc import Iterable
from select import POLLIN, poll

from everypath.languages.python.sandbox.interception import real


class DeadEnds:
    def __init__(self, numbers: Iterable[int]) -> None:
        self.numbers = frozenset(numbers)
        self._ends: list[int] = []
        self._poller = poll()
        if self.numbers:
            self.renew()

    def renew(self) -> None:
        ends = [end.detach() for end in socketpair()]
        for number in self.numbers:
            real.dup2(ends[0], number, False)
        for end in self._ends:
            self._poller.unregister(end)
            real.close(end)
        for end in ends:
            self._poller.register(end, POLLIN)
        real.write(ends[1], b"\n")  # a read takes this away
        self._ends = ends

    def are_untouched(self) -> bool:
        return not self._ends or self._poller.poll(0) == [(self._ends[0], POLLIN)]
