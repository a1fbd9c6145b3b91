"""In a trial: stops threads at a trace's spots, and notes how the exported file can name those."""

import dis
import linecache
import os
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile
from types import CodeType, FrameType
from typing import Any

from everypath.languages.python.exporting.drafts import Place
from everypath.model.traces import Moment, Spot, shown_name

# They carry the position of an expression, but touch nothing that threads share.
_IDLE = tuple(
    """PUSH_NULL COPY SWAP POP_TOP KW_NAMES PRECALL NOP RESUME EXTENDED_ARG LOAD_CONST LOAD_FAST
    LOAD_SMALL_INT STORE_FAST JUMP NOT_TAKEN BUILD_ CALL_INTRINSIC""".split()
)


class Follower:
    """Stands in for the scheduler's `has_arrived`."""

    def __init__(
        self,
        scheduler: Any,
        order: Sequence[dict[str, Any]],
        spots: Sequence[Spot | None],
        place_of: Callable[[FrameType, str], tuple[str, str | None]],
    ) -> None:
        self._scheduler, self._order, self._spots = scheduler, order, spots
        self._place_of = place_of
        self._indexes = {id(turn): index for index, turn in enumerate(order)}
        self._by_function: dict[str, set[Spot]] = {}
        for spot in filter(None, spots):
            self._by_function.setdefault(spot.function, set()).add(spot)
        self._offsets: dict[tuple[CodeType, Spot], set[int]] = {}
        self._visits: Counter[tuple[str, Spot]] = Counter()
        self._in_turn: Counter[tuple[int, tuple[str, str | None]]] = Counter()
        self._short_names = [shown_name(spot.function) if spot else () for spot in spots]
        self._is_alone = True
        self.places: list[Place | None] = [None] * len(spots)

    def has_arrived(self, frame: FrameType, event: str) -> bool:
        code, me = frame.f_code, self._scheduler.me
        if self._is_alone and me.children:
            self._is_alone = False
            self._visits.clear()
        index = self._indexes.get(id(self._scheduler.turn))
        if index is None:
            return False
        if code.co_qualname.endswith(self._short_names[index]):
            self._in_turn[index, self._place_of(frame, event)] += 1
        if event != "opcode" or code.co_qualname not in self._by_function:
            return False
        here = [s for s in self._by_function[code.co_qualname] if self._is_at(frame, s)]
        self._visits.update((me.name, spot) for spot in here)
        spot = self._spots[index]
        if spot not in here or self._visits[me.name, spot] != spot.visit:
            return False
        if self._is_alone and self._order[min(index + 1, len(self._order) - 1)]["thread"] != "main":
            return False
        source, step = self._place_of(frame, event)
        where = f"{_file_of(frame)}:{frame.f_lineno}"
        times = self._in_turn[index, (source, step)], self._in_turn[index, (source, None)]
        self.places[index] = Place(
            shown_name(spot.function), source, step, times[0], where, times[1]
        )
        return True

    def _is_at(self, frame: FrameType, spot: Spot) -> bool:
        key = frame.f_code, spot
        if key not in self._offsets:
            self._offsets[key] = _offsets(frame.f_code, spot)
        return frame.f_lasti in self._offsets[key]


def _file_of(frame: FrameType) -> str:
    return os.path.basename(frame.f_code.co_filename)


def _offsets(code: CodeType, spot: Spot) -> set[int]:
    """An instruction with a wide argument is reported at its prefix, or at itself, by release."""
    every = list(dis.get_instructions(code))
    found = set()
    for index in _indexes(code, every, spot):
        if spot.is_after:
            index = next(
                i for i in range(index + 1, len(every)) if every[i].opname != "EXTENDED_ARG"
            )
        prefixes = takewhile(lambda each: each.opname == "EXTENDED_ARG", every[:index][::-1])
        found.add(every[index - len(list(prefixes))].offset)
    return found


def _indexes(code: CodeType, every: list[dis.Instruction], spot: Spot) -> list[int]:
    names = [each.opname for each in every]
    if spot.moment is Moment.BEGIN:
        body = range(names.index("RESUME") + 1, len(every))
        return [i for i in body if spot.source in str(every[i].argval)][:1]
    line = code.co_firstlineno + spot.line
    if linecache.getline(code.co_filename, line).strip() not in ("", spot.source):
        return []  # another function of the same name
    spans = [each.positions or dis.Positions() for each in every]
    on_line = [i for i, span in enumerate(spans) if span.lineno == line]
    exact = [i for i in on_line if spans[i][2:] == spot.columns]
    match spot.moment:
        case Moment.ITERATE:
            return [i for i in on_line if names[i] in ("GET_ITER", "FOR_ITER")]
        case Moment.ENTER:
            later = range(min(exact or on_line or [len(every)]), len(every))
            return [i for i in later if names[i] in ("BEFORE_WITH", "LOAD_SPECIAL")][:1]
        case Moment.EXIT:
            return [i for i in on_line if _begins_exit(every, i)]
    # A hook may have the position of a statement, or of the whole of a chain of calls.
    near = exact or [i for i in on_line if spans[i].end_col_offset == spot.columns[1]] or on_line
    acting = [i for i in near if not names[i].startswith(_IDLE)] or near
    stores = [i for i in acting if names[i].startswith(("STORE", "DELETE"))]
    chosen = stores if stores and spot.moment is Moment.WRITE else acting
    # A `finally` block is compiled twice, and so is the test of a `while`.
    return [i for i in chosen if (names[i], spans[i]) == (names[chosen[0]], spans[chosen[0]])]


def _begins_exit(every: list[dis.Instruction], index: int) -> bool:
    """A block that ends well calls `__exit__` with three Nones."""
    nones = [
        each.opname.startswith("LOAD_CO") and each.argval is None for each in every[index:][:3]
    ]
    return nones == [True] * 3 or every[index].opname == "WITH_EXCEPT_START"
