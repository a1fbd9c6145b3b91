"""Drives one test's coordinator with the events of a pool, until the search is over."""

from collections.abc import Hashable
from dataclasses import replace
from time import monotonic

from everypath.model.errors import EverypathError, TargetError
from everypath.model.results import Result, Verdict
from everypath.search.parallel.coordinator import Coordinator
from everypath.search.parallel.messages import Report
from everypath.workers import reproduce, serial
from everypath.workers.checkpoints import Checkpoint, CheckpointError, Saved
from everypath.workers.local import Interrupted
from everypath.workers.manifest import may_bring_files
from everypath.workers.messages import Begin, Job
from everypath.workers.pools import Event, Joined, Left, Pool, RemotePool
from everypath.workers.supervisor import Cancelled, Loss, silence_timeout

TICK = 0.1
CHECKPOINT_SECONDS = 2.0
# A large tree is saved less often: the search gets this many times as long as the saving took.
SAVING_RATIO = 20
# Workers that die this often with no report in between, besides once each, will never make one.
MAX_LOSSES = 8
_OUTDATED = (
    "Another release of everypath began this checkpoint. Its failures are kept, but its runs "
    "prove nothing now, so the search starts again."
)


class Coordination:
    def __init__(
        self,
        job: Job,
        name: str,
        start: Saved,
        pool: Pool,
        checkpoint: Checkpoint | None,
        progress: serial.OnProgress,
        cancelled: Cancelled,
    ) -> None:
        self._job, self._name = job, name
        self._target = str(replace(job.target, name=name))
        self._manifest = start.manifest
        self._pool = pool
        self._checkpoint = checkpoint
        self._progress, self._cancelled = progress, cancelled
        self._remote = pool if isinstance(pool, RemotePool) else None
        self._coordinator: Coordinator[Hashable] = Coordinator(job.options, start.snapshot)
        self._notices = dict.fromkeys([_OUTDATED] if start.is_outdated else [])
        self._has_reports = False
        self._losses = self._max_workers = 0
        self._next_progress = self._next_save = 0.0
        self._fatal: Loss | None = None

    def finish(self) -> Result:
        if self._notices:
            self._show_progress()
        try:
            self._await_first_worker()
            self._search()
        except Interrupted:
            self._coordinator.interrupt()
        except EverypathError as error:
            self._fatal = Loss(str(error))
        self._save()
        result = self._coordinator.result(self._target)
        if self._fatal is None or result.failures:
            return result
        message, plan = self._fatal.message, self._fatal.plan
        return replace(result, verdict=Verdict.ERROR, limits=(), message=message, fatal_plan=plan)

    def _await_first_worker(self) -> None:
        """The budget is for searching, so its clock starts only when somebody can."""
        deadline = monotonic() + silence_timeout(self._job, importing=True)
        while not (self._coordinator.over or self._coordinator.workers or self._fatal):
            if self._cancelled():
                raise Interrupted
            if monotonic() > deadline and self._job.options.seconds < float("inf"):
                raise TargetError("no worker joined the search in time.")
            self._coordinator.restart_clock()
            self._listen()
        self._coordinator.restart_clock()

    def _search(self) -> None:
        coordinator = self._coordinator
        self._next_save = monotonic() + CHECKPOINT_SECONDS
        deadline = None
        while not (coordinator.over or self._fatal):
            if deadline is None and self._cancelled():
                coordinator.interrupt()
                self._save()  # at once, since a second Ctrl-C or a SIGKILL may follow
                deadline = monotonic() + serial.CANCELLED
            elif deadline is not None and monotonic() > deadline:
                return
            for worker, order in coordinator.orders():
                self._pool.send(worker, order)
            # Most searches are over in their first slice, and never start a second process.
            if coordinator.is_short_of_workers and (self._has_reports or not coordinator.workers):
                self._pool.grow()
            self._listen()
            if monotonic() >= self._next_save:
                self._save()

    def _listen(self) -> None:
        for event in self._pool.events(TICK):
            self._handle(event)
            if self._fatal:
                return
        if monotonic() >= self._next_progress:
            self._next_progress = monotonic() + TICK
            self._show_progress()

    def _show_progress(self) -> None:
        news = replace(self._coordinator.progress(), notices=tuple(self._notices))
        self._progress(self._target, news)

    def _handle(self, event: Event) -> None:
        worker, what = event
        match what:
            case Joined():
                self._coordinator.join(worker)
                self._max_workers = max(self._max_workers, self._coordinator.workers)
            case Report():
                self._has_reports, self._losses = True, 0
                self._coordinator.settle(worker, self._vetted(what))
            case Left(notice):
                self._coordinator.leave(worker)
                self._note(notice)
            case Loss():
                self._coordinator.leave(worker)
                self._losses += 1
                if what.is_error or reproduce.is_fatal(
                    self._job, self._name, what, self._cancelled
                ):
                    self._fatal = what
                elif self._losses > MAX_LOSSES + self._max_workers:
                    self._fatal = Loss(
                        f"its workers keep being lost. The last time, {what.message}"
                    )
                else:
                    self._note(f"a worker's work is redone: {what.message.splitlines()[0]}")

    def _vetted(self, report: Report) -> Report:
        assumptions = self._coordinator.assumptions
        new_imports = set(report.assumptions.preloaded_modules) - set(assumptions.preloaded_modules)
        if (self._remote or self._checkpoint) and may_bring_files(new_imports):
            order = Begin(self._name, (assumptions | report.assumptions).preloaded_modules)
            manifest = reproduce.survey(self._job, order, self._cancelled)
            if difference := manifest.difference(self._manifest, may_grow=True):
                raise TargetError(f"the code changed during the search: {difference}.")
            if self._remote and manifest != self._manifest:
                # The worker may have lacked a file, so nothing else that it says can be believed.
                self._remote.restock(order, manifest)
                report = Report(report.number, report.assumptions, root=True)
            self._manifest = manifest
        if self._remote and any(report.failures.values()):
            failures, limits = reproduce.retrace(self._job, self._name, report.failures)
            for signature, failure in report.failures.items():
                if failure and not failures[signature]:
                    self._remote.explain(failure.message)
            return replace(report, failures=failures, limits=report.limits + limits)
        return report

    def _note(self, notice: str) -> None:
        if notice and notice not in self._notices:
            self._notices[notice] = None
            self._show_progress()

    def _save(self) -> None:
        began = monotonic()
        if self._checkpoint:
            try:
                self._checkpoint.put(self._target, self._manifest, self._coordinator.snapshot())
            except CheckpointError as error:
                self._note(str(error))  # the search itself is still worth finishing
        self._next_save = monotonic() + max(
            CHECKPOINT_SECONDS, SAVING_RATIO * (monotonic() - began)
        )
