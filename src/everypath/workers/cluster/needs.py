"""Tells whether a test needs something that this machine has and its workers were not sent."""

import os
import re
import shlex
from collections.abc import Iterable

from everypath.languages.python.instrument.selection import package_of
from everypath.model.errors import EverypathError
from everypath.system.secrets.judging import is_of_the_machine
from everypath.workers.manifest import travelling_variables
from everypath.workers.messages import Job
from everypath.workers.wants import Want


class NotSentError(EverypathError):
    """The test would not do on a worker what it does here."""

    def __init__(self, problem: str, names: Iterable[str]) -> None:
        flags = " ".join(f"--send {shlex.quote(name)}" for name in names)
        super().__init__(f"{problem} To let the cluster's workers have it, add {flags}")


class Needs:
    def __init__(self, job: Job) -> None:
        """The job is the one in the bundle."""
        self._job = job
        self._doubtful: set[str] = set()  # what a library asked for, and may do without

    def check(self, wants: Iterable[Want]) -> None:
        """Raises NotSentError at the first that is a need."""
        for name, asker in wants:
            if asker is None:
                path = os.path.relpath(name, self._job.directory)
                raise NotSentError(f"it reads the file {path}, which is not sent.", [path])
            if not self._is_kept(name):
                continue
            # The job has an entry for each name that the test's sources spell out.
            if name in self._job.variables or not package_of(asker):
                raise _for_variable(name)
            if not is_of_the_machine(name):
                self._doubtful.add(name)

    def explain(self, message: str) -> None:
        """That went wrong on a worker, and not here. Raises NotSentError if a need may be why."""
        for name in re.findall(r"KeyError: b?'(\w+)'", message):
            if self._is_kept(name):
                raise _for_variable(name)
        problem = f"it fails on a worker, and not here: {message.rstrip('.')}.\n"
        if "No such file or directory" in message:
            raise NotSentError(f"{problem}It needs a file that is not sent.", ["PATH"])
        if names := sorted(self._doubtful):
            asked = f"A library asked for what is not sent: {', '.join(names)}."
            raise NotSentError(problem + asked, names)

    def _is_kept(self, name: str) -> bool:
        is_the_workers_own = is_of_the_machine(name) and not travelling_variables([name])
        is_sent = self._job.variables.get(name) is not None
        return name in os.environ and not (is_sent or is_the_workers_own)


def _for_variable(name: str) -> NotSentError:
    return NotSentError(f"it reads the environment variable {name}, which is not sent.", [name])
