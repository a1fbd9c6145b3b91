"""Records a run for people: each step and shared access, with its stack and its value."""

from collections import defaultdict
from functools import cache
from types import CellType, CodeType
from typing import Any

from everypath.languages.python.heap import kinds, stacks
from everypath.languages.python.heap.flags import Unobserved
from everypath.languages.python.heap.reprs import MISSING, show, stored_attribute
from everypath.languages.python.heap.stacks import Position
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.observers.notes import Note
from everypath.languages.python.observers.scripts import script_of
from everypath.languages.python.observers.variables import Variables, variables_here
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.clock import SECOND
from everypath.languages.python.runtime.operations import (
    Operation,
    Rewriting,
    Wait,
)
from everypath.languages.python.runtime.race_places import TARGET
from everypath.languages.python.runtime.threads import ThreadState
from everypath.model import traces
from everypath.model.accesses import SIZE, WHOLE, Access, conflict, writes_seen
from everypath.model.traces import HANDLES, Action, Frame, TraceEvent

MAX_LOGGED_NOTES = 20_000
LONGEST_FOR_SIZE = 30
_ABSENT = "(absent)"


class Tracer:
    def __init__(self, with_variables: bool) -> None:
        self._with_variables = with_variables
        self._variables: dict[ThreadState, Variables] = {}
        self._last_to_arrive: ThreadState | None = None
        self.notes: list[Note] = []
        self.waits: list[traces.Wait] = []
        self.task_labels: list[str] = []
        self._task_columns: dict[int, int] = {}
        self._columns: dict[ThreadState, int] = {}
        self._worked: dict[ThreadState, int] = {}
        self._places: dict[ThreadState, list[Position]] = {}
        # The functions of threading, queue or the like in which a signal's handler deadlocked.
        self._opened: list[CodeType] = []
        # A write's value can be read only after the write, so at the next hook.
        self._unread: tuple[Note, tuple[Any, ...]] | None = None

    def arrive(self, thread: ThreadState, places: list[Position] | None = None) -> None:
        self.settle()
        self._places[thread] = places or stacks.positions()
        self._last_to_arrive = thread
        if self._with_variables:
            self._variables[thread] = variables_here()

    def perform(
        self, thread: ThreadState, operation: Operation, step: int | None, early: bool = False
    ) -> None:
        # Other threads may have changed its objects since it arrived.
        if self._with_variables and thread is not self._last_to_arrive:
            self._variables[thread] = variables_here()
        self._note(thread, operation, step, early)

    def access(self, thread: ThreadState, operation: Operation) -> None:
        if self._is_full():
            self.settle()
        else:
            self.arrive(thread)
            self._note(thread, operation, None)

    def _is_full(self) -> bool:
        """From here on only steps are noted."""
        return len(self.notes) > MAX_LOGGED_NOTES

    def switch_task(self, thread: ThreadState, task: tuple[int, str] | None) -> None:
        """An asyncio task gets a column of its own."""
        if task is None:
            self._columns.pop(thread, None)
            return
        number, label = task
        if number not in self._task_columns:
            self.task_labels.append(f"task {len(self.task_labels) + 1} ({label})")
            self._task_columns[number] = -len(self.task_labels)
        self._columns[thread] = self._task_columns[number]

    def settle(self) -> None:
        if self._unread:
            note, arguments = self._unread
            self._unread = None
            note.value = _value(note.accesses, arguments)
            if note.action is Action.WRITE and note.value == _ABSENT:
                note.value = ""

    def _note(
        self, thread: ThreadState, operation: Operation, step: int | None, early: bool = False
    ) -> None:
        """The thread is about to perform the operation."""
        logged = step is None and operation.action is None
        places = self._places[thread]
        if logged and (self._is_full() or stacks.is_in_event_loop(places)):
            return
        accesses = operation.accesses()
        writes = any(access[2] for access in accesses)
        writes |= type(operation.footprint) is Rewriting
        action = operation.action or (Action.WRITE if writes else Action.READ)
        if isinstance(operation, Wait) and operation.timer and not operation.is_enabled():
            action = Action.TIMEOUT
        column = self._columns.get(thread, thread.number)
        note = Note(column, action, accesses, places, step, thread, operation.site, logged, early)
        if operation.timer:
            note.seconds = operation.timer.duration / SECOND
        elif action is Action.TIMEOUT:
            note.delay = (thread.worked - self._worked.get(thread, 0)) / SECOND
        self._worked[thread] = thread.worked
        note.variables = self._variables.get(thread, ())
        if operation.site.startswith(TARGET) and len(places) == 1:
            note.subject = operation.site.removeprefix(TARGET)
        self.notes.append(note)
        if operation.action is None:
            self._unread = note, operation.arguments
            if not writes:
                self.settle()
            if _asks_for_key(operation) and note.value != _ABSENT:
                note.value = "(present)"

    def describe(self, subject: str = "", value: str = "") -> int:
        note = self.notes[-1]
        note.subject, note.value = subject or note.subject, value
        return len(self.notes) - 1

    def close(self, threads: list[ThreadState], steps: int, deadlocked: bool) -> None:
        self.settle()
        pending = [(thread, thread.pending) for thread in threads if thread.pending]
        for index, (thread, operation) in enumerate(pending, steps):
            self._note(thread, operation, index)
            self._unread = None
            self.notes[-1].pending, self.notes[-1].value = True, ""
            if deadlocked and isinstance(operation, Wait):
                self.waits.append(self._wait(thread, operation))

    def _wait(self, thread: ThreadState, operation: Wait) -> traces.Wait:
        places = self._places[thread]
        holder, since = operation.waitable.holder()
        with Unpatched():
            if holder == thread.number and since >= 0:
                self._open_if_reentered(since, places)
            return traces.Wait(
                thread.number,
                operation.waitable.awaited(stacks.subject(places, self._opened)),
                stacks.stack(places, self._opened),
                holder,
                stacks.stack(self.notes[since].places, self._opened) if since >= 0 else (),
            )

    def _open_if_reentered(self, taken: int, waiting: list[Position]) -> None:
        """A thread waits for a lock that it took in that note."""
        for note in self.notes[taken:]:
            depth = len(note.places)
            if note.subject.startswith(HANDLES) and waiting[:depth] == note.places:
                ends = self.notes[taken].places, waiting[depth:]
                self._opened += filter(None, map(stacks.entry_to_plumbing, ends))

    def events(self, threads: int) -> list[TraceEvent]:
        """The steps, and the logged accesses that conflict with another thread's."""
        touching: dict[int, dict[Access, set[int]]] = defaultdict(lambda: defaultdict(set))
        for note in self.notes:
            for access in note.accesses:
                touching[access[0]][access].add(note.thread)

        @cache
        def is_shared(access: Access, thread: int) -> bool:
            others = touching[access[0]].items()
            return conflict([access], [other for other, by in others if by != {thread}])

        kept = [
            index
            for index, note in enumerate(self.notes)
            if note.step is not None or note.thread or not stacks.is_for_pytest(note.places)
            if not note.logged or any(is_shared(access, note.thread) for access in note.accesses)
        ]
        if trace := current.run.record.trace:
            trace.script = script_of(self.notes, kept, current.run.parameter_names)
        numbers: dict[int | None, int] = {index: number for number, index in enumerate(kept)}
        # Once logged accesses go unnoted, the write that a read saw may be among them.
        writes = list(writes_seen(note.accesses for note in self.notes[:MAX_LOGGED_NOTES]))
        saw = {
            index: numbers.get(write)
            for index, (note, write) in enumerate(zip(self.notes, writes, strict=False))
            if note.action is Action.READ and not note.pending
        }
        # By its places, of which a long trace has few.
        spelt: dict[tuple[tuple[int, int], ...], tuple[str, tuple[Frame, ...]]] = {}

        def spell(places: list[Position]) -> tuple[str, tuple[Frame, ...]]:
            key = tuple([(id(code), offset) for code, offset in places])
            if key not in spelt:
                spelt[key] = (
                    stacks.subject(places, self._opened),
                    stacks.stack(places, self._opened),
                )
            return spelt[key]

        return [
            TraceEvent(
                note.thread if note.thread >= 0 else threads - note.thread - 1,
                note.action,
                note.subject or subject,
                note.value,
                stack,
                note.step,
                note.accesses[0][0] if note.accesses else None,
                note.early,
                note.pending,
                saw.get(index),
                note.variables,
            )
            for index in kept
            for note in [self.notes[index]]
            for subject, stack in [spell(note.places)]
        ]


def _asks_for_key(operation: Operation) -> bool:
    """Whether it is `key in mapping`, which does not read the key's value."""
    is_test = operation.site.rpartition(":")[2].startswith("in#")
    return is_test and kinds.traits_of(operation.arguments[0]).kind == kinds.DICT


def _value(accesses: tuple[Access, ...], arguments: tuple[Any, ...]) -> str:
    """A footprint's arguments are the object, and then the key or name if it has one."""
    if not arguments or not accesses:
        return ""
    owner, part = arguments[0], accesses[0][1]
    with Unobserved():
        if type(owner) is CellType:
            return show(owner.cell_contents) if owner != CellType() else _ABSENT
        traits = kinds.traits_of(owner)
        is_container = kinds.LIST <= traits.kind <= kinds.BUFFER
        if is_container and part is SIZE and len(show(owner)) > LONGEST_FOR_SIZE:
            return f"{traits.base.__len__(owner)} items"
        if len(arguments) < 2 or part is WHOLE or part is SIZE:
            return show(owner) if is_container else ""
        return _part(owner, arguments[1])


def _part(owner: Any, key: Any) -> str:
    traits = kinds.traits_of(owner)
    if traits.kind == kinds.LIST and type(key) is int:
        return show(list.__getitem__(owner, key)) if -len(owner) <= key < len(owner) else _ABSENT
    if traits.kind == kinds.SET:
        return show(owner)
    if traits.kind == kinds.DICT and dict.__contains__(owner, key):
        return show(dict.get(owner, key))
    value = stored_attribute(owner, key) if type(key) is str else MISSING
    return _ABSENT if value is MISSING else show(value)
