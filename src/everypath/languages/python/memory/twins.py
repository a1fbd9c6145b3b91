"""C functions that read and then write with no lock around both, written out for when they race."""

from array import array
from collections import OrderedDict
from typing import Any

from everypath.languages.python.memory import footprints, granularity, iteration
from everypath.languages.python.memory.accesses import hook, hooked, observe, save_for_undo
from everypath.languages.python.memory.stand_ins import Items, Keys
from everypath.model.accesses import Site


def count_elements(site: Site, _function: Any, /, mapping: Any, elements: Any) -> None:
    """The loop of `Counter.update`."""
    counts = Items(mapping, site)
    for element in iteration.iterate(elements, site):
        counts[element] = counts.get(element, 0) + 1


def intersection_update(site: Site, method: Any, /, *others: Any) -> None:
    """It works out what is to stay, and locks the set again to put that in."""
    members = method.__self__
    kept = hooked(set.intersection.__get__(members), site)(*others)
    save_for_undo(members)
    observe(site, footprints.writing_all, members)
    set.clear(members)
    set.update(members, kept)


def update_in_order(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`OrderedDict.update`, which locks for each key anew."""
    table = Items(method.__self__, site)
    for source in (*args, kwargs):
        if type(source) is dict:
            source = hooked(list, site)(source.items())
        elif hasattr(source, "keys"):
            by_key = Keys(source, site)
            source = ((key, by_key[key]) for key in iteration.iterate(source.keys(), site))
        for pair in iteration.iterate(source, site):
            # The real method says what is wrong with anything but a pair.
            for key, value in OrderedDict([hook("spread")(pair, site)]).items():
                table[key] = value
    return method.__self__ if method.__name__ == "__ior__" else None


def append_to_array(site: Site, method: Any, /, value: Any) -> None:
    """It reads the length, resizes the array to one more, and stores. So an item can be lost."""
    cells = method.__self__
    array(cells.typecode).append(value)
    save_for_undo(cells)
    observe(site, footprints.measuring, cells)
    size = array.__len__(cells)
    observe(site, footprints.writing_all, cells)
    granularity.doubt(site, footprints.writing_all(cells), cells)
    if array.__len__(cells) > size:
        array.__delitem__(cells, slice(size, None))
    method(value)
