"""Finds the failure of the one test in a file, and prints its GIL label and what that took."""

import json
import os
import sys
import time

from everypath import languages
from everypath.model.options import Options
from everypath.model.targets import Target
from everypath.search.engine import Search
from everypath.search.gil_labels import with_gil_label

path, scratch = sys.argv[1:]
output, target, options = os.dup(1), Target("python", path), Options()
wall, cpu = time.perf_counter, time.process_time
languages.confine(target, scratch, [0, 1, 2, output], outside=False)
suite = languages.open(target)
executor = suite.executor(suite.names[0], options)
answer = {}
for failure in Search(executor, options).finish(path, lambda _: None).failures:
    began = wall(), cpu()
    label = with_gil_label(failure, executor, options).gil
    answer = {"gil": label, "wall": wall() - began[0], "cpu": cpu() - began[1]}
executor.close()
os.write(output, json.dumps(answer).encode())
os._exit(0)
