"""Cuts a traced run into turns, and says where each ends in terms of code that has no hooks."""

import sys
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from everypath.languages.python.heap import stacks
from everypath.languages.python.heap.stacks import Position
from everypath.languages.python.instrument.functions import instrumenter
from everypath.languages.python.instrument.origins import line_of
from everypath.languages.python.instrument.selection import is_plumbing
from everypath.languages.python.observers.notes import Note
from everypath.model.traces import Action, Moment, Script, Spot, Turn

MAX_TURNS = 300
_PYTEST_RUNS = "everypath.languages.python.harness.pytest.runs"
_COLLECTION = "a run of the garbage collector"
_BY_CALLEE = {"__enter__": Moment.ENTER, "__exit__": Moment.EXIT}
# No place in the test comes between a thread's last line and its end.
_END = Spot("Thread._delete", Moment.BEGIN)


class _Visit(NamedTuple):
    """One execution of an instruction, which may make several operations."""

    place: Position | str  # a site, for a model that stands in for a function
    moment: Moment
    number: int


class _Visits:
    """Counts one thread's."""

    def __init__(self) -> None:
        self._counts: Counter[object] = Counter()
        self._last: object = None
        self._opening: object = None

    def restart(self) -> None:
        self._counts.clear()

    def count(self, note: Note, place: Position | str, moment: Moment) -> _Visit:
        """It is a new one if it is elsewhere, or makes the first operation of the last again."""
        # Hooks give one expression several instructions.
        where = place if isinstance(place, str) else (id(place[0]), stacks.span(*place))
        key, operation = (where, moment), (note.site, note.action)
        if key != self._last or operation == self._opening:
            self._counts[key] += 1
            self._last, self._opening = key, operation
        return _Visit(place, moment, self._counts[key])


def script_of(notes: Sequence[Note], kept: Sequence[int], parameters: Collection[str]) -> Script:
    """`kept` are the indexes of the notes that are steps, or that other threads could notice."""
    steps = [index for index in kept if not notes[index].logged]
    cuts = [cut for each in (steps, kept) if len(cut := _cut(notes, each)) <= MAX_TURNS]
    visits = _visits(notes) if cuts else []
    orders = dict.fromkeys(_turns(notes, visits, cut) for cut in cuts)
    has_timers = any(note.seconds or note.delay for note in notes)
    return Script(tuple(orders), has_timers, _PYTEST_RUNS in sys.modules, tuple(parameters))


def _cut(notes: Sequence[Note], indexes: Sequence[int]) -> list[list[int]]:
    """The notes of each turn. What a thread was about to do at the end is a turn of its own."""
    turns: list[list[int]] = []
    for index in indexes:
        note = notes[index]
        is_apart = note.pending or note.action is Action.TIMEOUT or note.subject == _COLLECTION
        if is_apart or not turns or notes[turns[-1][0]].runner is not note.runner:
            turns.append([])
        turns[-1].append(index)
    return turns


def _visits(notes: Sequence[Note]) -> list[tuple[_Visit | None, _Visit]]:
    """For each note: the visit outside threading, queue or the like, and the innermost."""
    counters = {note.runner: (_Visits(), _Visits()) for note in notes}
    visits: list[tuple[_Visit | None, _Visit]] = []
    first_start = next((i for i, note in enumerate(notes) if note.action is Action.START), -2)
    for index, note in enumerate(notes):
        (outside, inside), places = counters[note.runner], note.places
        if index == first_start + 1:  # what a thread does alone is not all noted
            for each in counters[notes[0].runner]:
                each.restart()
        depth = len(places)
        while depth and is_plumbing(places[depth - 1][0].co_filename):
            depth -= 1
        if depth and depth == len(places):
            visit = outside.count(note, places[-1], _moment(note))
            visits.append((visit, visit))
            continue
        outer = None
        if depth:
            moment = _BY_CALLEE.get(places[depth][0].co_name, Moment.EVALUATE)
            outer = outside.count(note, places[depth - 1], moment)
        if places and not _is_modelled(places[-1], note):
            visits.append((outer, inside.count(note, places[-1], _moment(note))))
        else:
            visits.append((outer, inside.count(note, note.site, Moment.BEGIN)))
    return visits


def _is_modelled(place: Position, note: Note) -> bool:
    """A model may give way to the function's own body, whose hooks stay within one line."""
    code = place[0]
    first, last, _, _ = stacks.span(*place)
    name = f"{instrumenter.done.get(code.co_filename)}.{code.co_qualname}"
    return name in instrumenter.modelled and (first != last or "#" not in note.site)


def _moment(note: Note) -> Moment:
    match note.site.rpartition(":")[2].partition("#")[0]:
        case "context":
            return Moment.EXIT if note.action is Action.RELEASE else Moment.ENTER
        case "iterate" | "iterate_result":
            return Moment.ITERATE
    return Moment.WRITE if note.action is Action.WRITE else Moment.EVALUATE


def _turns(
    notes: Sequence[Note], visits: Sequence[tuple[_Visit | None, _Visit]], cut: list[list[int]]
) -> tuple[Turn, ...]:
    turns: list[Turn] = []
    previous: dict[object, _Visit | None] = {}
    for number, indexes in enumerate(cut):
        note = notes[indexes[0]]
        if note.pending:
            break
        thread, outer = note.runner, visits[indexes[-1]][0]
        following = next((t[0] for t in cut[number + 1 :] if notes[t[0]].runner is thread), None)
        stops: list[Spot | None] = [None]
        if following is not None:
            is_inside = outer is not None and visits[following][0] == outer
            if is_inside and note.action is Action.WAIT and previous.get(thread) == outer:
                continue  # it only wakes, which a real thread does by itself
            stops = _stops(notes[following], *visits[following], is_inside)
            last = next(i for i in range(following - 1, -1, -1) if notes[i].runner is thread)
            if stops[0] and (visit := visits[last][0]):
                stops.insert(1, replace(_spot(visit), is_after=True))
        wakes = (note.seconds or 0.0) * (note.action is Action.TIMEOUT)
        collects = note.subject == _COLLECTION
        if thread not in previous and (wakes or note.delay or collects):
            # It has yet to get there.
            arrival = _stops(note, *visits[indexes[0]], False)
            turns.append(Turn(thread.name, thread.label, tuple(arrival)))
        previous[thread] = outer
        turns.append(Turn(thread.name, thread.label, tuple(stops), wakes, note.delay, collects))
    if not turns or turns[0].thread != "0":
        turns.insert(0, Turn("0", "main"))
    return (*turns[:-1], replace(turns[-1], stops=(None,)))


def _stops(note: Note, outer: _Visit | None, inner: _Visit, is_inside: bool) -> list[Spot | None]:
    """Where to hold a thread whose next operation is this. It may be `inside` its outer call."""
    if note.action is Action.END:
        return [_END, None]
    if note.action is Action.TIMEOUT and not note.delay:
        return [None]
    if not is_inside:
        return [*dict.fromkeys(_spot(each) for each in (outer, inner) if each), None]
    if inner is outer:  # as between reading a value and testing it
        return [replace(_spot(inner), is_after=True), None, _spot(inner)]
    return [None, _spot(inner)] if isinstance(inner.place, str) else [_spot(inner), None]


def _spot(visit: _Visit) -> Spot:
    if isinstance(visit.place, str):
        _, function, callee, *_ = *visit.place.split(":"), "", ""
        name = callee.partition("(")[0] if "(" in callee else ""
        return Spot(function, visit.moment, name, visit=visit.number)
    code = visit.place[0]
    line, _, start, end = stacks.span(*visit.place)
    source, offset = line_of(code, line).strip(), line - code.co_firstlineno
    return Spot(code.co_qualname, visit.moment, source, offset, (start, end), visit.number)
