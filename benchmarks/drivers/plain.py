"""Times a test on real threads, without everypath. Arguments: FILE NAME RUNS."""

import json
import runpy
import sys
from statistics import median
from time import perf_counter, process_time

WARM_UP = 20

path, name, runs = sys.argv[1:]
test = runpy.run_path(path)[name]
walls, cpus = [], []
for _ in range(WARM_UP + int(runs)):
    wall, cpu = perf_counter(), process_time()
    test()
    walls.append(perf_counter() - wall)
    cpus.append(process_time() - cpu)
print(json.dumps({"wall": median(walls[WARM_UP:]), "cpu": median(cpus[WARM_UP:])}))
