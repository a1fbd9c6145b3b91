"""shutdown() waits for a running task while holding the lock that the task needs to submit more.

buggy: more-executors==1.14.0 monotonic==1.6 six==1.17.0
fixed: more-executors==1.15.0 monotonic==1.6 six==1.17.0
report: https://github.com/rohanpm/more-executors/issues/98
python: 3.12
expect: deadlock
message: .
culprits: CancelOnShutdownExecutor.shutdown, CancelOnShutdownExecutor.submit
"""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

from more_executors.cancel_on_shutdown import CancelOnShutdownExecutor


def test_task_submits_a_follow_up():
    executor = CancelOnShutdownExecutor(ThreadPoolExecutor(max_workers=1))
    assert executor.submit(sum, [1, 2]).result() == 3
    started = threading.Event()

    def crawl():
        started.set()
        with contextlib.suppress(RuntimeError):  # refused once shutdown has begun
            executor.submit(sum, [3, 4])
        return "crawled"

    future = executor.submit(crawl)
    started.wait()
    executor.shutdown()

    assert future.result() == "crawled"
