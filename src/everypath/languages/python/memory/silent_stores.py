"""Assignments of the value that is there already, which only read.

A test-and-set loop makes one in each iteration. They are told apart only in a thread that has
seemed to be spinning, since the value has to be seen before it is stored.
"""

from collections.abc import Callable, Sequence
from types import CellType, MemberDescriptorType
from typing import Any

from everypath.languages.python.heap.kinds import ATOMS, traits_of
from everypath.languages.python.heap.reprs import MISSING, stored_attribute
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Footprint, Rewriting
from everypath.model.accesses import Access, Site

Finder = Callable[..., object]


def observe_store(site: Site, footprint: Footprint, find: Finder, value: Any, *where: Any) -> None:
    """`value` is about to be stored. `find(*where)` is what it will replace."""
    if not current.run.thread.may_spin:
        observe(site, footprint, *where)
        return

    def accesses(*where: Any) -> Sequence[Access]:
        if _same(find(*where), value):
            return [(owner, part, False) for owner, part, _ in footprint(*where)]
        return footprint(*where)

    observe(site, Rewriting(accesses), *where)


def _same(old: object, new: object) -> bool:
    return old is new or (type(old) is type(new) and type(old) in (int, str) and old == new)


def in_attribute(owner: Any, name: str) -> object:
    traits = traits_of(owner)
    if type(traits.member(name)) is MemberDescriptorType:
        return stored_attribute(owner, name)
    return traits.namespace(owner).get(name, MISSING) if traits.namespace else MISSING


def in_cell(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def in_item(container: Any, key: Any) -> object:
    if type(container) is dict and id(type(key)) in ATOMS:
        return container.get(key, MISSING)
    if type(container) is list and type(key) is int and -len(container) <= key < len(container):
        return container[key]
    return MISSING
