"""The Java executor. It sends each plan to a JVM that it keeps, and gets the whole run back."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from time import monotonic

from everypath.languages.java.answers import ends_jvm, run_of
from everypath.languages.java.building import Probe
from everypath.languages.java.jvm import Jvm
from everypath.languages.java.programs import Program
from everypath.languages.java.requests import open_request, run_request
from everypath.languages.java.sources import Sources
from everypath.model.accesses import Site
from everypath.model.errors import TargetError
from everypath.model.executors import heartbeat
from everypath.model.options import Options
from everypath.model.plans import Plan
from everypath.model.runs import Run


class JavaExecutor:
    """A fresh run gets a class loader of its own, and traced runs also get a JVM of their own."""

    def __init__(
        self, program: Program, options: Options, probe: Probe, start: Callable[[Probe], Jvm] = Jvm
    ) -> None:
        self._program = program
        self._options = options
        self._start = partial(start, probe)
        self._sources = Sources(program, probe.jdk)
        self._unused: Jvm | None = self._open()
        # By whether it makes the traced runs.
        self._jvms: dict[bool, Jvm] = {}
        self._racy_sent: dict[Jvm, frozenset[Site]] = {}
        self._is_isolated = False

    def run(self, plan: Plan) -> Run:
        if plan.debug_request:
            raise TargetError("the temporal debugger steps through Python and PET, but not Java.")
        began = monotonic()
        if (jvm := self._jvms.get(plan.traced)) is None:
            jvm = self._jvms[plan.traced] = self._unused or self._open()
            self._unused = None
        setup_seconds = monotonic() - began
        is_fresh = plan.fresh or self._is_isolated
        is_news = self._racy_sent.get(jvm) != plan.racy
        self._racy_sent[jvm] = plan.racy
        request = run_request(plan, self._options, fresh=is_fresh, has_new_sites=is_news)
        with _uncollected():
            answer = jvm.ask(request)
            if isinstance(answer, str):
                raise TargetError(answer)
            run = run_of(answer, self._sources)
        if monotonic() - began > 1:  # a failure takes several runs to confirm, with no other news
            heartbeat.beat()
        run.setup_seconds += setup_seconds
        if ends_jvm(answer):
            self._jvms.pop(plan.traced).close()
        return run

    def isolate(self) -> bool:
        was_isolated, self._is_isolated = self._is_isolated, True
        return not was_isolated

    def close(self) -> None:
        for jvm in filter(None, (self._unused, *self._jvms.values())):
            jvm.close()

    def _open(self) -> Jvm:
        program, jvm = self._program, self._start()
        entry = program.class_name, program.method, program.arguments
        if refusal := jvm.ask(open_request(program.class_path, *entry, self._options.covers)):
            jvm.close()
            raise TargetError(refusal)
        return jvm


@contextmanager
def _uncollected() -> Iterator[None]:
    """A long run is many small objects and no cycle, which the collector would go over in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
