"""Fixtures that run a program on a real awk, with and without counters."""

import subprocess
import tempfile
from dataclasses import dataclass

import pytest

from everypath.cover import profiles
from everypath.languages.awk import interpreters
from everypath.model.cover.counts import Mode
from everypath.tasks.cover_awk import Destination, measure


@dataclass(frozen=True)
class Behaviour:
    status: int
    stdout: bytes
    unread: bytes  # of standard input


class Awk:
    def __init__(self, name):
        self.name, self.interpreter, self.stderr = name, interpreters.find(name), b""

    def plain(self, *arguments, input=b""):
        return self._run([self.name, *self.interpreter.arguments, *arguments], input)

    def measured(self, *arguments, input=b""):
        """Checks that the counters change nothing, and gives the profile's files."""
        seen = []

        def run(command, executable):
            seen.append(self._run(command, input))
            return seen[0].status

        expected = self.plain(*arguments, input=input)
        done = measure(self.interpreter, arguments, Destination("cover.out", Mode.COUNT), run)
        assert seen == [expected], self.stderr
        self.behaviour = expected
        return None if done.warnings else profiles.read("cover.out").files

    def _run(self, command, input):
        with tempfile.TemporaryFile(buffering=0) as stdin:
            stdin.write(input)
            stdin.seek(0)
            done = subprocess.run(command, stdin=stdin, capture_output=True, timeout=120)
            self.stderr = done.stderr
            return Behaviour(done.returncode, done.stdout, stdin.read())


@pytest.fixture(params=["gawk", "mawk", "original-awk", "busybox"])
def awk(request, installed, project):
    installed(request.param)
    return Awk(request.param)


@pytest.fixture
def gawk(installed, project):
    installed("gawk")
    return Awk("gawk")
