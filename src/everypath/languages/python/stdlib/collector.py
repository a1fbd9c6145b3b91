"""The cycle collector, which may run the finalisers of garbage in any thread, at any later time.

The real one is off. A collection is offered only as far as runs have shown that it matters:

1. Each run ends with one. If a finaliser then touches anything but its own object, `_WATCHING`
   makes later runs keep all their accesses.
2. An access that conflicts with a finaliser's makes its site a *point*. Before each access there, a
   collection is a choice if there is garbage. One at any other time commutes with what follows it.
3. Among threads, `_LOOKING` looks for garbage before every step too. Once there is some,
   `_ANYWHERE` offers a collection at all those places, for a bystander may hold a lock as well.
   The garbage may be another thread's to make, so a collection waits for it, and races with more.

Garbage stays garbage unless it is collected or seen weakly. So the looks of `_LOOKING` are put off
until one of those, or the end of the run. Only if there is any then are they made at each step.
"""

import gc
import sys
from collections.abc import Callable, Sequence
from functools import partial
from types import CoroutineType, FrameType, FunctionType, GeneratorType
from typing import Any

from everypath.languages.python.heap import garbage, identity, kinds, stacks
from everypath.languages.python.heap.flags import RunAborted, live, preexisting, rebound
from everypath.languages.python.heap.kinds import class_mro, class_namespace
from everypath.languages.python.memory import deaths, drops, interpreter_records
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.memory.garbage_makers import Looks
from everypath.languages.python.memory.histories import History
from everypath.languages.python.memory.native_calls import STORING
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current, safepoints, unraisable
from everypath.languages.python.runtime.carriers import REAL_THREADS
from everypath.languages.python.runtime.operations import Operation, fixed
from everypath.languages.python.runtime.resources import Resource
from everypath.languages.python.runtime.threads import THREAD_END, ThreadState
from everypath.languages.python.world.network import owners
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.runs import Ending
from everypath.model.states import UNGUIDABLE
from everypath.model.traces import Action

_WATCHING: Site = deaths.COLLECTED
_LOOKING: Site = "gc:collect:garbage among threads"
_ANYWHERE: Site = "gc:collect:in any thread"
_COLLECTION: Site = "gc:collect:a collection"
_NEW_GARBAGE: Site = "gc:collect:new garbage"
# Is among the rebound names once looks may no longer be put off.
_AT_EACH_STEP = "<garbage at some step>"
# Likewise once a run that was stopped has left garbage that matters.
_AT_A_STOP = "<garbage at a stop>"
_CHOSEN = "a run of the garbage collector"
_ONCE = "that the collector need run only once in a run, and take all the garbage in one order"

# Hashes of the points in runs where the garbage was found to be as it had been.
_unchanged_at: set[int] = set()
_MOST_PLACES = 200_000
_MOST_SEARCHES = 20


def _point(site: Site) -> Site:
    return f"gc:collect:before {site}"


def _make_point(site: Site, was_alone: bool) -> None:
    current.run.turn_on(_point(site))
    if not was_alone:
        current.run.turn_on(_LOOKING)


class _Garbage(Resource):
    """Ready when a collection could start, and would run a finaliser."""

    follows_last_write = False

    def __init__(self, _module: object) -> None:
        super().__init__(identity.next_number(), "is enabled")
        self.is_enabled = _starts_enabled
        self.finalisable: set[int] = set()

    def is_ready(self) -> bool:
        return self.is_enabled and bool(self.finalisable and gc.get_threshold()[0])

    def collecting(self) -> Sequence[Access]:
        return (self.number, WHOLE, False), *deaths.accesses_of(self.finalisable)


class _Collector:
    def __init__(self) -> None:
        self._history = History()  # since the run last was alone and without garbage
        self._trail = 0  # a hash of the operations so far, and of the sites that are racy
        # What finalisers touched, by the number of the attributes of the object that died, or 0.
        self._finalising: dict[int, set[Access]] = {}
        self._collecting: ThreadState | None = None
        # The thread that chose this run's one collection.
        self._chooser: ThreadState | None = None
        self._has_collected = self._had_garbage = False
        self._references = 0  # weak ones that may call back, as of the last operation
        self._puts_off = self._owes_look = False
        self._looks: Looks | None = None
        # What survived a collection is in the oldest generation.
        self.has_old_objects = False
        self.searches = 0  # for garbage
        self.sees_classes = False  # the program can tell when one is collected
        # By thread: where its last operation was, and whether it passed a safepoint since a point.
        self._places: dict[ThreadState, safepoints.Place | None] = {}
        self._passed: set[ThreadState] = set()

    def watch(self) -> None:
        run = current.run
        self._looks = Looks()
        self._puts_off = not (run.is_on(_ANYWHERE) or _AT_EACH_STEP in rebound)
        self._trail = hash((run.plan.racy, self._puts_off))
        run.before_operation.append(self._before)
        run.once_alone.append(self._once_alone)
        run.once_over.append(self.catch_up)

    def _before(self, operation: Operation) -> None:
        run = current.run
        me, site = run.thread, operation.site
        self._trail = hash((self._trail, me.number, site))
        if me is self._collecting:
            if self._has_collected:
                run.record.trusted.add(_ONCE)
            # Nothing else can reach an object that is being finalised.
            if not (operation.arguments and gc.is_finalized(operation.arguments[0])):
                self._finalising.setdefault(_dying(), set()).update(operation.accesses())
        elif not run.over and run.is_on(_WATCHING) and site not in (_COLLECTION, _NEW_GARBAGE):
            before, self._references = self._references, deaths.references_that_may_call_back()
            if self._references < before:
                self._history.note_death()
            is_step = bool(operation.action) or run.is_step(site)
            is_point = run.is_on(_point(site))
            is_looking = not run.alone and run.is_on(_LOOKING)
            if is_looking and operation.footprint is tuple and not operation.action:
                self._before_weak_look(is_step=is_step)
            may_stop = self._may_stop(me, is_call=bool(operation.action))
            if may_stop and (is_point or (is_step and is_looking)):
                self._passed.discard(me)
                if is_point or not self._puts_off:
                    self._offer(site)
                else:
                    self._owes_look = True
                    run.teach(UNGUIDABLE)
            self._history.add(site, operation.accesses())

    def _before_weak_look(self, *, is_step: bool) -> None:
        if is_step and self._puts_off:  # other threads may make garbage before the look itself
            _look_at_each_step()
        if is_step and self._looks:
            self._looks.is_thorough = True
        self.catch_up()

    def catch_up(self) -> None:
        """Make the one look that stands for all those that were put off."""
        if self._looks and self._looks.is_behind:
            self._looks.is_behind = False
            if _finalisable(sweeps=False) - _Garbage.of(gc).finalisable:
                self._looks.repeat()
        if self._owes_look:
            self._owes_look = False
            if _finalisable(sweeps=False):
                _look_at_each_step()

    def _may_stop(self, me: ThreadState, *, is_call: bool) -> bool:
        place = safepoints.here()
        if is_call or safepoints.lies_between(self._places.get(me), place):
            self._passed.add(me)
        self._places[me] = None if is_call else place
        return me in self._passed and not me.atomic_depth

    def _offer(self, site: Site) -> None:
        run, state = current.run, _Garbage.of(gc)
        me = run.thread
        if self._chooser is me or (self._chooser and run.alone):
            return
        new = self._look_if_due(site, state)
        if not run.alone:  # no access stands for the making of garbage
            run.teach(UNGUIDABLE)
        if run.alone:
            if not state.finalisable:
                self._history = History()
            elif state.is_ready() and run.choose(2):
                self._chooser = me
                run.show_choice(_COLLECTION, _CHOSEN)
                self._collect_now()
        elif run.is_on(_ANYWHERE):
            if new:
                run.step(fixed(_NEW_GARBAGE, Action.WRITE, (state.number, me.number, True)))
                run.describe("garbage in a cycle")
            may_come = state.is_ready() or run.may_others_go_on()
            is_free = not (self._chooser or self._collecting)
            if may_come and is_free and run.choose(2, is_sampled=state.is_ready()):
                self._chooser = me
                run.wait_or_abandon(_COLLECTION, state, state.collecting)
                run.describe(_CHOSEN)
                self._collect_now()
        elif new and not _is_end_of_test(site):
            run.turn_on(_ANYWHERE)
            # The collector keeps its lists on the C stack, which a greenlet's switch moves.
            run.turn_on(REAL_THREADS)

    def _look_if_due(self, site: Site, state: _Garbage) -> bool:
        assert self._looks
        identity.sweep()  # even with no look, since it decides when objects die
        is_due = current.run.alone or current.run.is_on(_point(site)) or self._looks.is_due(site)
        is_new = self._find_new(state, is_behind=self._looks.is_behind) if is_due else None
        self._looks.note(site, is_new=is_new)
        return bool(is_new)

    def _find_new(self, state: _Garbage, *, is_behind: bool) -> bool:
        """Looking takes a millisecond or more, and most of a run repeats an earlier one."""
        run = current.run
        place = hash((self._trail, *run.record.choices, *run.inputs.values.items()))
        if place in _unchanged_at and not is_behind:
            return False
        before, state.finalisable = state.finalisable, _finalisable()
        if state.finalisable == before and len(_unchanged_at) < _MOST_PLACES:
            _unchanged_at.add(place)
        return bool(state.finalisable - before)

    def _collect_now(self) -> None:
        if len(_Garbage.of(gc).finalisable) > 1:
            current.run.rest_on(_ONCE)
        self.collect(_collect_exactly)
        self._has_collected = True

    def collect(self, collection: Callable[[], int]) -> int:
        """Note what the finalisers touch."""
        run = current.run
        if self._collecting:
            return 0
        self.catch_up()
        if self._before not in run.before_operation:
            run.before_operation.append(self._before)
        self._collecting, was_watching, hook = run.thread, live.watching, sys.unraisablehook
        was_alone, was_over = run.alone, run.over
        live.watching = self.has_old_objects = True
        ours = hook if hook is unraisable.report else partial(_unless_aborted, hook)
        sys.unraisablehook = ours
        try:
            count = collection()
            owners.after_collection()
        finally:
            self._collecting = None
            if sys.unraisablehook is ours:
                sys.unraisablehook = hook
            if run.over or (was_alone and run.alone):
                live.watching = was_watching and not run.over
        if run.over and not was_over:  # a finaliser cannot raise
            raise RunAborted
        return count

    def learn(self) -> None:
        """Make points of the sites whose accesses conflict with the finalisers'."""
        run = current.run
        if self._finalising and self.is_left_by_a_stop():
            self._finalising.clear()
        if self._finalising and run.turn_on(_WATCHING):
            for site, was_alone in self._history.conflicts(self._finalising):
                _make_point(site, was_alone)
        if not self._chooser:  # an early collection may yet conflict with what comes
            self._finalising.clear()

    def look_at_the_stop(self) -> None:
        if current.run.record.ending is Ending.STOPPED:
            self.searches += 1
            self._had_garbage = bool(_finalisable(sweeps=False))

    def is_left_by_a_stop(self) -> bool:
        """Whether the garbage comes only from unwinding, such as an unclosed event loop."""
        run = current.run
        if not (run.over and run.record.ending is Ending.STOPPED) or self._chooser:
            return False
        if _AT_A_STOP not in rebound:
            rebound.add(_AT_A_STOP)
            run.must_repeat = True
        return not self._had_garbage

    def try_earlier(self) -> None:
        """A finaliser has been forestalled. To see what it touches, collect just before that."""
        if current.run.turn_on(_WATCHING) and self._history.last:
            _make_point(*self._history.last)

    def try_before_deaths(self) -> None:
        """A weak container takes its callbacks with it, whenever it dies."""
        self.try_earlier()
        for place in self._history.before_deaths:
            _make_point(*place)

    def _once_alone(self) -> None:
        """Garbage stays garbage. So if there is none now, there was none to collect so far."""
        self.catch_up()
        if not self._chooser and not _finalisable():
            self._history = History()


def _look_at_each_step() -> None:
    rebound.add(_AT_EACH_STEP)
    current.run.must_repeat = True


def _is_end_of_test(site: Site) -> bool:
    run = current.run
    is_last = all(each.daemon or each.done for each in run.threads[1:])
    return is_last and run.thread is run.main and site == THREAD_END


def _dying() -> int:
    """The number of the attributes of the object that is being finalised, or 0.

    A stream's finaliser is C code, which calls its `close`.
    """
    frame: FrameType | None = sys._getframe()
    outermost = None
    while frame and frame.f_code is not _Collector.collect.__code__:
        outermost = outermost if stacks.is_ours(frame.f_code) else frame
        frame = frame.f_back
    if (
        outermost
        and outermost.f_code.co_name in ("__del__", "close")
        and outermost.f_code.co_argcount
    ):
        value = outermost.f_locals.get(outermost.f_code.co_varnames[0])
        return identity.namespace_number(value) if gc.is_finalized(value) else 0
    return 0


def _unless_aborted(hook: Callable[[Any], object], details: Any) -> None:
    if details.exc_type is not RunAborted:
        hook(details)


def _unreachable() -> dict[int, object]:
    if current.run.observer:
        current.run.observer.settle()  # it holds the last thing written
    if _collector.sees_classes:
        kinds.forget_classes(preexisting)
    identity.sweep()
    _collector.searches += 1
    return garbage.unreachable(identity.held, deaths.held)


def _finalisable(*, sweeps: bool = True) -> set[int]:
    """The ids of the garbage whose collection the program could notice."""
    found = _unreachable() if sweeps else garbage.unreachable(identity.held, deaths.held)
    return {key for key, value in found.items() if _is_finalisable(value)}


def _is_finalisable(value: Any) -> bool:
    cls = type(value)
    if cls is GeneratorType or cls is CoroutineType:
        return bool(value.gi_suspended if cls is GeneratorType else value.cr_suspended)
    if deaths.accesses_of([id(value)]):
        return True
    methods = [class_namespace(each).get("__del__") for each in class_mro(cls)[:-1]]
    return FunctionType in map(type, methods) and not gc.is_finalized(value)


def _collect_exactly() -> int:
    keys = set(_unreachable())
    deaths.release(keys)
    count = identity.collect_garbage(keys)
    _Garbage.of(gc).finalisable = set()
    return count


_collector = _Collector()
_starts_enabled = True


def take_over() -> None:
    """Turn the real collector off. The test's imports or fixtures may have done so already."""
    global _starts_enabled
    _starts_enabled = gc.isenabled()
    gc.disable()


def begin_run() -> None:
    global _collector
    if _collector.searches or current.run.is_on(_WATCHING) or current.run.is_on(drops.COUNTING):
        gc.freeze()  # so that looking for garbage costs no more as the search grows
    _collector, run = _Collector(), current.run
    deaths.forget_all()
    if _AT_A_STOP in rebound:
        run.once_over.append(_collector.look_at_the_stop)
    if run.is_on(_WATCHING):
        run.track_deaths()
        run.watches_alone = live.watching = True
        _collector.watch()


def end_test() -> None:
    """The interpreter would collect the test's garbage in the end, and a finaliser may raise."""
    if current.run.is_on(unraisable.COLLECTS_AT_END):
        _collect(_COLLECTION, gc.collect)


def end_run() -> None:
    """The run is over. Collect its garbage while objects still have their numbers."""
    run = current.run
    identity.sweep()
    identity.let_go()
    run.alone = False  # so that a global that a finaliser assigns is watched from now on
    before = deaths.with_callbacks()
    is_full = run.is_on(_WATCHING) or _collector.has_old_objects
    _collector.collect(partial(gc.collect, 2 if is_full else 0))
    if run.record.faults and not run.options.keep_going:
        return  # most of that was left by the run's sudden end, and the search ends here too
    _collector.learn()
    # Their references may have gone with the test's variables.
    if deaths.with_callbacks() < before and not _collector.is_left_by_a_stop():
        _collector.try_before_deaths()


def before_revival() -> None:
    """Objects are about to be taken from weak references that no hook sees."""
    deaths.let_die()
    _collector.catch_up()
    if not current.run.over and _finalisable():
        _collector.try_earlier()


def before_look(site: Site, key: int) -> None:
    """A look may bring garbage back for good. That is checked in the search's first run."""
    run = current.run
    _collector.catch_up()
    plan = run.plan
    is_first = not (plan.prefix or plan.choices or plan.schedule or plan.policy or run.over)
    if is_first and _collector.searches < _MOST_SEARCHES and key in _unreachable():
        run.turn_on(_WATCHING)
        _make_point(site, run.alone)


@models("<class>", "__subclasses__")
def _subclasses(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A class holds its subclasses weakly, and each of them is a cycle."""
    if not args and (made := _watch_subclasses(method())):
        current.run.track_deaths()
        _collector.sees_classes = True
        if "t" in sys.abiflags:  # there a class's references are not counted
            current.run.rest_on("that no class is collected before __subclasses__() lists it")
        for key in made:
            before_look(site, key)
        if live.watching:
            observe(site, tuple, [(number, WHOLE, False) for number in made.values()])
    return interpreter_records.subclasses(site, method, *args, **kwargs)


def _watch_subclasses(classes: list[type]) -> dict[int, int]:
    """By id: the locations of those that the run made."""
    made = [each for each in classes if id(each) not in preexisting]
    return {id(each): deaths.weak_location(each, is_look=True) for each in made}


@models("builtins.object", "__new__")
def _allocate(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """As `copy` does, with no call of the class."""
    made = STORING(site, function, *args, **kwargs)
    if type(kinds.traits_of(made).member("__del__")) is FunctionType:
        current.run.track_deaths()
    deaths.note_birth(made)
    return made


@models("gc", "collect")
def _collect(_site: Site, _function: Any, /, generation: int = 2) -> int:
    def collection() -> int:
        count = _collect_exactly() if current.run.tracks_deaths else 0
        kinds.forget_classes(preexisting)
        deaths.release_all()
        return count + identity.collect_cycles(generation)

    if current.run.observer:
        current.run.observer.settle()  # it holds the last thing written
    deaths.let_die()
    count = _collector.collect(collection)
    if not current.run.alone:
        deaths.hold_all()
    _collector.learn()
    return count


@models("gc", "enable disable")
def _switch(site: Site, function: Any, /) -> None:
    state = _Garbage.of(gc)
    state.change(site)
    state.is_enabled = function.__name__ == "enable"


@models("gc", "isenabled")
def _is_enabled(site: Site, _function: Any, /) -> bool:
    state = _Garbage.of(gc)
    state.read(site)
    return state.is_enabled
