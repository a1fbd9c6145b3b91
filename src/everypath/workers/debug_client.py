"""The front end's side of the debugger: it asks a host for runs, and gets back their states."""

from dataclasses import replace

from everypath.model.debug.requests import DebugTrace
from everypath.model.plans import Plan
from everypath.search.replay import Replay, Replayed
from everypath.workers.messages import Job, Seen
from everypath.workers.standby import Standby


class DebugClient:
    def __init__(self, job: Job) -> None:
        self._host = Standby(replace(job, options=replace(job.options, keep_going=False)))
        self._host.start()
        self.path = job.target.path
        self.test = self._host.name.partition("[")[0].rpartition("::")[2]

    def observe(self, plan: Plan) -> DebugTrace:
        return self._host.ask(plan, Seen).debug_trace

    def replay(self, request: Replay) -> Replayed:
        return self._host.ask(request, Replayed)

    def close(self) -> None:
        self._host.close()
