"""A throttling executor's thread clears the event that announced shutdown, then waits for it.

buggy: more-executors==1.10.0 monotonic==1.6 six==1.17.0
fixed: more-executors==1.11.0 monotonic==1.6 six==1.17.0
report: https://github.com/rohanpm/more-executors/pull/80
python: 3.12
expect: assertion
message: ^AssertionError
culprits: ThrottleExecutor._submit_loop, ThrottleExecutor.shutdown
"""

import threading

from more_executors.sync import SyncExecutor
from more_executors.throttle import ThrottleExecutor


def test_throttled_executor_shuts_down():
    # The executor hands work to its delegate from a thread of its own.
    executor = ThrottleExecutor(SyncExecutor(), count=1)
    assert executor.submit(sum, [1, 2]).result() == 3

    # shutdown() gives up silently after a hundred years, so the test sets its own deadline.
    closer = threading.Thread(target=executor.shutdown, daemon=True)
    closer.start()
    closer.join(60)

    assert not closer.is_alive()
