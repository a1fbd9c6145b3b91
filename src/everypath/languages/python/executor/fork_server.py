"""A copy of the process from before any run, which forks once for each fresh run."""

import os
import pickle
import signal
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO, Generic, NoReturn, TypeVar

from everypath.languages.python.sandbox.interception import real
from everypath.model.errors import TargetError, shortage

Request = TypeVar("Request")
Answer = TypeVar("Answer")


class ForkServer(Generic[Request, Answer]):
    """For each request, `prepare` runs in the lasting copy, and then `answer` in a fork of that."""

    def __init__(
        self,
        begin: Callable[[], None],
        prepare: Callable[[Request], None],
        answer: Callable[[Request], Answer],
    ) -> None:
        """The copy calls `begin` once, before any request."""
        requests, answers = os.pipe(), os.pipe()
        self._pid = _fork()
        if self._pid == 0:
            os.close(requests[1])
            os.close(answers[0])
            _serve(open(requests[0], "rb"), open(answers[1], "wb"), begin, prepare, answer)  # noqa: SIM115
        os.close(requests[0])
        os.close(answers[1])
        self._requests = open(requests[1], "wb")  # noqa: SIM115
        self._answers = open(answers[0], "rb")  # noqa: SIM115

    def ask(self, request: Request) -> Answer | int:
        """The answer, or the exit code of a fork that ended without one."""
        pickle.dump(request, self._requests)
        self._requests.flush()
        answer: Answer | int | Exception = pickle.load(self._answers)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        with suppress(OSError):
            real.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
            self._requests.close()
            self._answers.close()


def _fork() -> int:
    with warnings.catch_warnings(action="ignore"):
        return int(real.fork())


def _serve(
    requests: BinaryIO,
    answers: BinaryIO,
    begin: Callable[[], None],
    prepare: Callable[[Request], None],
    answer: Callable[[Request], Answer],
) -> NoReturn:
    try:
        begin()
        while True:
            request = pickle.load(requests)
            prepare(request)
            reader, writer = os.pipe()
            if (pid := _fork()) == 0:
                _answer(writer, answer, request)
            os.close(writer)
            with open(reader, "rb") as pipe:
                # By its length, since processes that the test left behind may hold the pipe open.
                size = int.from_bytes(pipe.read(8))
                reply = pipe.read(size)
            code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            answers.write(reply if size and len(reply) == size else pickle.dumps(code))
            answers.flush()
    finally:
        os._exit(0)


def _answer(descriptor: int, answer: Callable[[Request], Answer], request: Request) -> NoReturn:
    try:
        try:
            reply = pickle.dumps(answer(request))
        except Exception as error:
            words = shortage(error)
            problem = TargetError(words) if words else RuntimeError(traceback.format_exc())
            reply = pickle.dumps(problem)
        with open(descriptor, "wb") as pipe:
            pipe.write(len(reply).to_bytes(8) + reply)
    finally:
        os._exit(0)
