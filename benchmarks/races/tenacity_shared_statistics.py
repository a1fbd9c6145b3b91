"""A retry raises KeyError because a call in another thread cleared the shared statistics.

buggy: tenacity==9.2.1
fixed: none
report: https://github.com/jd/tenacity/issues/701
python: 3.12
expect: exception
message: ^KeyError: '(idle_for|attempt_number)'
culprits: wrapped_f, BaseRetrying.begin, next_action
"""

import threading

from tenacity import retry, stop_after_attempt


def test_retried_function_in_two_threads():
    replies = {"a": [None, "page a"], "b": ["page b"]}
    pages = []

    @retry(stop=stop_after_attempt(2))
    def download(name):
        page = replies[name].pop(0)
        if page is None:
            raise ConnectionError(name)
        pages.append(page)

    threads = [threading.Thread(target=download, args=(name,)) for name in "ab"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert sorted(pages) == ["page a", "page b"]
