"""ThreadPoolExecutor. Its workers are ordinary threads, started and reused as in the real pool.

The real pool counts idle workers to decide whether to start another, and can miscount. Where that
can matter (see `pool_sizes`), the model keeps the same count in the same steps until it is full.

A pool that is dropped stops its workers. Here they stay until the exit, so the model gives up
wherever the program could tell: if it tracks deaths, or asks after a worker of an open pool.
"""

import sys
import threading
from collections import deque
from collections.abc import Sequence
from functools import partial
from itertools import count
from types import BuiltinFunctionType
from typing import Any, Final, Self

from everypath.languages.python import inputs
from everypath.languages.python.heap import guards, identity
from everypath.languages.python.heap.flags import RunAborted, Unobserved, live
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory import attributes, footprints
from everypath.languages.python.memory.accesses import hooked, save_for_undo
from everypath.languages.python.memory.declining import DECLINED
from everypath.languages.python.memory.registry import models, precede
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Operation, Waitable, fixed
from everypath.languages.python.runtime.resources import Resource
from everypath.languages.python.sync import futures, semaphores, thread_ids
from everypath.languages.python.sync.claims import Claim, Code, is_flag, is_free, let_threads_run
from everypath.languages.python.sync.known_code import is_standard, methods_if_known
from everypath.languages.python.sync.pool_sizes import COUNTING, SizeWatch
from everypath.languages.python.sync.supplies import Supply
from everypath.languages.python.sync.threads import Life
from everypath.model.accesses import Access, Site
from everypath.model.traces import Action

MODULE: Final = "concurrent.futures.thread"
_POOL: Final = f"{MODULE}.ThreadPoolExecutor"
_WORKER: Final = f"{MODULE}:_worker"
_CODE: Final = Code(
    f"{MODULE}:ThreadPoolExecutor:its own code",
    {
        MODULE: "ThreadPoolExecutor WorkerContext _WorkItem _worker _python_exit",
        futures.MODULE: "Executor Future _result_or_cancel",
        "threading": f"Thread {semaphores.PARTS}",
        "queue": "SimpleQueue",
        "os": "cpu_count process_cpu_count",
        "time": "monotonic",
    },
)
# Before this, a worker counts as idle after every job. Since, only if it finds no other.
_LOOKS_FIRST: Final = sys.version_info >= (3, 12)


class _AllPools(Claim):
    """The real pools share a lock, which each holds while it may start a worker."""

    code = _CODE
    private = frozenset(["data"])
    follows_last_write = False

    def __init__(self, table: Any) -> None:
        super().__init__(table)
        self.pools: list[Pool] = []
        self.is_locked = self.is_exiting = False

    @classmethod
    def claim(cls) -> Self:
        return cls.on(sys.modules[MODULE]._threads_queues) or cls.code.give_up()

    @classmethod
    def covers(cls, _subject: Any) -> bool:
        return True

    @classmethod
    def fits(cls, _subject: Any) -> bool:
        module = sys.modules[MODULE]
        return module._shutdown is False and is_free(module._global_shutdown_lock)

    @classmethod
    def inside(cls, _subject: Any) -> list[Any]:
        return [sys.modules[MODULE]._global_shutdown_lock]

    def before_reading(self, _name: str) -> None:
        self.give_up()

    def is_ready(self) -> bool:
        return not self.is_locked

    def exit(self, site: Site) -> None:
        run, namespace = current.run, vars(sys.modules[MODULE])
        run.rebind("_shutdown")
        run.wait(site, Action.ACQUIRE, self, partial(self._exiting, namespace))
        save_for_undo(namespace)
        self.is_exiting = namespace["_shutdown"] = True
        for pool in self.pools:
            if not pool.is_stopping and any(map(thread_ids.may_pass_on, pool.lives)):
                self.code.give_up()
            pool.close()
        for pool in self.pools:
            pool.join()

    def _exiting(self, namespace: dict[str, Any]) -> Sequence[Access]:
        closing = [(pool.number, "tail", True) for pool in self.pools if not pool.is_closed]
        return *self.writing(), *closing, *footprints.storing(namespace, "_shutdown")


class _Jobs(Supply["Pool"]):
    def count(self) -> int:
        return len(self.claim.jobs)

    def is_closed(self) -> bool:
        return self.claim.is_closed

    def enabled_by(self) -> tuple[int, ...]:
        return super().enabled_by() if self.count() else self.claim.closed_by

    def taking(self) -> Sequence[Access]:
        """A worker that ends only follows the closing, as another follows its job."""
        pool = self.claim
        head = pool.number, "head", bool(pool.jobs) or not pool.is_closed
        may_count = pool.watch and pool.jobs and not (_LOOKS_FIRST or pool.jobs[0][-1])
        return (head, (pool.number, "idle", True)) if may_count else (head,)

    def awaited(self, _subject: str) -> str:
        return "a job"


class _Look(Waitable):
    """A worker's look for a job. It waits for one at once if the idle count no longer matters."""

    follows_last_write = False

    def __init__(self, pool: "Pool") -> None:
        self.pool, self.watched = pool, pool.watched

    @property
    def races_with(self) -> tuple[int, ...]:  # type: ignore[override]
        return self.pool.supply.races_with + self.pool.filled_by

    def is_ready(self) -> bool:
        return not self.pool.is_full or self.pool.supply.is_ready()

    def enabled_by(self) -> tuple[int, ...]:
        return self.pool.supply.enabled_by() if self.pool.is_full else ()

    def awaited(self, _subject: str) -> str:
        return "a job"

    def looking(self) -> Sequence[Access]:
        pool = self.pool
        taking = pool.supply.taking() if pool.is_full else pool.supply.polling()
        return *taking, (pool.number, "full", False)


class _WorkersEnded(Waitable):
    watched = (identity.THREADS,)

    def __init__(self, pool: "Pool") -> None:
        self.pool = pool

    def is_ready(self) -> bool:
        return all(map(Life.is_ready, self.pool.lives))

    def awaited(self, subject: str) -> str:
        return self._first().awaited(subject)

    def holder(self) -> tuple[int | None, int]:
        return self._first().holder()

    def reading(self) -> Sequence[Access]:
        return [life.reading()[0] for life in self.pool.lives]

    def _first(self) -> Life:
        return next(life for life in self.pool.lives if not life.is_ready())


class Pool(Claim):
    code = _CODE
    classes = MODULE, "ThreadPoolExecutor"
    private = frozenset("_work_queue _idle_semaphore _threads _shutdown _shutdown_lock".split())
    follows_last_write = False
    # A list of its workers would tell them apart. Each of them leads to the pool.
    bookkeeping = ("closed_by", "filled_by", "lives", "threads", "watch")

    def __init__(self, pool: Any) -> None:
        super().__init__(pool, "lock")
        # Each with its future, and whether the pool was full when it came.
        self.jobs: deque[tuple[Any, Any, tuple[Any, ...], dict[str, Any], bool]] = deque()
        self.supply = _Jobs(self, "head", "tail")
        self.initialiser = _initialiser_of(pool)
        self.idle = self.size = 0
        self.is_full = self.is_locked = False
        # It takes no more jobs; and its workers end when they find none.
        self.is_stopping = self.is_closed = False
        # How many iterators of `map` would cancel jobs if they were dropped now.
        self.suspended = 0
        self.threads: list[Any] = []
        self.lives: list[Life] = []
        self.filled_by: tuple[int, ...] = ()
        self.closed_by: tuple[int, ...] = ()
        # While there is one, workers are as slow to count as idle as they can be.
        is_counting = self.initialiser[0] is not None or current.run.is_on(COUNTING.mode)
        self.watch = None if is_counting else SizeWatch()

    @classmethod
    def covers(cls, subject: Any) -> bool:
        if current.run.tracks_deaths or not super().covers(subject):
            return False
        return not (vars(subject).get("_shutdown") or vars(subject).get("_threads"))

    @classmethod
    def takes(cls, *args: Any) -> bool:
        most, prefix, initialiser, _ = args
        is_callable = initialiser is None or callable(initialiser)
        return (most is None or type(most) is int) and type(prefix) is str and is_callable

    @classmethod
    def fits(cls, subject: Any) -> bool:
        makers = [value for name, value in vars(subject).items() if name.startswith(_MAKERS)]
        return (
            super().fits(subject)
            and cls.takes(subject._max_workers, subject._thread_name_prefix, None, ())
            and bool(subject._max_workers > 0 and subject._thread_name_prefix)
            and all(map(is_standard, makers))
            and type(subject._work_queue).__module__ == "_queue"
            and type(subject._idle_semaphore) is threading.Semaphore
            and not (subject._work_queue.qsize() or subject._idle_semaphore._value)
            and subject._broken is False
            and is_free(subject._shutdown_lock)
        )

    @classmethod
    def inside(cls, subject: Any) -> list[Any]:
        parts = subject._work_queue, subject._threads, subject._shutdown_lock
        return [vars(subject), vars(subject._idle_semaphore), *parts]

    def is_ready(self) -> bool:
        return not self.is_locked

    def release(self) -> None:
        if self.subject is not None and self.size and current.run.alone:
            names = "_threads", "_idle_semaphore", "_work_queue"
            vars(self.subject).update(dict.fromkeys(names, _Unkept()), _shutdown=True)
        super().release()

    def _after_death(self, _reference: object) -> None:
        self._unguard()

    def submit(self, site: Site, function: Any, args: Any, kwargs: Any) -> Any:
        run, everyone = current.run, _AllPools.claim()
        future = hooked(sys.modules[futures.MODULE].Future, site)()
        place = f"{site}:full" if self.is_full else site
        run.wait(place, Action.ACQUIRE, everyone, partial(self._submitting, everyone))
        if self.is_stopping or everyone.is_exiting or run.tracks_deaths:
            self.code.give_up()
        self.jobs.append((future, function, args, kwargs, self.is_full))
        self.supply.note_adding()
        if not self.is_full:
            self._find_worker(site, everyone)
        return future

    def shut_down(self, site: Site, waits: Any, cancels: Any) -> None:
        run = current.run
        if not (is_flag(waits) and is_flag(cancels)):
            self.code.give_up()
        run.wait(site, Action.ACQUIRE, self, partial(self._closing, bool(cancels)))
        run.describe("the pool's shutdown()")
        if self.is_stopping and not self.is_closed:
            self.code.give_up()
        run.thread.effects += 1
        self.is_stopping = self.subject._shutdown = True
        while cancels and self.supply.note_taking():
            try:
                call_method(self.jobs.popleft()[0], "cancel", site)
            except BaseException:
                self.code.give_up()
            run.step(Operation(site, self._closing, (True,), Action.WRITE))
        self.close()
        if waits:
            self.join()

    def close(self) -> None:
        if not self.is_closed:
            self.is_closed, self.closed_by = True, (current.run.thread.last_step,)

    def join(self) -> None:
        run, ended = current.run, _WorkersEnded(self)
        me = run.thread
        if not self.lives:
            return
        if run.tracks_deaths or any(life.state is me for life in self.lives):
            self.code.give_up()
        run.wait("threading:Thread.join", Action.JOIN, ended, ended.reading)
        run.describe("the pool's workers")
        for life in self.lives:
            me.joined |= life.state.joined if life.state else 0
        if me.joined + 1 == 1 << len(run.threads) and not run.over:
            run.set_alone(me is run.main)

    def work(self) -> None:
        try:
            if self.initialiser[0] is not None:
                hooked(self.initialiser[0], _site_of(self.initialiser[0]))(*self.initialiser[1])
            is_uncounted = False
            while self._take_job():
                self.idle += is_uncounted and not self.is_full
                is_uncounted = not (self._do_job(*self.jobs.popleft()) or _LOOKS_FIRST)
                if is_uncounted and not self.watch:
                    self._count_as_idle()
                is_uncounted &= bool(self.watch) and not self.is_full
        except BaseException:  # the real worker logs it, and the pool may break
            self.code.give_up()
        if self.suspended:
            self.code.give_up()

    def _find_worker(self, site: Site, everyone: _AllPools) -> None:
        run = current.run
        everyone.note_write()
        self.note_write()
        everyone.is_locked = self.is_locked = True
        if not self.size:
            everyone.pools.append(self)
        if self.watch:
            if run.thread.daemon:  # nothing would show that its job never ended
                COUNTING.give_up()
            self.watch.before_starting_worker()
            guards.of_steps[id(self)] = self.watch.before_step
        else:
            run.step(Operation(f"{site}:idle", self._counting, (everyone,), Action.WRITE))
        if self.idle:
            self.idle -= 1
        else:
            self._start_worker(site)
            run.step(fixed(f"{site}:end", Action.WRITE, *self.writing(), *everyone.writing()))
        everyone.is_locked = self.is_locked = False

    def _start_worker(self, site: Site) -> None:
        name = f"{self.subject._thread_name_prefix}_{self.size}"
        self.size += 1
        if self.size == self.subject._max_workers:
            self.is_full, self.filled_by = True, (current.run.thread.last_step,)
        self.threads.append(hooked(threading.Thread, site)(name=name, target=self.work))
        self.lives.append(Life.of(self.threads[-1]))
        hooked(self.threads[-1].start, site)()

    def _take_job(self) -> bool:
        run, site = current.run, f"{_WORKER}:get()#1"
        if _LOOKS_FIRST and not self.watch:
            look = _Look(self)
            run.wait(site, Action.ACQUIRE, look, look.looking)
            self._describe_look()
            if not self.supply.is_ready():
                self._count_as_idle()
                run.wait(site, Action.ACQUIRE, self.supply, self.supply.taking)
        else:
            run.wait(site, Action.ACQUIRE, self.supply, self.supply.taking)
        self._describe_look()
        if run.tracks_deaths:
            self.code.give_up()
        return self.supply.note_taking()

    def _describe_look(self) -> None:
        current.run.describe("work_queue.get()", "returns a job" if self.jobs else "returns no job")

    def _do_job(self, future: Any, function: Any, args: Any, kwargs: Any, was_full: bool) -> bool:
        if self.suspended:
            identity.sweep()  # only our own tables may be keeping that iterator from its end
        if current.run.over:
            raise RunAborted
        if not call_method(future, "set_running_or_notify_cancel", _WORKER):
            return was_full
        if self.watch:
            self.watch.begin_job()
        try:
            result = hooked(function, _site_of(function))(*args, **kwargs)
        except RunAborted:
            raise
        except BaseException as error:
            current.run.check_recursion(error)
            self._end_job(future, "set_exception", error)
        else:
            self._end_job(future, "set_result", result)
        return was_full

    def _end_job(self, future: Any, method: str, value: Any) -> None:
        if self.watch:
            self.watch.before_result()
        call_method(future, method, _WORKER, value)
        if self.watch:
            self.watch.end_job()

    def _count_as_idle(self) -> None:
        current.run.step(Operation(f"{_WORKER}:idle", self._idling, (), Action.WRITE))
        self.idle += not self.is_full
        current.run.describe("the pool's idle workers", "" if self.is_full else str(self.idle))

    def _submitting(self, everyone: _AllPools) -> Sequence[Access]:
        tail = self.number, "tail", True
        if self.is_full:
            return tail, *everyone.reading()
        counting = [(self.number, "idle", True)] * bool(self.watch)
        return tail, *everyone.writing(), *self.writing(), *counting

    def _counting(self, everyone: _AllPools) -> Sequence[Access]:
        if self.idle:
            return (self.number, "idle", True), *self.writing(), *everyone.writing()
        fills = self.size + 1 == self.subject._max_workers
        return (self.number, "idle", False), (self.number, "full", fills)

    def _idling(self) -> Sequence[Access]:
        return (self.number, "idle", not self.is_full), (self.number, "full", False)

    def _closing(self, cancels: bool) -> Sequence[Access]:
        taking = self.supply.polling() if cancels else ()
        return (self.number, "tail", not self.is_closed), *self.reading(), *taking


class _Unkept:
    """Stands for a part of a closed pool that the model has not kept up."""

    def _use(self, *_: object) -> Any:
        if live.on and not current.run.over:
            _CODE.give_up()
        raise AttributeError("a part of a modelled pool")

    __getattr__ = __len__ = __iter__ = __contains__ = __eq__ = _use
    __hash__ = object.__hash__


class _Names(Resource):
    """How many pools have been numbered. The real counter is C's, and cannot be put back."""

    def __init__(self, counter: Any) -> None:
        super().__init__(counter)
        self.count = int(repr(counter).removeprefix("count(").removesuffix(")"))


# The attributes in which Python 3.14 keeps functions that prepare a worker and a job.
_MAKERS: Final = "_create_worker_context", "_resolve_work_item_task"


def _initialiser_of(pool: Any) -> tuple[Any, Any]:
    if _MAKERS[0] not in vars(pool):
        return pool._initializer, pool._initargs
    with Unobserved():
        context = pool._create_worker_context()
    return context.initializer, context.initargs


def _site_of(function: Any) -> Site:
    """As for a thread's target, so that a report names a C method."""
    name = function.__name__ if type(function) is BuiltinFunctionType else "job"
    return f"threading:Thread.run:{name}()"


def call_method(owner: Any, name: str, site: Site, /, *args: Any, **kwargs: Any) -> Any:
    """As instrumented code would, since the object may be one that runs its own code."""
    method = getattr(attributes.read(owner, name, f"{site}:{name}"), name)
    return hooked(method, site)(*args, **kwargs)


def is_covered(pool: Any) -> bool:
    """Whether a `submit` would now go to the model."""
    if current.run.alone:
        return _CODE.is_modelled() and Pool.covers(pool)
    return Pool.on(pool) is not None


@models(_POOL, "__init__")
def _initialise(site: Site, function: Any, /, pool: Any, *args: Any, **more: Any) -> Any:
    most, prefix, *rest = args
    size, counter = inputs.peek(most), getattr(traits_of(pool).member("_counter"), "__self__", None)
    if current.run.over or more or not Pool.takes(size, prefix, *rest):
        return DECLINED
    if prefix:
        return Pool.initialise(site, function, pool, *args)
    is_valid = (size is None or size > 0) and type(counter) is count
    if not is_valid or methods_if_known(MODULE, "ThreadPoolExecutor") is None:
        return DECLINED
    names = _Names.of(counter)
    names.change(site)
    names.count += 1
    initialise = hooked(sys.modules[MODULE].ThreadPoolExecutor.__init__, site)
    return initialise(pool, most, f"ThreadPoolExecutor-{names.count - 1}", *rest)


@models(_POOL, "submit")
def _submit(site: Site, _function: Any, pool: Any, job: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not is_covered(pool):
        return DECLINED
    let_threads_run()
    return (Pool.on(pool) or _CODE.give_up()).submit(site, job, args, kwargs)


@models(_POOL, "shutdown")
def _shut_down(site: Site, _function: Any, /, pool: Any, waits: Any, cancel_futures: Any) -> Any:
    if type(vars(pool).get("_threads")) is _Unkept and is_flag(waits) and is_flag(cancel_futures):
        return None
    claim = Pool.on(pool)
    return claim.shut_down(site, waits, cancel_futures) if claim else DECLINED


@models(MODULE, "_python_exit")
def _exit(site: Site, _function: Any, /) -> Any:
    if current.run.over or not _AllPools.instances:
        return DECLINED
    return _AllPools.claim().exit(site)


def _before_asking(thread: Any = None, *_: Any) -> None:
    """The program asks whether that thread, or any, has ended."""
    for everyone in _AllPools.instances.values():
        for pool in everyone.pools:
            if thread is None and pool.watch and not current.run.over:
                COUNTING.give_up()
            is_asked = thread is None or id(thread) in map(id, pool.threads)
            if is_asked and not (pool.is_stopping or current.run.over):
                _CODE.give_up()


precede("threading.Thread", "join is_alive __repr__", _before_asking)
precede("threading", "enumerate active_count", _before_asking)
