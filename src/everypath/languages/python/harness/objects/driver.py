"""The test of a class: makes the calls of the plan's scenario, and records what they do."""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextvars import copy_context
from functools import partial
from itertools import count
from sys import _getframe

from everypath.languages.python.harness.objects import prelude
from everypath.languages.python.harness.objects.footprints import CallWatcher
from everypath.languages.python.harness.objects.operations import classes_of, operations_of
from everypath.languages.python.harness.objects.publication import Publications
from everypath.languages.python.harness.objects.results import Describer, Raising, reader_of
from everypath.languages.python.harness.objects.subjects import Subject
from everypath.languages.python.heap import identity, stacks
from everypath.languages.python.heap.flags import RunAborted, Unobserved, inherited, rebound
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.memory.accesses import hooked
from everypath.languages.python.runtime import current, faults
from everypath.languages.python.runtime.gil_marks import may_switch_here
from everypath.languages.python.runtime.operations import Operation, fixed
from everypath.languages.python.states import walks
from everypath.languages.python.states.objects import ObjectSurvey
from everypath.languages.python.states.openings import Opening
from everypath.languages.python.sync import claims
from everypath.languages.python.world.fresh_names import ONLY_A_NAME
from everypath.model.accesses import Access, Site
from everypath.model.limits import LimitKind
from everypath.model.runs import Ending
from everypath.model.scenarios import (
    LISTING,
    REAL_TIME,
    VARIED,
    WATCHING,
    History,
    Outcome,
    Request,
    Scenario,
)
from everypath.model.targets import Target
from everypath.model.traces import Action

_SITE: Site = "the scenario"
_CALL: Site = "check:scenario:a call begins"
_RETURN: Site = "check:scenario:a call returns"
_LONGEST_ERROR = 120
# In nanoseconds: how much later a varied run begins, and how long it takes to read the clock.
_SHIFT, _READING = 100_003_456_789_123, 7_919


def test_of(target: Target, factory: Callable[..., object] | None) -> Callable[[], None]:
    subject = Subject(target, factory)
    methods = target.scenarios.methods if isinstance(target.scenarios, Request) else ()
    walks.prepare(is_shared=False)
    return lambda: _Driver(subject).drive(methods)


class _Driver:
    def __init__(self, subject: Subject) -> None:
        run = self._run = current.run
        self._subject = subject
        self._scenario = run.plan.scenario or Scenario()
        self._calls = self._scenario.calls
        self._history = run.record.history = History()
        self._results: dict[int, object] = {}
        self._events = count()
        self._context = copy_context()
        self._is_varied = run.is_on(VARIED)
        # The object on whose parts calls and returns conflict.
        self._real_time = run.is_on(REAL_TIME) and identity.next_number()
        self._watcher: CallWatcher | None = None
        self._started = 0
        self._hides_state = False
        self._publications: Publications | None = None
        prelude.called.clear()

    def drive(self, methods: Sequence[str]) -> None:
        run, scenario = self._run, self._scenario
        if self._is_varied:
            run.spend(_SHIFT)
            run.clock.reading_length = _READING
            # These take the addresses that the object and its parts would have got.
            each_size = 8 * (1 + run.plan.seed % 4)
            self._ballast = [bytes(size) for size in range(1, 256, 16) for _ in range(each_size)]
        self._object = hooked(self._subject.make, _SITE)()
        if run.is_on(LISTING):
            with Unpatched():
                found = operations_of(self._object, methods, self._subject.home)
                self._history.operations = tuple(found)
                self._history.names = tuple(object.__dir__(self._object))
                self._history.classes = tuple(classes_of(self._object))
        self._open()
        if self._is_varied:
            self._together([range(len(self._calls))])
        else:
            self._call_each(range(len(scenario.first)))
            if scenario.threads:
                self._publications = Publications(run, self._object)
                self._together(scenario.positions)
            self._call_each(range(len(self._calls) - len(scenario.last), len(self._calls)))
        run.stop(Ending.COMPLETE)  # the object's own threads may never end

    def _open(self) -> None:
        run = self._run
        run.once_over.append(self._close)
        run.before_operation.append(self._note_own)
        run.watches_alone = True
        run.set_alone(run.alone)
        self._opening = Opening(run.record)
        if run.is_on(WATCHING) or self._subject.has_opaque_parts:
            made = self._survey()
        self._opening.is_over = True
        if run.is_on(WATCHING):
            self._subject.has_opaque_parts |= made.has_opaque_parts
            with Unobserved():
                self._watcher = CallWatcher(run, made)
            claims.let_threads_run()

    def _together(self, positions: Sequence[range]) -> None:
        threads = [
            threading.Thread(target=partial(self._call_each, each, at), name=f"thread {at + 1}")
            for at, each in enumerate(positions)
        ]
        for thread in threads:
            self._started += 1
            thread.start()
        for thread in threads:
            thread.join()

    def _call_each(self, positions: Iterable[int], thread: int | None = None) -> None:
        for position in positions:
            function = self._subject.function(self._calls[position])
            if self._watcher and position == len(self._calls) - 1:
                self._watcher.begin(self._survey() if position else None)
            outcome = self._history.outcomes[position] = Outcome(self._mark(_CALL, thread))
            if publications := thread is not None and self._publications:
                publications.begin(position)
            self._results[position] = self._result(function, outcome)
            if publications:
                publications.end(position, self._results[position])
            outcome.ended = self._mark(_RETURN, thread)
        if self._has_other_context():
            self._history.knows_its_thread = self._hides_state = True

    def _result(self, function: Callable[[object], object], outcome: Outcome) -> object:
        run = self._run
        locks = len(run.thread.locks_held)
        try:
            result = hooked(function, _SITE)(self._object)
            outcome.is_context = type(result).__name__ == "_GeneratorContextManager"
            if reader := reader_of(result, self._object):
                outcome.reader = reader
                return hooked(self._subject.names[reader], _SITE)(result)
        except RunAborted:
            raise
        except BaseException as error:
            run.check_recursion(error)
            run.check_export(error)
            if faults.is_ours(error):
                raise
            if len(run.thread.locks_held) > locks:
                name = getattr(function, "__name__", "")
                run.note(
                    LimitKind.SKIPPED, f"{name} raises and leaves a lock held, so later calls wait"
                )
            if run.record.trace or len(self._calls) == 1:
                with Unpatched():
                    fault = faults.fault_of(error, 0)
                    place = fault.signature.partition(" at ")[2]
                    outcome.error = fault.message.partition("\n")[0][:_LONGEST_ERROR]
                    outcome.error += f" (at {place})" * (not place.startswith(("<", ":")))
                    if run.record.trace:
                        outcome.raised = faults.raised_of(error, run.thread.number)
            return Raising(type(error).__name__)
        return result

    def _mark(self, site: Site, thread: int | None) -> tuple[int, int]:
        """A step, so that another thread's whole call can come before or after it."""
        run = self._run
        if thread is not None:
            accesses: list[Access] = []
            if self._real_time:
                numbers = [thread] if site is _RETURN else range(len(self._scenario.threads))
                accesses = [(self._real_time, each, site is _RETURN) for each in numbers]
            if site is _CALL:
                may_switch_here()
            run.hidden_step(fixed(site, Action.READ, *accesses))
        return next(self._events), run.thread.last_step

    def _note_own(self, operation: Operation) -> None:
        """A log record's thread changes nothing but that record."""
        if operation.site.startswith(("threading:local", "threading:current_thread")):
            self._history.asks_for_thread = True
            frame = stacks.shown_frame(_getframe())
            if not (frame and stacks.package_in_run(frame.f_code.co_filename) == "logging"):
                self._history.knows_its_thread = True

    def _has_other_context(self) -> bool:
        """Whether the thread has set a context variable, which no other thread sees."""
        now, before = copy_context(), self._context
        return any(each not in before or before[each] is not now[each] for each in now)

    def _survey(self) -> ObjectSurvey:
        with Unobserved():
            return ObjectSurvey(self._run, self._opening, self._object)

    def _close(self) -> None:
        run, history = self._run, self._history
        # Or the object would die in a cycle.
        run.once_over = [each for each in run.once_over if each != self._close]
        run.before_operation.remove(self._note_own)
        history.has_own_threads = len(run.threads) > 1 + self._started
        if run.record.trace:
            history.making, history.imports = self._subject.making, tuple(self._subject.imports)
        history.reads_clock = run.clock.is_read
        history.is_random = ONLY_A_NAME in run.record.trusted or any(
            limit.kind is LimitKind.RANDOM for limit in run.record.limits
        )
        publications, self._publications = self._publications, None
        history.watched = len(rebound) + len(inherited)
        if run.record.ending is not Ending.COMPLETE:
            return
        with Unobserved():
            describer = Describer(self._object)
            for position, result in sorted(self._results.items()):
                history.outcomes[position].value = describer.value(result)
            if publications:
                publications.close()
                for position, value in publications.half_made.items():
                    if value != Describer(self._object).value(self._results[position]):
                        history.outcomes[position].early = value
            is_wanted = self._watcher or not run.record.faults
            if is_wanted and not history.has_own_threads:
                after = self._survey()
                if after.key and not self._hides_state:
                    history.state = after.key + repr(prelude.times_called()).encode()
                if self._watcher and not history.knows_its_thread:
                    history.footprint = self._watcher.footprint(after)
