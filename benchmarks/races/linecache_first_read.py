"""Two threads that read lines from a file not yet cached can raise KeyError.

buggy: stdlib
fixed: none
report: https://github.com/python/cpython/issues/133253
python: 3.12.1
expect: exception
message: ^KeyError: '.*settings[.]py'
culprits: getlines, updatecache
"""

import linecache
import os
import tempfile
import threading


def test_lines_of_one_file_from_two_threads():
    lines = {}

    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "settings.py")
        with open(path, "w") as file:
            file.write("width = 80\nheight = 24\ndepth = 8\n")

        def read(*numbers):
            for number in numbers:
                lines[number] = linecache.getline(path, number)

        threads = [threading.Thread(target=read, args=numbers) for numbers in ([1], [2, 3])]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    assert lines == {1: "width = 80\n", 2: "height = 24\n", 3: "depth = 8\n"}
