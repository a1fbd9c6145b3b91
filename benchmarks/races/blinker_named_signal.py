"""Two threads that ask for a new signal by the same name get different signals.

buggy: blinker==1.9.0
fixed: none
python: 3.12
expect: assertion
message: ^AssertionError
culprits: Namespace.signal
"""

import threading

import blinker


def test_one_signal_for_one_name():
    signals = []

    def look_up():
        signals.append(blinker.signal("saved"))

    threads = [threading.Thread(target=work) for work in (look_up, look_up)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert signals[0] is signals[1]
