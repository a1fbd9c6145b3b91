"""The ways to give calls to threads. Threads are alike, so each is listed in one order only."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement, groupby, product
from math import comb, prod
from typing import TypeAlias

from everypath.model.call_texts import operation_of
from everypath.model.scenarios import Request

Threads: TypeAlias = tuple[tuple[str, ...], ...]


def shapes(size: int, request: Request) -> list[tuple[int, ...]]:
    """How many calls each thread may have, with up to `size` in all. The fewest come first."""
    lengths = range(1, min(request.calls, size) + 1)
    counts = range(2, min(request.threads, size) + 1)
    every = (each for count in counts for each in combinations_with_replacement(lengths, count))
    return sorted((each for each in every if sum(each) <= size), key=sum)


def threads_of(calls: Sequence[str], lengths: tuple[int, ...]) -> Iterator[Threads]:
    if not lengths:
        yield ()
        return
    alike = lengths.count(lengths[0])
    for some in combinations_with_replacement(product(calls, repeat=lengths[0]), alike):
        for rest in threads_of(calls, lengths[alike:]):
            yield some + rest


def count_of(calls: int, lengths: tuple[int, ...]) -> int:
    return prod(comb(calls**length + n - 1, n) for length, n in Counter(lengths).items())


def pairs_by_rank(calls: Sequence[str]) -> list[list[Threads]]:
    """In the first group every two operations meet once. Later ones have other arguments."""
    ranks = {call: at for _, own in groupby(calls, operation_of) for at, call in enumerate(own)}

    def rank(threads: Threads) -> int:
        return sum(ranks[call] for [call] in threads)

    return [list(own) for _, own in groupby(sorted(threads_of(calls, (1, 1)), key=rank), rank)]


def pairs_in(threads: Threads) -> set[frozenset[str]]:
    """The operations that are in different threads."""
    twos = combinations(threads, 2)
    return {frozenset(map(operation_of, calls)) for two in twos for calls in product(*two)}
