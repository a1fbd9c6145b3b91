"""A request raises RuntimeError if another thread mounts an adapter on its session.

buggy: requests==2.34.2
fixed: none
python: 3.12
expect: exception
message: ^RuntimeError: OrderedDict mutated during iteration
culprits: Session.get_adapter, Session.mount
"""

import threading

import requests


def test_mount_while_choosing_an_adapter():
    session = requests.Session()

    def choose():
        session.get_adapter("http://first.invalid/")  # as each request does

    def mount():
        session.mount("http://second.invalid/", requests.adapters.HTTPAdapter())

    threads = [threading.Thread(target=work) for work in (choose, mount)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
