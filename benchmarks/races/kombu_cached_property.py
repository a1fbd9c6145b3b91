"""A cached_property runs twice, because it relied on a lock that Python 3.12 removed.

buggy: kombu==5.3.2 amqp==5.2.0 vine==5.1.0
fixed: kombu==5.3.3 amqp==5.2.0 vine==5.1.0
report: https://github.com/celery/kombu/issues/1668
python: 3.12
expect: assertion
message: ^AssertionError
culprits: cached_property.__get__
"""

import threading

from kombu.utils.objects import cached_property


def test_one_pool_per_app():
    class App:
        @cached_property
        def pool(self):
            return object()

    app = App()
    pools = []

    def publish():
        pools.append(app.pool)

    threads = [threading.Thread(target=publish) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert pools[0] is pools[1]
