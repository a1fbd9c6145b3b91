"""The processes that answer the page. The server only waits for them, so it is never busy itself.

A question that is cancelled costs its process, and the next one gets a new process.
"""

import asyncio
import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final

# Slow kinds of question have lanes of their own, so that a click does not wait behind a search.
_LANES: Final = {
    **dict.fromkeys(("program", "path", "case", "swap"), "main"),
    **dict.fromkeys(("neighbours", "tests", "proof"), "lists"),
    **dict.fromkeys(("stack", "state"), "debugger"),
}
_BOOT: Final = (
    "import sys; sys.path.append(sys.argv.pop(1)); from everypath.web.answering import main; main()"
)
_LONGEST_ANSWER: Final = 1 << 30
_TEAR_DOWN_SECONDS: Final = 2.0


class Lanes:
    def __init__(self, targets: Sequence[str], import_path: Sequence[str] = ()) -> None:
        arguments = json.dumps([targets, import_path])
        self._lanes = {name: _Lane(arguments) for name in _LANES.values()}

    def __contains__(self, question: str) -> bool:
        return question in _LANES

    async def ask(self, question: str, query: str = "") -> bytes:
        """The query is percent-encoded, and the answer is JSON."""
        return await self._lanes[_LANES[question]].ask(f"{question} {query}\n".encode("ascii"))

    async def close(self) -> None:
        await asyncio.gather(*(lane.close() for lane in self._lanes.values()))


def _refusal(problem: str) -> bytes:
    return json.dumps({"error": problem}).encode()


class _Lane:
    def __init__(self, arguments: str) -> None:
        self._arguments = arguments
        self._process: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()
        self._is_closed = False

    async def ask(self, line: bytes) -> bytes:
        async with self._turn:
            if self._is_closed:
                return _refusal("everypath ui has stopped.")
            if self._process is None or self._process.returncode is not None:
                self._process = await self._start()
            process, answer = self._process, b""
            assert process.stdin and process.stdout
            try:
                process.stdin.write(line)
                answer = await process.stdout.readline()
            finally:
                if not answer.endswith(b"\n"):
                    await self._kill(process)
        if answer.endswith(b"\n"):
            return answer
        return _refusal(f"the process that worked on this has ended (status {process.returncode}).")

    async def close(self) -> None:
        """It gets a moment to tear a test's fixtures down."""
        self._is_closed = True
        if (process := self._process) and process.stdin:
            process.stdin.close()
            try:
                with suppress(TimeoutError):
                    await asyncio.wait_for(process.wait(), _TEAR_DOWN_SECONDS)
            finally:
                await self._kill(process)

    async def _start(self) -> asyncio.subprocess.Process:
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-c", _BOOT, str(Path(__file__).parents[2]), self._arguments),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=_LONGEST_ANSWER,
            start_new_session=True,  # Ctrl-C is for the server
        )

    async def _kill(self, process: asyncio.subprocess.Process) -> None:
        self._process = None
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
