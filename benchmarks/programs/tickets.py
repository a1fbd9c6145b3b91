"""Four threads take N to N + 3 tickets each under one lock.

No two are alike and no two blocks commute, so a search over states finds one for each combination
of the threads' positions, but for those in which one thread or none has work left.
"""

import os
import threading

N = int(os.environ.get("N", 3))


def test_tickets():
    """pass"""
    lock, taken = threading.Lock(), [0]

    def take(count):
        for _ in range(count):
            with lock:
                taken[0] = taken[0] + 1

    threads = [threading.Thread(target=take, args=(N + more,)) for more in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert taken == [4 * N + 6]
