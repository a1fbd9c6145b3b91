"""`in`, and the other searches of a container for a value."""

import sys
from collections.abc import Iterator
from gc import get_referents
from itertools import count
from types import FunctionType
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.kinds import Traits, traits_of
from everypath.languages.python.interpreter import FROZEN_DICTS
from everypath.languages.python.memory import footprints, iteration, operators, weak_proxies
from everypath.languages.python.memory.accesses import hooked, observe, perform, save_for_undo
from everypath.languages.python.memory.footprints import LOOKS_AT, READS, READS_DEEPLY, Locks
from everypath.languages.python.memory.items import keyed
from everypath.languages.python.memory.operators import binary
from everypath.languages.python.memory.results import Receiving
from everypath.languages.python.runtime import current
from everypath.model.accesses import Site

_equal = binary("eq")
_VALUE_VIEW: type = type({0: 0}.values())
_CONSTANT = (tuple, frozenset, bytes, *FROZEN_DICTS)


def scan(
    site: Site, items: list[Any], wanted: Any, start: int = 0, stop: int | None = None
) -> Iterator[int]:
    """The indices of equal items, found one step at a time, as free-threaded CPython finds them."""
    for index in count(start) if stop is None else range(start, stop):
        observe(site, footprints.reading_cell, items, index)
        if index >= list.__len__(items):
            return
        value = list.__getitem__(items, index)
        if value is wanted or _equal(value, wanted, site):
            yield index


def contains(wanted: Any, container: Any, site: Site) -> Any:
    if not live.on:
        return wanted in container
    traits = traits_of(container)
    if traits.forwards:
        traits = traits_of(container := weak_proxies.behind(container, site))
    method = traits.member("__contains__")
    if type(method) is FunctionType and live.watching and not live.symbolic:
        return bool(operators.test(hooked(method, site)(container, wanted), site))
    if method is None and live.watching and is_nested(wanted):
        with Receiving(site, locks=Locks.EACH):
            return _search(wanted, container, traits, site)
    return _search(wanted, container, traits, site)


def _search(wanted: Any, container: Any, traits: Traits, site: Site) -> Any:
    test = _symbolic_contains if live.symbolic else _contains
    # With no `__contains__`, as in a dict's values, C code goes through the items.
    goes_through = not traits.member("__contains__")
    is_deep = live.watching and compares_deeply(wanted, container)
    if traits.kind >= kinds.ITERATOR and goes_through:
        save_for_undo(container)
    elif (
        not live.watching
        or (traits.kind < kinds.VIEW and not (traits.base in _CONSTANT and is_deep))
        or not (goes_through or traits.is_native("__contains__"))
    ):
        return test(container, wanted)
    if traits.kind in (kinds.DICT, kinds.SET) and not inputs.is_proxy(wanted):
        return keyed(site, footprints.looking_up, container, _contains, container, wanted, key_at=1)
    if traits.kind == kinds.LIST and current.run.is_step(site):
        return next(scan(site, container, wanted), None) is not None
    if goes_through and current.run.is_step(site):
        walk = iteration.consumed(container, site)
        if walk is not container:
            return any(each is wanted or _equal(each, wanted, site) for each in walk)
    uses = [(container, LOOKS_AT if traits.kind >= kinds.OPAQUE and not goes_through else READS)]
    if is_deep:
        uses = [(container, footprints.READS_ITEMS), footprints.as_operand(wanted, READS_DEEPLY)]
    return perform(site, footprints.using, (container, uses, Locks.ALL), test, (container, wanted))


def compares_deeply(wanted: object, container: Any) -> bool:
    """Whether the search reads what the entries hold. An array is read beside any value."""
    if is_nested(wanted):
        return True
    if "numpy" not in sys.modules:
        return False
    if type(container) is _VALUE_VIEW:
        container = footprints.viewed(container)
    elif traits_of(container).kind not in (kinds.TUPLE, kinds.LIST, kinds.DEQUE):
        return False
    entries = get_referents(container)
    samples = dict(zip(map(id, map(type, entries)), entries, strict=True))
    return any(traits_of(each).is_array for each in samples.values())


def is_nested(value: object) -> bool:
    """Whether comparing it with an entry can read a container, as `bytes` read a `bytearray`."""
    traits = traits_of(value)
    is_array = traits.kind == kinds.FOREIGN
    return kinds.TUPLE <= traits.kind <= kinds.BUFFER or traits.base is bytes or is_array


def _contains(container: Any, wanted: Any) -> bool:
    return wanted in container


def _symbolic_contains(container: Any, wanted: Any) -> Any:
    return inputs.contains(wanted, container)
