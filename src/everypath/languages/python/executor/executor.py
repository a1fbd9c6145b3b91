"""The Python executor.

Runs are made in this process and undone. A run that must be fresh is made in a fork of an untouched
copy, and so is every run once some state has proved impossible to undo. If two runs disagree, the
cause may be state that C keeps for each real thread, so from then on runs use real threads too.
"""

import os
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from time import monotonic

from everypath.languages.python.executor.fork_server import ForkServer
from everypath.languages.python.executor.post_mortem import post_mortem
from everypath.languages.python.executor.preparation import Preparation
from everypath.languages.python.executor.runner import Runner, flush_streams
from everypath.languages.python.heap.flags import inherited, rebound
from everypath.languages.python.inputs import Parameters
from everypath.languages.python.runtime import race_places
from everypath.languages.python.runtime.execution import Execution, SetupNeeds
from everypath.languages.python.runtime.lost_threads import other_threads
from everypath.languages.python.runtime.watchdog import watchdog
from everypath.languages.python.sandbox.phases import sandbox
from everypath.languages.python.sync.timing import start_clocks
from everypath.languages.python.world.files import note_standard_streams
from everypath.languages.python.world.unmodelled import listen_to_sandbox
from everypath.model.accesses import Site
from everypath.model.errors import TargetError
from everypath.model.options import Options
from everypath.model.plans import Plan
from everypath.model.runs import Run
from everypath.model.states import UNGUIDABLE

MAX_ATTEMPTS = 2_000


@dataclass(frozen=True, slots=True)
class _Request:
    plan: Plan
    needs: SetupNeeds
    rebound: set[str]
    inherited: set[str]
    real_threads: bool


@dataclass(frozen=True, slots=True)
class _Attempt:
    run: Run
    must_repeat: bool
    needs: SetupNeeds
    rebound: set[str]
    inherited: set[str]


class PythonExecutor:
    """Takes over its process, so make it in one that can be thrown away."""

    def __init__(
        self, test: Callable[..., object], parameters: Parameters, options: Options
    ) -> None:
        self._terminal = take_over_process()
        self._runner = Runner(test, parameters, options)
        self._preparation = Preparation(options.atomic)
        # Before the fork, after which touching every object would copy every page.
        self._preparation.look_around()
        self._fork_server = ForkServer(self._preparation.stop_undoing, self._prepare, self._answer)
        self._preparation.catch_up(SetupNeeds())
        self._racy: frozenset[Site] = frozenset()
        # A real thread must never meet the hooks, and a fork leaves it behind.
        self._isolated = bool(other_threads())
        self._real_threads = False
        watchdog.start()

    def run(self, plan: Plan) -> Run:
        if plan.racy is not self._racy:
            self._racy = plan.racy
            rebound.update(site.rpartition(":")[2].partition("#")[0] for site in plan.racy)
        began = monotonic()
        met = self._preparation.met
        for _ in range(MAX_ATTEMPTS):
            self._preparation.catch_up(SetupNeeds(imports=list(plan.preloaded_modules)))
            wasted = monotonic() - began
            attempt = self._attempt(plan)
            self._preparation.catch_up(attempt.needs)
            self._isolated |= met.leaks
            if not attempt.must_repeat:
                attempt.run.setup_seconds += wasted
                attempt.run.preloaded_modules = tuple(met.imports)
                attempt.run.guidable = not self._isolated
                return attempt.run
        raise TargetError("every run imports or assigns something new, so none can be repeated")

    def isolate(self) -> bool:
        is_new = not self._real_threads
        self._isolated = self._real_threads = True
        return is_new

    def close(self) -> None:
        watchdog.stop()
        self._fork_server.close()

    def _attempt(self, plan: Plan) -> _Attempt:
        if not (plan.fresh or plan.traced or self._isolated):
            return _attempt_of(self._runner.run(plan))
        met = self._preparation.met
        if plan.guide:
            plan.guide.learn(UNGUIDABLE)
            plan = replace(plan, guide=None)
        attempt = self._fork_server.ask(_Request(plan, met, rebound, inherited, self._real_threads))
        if isinstance(attempt, int):
            names = {-number: number.name for number in signal.Signals}
            cause = names.get(attempt, f"exit status {attempt}")
            raise TargetError(f"the test ended its process, with {cause}")
        race_places.places.update(attempt.run.places or {})
        attempt.run.places = race_places.places
        rebound.update(attempt.rebound)
        inherited.update(attempt.inherited)
        return replace(attempt, needs=replace(attempt.needs, leaks=False))

    def _prepare(self, request: _Request) -> None:
        rebound.update(request.rebound)
        inherited.update(request.inherited)
        self._preparation.catch_up(request.needs)

    def _answer(self, request: _Request) -> _Attempt:
        watchdog.start()
        modules = dict(sys.modules)
        run = self._runner.run(request.plan, real_threads=request.real_threads)
        sys.modules.update(modules)  # the run is not undone, and may have ended with some gone
        watchdog.stop()
        if request.plan.debug and not run.must_repeat:
            post_mortem(run, self._terminal)
        return _attempt_of(run)


def take_over_process() -> tuple[int, int]:
    """Returns copies of the standard output and error that it had."""
    flush_streams()
    terminal = os.dup(1), os.dup(2)
    silence = os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(silence, descriptor)
    os.close(silence)
    listen_to_sandbox()
    sandbox.seal()
    note_standard_streams()
    start_clocks()
    return terminal


def _attempt_of(run: Execution) -> _Attempt:
    return _Attempt(run.record, run.must_repeat, run.needs, rebound, inherited)
