"""Listens to one host, and says what became of it if it dies or stops answering."""

import math
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from signal import SIGKILL, SIGTERM, Signals
from time import monotonic
from typing import TypeAlias

from everypath.model.plans import Plan
from everypath.system.secrets.known import known
from everypath.workers.child import Child
from everypath.workers.messages import Alive, Exited, Job, Loaded, Message, Needed, Started

Cancelled: TypeAlias = Callable[[], bool]

# Seconds of silence after which a process counts as stuck. The executor stops endless loops and
# blocked calls itself, so these only catch what never returns to Python, and imports.
GRACE = 15.0  # on top of the time budget: instrumenting is not charged to it
UNBUDGETED_IMPORT = 30.0
UNBUDGETED_RUN = 120.0  # for each million steps that a run may take
TICK = 0.1
_OURS = str(Path(__file__).parents[1]) + os.sep
_FRAME = re.compile(r'File "(.+)", line (\d+) in (.+)')
_OUTPUT_LINES = 8


@dataclass(frozen=True, slots=True)
class Silent:
    """Nothing has been heard for longer than the timeout."""

    seconds: float


@dataclass(frozen=True, slots=True)
class Loss:
    """A worker is of no more use."""

    message: str
    plan: Plan | None = None  # the run that it was making, which may be the cause
    is_error: bool = False  # it said so itself, and another worker would say the same
    is_stuck: bool = False
    is_killed: bool = False  # by a signal that usually comes from outside


def silence_timeout(job: Job, *, importing: bool) -> float:
    """For how many seconds a process may be silent."""
    if job.debugger is not None:
        return math.inf
    if job.options.seconds < math.inf:
        return job.options.seconds + GRACE
    steps = min(max(job.options.max_steps, 1e6), 1e18)
    return UNBUDGETED_IMPORT if importing else UNBUDGETED_RUN * steps / 1e6


class Supervisor(Child):
    def __init__(self, job: Job, *, is_search: bool = True) -> None:
        """Only a search has a `--time` that the user could raise."""
        super().__init__(job)
        self.importing = True
        self.running_pid = self.pid  # the host, or the worker that it has forked
        self.heard_at = monotonic()  # set it when an answer begins to be owed
        self._job = job
        self._is_search = is_search

    def listen(self, seconds: float = TICK) -> "Message | Silent | None":
        """The next message, or None if none comes within these seconds."""
        match message := self.receive(seconds):
            case None:
                timeout = silence_timeout(self._job, importing=self.importing)
                return Silent(timeout) if monotonic() - self.heard_at > timeout else None
            case Loaded():
                self.importing = False
                self.last_words()  # what the import printed explains nothing later
            case Started(pid):
                self.running_pid = pid
            case Needed(needs):
                from everypath.languages.python.executor.warming import warming

                warming.learn(needs)
                message = Alive()
            case Exited():
                self.running_pid = self.pid
        self.heard_at = monotonic()
        return message

    def loss(self, end: Exited | Silent, note: str = "") -> Loss:
        """Explain it, with the process's stack and last output."""
        if isinstance(end, Exited):
            what, is_killed = _died(end.code, self.importing), -end.code in (SIGKILL, SIGTERM)
        else:
            self.ask_for_stack(self.running_pid)
            what, is_killed = _stuck(end.seconds, self.importing, self._is_search), False
        message = what + note + _evidence(*self.last_words())
        is_stuck = isinstance(end, Silent)
        return Loss(message, self.recorder.take(), is_stuck=is_stuck, is_killed=is_killed)


def _died(code: int, importing: bool) -> str:
    if importing:
        return f"the process {_death(code)} while importing it."
    return f"the process that ran it {_death(code)}."


def _stuck(seconds: float, importing: bool, is_search: bool) -> str:
    if importing:
        what = f"importing it got no further in {seconds:g} s"
    else:
        what = f"one run did not answer for {seconds:g} s, so it is probably stuck inside C code"
    return f"{what}. If it is only slow, give a larger --time." if is_search else f"{what}."


def _death(code: int) -> str:
    if code >= 0:
        return f"exited with status {code}"
    try:
        name = Signals(-code).name
    except ValueError:
        name = f"signal {-code}"
    return f"was killed by {name}" + (" (out of memory?)" if name == "SIGKILL" else "")


def _evidence(stack: str, output: str) -> str:
    """Lines to follow a message: the innermost frames of a faulthandler dump, and last output."""
    # faulthandler writes ASCII, with escapes for the rest.
    frames = _FRAME.findall(stack.encode().decode("unicode_escape", errors="replace"))
    theirs = [frame for frame in frames if not frame[0].startswith((_OURS, "<"))]
    lines = [f"  at {path}:{line} in {function}" for path, line, function in theirs[:3]]
    if printed := known.mask().tail(output).rstrip().splitlines()[-_OUTPUT_LINES:]:
        lines += ["Its last output:", *(f"  {line}" for line in printed)]
    return "".join(f"\n{line}" for line in lines)
