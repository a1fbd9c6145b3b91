"""The run's table from descriptor to description, and the opening and closing of its entries.

A number is a location only once the program has had it as an integer. Then its closing conflicts
with each opening, since the system gives out the lowest number that is free.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from sys import _getframe
from typing import Any, Final, TypeVar

from everypath.languages.python import inputs
from everypath.languages.python.heap import stacks
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import FILES
from everypath.languages.python.memory.accesses import hooked, observe
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.sandbox.disk import inode_of, status_of
from everypath.languages.python.sandbox.interception import real
from everypath.languages.python.world.network.descriptions import (
    Description,
    at_end_of_run,
    note_unseen_use,
    still_open,
)
from everypath.languages.python.world.network.flows import Part
from everypath.model.accesses import WHOLE, Access, Site

Made = TypeVar("Made")

FREE: Final = Part(("free numbers",))
# Closing a file by its number writes every part of the files.
_FREED_BY_FILES: Final[Access] = FILES, ("free numbers",), False

table: dict[int, Description] = {}
# The exposed numbers that have been closed in this run, and those of them that are still free.
_freed: set[int] = set()
_vacant: set[int] = set()
# These were open before they were made copies of a description, and so are not ours to close.
borrowed: set[int] = set()


class _Summary:
    def __repr__(self) -> str:
        return repr([sorted(each) for each in (map(repr, still_open), _freed, _vacant, borrowed)])


_for_states: list[_Summary] = per_run([], "plain")


def at(descriptor: object) -> Description | None:
    return table.get(descriptor) if isinstance(descriptor, int) else None


def is_no_file(name: object) -> bool:
    """Whether a stream with this name is on a description, or on a socket that is closed."""
    return type(name) is int and (name < 0 or name in table)


def is_open(descriptor: int) -> bool:
    return descriptor >= 0 and status_of(descriptor) is not None


def number_of(site: Site, file: Any) -> int:
    """As C code gets it from an argument."""
    if not isinstance(number := inputs.plain(file), int):
        if not hasattr(file, "fileno"):
            raise TypeError("argument must be an int, or have a fileno() method.")
        if not isinstance(number := hooked(file.fileno, f"{site} fileno")(), int):
            raise TypeError("fileno() returned a non-integer")
    if number < 0:
        raise ValueError(f"file descriptor cannot be a negative integer ({number:d})")
    return int(number)


def hand_out(descriptor: int) -> None:
    """`fileno` has given it to its caller."""
    code = next(stacks.frames_of_test(_getframe()), _getframe()).f_code
    is_dropped = stacks.package_in_run(code.co_filename) in ("socket", "ssl")
    if not ((is_dropped and code.co_name != "fileno") or code.co_name.endswith("_self_pipe")):
        expose([descriptor])


def was_freed(descriptor: int) -> bool:
    return descriptor in _freed


def naming(descriptors: Iterable[int]) -> Sequence[Access]:
    """What a call reads to find out what these numbers stand for."""
    accesses = [Part((number,)).read for number in descriptors]
    if any(number in _freed or number not in table for number in descriptors):
        accesses += [FREE.read, _FREED_BY_FILES]
    return accesses


def look_up(site: Site, descriptors: Sequence[int]) -> None:
    """A call that is given these numbers begins."""
    _notice_closing(descriptors)
    expose(descriptors)
    if live.watching:
        observe(f"{site} descriptor", partial(naming, descriptors))
        expose(descriptors)


def expose(descriptors: Iterable[int]) -> None:
    for description in filter(None, map(table.get, descriptors)):
        description.is_exposed = True


def opening() -> Sequence[Access]:
    return FREE.touched(_vacant), _FREED_BY_FILES


def before_opening(site: Site) -> None:
    if live.watching:
        observe(f"{site} descriptor", opening)


def enter(descriptor: int, description: Made, *, is_exposed: bool = False) -> Made:
    assert isinstance(description, Description)
    run = current.run
    if descriptor in table:
        _lose(descriptor, run.alone)
    if check_all not in run.once_over:
        _for_states.append(_Summary())
        run.once_over.append(check_all)
        run.once_alone.append(partial(check_all, was_alone=False))
        run.once_in_company.append(partial(check_all, was_alone=True))
    table[descriptor] = description
    description.numbers.add(descriptor)
    description.is_exposed |= is_exposed
    _vacant.discard(descriptor)
    run.thread.effects += 1
    return description


def remove(descriptor: int) -> None:
    description = table.pop(descriptor)
    description.numbers.discard(descriptor)
    if description.is_exposed:
        _freed.add(descriptor)
        _vacant.add(descriptor)


def closing(descriptor: int) -> Sequence[Access]:
    description = table.get(descriptor)
    if description is None:
        return *naming([descriptor]), (FILES, WHOLE, is_open(descriptor))
    numbers = (Part((descriptor,)).written, FREE.written) if description.is_exposed else ()
    return *numbers, *description.closing()


def close(descriptor: int, call: Callable[[], Made]) -> Made:
    """Make a call that closes it. The last step had the footprint `closing`."""
    description = table.get(descriptor)
    if description is None:
        return call()
    description.check()
    remove(descriptor)
    try:
        return call()
    finally:
        description.release_if_unused()


def _lose(descriptor: int, is_alone: bool) -> None:
    """It has been closed with no step."""
    if not is_alone:
        note_unseen_use()
    description = table[descriptor]
    remove(descriptor)
    description.release_if_unused()


def _notice_closing(descriptors: Iterable[int], was_alone: bool | None = None) -> None:
    for descriptor in [each for each in descriptors if each in table and not is_open(each)]:
        _lose(descriptor, current.run.alone if was_alone is None else was_alone)


def check_all(*, was_alone: bool | None = None) -> None:
    _notice_closing(table, was_alone)
    changed = [each for each in still_open if not each.is_as_left()]
    if changed and not (current.run.alone if was_alone is None else was_alone):
        note_unseen_use()
    for each in changed:
        each.settle()


def hand_over() -> None:
    """Other processes are about, so calls are made as they are, unless a thread is in one."""
    idle = [each for each in still_open if not (each.calls or (each.peer and each.peer.calls))]
    for description in idle:
        list(map(remove, list(description.numbers)))
        del still_open[description]
        description.discard()


def close_all() -> None:
    """So that the next run gets the same numbers."""
    for descriptor in table.keys() - borrowed:
        status = status_of(descriptor)
        if status and inode_of(status) == inode_of(real.fstat(table[descriptor].own)):
            real.close(descriptor)
    for description in still_open:
        description.discard()
    for close_own in at_end_of_run:
        close_own()
    for each in at_end_of_run, still_open, table, _freed, _vacant, borrowed:
        each.clear()
