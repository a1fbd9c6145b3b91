"""The cells of a NumPy array as locations, so that threads on their own rows do not conflict.

A view has the number of the array that owns its memory, and a cell is named by its place there.
"""

from collections.abc import Sequence
from typing import Any, Final

from everypath.languages.python.heap.identity import memory_owner, namespace_number, object_number
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory import holders
from everypath.model.accesses import WHOLE, Access

# Past this, a part of an array counts as all of it.
MAX_CELLS: Final = 2_000


def _plain(array: Any) -> Any:
    """A view that runs none of a subclass's code."""
    base: Any = traits_of(array).base
    return array if type(array) is base else base.view(array, base)


def _address(array: Any) -> int:
    return int(array.__array_interface__["data"][0])


def touching(array: Any, writes: bool) -> Sequence[Access]:
    return *_cells(array, writes), *holders.touching_flags(False)


def changing_layout(array: Any) -> Sequence[Access]:
    """Its shape, type or size changes, and with that what each cell means."""
    return (object_number(array), WHOLE, True), (namespace_number(array), WHOLE, True)


def layout(array: Any) -> tuple[Any, ...]:
    array = _plain(array)
    return array.shape, array.strides, array.dtype.str, array.flags.num


def objects_in(array: Any) -> list[Any]:
    """What the cells of an array of objects refer to."""
    array = _plain(array)
    return array.ravel().tolist() if array.dtype.hasobject else []


def _cells(array: Any, writes: bool) -> Sequence[Access]:
    owner, number = memory_owner(array), object_number(array)
    if owner is array or not traits_of(owner).is_array:
        return (number, WHOLE, writes), *holders.tied_to(owner, writes)
    array, owner = _plain(array), _plain(owner)
    width = owner.itemsize
    if not width or array.size * max(array.itemsize // width, 1) > MAX_CELLS:
        return ((number, WHOLE, writes),)
    starts = [_address(array) - _address(owner)]
    for length, stride in zip(array.shape, array.strides, strict=True):
        starts = [start + index * stride for start in starts for index in range(length)]
    last = max(array.itemsize, 1) - 1
    cells = {cell for at in starts for cell in range(at // width, (at + last) // width + 1)}
    return [(number, cell, writes) for cell in sorted(cells)]


def selected(array: Any, key: Any) -> tuple[Any, bool] | None:
    """A view of what `array[key]` means, and whether that is one value. None for a mask or so."""
    keys = key if type(key) is tuple else (key,)
    if not all(map(_is_basic, keys)):
        return None
    array, is_open = _plain(array), any(each is ... for each in keys)
    try:
        view = array[key] if type(key) is str or is_open else array[(*keys, ...)]
    except (IndexError, TypeError, ValueError):
        return None
    # One record of a structured array is a view too.
    return view, not (view.ndim or is_open or view.dtype.names)


def _is_basic(key: Any) -> bool:
    if type(key) is slice:
        return all(each is None or _is_integer(each) for each in (key.start, key.stop, key.step))
    return key is None or key is ... or type(key) is str or _is_integer(key)


def _is_integer(value: object) -> bool:
    cls = type(value)
    return cls is int or (traits_of(value).is_constant and "int" in cls.__name__)


def reading_part(_array: Any, view: Any) -> Sequence[Access]:
    return touching(view, False)


def writing_part(_array: Any, view: Any) -> Sequence[Access]:
    return touching(view, True)
