"""A bar that two threads update loses a count, where threads switch within `self.n += n`.

buggy: tqdm==4.70.2
fixed: none
python: 3.12
expect: assertion
message: ^AssertionError
culprits: tqdm.update
"""

import io
import threading

from tqdm import tqdm


def test_two_threads_share_a_bar():
    bar = tqdm(total=2, file=io.StringIO())
    threads = [threading.Thread(target=work) for work in (bar.update, bar.update)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert bar.n == 2
