"""LRUCache.items raises KeyError, because it does not take the lock that a store holds.

buggy: jinja2==3.1.6
fixed: none
python: 3.12
expect: exception
message: ^KeyError
culprits: LRUCache.items
"""

import threading

from jinja2.utils import LRUCache


def test_items_while_storing():
    cache = LRUCache(1)
    cache["old"] = 1

    def store():
        cache["new"] = 2

    threads = [threading.Thread(target=work) for work in (store, cache.items)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
