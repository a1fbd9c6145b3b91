"""Makes one run in this process, and puts the state back afterwards."""

import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from tempfile import TemporaryFile
from types import AsyncGeneratorType, CoroutineType, GeneratorType

from everypath.languages.python.heap import identity, kinds
from everypath.languages.python.heap.flags import RunAborted, live, log, preexisting, reentry
from everypath.languages.python.heap.unpatched import drop_patches
from everypath.languages.python.importing import graph, lazy, loading, revealing
from everypath.languages.python.inputs import Parameters
from everypath.languages.python.instrument.reaching import reaching
from everypath.languages.python.interpreter import IS_KNOWN, NEWEST_KNOWN
from everypath.languages.python.memory import deaths, dispatch, function_fields, set_order
from everypath.languages.python.memory.accesses import hooked
from everypath.languages.python.memory.callbacks import open_calls
from everypath.languages.python.observers.trace import Tracer
from everypath.languages.python.runtime import asserts, current, running_loops, unraisable
from everypath.languages.python.runtime.carriers import REAL_THREADS, Greenlets, RealThreads
from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.runtime.lessons import TIME_MATTERS
from everypath.languages.python.runtime.resources import clear_tables
from everypath.languages.python.sandbox.phases import sandbox
from everypath.languages.python.stdlib import asyncio_loop, collector
from everypath.languages.python.sync import threads
from everypath.languages.python.world import eval_breaker, signals
from everypath.languages.python.world.network import owners
from everypath.model.limits import Limit, LimitKind
from everypath.model.options import Options
from everypath.model.plans import Plan
from everypath.model.runs import Ending

MAX_OUTPUT = 4_000
# The real collector is off, so that garbage goes at the same point in each run.
COLLECTION_EVERY = 8
FULL_COLLECTION_EVERY = 256
MAX_UNDO_ROUNDS = 4


class Runner:
    def __init__(
        self, test: Callable[..., object], parameters: Parameters, options: Options
    ) -> None:
        self._test = test
        self._parameters = parameters
        self._options = options
        self._greenlets = Greenlets()
        self._runs = 0
        self._previous: Execution | None = None

    def run(self, plan: Plan, *, real_threads: bool = False) -> Execution:
        if not plan.traced:
            real_threads |= REAL_THREADS in plan.racy
            carrier = RealThreads() if real_threads else self._greenlets
            return self._execute(Execution(plan, self._options, carrier))
        with TemporaryFile() as output:
            flush_streams()
            for descriptor in (1, 2):
                os.dup2(output.fileno(), descriptor)
            asserts.note_from_now_on()
            tracer = Tracer(plan.variables)
            run = self._execute(Execution(plan, self._options, RealThreads(), tracer))
            drop_patches()  # a traced run is not undone, and is the last of its process
            flush_streams()
            output.seek(max(output.seek(0, os.SEEK_END) - MAX_OUTPUT, 0))
            trace = run.record.trace
            assert trace
            trace.output = output.read().decode(errors="replace")
        trace.threads = [thread.label for thread in run.threads]
        trace.events, trace.waits = tracer.events(len(trace.threads)), tracer.waits
        trace.threads += tracer.task_labels
        trace.inputs, trace.input_texts = run.inputs.shown()
        return run

    def _execute(self, run: Execution) -> Execution:
        if request := run.plan.debug_request:
            from everypath.languages.python.observers.debugger.stepper import Stepper

            run.steer_by(Stepper(run, request))
        elif guide := run.plan.guide:
            from everypath.languages.python.states.steering import Steering

            run.steer_by(Steering(run, guide))
        clear_tables()
        current.run = run
        sandbox.begin_run()
        threads.begin_main()
        reaching.begin_run()
        function_fields.begin_run()
        dispatch.begin_run()
        revealing.hide_all()
        lazy.begin_run()
        collector.begin_run()
        set_order.begin_run()
        unraisable.begin_run()
        eval_breaker.begin_run()
        live.on = True
        try:
            copy_context().run(self.run_main, run)
        except RunAborted:
            lazy.end_run()
            loading.end_run(run)
            self._clean_up(run)
        finally:
            live.on = live.watching = live.symbolic = live.timed = False
            eval_breaker.end_run()
            graph.show(graph.everything())
            owners.end_run()
            running_loops.set_aside()  # the run may have ended while a loop was tidying up
            reaching.lately.clear()  # what ran while the threads were unwound is no part of the run
            if not run.plan.traced:  # the debugger may want to see its files
                sandbox.end_run()
        run.record.racy |= run.wanted_modes
        if run.clock.is_stretched:
            _keep_only_a_pass(run)
        if run.crash:
            raise RuntimeError("the executor failed in mid-run") from run.crash
        return run

    def run_main(self, run: Execution) -> None:
        """Always ends in `RunAborted`, once the run is over."""
        try:
            if not IS_KNOWN:
                newest = ".".join(map(str, NEWEST_KNOWN))
                run.note(LimitKind.UNMODELLED, f"this everypath knows Python only up to {newest}")
                run.stop(Ending.TRUNCATED)
            arguments = run.inputs.arguments(self._parameters)
            run.parameter_names = list(arguments)
            live.symbolic = run.inputs.live
            result = hooked(self._test, "the test")(**arguments)
            if type(result) is CoroutineType:
                asyncio_loop.run_coroutine(result)
            elif type(result) in (GeneratorType, AsyncGeneratorType):
                message = "the test returned a generator, which was not run"
                run.record.limits.append(Limit(LimitKind.UNMODELLED, message, cuts_short=True))
            del arguments, result
            collector.end_test()
            threads.stop_pools()
            if run.interrupts:
                signals.end_test()
            threads.end_main()
        except RunAborted:
            raise
        except BaseException as error:
            run.fail(error)
        run.pause()

    def _clean_up(self, run: Execution) -> None:
        """Hooks stay on, since finalizers that run now may change preexisting objects too."""
        self._runs += 1
        run.inputs.close()
        run.thread = run.main
        live.watching = False
        log.clear()
        reentry.clear()
        open_calls.clear()
        if run.older_referents and run.undo.may_have_dropped(run.older_referents):
            run.needs.leaks = run.must_repeat = True  # such an object can die only in a fork
        if run.plan.traced or run.plan.debug_request or (run.needs.leaks and run.must_repeat):
            return
        if self._previous:
            self._previous.drop_record()
        self._previous = run
        for thread in run.threads[1:]:
            thread.instance = thread.pending = thread.context = thread.handling = None
            thread.locals.clear()
        if deaths.has_unclosed_file() and not run.tracks_deaths:
            run.track_deaths()
        collects = run.tracks_deaths or self._runs % COLLECTION_EVERY == 0
        generation = 0 if self._runs % FULL_COLLECTION_EVERY else 2
        is_collected = run.tracks_deaths and run.record.ending in (Ending.COMPLETE, Ending.STOPPED)
        if is_collected:
            run.collects_leftovers = run.record.ending is Ending.COMPLETE and not run.record.faults
            clear_tables()
            kinds.forget_classes(preexisting)
            collector.end_run()
            run.collects_leftovers = False
            log.clear()
        if run.needs.leaks or not preexisting:
            return
        for _ in range(MAX_UNDO_ROUNDS):
            clear_tables()
            identity.forget_all()
            # A class is found through its bases for as long as it is not collected.
            # Only here is older garbage collected, whose finalisers say nothing about this run.
            if (
                kinds.forget_classes(preexisting)
                or generation > 1
                or (collects and not is_collected)
            ):
                gc.collect(max(generation, is_collected))
            is_collected = False
            if not run.undo.restore():
                break
            generation = max(generation, 1)
        identity.forget_all()


def _keep_only_a_pass(run: Execution) -> None:
    """Whatever else it met may be beyond the slack, so the search must go on with the time."""
    record, guide = run.record, run.plan.guide
    out_of_time = [limit for limit in record.limits if limit.kind is LimitKind.TIME]
    if guide and (record.faults or record.limits != out_of_time):
        guide.learn(TIME_MATTERS)
        record.faults, record.limits, record.ending = [], out_of_time, Ending.STOPPED


def flush_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()
