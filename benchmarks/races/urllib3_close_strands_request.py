"""A request on a blocking pool waits for ever if another thread closes the pool.

buggy: urllib3==2.8.1
fixed: none
python: 3.12
expect: deadlock
message: ^deadlock
culprits: HTTPConnectionPool._get_conn
"""

import threading
from contextlib import suppress

import urllib3


class Unreachable(urllib3.connection.HTTPConnection):
    def connect(self):
        raise ConnectionRefusedError


def test_close_during_a_request():
    pool = urllib3.HTTPConnectionPool("first.invalid", block=True, retries=False)
    pool.ConnectionCls = Unreachable

    def ask():
        with suppress(urllib3.exceptions.HTTPError):
            pool.request("GET", "/")

    threads = [threading.Thread(target=work) for work in (ask, pool.close)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
