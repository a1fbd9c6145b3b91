"""Iterating over a WeakKeyDictionary raises RuntimeError when a key dies in another thread.

buggy: stdlib
fixed: none
report: https://github.com/python/cpython/issues/98937
python: 3.12.1
expect: exception
message: ^RuntimeError: dictionary changed size during iteration
culprits: remove, WeakKeyDictionary.values, _IterationGuard.__enter__, _IterationGuard.__exit__
"""

import threading
import weakref


class Session:
    pass


def test_list_users_while_a_session_ends():
    sessions = {"ann": Session(), "bob": Session()}
    users = weakref.WeakKeyDictionary({sessions[name]: name for name in sessions})
    online = []

    def log_out():
        del sessions["bob"]

    def list_users():
        for name in users.values():
            online.append(name)

    threads = [threading.Thread(target=log_out), threading.Thread(target=list_users)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert online in (["ann"], ["ann", "bob"])
