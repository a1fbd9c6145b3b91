"""A program that forks itself for each test. languages/c/serving.c is the other side."""

import os
import struct
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Final

from everypath.model.errors import TargetError
from everypath.model.locate.recordings import Launch

_NUMBER: Final = struct.Struct("i")


class Server:
    def __init__(
        self, launch: Launch, start: Callable[[Launch, tuple[int, ...]], subprocess.Popen[bytes]]
    ) -> None:
        (theirs_in, requests), (self._answers, theirs_out) = os.pipe(), os.pipe()
        self._requests = open(requests, "wb")  # noqa: SIM115
        environment = {**launch.environment, "EVERYPATH_SERVER": f"{theirs_in} {theirs_out}"}
        try:
            self._process = start(replace(launch, environment=environment), (theirs_in, theirs_out))
        finally:
            os.close(theirs_in)
            os.close(theirs_out)
        self.pid = 0  # of the test that is running

    def fork(self, arguments: Sequence[str], stdin: str) -> None:
        request = os.fsencode("\0".join([os.path.abspath(stdin), *arguments, ""]))
        with suppress(BrokenPipeError):  # then there is no answer either
            self._requests.write(_NUMBER.pack(len(request)) + request)
            self._requests.flush()
        self.pid = self._answer()

    def wait(self) -> int:
        return os.waitstatus_to_exitcode(self._answer())

    def close(self) -> None:
        with suppress(BrokenPipeError):
            self._requests.close()
        os.close(self._answers)
        self._process.kill()
        self._process.wait()

    def _answer(self) -> int:
        if len(data := os.read(self._answers, _NUMBER.size)) < _NUMBER.size:
            status = self._process.wait()
            raise TargetError(f"The program ended with status {status} before it could run a test.")
        return int(_NUMBER.unpack(data)[0])
