"""A Singleton provider that two threads resolve at once builds its object twice.

buggy: that-depends==1.24.0 typing-extensions==4.12.2
fixed: that-depends==1.25.0 typing-extensions==4.12.2
report: https://github.com/modern-python/that-depends/issues/106
python: 3.12
expect: assertion
message: ^AssertionError
culprits: Singleton.sync_resolve
"""

import threading

from that_depends import providers


def test_settings_are_loaded_once():
    loads = []

    def load_settings(profile):
        loads.append(profile)
        return {"profile": profile}

    settings = providers.Singleton(load_settings, "staging")

    threads = [threading.Thread(target=settings.sync_resolve) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert loads == ["staging"]
