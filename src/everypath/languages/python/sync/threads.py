"""threading.Thread: start, join and is_alive, and who the current thread is."""

import sys
import threading
from collections.abc import Callable, Sequence
from contextvars import copy_context
from functools import partial
from types import BuiltinFunctionType, FunctionType, SimpleNamespace
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import RunAborted, live, old
from everypath.languages.python.heap.identity import THREADS, namespace_number, object_number
from everypath.languages.python.memory.accesses import hooked
from everypath.languages.python.runtime.atomic import Atomic
from everypath.languages.python.runtime.clock import Timer
from everypath.languages.python.runtime.operations import Blocking, fixed
from everypath.languages.python.runtime.threads import ThreadState
from everypath.languages.python.sync.timing import timer
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.traces import Action

_MAIN = 0
_FIRST_IDENT = 0x7F00_0000_0000


class _Life:
    """A Thread object's state in this run."""

    def __init__(self, number: int, strand: ThreadState | None) -> None:
        self.number = number
        self.strand = strand
        self.start_step = -1

    def access(self, writes: bool) -> Access:
        return THREADS, self.number, writes


class _Join(Blocking):
    def __init__(self, life: _Life, timeout: Timer | None) -> None:
        super().__init__("threading:Thread.join", Action.JOIN, timeout)
        self.watched = (THREADS,)
        self._life = life

    def ready(self) -> bool:
        strand = self._life.strand
        return strand is None or strand.done

    def accesses(self) -> Sequence[Access]:
        return (self._life.access(False),)

    def rivals(self) -> tuple[int, ...]:
        """Joining a thread that is not yet started does not wait, but raises."""
        return (self._life.start_step,) if self._life.start_step >= 0 else ()

    def awaited(self, subject: str) -> str:
        return f"{self._life.strand.label} to end" if self._life.strand else subject

    def holder(self) -> tuple[ThreadState | None, int]:
        return self._life.strand, -1


def _life(thread: Any) -> _Life:
    main = live.run.scheduler.main
    number, strand = (_MAIN, main) if thread is main.thread else (object_number(thread), None)
    return live.run.state(("thread", number), _Life, number, strand)


def _unset_event() -> threading.Event:
    event = threading.Event.__new__(threading.Event)
    event._flag = False  # type: ignore[attr-defined]
    return event


def _new_name(template: str) -> str:
    states = live.run.states
    number: int = states.get("thread names", 0) + 1
    states["thread names"] = number
    return template % number


# Thread's own `__init__`, as it was before it was instrumented, less what only real threads need.
_plain_init = FunctionType(
    threading.Thread.__init__.__code__.replace(co_filename=__file__),
    {
        **vars(threading),
        "Event": _unset_event,
        "_newname": _new_name,
        "_dangling": SimpleNamespace(add=id),
        "_make_invoke_excepthook": type(None),
    },
)


def _initialise(thread: Any, *args: Any, daemon: Any, **kwargs: Any) -> None:
    daemon = live.run.scheduler.current.daemon if daemon is None else bool(daemon)
    _plain_init(thread, *args[:2], inputs.peek(args[2]), *args[3:], daemon=daemon, **kwargs)
    if inputs.is_proxy(args[2]) and args[2]:
        thread._name = inputs.call(str, args[2:3], {})


def _run_target(thread: Any) -> None:
    if id(thread) in old:
        live.run.undo.save_attribute(thread, "_target")
    try:
        if thread._target is not None:
            hooked(thread._target, _target_site(thread._target))(*thread._args, **thread._kwargs)
    finally:
        del thread._target, thread._args, thread._kwargs


def _target_site(target: object) -> Site:
    """A C method that is a thread's target has no call site of its own."""
    name = target.__name__ if type(target) is BuiltinFunctionType else "target"
    return f"threading:Thread.run:{name}()"


def _check_initialised(thread: Any) -> None:
    if not thread._initialized:
        raise RuntimeError("thread.__init__() not called")


def _start(thread: Any) -> None:
    _check_initialised(thread)
    run, life = live.run, _life(thread)
    if run.scheduler.over:
        raise RunAborted
    run.inputs.settle()
    run.set_alone(False)
    ident = namespace_number(thread), "_ident", True
    run.step(fixed("threading:Thread.start", Action.START, life.access(True), ident))
    run.describe(inputs.peek(thread._name))
    if thread._started._flag:
        raise RuntimeError("threads can only be started once")
    life.start_step = run.scheduler.current.last_step
    run.scheduler.current.effects += 1
    strand = life.strand = run.scheduler.spawn(bool(thread._daemonic), partial(run_thread, life))
    strand.thread, strand.label = thread, inputs.peek(thread._name)
    if id(thread) in old:
        run.undo.save_attribute(thread, "_ident")
        run.undo.save_attribute(thread._started, "_flag")
    thread._ident = thread._native_id = _FIRST_IDENT + strand.number
    thread._started._flag = True
    if flag := run.states.get(("event", object_number(thread._started))):
        flag.is_set = True
    if getattr(thread, "_context", 0) is None and sys.flags.thread_inherit_context:  # type: ignore[attr-defined]
        thread._context = copy_context()
    run.scheduler.launch(strand)


def run_thread(life: _Life, strand: ThreadState) -> None:
    run = live.run
    try:
        _call_run(strand.thread)
    except SystemExit:
        pass
    except RunAborted:
        raise
    except BaseException as error:
        _report(error, strand.thread)
    strand.locals.clear()
    _end(life, strand)
    strand.thread = None
    run.scheduler.retire()


def _call_run(thread: Any) -> None:
    body = hooked(thread.run, "threading:Thread.run")
    context = getattr(thread, "_context", None) if sys.version_info >= (3, 14) else None
    if type(context).__name__ == "Context":
        context.run(body)  # type: ignore[union-attr]
    else:
        body()


def _report(error: BaseException, thread: Any) -> None:
    """A test that sets `threading.excepthook` expects the exception."""
    run = live.run
    if threading.excepthook is run.states["excepthook"] or run.scheduler.over:
        run.fail(error)
    # Python's own hook only prints, and since 3.13 it runs a lot of Python code to do so.
    if threading.excepthook is threading.__excepthook__:
        return
    details = threading.ExceptHookArgs((type(error), error, error.__traceback__, thread))
    try:
        hooked(threading.excepthook, "threading:excepthook")(details)
    except Exception as second:
        run.fail(second)


def _end(life: _Life, strand: ThreadState) -> None:
    run = live.run
    if run.tracks_deaths:
        run.sweep_if_due(sys.maxsize // 2)
    run.step(fixed("threading:Thread.end", Action.END, life.access(True)))
    run.describe(strand.label)


def begin_main() -> None:
    run = live.run
    run.scheduler.main.thread = threading.current_thread()
    run.states["excepthook"] = threading.excepthook


def end_main() -> None:
    """As at the interpreter's exit, where idle thread pools are stopped."""
    scheduler = live.run.scheduler
    if any(not strand.done and not strand.daemon for strand in scheduler.threads[1:]):
        # They are no part of the test, so their own races are not explored.
        with Atomic():
            for callback in reversed(threading._threading_atexits):  # type: ignore[attr-defined]
                hooked(callback, "threading:_shutdown")()
    _end(_life(scheduler.main.thread), scheduler.main)
    scheduler.retire()


def _join(thread: Any, timeout: Any) -> None:
    _check_initialised(thread)
    run, life = live.run, _life(thread)
    scheduler = run.scheduler
    me = scheduler.current
    if life.strand is me:
        raise RuntimeError("cannot join current thread")
    timeout = inputs.plain(timeout)
    if timeout is not None and timeout <= 0:
        _is_alive(thread)
    else:
        run.step(_Join(life, timer(timeout)))
        run.describe(inputs.peek(thread._name))
    if not thread._started._flag:
        raise RuntimeError("cannot join thread before it is started")
    if life.strand and life.strand.done:
        me.joined |= life.strand.joined
        if me.joined + 1 == 1 << len(scheduler.threads) and not scheduler.over:
            run.set_alone(me is scheduler.main)


def _is_alive(thread: Any) -> bool:
    life = _life(thread)
    live.run.step(fixed("threading:Thread.is_alive", Action.READ, life.access(False)))
    alive = life.strand is not None and not life.strand.done
    live.run.describe(value=str(alive))
    return alive


def _enumerate() -> list[Any]:
    scheduler = live.run.scheduler
    live.run.step(fixed("threading:enumerate", Action.READ, (THREADS, WHOLE, False)))
    return [s.thread for s in scheduler.threads if s.thread and (not s.done or s.number == _MAIN)]


def _ident(_site: Site, function: Callable[[], int], /) -> int:
    number = live.run.scheduler.current.number
    return _FIRST_IDENT + number if number else function()


def ident_of(strand: ThreadState) -> int:
    return _FIRST_IDENT + strand.number if strand.number else int(strand.thread._ident)


def _text(thread: Any) -> str:
    alive = _is_alive(thread)
    words = ["started" if alive else "stopped" if thread._started._flag else "initial"]
    words += ["daemon"] * thread._daemonic + [str(thread._ident)] * (thread._ident is not None)
    return f"<{type(thread).__name__}({thread._name}, {' '.join(words)})>"


def _start_bare(_site: Site, _function: Any, /, target: Any, args: Any, kwargs: Any = None) -> int:
    """`_thread.start_new_thread`. Nothing waits for such a thread, so it is a daemon."""
    thread = threading.Thread(target=target, args=args, kwargs=kwargs, daemon=True)
    _start(thread)
    return int(thread._ident)  # type: ignore[attr-defined]


MODELS: dict[str, Any] = {
    "threading:Thread.__init__": _initialise,
    "threading:Thread.start": _start,
    "threading:Thread.run": _run_target,
    "threading:Thread.join": _join,
    "threading:Thread.is_alive": _is_alive,
    "threading:Thread.__repr__": _text,
    "threading:current_thread": lambda: live.run.scheduler.current.thread,
    "threading:enumerate": _enumerate,
    "threading:active_count": lambda: len(_enumerate()),
}
FUNCTIONS: dict[str, Any] = {
    # Making a lock touches nothing, and programs make many.
    **dict.fromkeys(("_thread.allocate_lock", "_thread.lock")),
    "_thread.get_ident": _ident,
    "_thread.get_native_id": _ident,
    "_thread.start_new_thread": _start_bare,
    "_thread.start_new": _start_bare,
}
