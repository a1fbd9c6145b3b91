"""A full pool closes an idle connection to make room, just as another request starts to use it.

buggy: httpcore==1.0.9 h11==0.16.0
fixed: none
python: 3.12
expect: exception
message: ^ReadError: Connection closed
culprits: HTTP11Connection.handle_request, HTTP11Connection.close
"""

import threading

import httpcore

RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"


def test_two_hosts_share_a_full_pool():
    backend = httpcore.MockBackend([RESPONSE] * 2)
    pool = httpcore.ConnectionPool(max_connections=1, network_backend=backend)

    def ask_first():
        pool.request("GET", "http://first.invalid/")

    def ask_second():
        pool.request("GET", "http://second.invalid/")

    ask_first()  # leaves an idle connection
    threads = [threading.Thread(target=work) for work in (ask_first, ask_second)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
