"""Runs a program's jobs on real threads with the GIL.

Each thread runs its job in many copies of the program, one after another. When the thread that is
ahead loses the GIL in one copy, the others catch up and run their jobs in the middle of it.
"""

import marshal
import sys
import threading
from collections.abc import Callable
from time import monotonic
from typing import Any

from measuring import MeasurementError

from switches.programs import PRELUDE, Program

MAX_COPIES = 400
HUNG_AFTER = 20.0


def _work(
    jobs: list[Callable[[], None]], errors: list[list[str]], start: threading.Barrier
) -> None:
    start.wait()
    for job, own in zip(jobs, errors, strict=True):
        try:
            job()
        except Exception as error:
            own.append(type(error).__name__)


def outcomes(program: Program, seconds: float) -> set[str]:
    names: dict[str, Any] = {"__name__": "plain"}
    exec(PRELUDE, names)
    code = marshal.dumps(compile(program.source, "program", "exec"))
    sys.setswitchinterval(1e-6)
    found: set[str] = set()
    end, rounds = monotonic() + seconds, 0
    while monotonic() < end:
        copies, rounds = [], rounds + 1
        for number in range(min(40 * rounds, MAX_COPIES)):
            if rounds % 2 or not number:  # the other rounds are left to be specialised
                exec(marshal.loads(code), names)
            copies.append(names[f"make_{program.seed}"]())
        errors: list[list[str]] = [[] for _ in copies]
        columns = list(zip(*[jobs for jobs, _ in copies], strict=True))
        start = threading.Barrier(len(columns))
        threads = [
            threading.Thread(target=_work, args=(c, errors, start), daemon=True) for c in columns
        ]
        first = rounds // 2 % len(threads)
        for thread in threads[first:] + threads[:first]:
            thread.start()
        for thread in threads:
            thread.join(HUNG_AFTER)
            if thread.is_alive():
                raise MeasurementError(f"real threads hang in this program:\n{program.source}")
        found |= {repr((copy[1](), sorted(own))) for copy, own in zip(copies, errors, strict=True)}
    return found
