"""A JVM with the probe in it, which answers one request at a time."""

import os
import pickle
import re
import signal
import subprocess
from contextlib import suppress
from tempfile import TemporaryFile
from types import EllipsisType
from typing import Any, Final

from everypath.languages.java.building import EXPORTS, Probe
from everypath.model.errors import TargetError

_FLAGS: Final = (
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:-OmitStackTraceInFastThrow",  # a failure is known by where it was thrown
    "-Xlog:disable",
    "-XX:+ErrorFileToStderr",
    "-XX:-CreateCoredumpOnCrash",
    "-Djava.awt.headless=true",
    "--enable-native-access=ALL-UNNAMED",
    "--sun-misc-unsafe-memory-access=allow",
)
_OUTPUT_LINES: Final = 12
_PROGRAM_FRAME: Final = re.compile(
    r"^[jJ] +(?:\d+ +c\d +)?((?!java\.|jdk\.|sun\.|everypath\.)[\w.$]+)\(", re.M
)


class _Answers(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> EllipsisType:
        """Answers are plain data, and this is the only name in them."""
        return ...


class Jvm:
    def __init__(self, probe: Probe, sharing: str = "") -> None:
        """`sharing` is a flag to use in place of the probe's archive of classes."""
        self.probe = probe
        self._output = TemporaryFile()  # noqa: SIM115
        their_input, requests = os.pipe()
        answers, their_output = os.pipe()
        self._requests = open(requests, "wb")  # noqa: SIM115
        self._stream = open(answers, "rb")  # noqa: SIM115
        self._answers = _Answers(self._stream)
        sharing = sharing or f"-XX:SharedArchiveFile={probe.archive}"
        command = [probe.jdk.tool("java"), *_FLAGS, sharing, *EXPORTS, "-jar", str(probe.jar)]
        arguments = f"/dev/fd/{their_input}", f"/dev/fd/{their_output}", str(os.getpid())
        try:
            self._process = subprocess.Popen(
                [*command, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                pass_fds=(their_input, their_output),
                env=_environment(),
            )
        finally:
            os.close(their_input)
            os.close(their_output)

    def ask(self, request: bytes) -> Any:
        try:
            self._requests.write(request)
            self._requests.flush()
            return self._answers.load()
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise TargetError(self._postmortem()) from None

    def finish(self) -> None:
        """Let it end by itself."""
        self._requests.close()
        self._process.wait()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for file in (self._requests, self._stream, self._output):
            with suppress(BrokenPipeError):
                file.close()

    def _postmortem(self) -> str:
        code = self._process.wait()
        self._output.seek(0)
        output = self._output.read(1 << 20).decode(errors="replace")
        if cause := re.search(r"^#  (SIG\w+|.*Error.*)", output, re.M):
            frame = _PROGRAM_FRAME.search(output)
            return f"the JVM crashed with {cause[1]}{f' in {frame[1]}' if frame else ''}."
        ending = (
            f"was killed by {signal.Signals(-code).name}"
            if code < 0
            else f"exited with status {code}"
        )
        lines = output.splitlines()[:_OUTPUT_LINES]
        return f"the JVM {ending}." + "".join(f"\n  {line}" for line in lines)


def _environment() -> dict[str, str]:
    """Under the C locale a JVM cannot name a file whose name is not ASCII."""
    environment = dict(os.environ)
    if environment.get("LC_ALL") in ("C", "POSIX"):
        environment["LC_ALL"] = "C.UTF-8"
    return environment
