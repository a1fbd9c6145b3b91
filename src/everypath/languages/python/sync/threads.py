"""threading.Thread: start, join and is_alive, and who the current thread is."""

import sys
import threading
from contextvars import copy_context
from functools import partial
from types import BuiltinFunctionType, FunctionType, SimpleNamespace
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import RunAborted, live, preexisting, rebound
from everypath.languages.python.heap.identity import THREADS, namespace_number, object_number
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.memory import attributes, deaths, drops, operators, thread_locals
from everypath.languages.python.memory.accesses import hooked, observe
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current, lost_threads
from everypath.languages.python.runtime.atomic import Atomic
from everypath.languages.python.runtime.lessons import JOINS_TIME_OUT, THREADS_ARE_NAMED
from everypath.languages.python.runtime.operations import Operation, fixed
from everypath.languages.python.runtime.resources import Resource
from everypath.languages.python.runtime.threads import THREAD_END, ThreadState
from everypath.languages.python.sync import claims, thread_ids, thread_names, thread_state
from everypath.languages.python.sync.events import Flag
from everypath.languages.python.sync.joining import AllEnded
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.traces import Action

_THREAD = "threading.Thread"
_Plain = threading.Thread
_RUN: Site = "threading:Thread.run:its target"
_ONLY_THE_THREAD = sys.getrefcount((_sample := SimpleNamespace(kept={})).kept)


class Life(Resource):
    """Joining a thread that is not yet started does not wait, but raises."""

    def __init__(self, thread: Any) -> None:
        main = current.run.main
        super().__init__(THREADS, object_number(thread))
        self.state = main if thread is main.instance else None

    def is_ready(self) -> bool:
        return self.state is None or self.state.done

    def awaited(self, subject: str) -> str:
        return f"{self.state.label} to end" if self.state else subject

    def holder(self) -> tuple[int | None, int]:
        return self.state.number if self.state else None, -1


def _unset_event() -> threading.Event:
    event = threading.Event.__new__(threading.Event)
    event._flag = False  # type: ignore[attr-defined]
    return event


# Thread's own `__init__`, as it was before it was instrumented, less what only real threads need.
_plain_init = FunctionType(
    threading.Thread.__init__.__code__.replace(co_filename=__file__),
    {
        **vars(threading),
        "Event": _unset_event,
        "_newname": thread_names.new_name,
        "_dangling": SimpleNamespace(add=id),
        "_make_invoke_excepthook": type(None),
    },
)


@models(_THREAD, "__init__")
def _initialise(
    _site: Site, _function: Any, /, thread: Any, *args: Any, daemon: Any, **kwargs: Any
) -> None:
    daemon = current.run.thread.daemon if daemon is None else bool(daemon)
    _plain_init(thread, *args[:2], inputs.peek(args[2]), *args[3:], daemon=daemon, **kwargs)
    if inputs.is_proxy(args[2]) and args[2]:
        thread._name = inputs.call(str, args[2:3], {})


@models(_THREAD, "run")
def _run_target(_site: Site, _function: Any, /, thread: Any) -> None:
    if id(thread) in preexisting:
        current.run.undo.save_attribute(thread, "_target")
    try:
        if getattr(thread, "_target") is not None:  # noqa: B009 (a second run misses it)
            target, args = hooked(thread._target, _target_site(thread._target)), thread._args
            if type(args) is not tuple:
                args = tuple(operators.spread(args, f"{_RUN}'s arguments", tuple))
            if thread._kwargs or sys.getrefcount(thread._kwargs) > _ONLY_THE_THREAD:
                target(*args, **operators.keywords(thread._kwargs, f"{_RUN}'s keywords"))
            else:
                target(*args)
    finally:
        del thread._target, thread._args, thread._kwargs


def _target_site(target: object) -> Site:
    """A C method that is a thread's target has no call site of its own."""
    if type(target) is BuiltinFunctionType:
        return f"threading:Thread.run:{target.__name__}()"
    return "threading:Thread.run:target()"


def _check_initialised(thread: Any) -> None:
    if not thread._initialized:
        raise RuntimeError("thread.__init__() not called")


@models(_THREAD, "start")
def _start(site: Site, _function: Any, /, thread: Any) -> None:
    _check_initialised(thread)
    run, life = current.run, Life.of(thread)
    if run.over:
        raise RunAborted
    run.inputs.settle()
    claims.let_threads_run()
    used = thread_ids.take_over(site)
    ident = namespace_number(thread), "_ident", True
    run.step(Operation(site, tuple, ((*life.writing(), ident),), Action.START))
    if run.observer:
        run.describe(inputs.peek(thread._name))
    if thread._started._flag:
        raise RuntimeError("threads can only be started once")
    life.note_write()
    state = life.state = run.spawn(bool(thread._daemonic), partial(run_thread, life))
    state.instance, state.label = thread, inputs.peek(thread._name)
    if id(thread) in preexisting:
        run.undo.save_attribute(thread, "_ident")
        run.undo.save_attribute(thread._started, "_flag")
    thread_ids.assign(state, life, used)
    thread._started._flag = True
    if Flag.instances and (flag := Flag.instances.get(object_number(thread._started))):
        flag.is_set = True
    if getattr(thread, "_context", 0) is None and sys.flags.thread_inherit_context:  # type: ignore[attr-defined]
        thread._context = copy_context()
    run.launch(state)


def run_thread(life: Life, state: ThreadState) -> None:
    run = current.run
    thread_state.install_hooks()
    try:
        _call_run(state.instance)
    except SystemExit:
        pass
    except RunAborted:
        raise
    except BaseException as error:
        _report(error, state.instance)
    thread_locals.end_thread(state)
    if state.locks_held:
        thread_ids.note_locks_left(state)
    _end(life, state)
    state.instance = None
    drops.recount(deaths.held)
    run.retire()


def _call_run(thread: Any) -> None:
    if type(thread) is not _Plain or "run" in rebound:
        attributes.read(thread, "run", "threading:Thread.run:run")
    body = hooked(thread.run, "threading:Thread.run")
    context = getattr(thread, "_context", None) if sys.version_info >= (3, 14) else None
    if type(context).__name__ == "Context":
        context.run(body)  # type: ignore[union-attr]
    else:
        body()


def _report(error: BaseException, thread: Any) -> None:
    """A test that sets `threading.excepthook` expects the exception."""
    run = current.run
    attributes.read(threading, "excepthook", "threading:Thread.run:excepthook")
    if threading.excepthook is run.excepthook or run.over:
        with Unpatched():
            summary = f"Exception in thread {run.thread.label}"
            if not run.over and run.ignores("UnhandledThreadException", summary):
                return
        run.fail(error)
    # Python's own hook only prints, and since 3.13 it runs a lot of Python code to do so.
    if threading.excepthook is threading.__excepthook__:
        return
    details = threading.ExceptHookArgs((type(error), error, error.__traceback__, thread))
    try:
        hooked(threading.excepthook, "threading:excepthook")(details)
    except Exception as second:
        run.fail(second)


def _end(life: Life, state: ThreadState) -> None:
    run = current.run
    if run.tracks_deaths:
        run.sweep_if_due(sys.maxsize // 2)
    run.step(Operation(THREAD_END, life.writing, (), Action.END))
    if run.observer:
        run.describe(state.label)


def begin_main() -> None:
    run = current.run
    run.main.instance = threading.current_thread()
    run.excepthook = threading.excepthook
    lost_threads.begin_run()
    thread_state.note_earlier_hooks()


def stop_pools() -> None:
    """As at the interpreter's exit, where idle thread pools are stopped."""
    run = current.run
    run.has_returned = True
    if any(not state.done and not state.daemon for state in run.threads[1:]):
        deaths.let_die()
        # They are no part of the test, so their own races are not explored.
        with Atomic():
            for callback in reversed(threading._threading_atexits):  # type: ignore[attr-defined]
                hooked(callback, "threading:_shutdown")()


def end_main() -> None:
    run = current.run
    _end(Life.of(run.main.instance), run.main)
    run.retire()


@models(_THREAD, "join")
def _join(site: Site, _function: Any, /, thread: Any, timeout: Any) -> None:
    _check_initialised(thread)
    run, life = current.run, Life.of(thread)
    me = run.thread
    if life.state is me:
        raise RuntimeError("cannot join current thread")
    timeout, loop, me.joining = inputs.plain(timeout), me.joining, None
    if timeout is not None and timeout <= 0:
        _is_alive(thread)
    elif not (loop and _join_all(site, loop, life, timeout)):
        life.wait(site, Action.JOIN, timeout)
        if run.observer:
            run.describe(inputs.peek(thread._name))
    if not thread._started._flag:
        raise RuntimeError("cannot join thread before it is started")
    if life.state and life.state.done:
        me.joined |= life.state.joined
        if me.joined + 1 == 1 << len(run.threads) and not run.over:
            run.set_alone(me is run.main)


def _join_all(site: Site, loop: AllEnded, first: Life, timeout: float | None) -> bool:
    """The first join of a loop, which waits for the rest too. False if it cannot."""
    run = current.run
    lives = loop.lives = [Life.of(thread) for thread in loop.threads]
    if lives[0] is not first or any(each.state in (None, run.thread) for each in lives):
        return False
    if timeout is not None and run.clock.timer(run.thread, timeout).offered:
        return False
    loop.watched = first.watched
    run.wait(site, Action.JOIN, loop, loop.reading, timeout)
    if not loop.is_ready():
        run.teach(JOINS_TIME_OUT)
    return True


def _is_alive(thread: Any) -> bool:
    life = Life.of(thread)
    life.read("threading:Thread.is_alive")
    alive = not life.is_ready()
    current.run.describe(value=str(alive))
    return alive


def _enumerate() -> list[Any]:
    run = current.run
    lost_threads.reach(lost_threads.idle.values())
    run.step(fixed("threading:enumerate", Action.READ, (THREADS, WHOLE, False)))
    return [s.instance for s in run.threads if s.instance and (not s.done or s is run.main)]


def _list_threads(*_: object) -> list[Any]:
    current.run.teach(THREADS_ARE_NAMED)
    return _enumerate()


def _before_or_after_start(thread: Any, name: str, writes: bool) -> list[Access]:
    """Starting a thread writes its `_ident`, which stands for all else that it reads and writes."""
    number = namespace_number(thread)
    return [(number, "_ident", False), (number, name, writes)]


@models(_THREAD, "native_id")
def _native_id(site: Site, _function: Any, /, thread: Any) -> Any:
    assert thread._initialized, "Thread.__init__() not called"
    current.run.teach(THREADS_ARE_NAMED)
    if live.watching:
        observe(site, _before_or_after_start, thread, "_native_id", False)
    return thread._native_id


@models(_THREAD, "daemon")
def _daemon(site: Site, _function: Any, /, thread: Any, *new: Any) -> Any:
    """Both the property's getter and its setter, whose check and store are two steps."""
    if not new:
        assert thread._initialized, "Thread.__init__() not called"
        return attributes.read(thread, "_daemonic", f"{site}:_daemonic")._daemonic
    if not thread._initialized:
        raise RuntimeError("Thread.__init__() not called")
    attributes.read(thread, "_ident", f"{site}:_ident")
    if thread._started._flag:
        raise RuntimeError("cannot set daemon status of active thread")
    if id(thread) in preexisting:
        current.run.undo.save_attribute(thread, "_daemonic")
    if live.watching:
        observe(f"{site}:_daemonic#2", _before_or_after_start, thread, "_daemonic", True)
    thread._daemonic = new[0]
    return None


@models(_THREAD, "__repr__")
def _text(_site: Site, _function: Any, /, thread: Any) -> str:
    current.run.teach(THREADS_ARE_NAMED)
    alive = _is_alive(thread)
    thread_names.note_read(thread)
    words = ["started" if alive else "stopped" if thread._started._flag else "initial"]
    words += ["daemon"] * thread._daemonic + [str(thread._ident)] * (thread._ident is not None)
    return f"<{type(thread).__name__}({thread._name}, {' '.join(words)})>"


@models("_thread", "start_new_thread start_new")
def _start_bare(_site: Site, _function: Any, /, target: Any, args: Any, kwargs: Any = None) -> int:
    """`_thread.start_new_thread`. Nothing waits for such a thread, so it is a daemon."""
    thread = threading.Thread(target=target, args=args, kwargs=kwargs, daemon=True)
    _start("threading:Thread.start", None, thread)
    return int(thread._ident)  # type: ignore[attr-defined]


declare(_THREAD, {"is_alive": lambda _site, _function, thread: _is_alive(thread)})
declare(
    "threading",
    {
        "current_thread": lambda *_: thread_ids.own_state().instance,
        "enumerate": _list_threads,
        "active_count": lambda *_: len(_enumerate()),
    },
)
