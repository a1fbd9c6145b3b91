"""Sweeping expired hits out of a bucket also drops a fresh one, so the limit is exceeded.

buggy: pyrate-limiter==4.3.0
fixed: pyrate-limiter==4.4.0
report: https://github.com/vutran1710/PyrateLimiter/issues/300
python: 3.12
expect: assertion
message: ^AssertionError
culprits: InMemoryBucket.leak, InMemoryBucket.put
"""

import threading

from pyrate_limiter import InMemoryBucket, Rate, RateItem


def test_hit_during_a_sweep_still_counts():
    bucket = InMemoryBucket([Rate(1, 1000)])  # one hit a second
    bucket.put(RateItem("client", timestamp=0))
    now = 5000
    allowed = []

    def request():
        allowed.append(bucket.put(RateItem("client", timestamp=now)))

    # A Limiter's background thread calls leak() like this every ten seconds.
    threads = [threading.Thread(target=bucket.leak, args=(now,)), threading.Thread(target=request)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    request()

    assert allowed == [True, False]
