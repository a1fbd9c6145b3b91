"""Two threads that disconnect one connection can raise AttributeError on its cleared socket.

buggy: redis==4.5.4
fixed: redis==4.5.5
report: https://github.com/redis/redis-py/pull/2719
python: 3.12
expect: exception
message: ^AttributeError: 'NoneType' object has no attribute '(shutdown|close)'
culprits: AbstractConnection.disconnect
"""

import threading

from redis.connection import Connection


class FakeSocket:
    closed = False

    def shutdown(self, how):
        pass

    def close(self):
        self.closed = True


class IdleParser:
    """Stands in for the default parser, whose own clean-up still races on the fixed release."""

    def __init__(self, socket_read_size):
        pass

    on_connect = on_disconnect = lambda self, *args: None


def test_disconnect_from_two_threads():
    sock = FakeSocket()

    class OfflineConnection(Connection):
        def _connect(self):
            return sock

    connection = OfflineConnection(parser_class=IdleParser)
    connection.connect()

    threads = [threading.Thread(target=connection.disconnect) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert sock.closed
