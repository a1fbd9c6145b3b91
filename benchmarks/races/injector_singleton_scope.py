"""Two threads that ask a new injector for a singleton get two different objects.

buggy: injector==0.20.1
fixed: injector==0.21.0
report: https://github.com/python-injector/injector/pull/215
python: 3.12
expect: assertion
message: ^AssertionError
culprits: Injector.get, Binder.get_binding
"""

import threading

from injector import Injector, singleton


def test_one_database_per_injector():
    @singleton
    class Database:
        pass

    injector = Injector()
    databases = []

    def handle_request():
        databases.append(injector.get(Database))

    threads = [threading.Thread(target=handle_request) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert databases[0] is databases[1]
