import io

import everypath


def test_it():
    stream = io.StringIO()
    everypath.together(*[lambda: print("a", file=stream)] * 3)
