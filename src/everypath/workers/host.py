"""The child's side: load a target once, and fork a worker for each of its tests."""

import faulthandler
import os
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from os import _exit, getpid, waitpid
from select import POLLIN, poll
from typing import NoReturn

from everypath import languages
from everypath.languages.python.importing import graph
from everypath.languages.python.sandbox.interception import real
from everypath.model.errors import EverypathError, TargetError, shortage
from everypath.model.executors import Executor, heartbeat
from everypath.model.results import Result, Verdict
from everypath.model.scenarios import Request
from everypath.search.engine import search
from everypath.search.race_faults import RaceFaults
from everypath.system.secrets.known import known
from everypath.workers.guard import start_guard
from everypath.workers.heartbeat import AnnouncingExecutor, announcing_imports
from everypath.workers.masking import MaskingExecutor
from everypath.workers.messages import (
    Alive,
    Begin,
    Exited,
    Job,
    Loaded,
    Needed,
    Ready,
    Started,
    next_order,
    send,
)
from everypath.workers.pipes import STACK_SIGNAL, Pipes
from everypath.workers.recorder import Recorder
from everypath.workers.wants import watch_for_wants


def serve(job: Job, pipes: Pipes) -> NoReturn:
    try:
        for descriptor in pipes:
            os.set_inheritable(descriptor, False)
        guard = start_guard(pipes.lifeline, job.scratch)
        faulthandler.enable(pipes.stacks, all_threads=False)
        faulthandler.register(STACK_SIGNAL, pipes.stacks, all_threads=False)
        try:
            _serve(job, pipes)
        except Exception as error:
            send(pipes.messages, _error(str(job.target), error))
        real.kill(guard, signal.SIGKILL)
        waitpid(guard, 0)
    finally:
        # Not a return: exit handlers and threads that the tested code left must not hold us up.
        _exit(0)


def _serve(job: Job, pipes: Pipes) -> None:
    os.chdir(job.directory)
    known.begin(os.path.abspath(job.target.path))
    if job.withheld is not None:
        watch_for_wants(job.withheld, partial(send, pipes.messages))
        graph.notes_misses = True
    heartbeat.beat = partial(send, pipes.messages, Alive())
    if job.serves:
        # Not for a search of its own, and before the tested code can get in an import's way.
        from everypath.workers.manifest import Surveyor
        from everypath.workers.serving import manifest_in, serve_orders

        # A fork of the caller cannot tell the test's modules from the rest.
        surveyor = Surveyor(job.target, ignored=() if job.function else sys.modules)
    if job.target.scenarios is not None:
        import_module("everypath.search.linearizability.checker")
    own = [0, 1, 2, *pipes, job.recorder]
    languages.confine(job.target, job.scratch, own, outside=job.options.outside)
    with announcing_imports(pipes.messages):
        suite = languages.open(job.target, job.function, covers=job.options.covers)
    if job.single and len(suite.names) > 1:
        example = replace(job.target, name=suite.names[0])
        raise TargetError(f"it has {len(suite.names)} tests. Name one, as in {example}.")
    names = tuple(name for name in suite.names if name not in job.done)
    # The tested code may have asked for its children to be reaped unseen.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if job.serves:
        surveyor.take()  # now, while the files are still what was imported
    send(pipes.messages, Loaded(names, known.new_secrets()))
    if len(names) > 1:
        languages.warm_up(job.target)
    if job.serves:
        while isinstance(order := next_order(pipes.orders), Begin):
            ready = Ready(manifest_in(order.preloaded_modules, surveyor))
            serve = partial(serve_orders, ready, job.options, pipes, _readable(pipes.orders))
            _in_fork(pipes, partial(_work, job, suite, order.name, pipes, serve))
        return
    if job.function:  # this process is a fork already, and has no other test to stay fresh for
        from everypath.languages.python.executor.warming import warming

        result = _work(job, suite, names[0], pipes)
        send(pipes.messages, Needed(warming.needs_of_fork()))
        if result:
            send(pipes.messages, result)
        send(pipes.messages, Exited(0))
        return
    cancelled = _readable(pipes.cancel)
    for name in names:
        if cancelled():
            break
        _in_fork(pipes, partial(_work, job, suite, name, pipes))


def _in_fork(pipes: Pipes, work: Callable[[], Result | None]) -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()
    if (pid := real.fork()) == 0:
        try:
            send(pipes.messages, Started(getpid()))
            if result := work():
                send(pipes.messages, result)
        finally:
            _exit(0)
    send(pipes.messages, Exited(os.waitstatus_to_exitcode(waitpid(pid, 0)[1])))


def _work(
    job: Job,
    suite: languages.Suite,
    name: str,
    pipes: Pipes,
    serve: Callable[[Executor], None] | None = None,
) -> Result | None:
    target = str(replace(job.target, name=name))
    cancelled, pid = _readable(pipes.cancel), getpid()
    try:
        recorder = Recorder(job.recorder)
        masking = MaskingExecutor(_judged(suite.executor(name, job.options), job))
        executor = AnnouncingExecutor(masking, pipes.messages, recorder)
        try:
            if getpid() != pid:  # the executor has gone on in a fork
                send(pipes.messages, Started(getpid()))
            if serve:
                serve(executor)
                return None
            if job.replay is not None:
                result, plan = job.replay.answer(executor, cancelled)
                if result.failures and job.debugger is not None:
                    executor.run(replace(plan, traced=True, debug=True))
                return result
            progress = partial(send, pipes.messages)
            if isinstance(request := job.target.scenarios, Request):
                from everypath.search.linearizability.checker import check

                return check(executor, job.options, target, request, progress, cancelled)
            return search(executor, job.options, target, progress, cancelled)
        finally:
            executor.close()
    except Exception as error:
        return _error(target, error)


def _judged(executor: Executor, job: Job) -> Executor:
    """With the faults that no assert of the test's own finds."""
    if (scenarios := job.target.scenarios) is not None:
        from everypath.search.linearizability.judge import Judge
        from everypath.search.linearizability.scenario_search import OnScenario

        executor = Judge(executor, job.options)
        executor = executor if isinstance(scenarios, Request) else OnScenario(executor, scenarios)
    return RaceFaults(executor) if job.options.fail_on_race else executor


def _error(target: str, error: Exception) -> Result:
    return Result(target, Verdict.ERROR, message=known.mask().text(_explained(error)))


def _explained(error: Exception) -> str:
    if isinstance(error, EverypathError):
        return str(error)
    if isinstance(error, BrokenPipeError | EOFError):
        return "one of the processes that ran it has gone."
    if message := shortage(error):
        return message
    details = "".join(traceback.format_exception(error)).rstrip()
    return f"everypath itself failed. This is our bug, not the test's.\n{details}"


def _readable(descriptor: int) -> Callable[[], bool]:
    poller = poll()
    poller.register(descriptor, POLLIN)
    return lambda: bool(poller.poll(0))
