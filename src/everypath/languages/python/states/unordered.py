"""Lists, dicts and sets that threads fill in an order which the program never sees.

Their additions commute, and their states are equal in any order. That is assumed of each site until
a run uses one of its containers in any way but by key, by size, or through the likes of `sorted`.
"""

from collections import defaultdict
from collections.abc import Hashable
from gc import get_referents
from typing import Any, Final

from everypath.languages.python.heap import identity
from everypath.languages.python.heap.flags import log
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory.order_marks import appending, blind, is_plain
from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.states.frames import at_address
from everypath.model.accesses import SIZE, WHOLE, Site
from everypath.model.states import UNORDERED, Guide

_ORDERED: Final = "ordered|"
# The labels of the sites of `==` and `!=`, to which only a list shows its order.
_EQUALITY: Final = (":eq#", ":ne#")
_KEYED: Final = (dict, defaultdict, set)


class Unordered:
    def __init__(self, run: Execution, guide: Guide) -> None:
        self._run, self._steps, self._guide = run, run.record.steps, guide
        self._sites = guide.lessons_on(UNORDERED) - guide.lessons_on(_ORDERED)
        # By number: the container, and the sites that have added to it.
        self._containers: dict[int, tuple[Any, set[Site]]] = {}
        self.addresses: set[int] = set()
        self._logged = self._stepped = 0
        run.watches_orders = bool(self._sites)
        run.watches_alone |= run.watches_orders

    def grows(self, part: Hashable, site: Site) -> bool:
        is_addition = part is SIZE or (part is WHOLE and appending.get(site, False))
        return is_addition and not self._guide.knows(_ORDERED + site)

    def catch_up(self) -> None:
        if not self._sites:
            return
        steps = self._steps[self._stepped :]
        accesses = log[self._logged :] + [(*each, s.site) for s in steps for each in s.accesses]
        self._logged, self._stepped = len(log), len(self._steps)
        for owner, part, writes, site in accesses:
            if writes and site in self._sites and self.grows(part, site):
                self._add(owner, part, site)
        for owner, part, writes, site in accesses:
            if owner in self._containers and self._shows_order(owner, part, writes, site):
                for each in self._containers[owner][1]:
                    self._guide.learn(_ORDERED + each)

    def _add(self, number: int, part: Hashable, site: Site) -> None:
        if number not in self._containers:
            numbers = identity.object_numbers
            address = next((key for key, each in numbers.items() if each == number), 0)
            # One that has died since is taken for the kind that shows its order the most.
            container = at_address(address) if address else [0, 1] if part is WHOLE else None
            is_known = type(container) is list or traits_of(container).base in _KEYED
            if container is not None and not is_known:
                self._guide.learn(_ORDERED + site)
                return
            self._containers[number] = container, set()
            self.addresses.add(address)
        self._containers[number][1].add(site)

    def _shows_order(self, owner: int, part: Hashable, writes: bool, site: Site) -> bool:
        container = self._containers[owner][0]
        # To keep it puts off the deaths of what it holds, whose order could be seen too.
        if self._run.tracks_deaths and not all(map(is_plain, get_referents(container))):
            return True
        if type(container) is not list:
            is_keyed = part is not WHOLE and (writes or part is not SIZE)
            is_compared = (
                container is not None and not writes and any(label in site for label in _EQUALITY)
            )
            return not (is_keyed or is_compared or (not writes and blind.get(site)))
        if writes:
            return not appending.get(site)
        return not (part is SIZE or blind.get(site) or _are_alike(get_referents(container)))


def _are_alike(items: list[Any]) -> bool:
    first = items[:1]
    return len({*map(id, items)}) < 2 or (all(map(is_plain, items)) and items == first * len(items))
