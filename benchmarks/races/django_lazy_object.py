"""A SimpleLazyObject is set up twice, and what was done to the first value is lost.

buggy: django==6.1.4
fixed: none
python: 3.12
expect: assertion
message: ^AssertionError
culprits: SimpleLazyObject._setup
"""

import threading

from django.utils.functional import SimpleLazyObject


def test_first_use_from_two_threads():
    registry = SimpleLazyObject(list)

    def register():
        registry.append("handler")

    threads = [threading.Thread(target=work) for work in (register, register)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert len(registry) == 2
