"""Conflicting accesses that no synchronisation orders."""

from typing import NamedTuple, TypeAlias

from everypath.model.accesses import Site


class SourcePlace(NamedTuple):
    file: str
    line: int
    function: str
    is_plumbing: bool  # inside threading, asyncio or the like, whose own races are their business


class RacingAccess(NamedTuple):
    file: str
    line: int
    function: str
    writes: bool


class DataRace(NamedTuple):
    first: RacingAccess
    second: RacingAccess


# Two sites, each with whether it writes, in sorted order.
SitePair: TypeAlias = tuple[Site, bool, Site, bool]


def site_pair(one: tuple[Site, bool], other: tuple[Site, bool]) -> SitePair:
    return (*one, *other) if one <= other else (*other, *one)


def placed(pair: SitePair, places: dict[Site, SourcePlace]) -> DataRace | None:
    """None unless both are accesses to memory, and one is the program's own."""
    one, writes, other, other_writes = pair
    first, second = places.get(one), places.get(other)
    if not (first and second) or (first.is_plumbing and second.is_plumbing):
        return None
    sides = RacingAccess(*first[:3], writes), RacingAccess(*second[:3], other_writes)
    return DataRace(*sorted(sides))
