"""Under `cover run`, starts an awk by its name and by its path in turn. Prints the best of each.

python awk_starts.py STARTS PATH ARGUMENTS...
"""

import json
import os
import subprocess
import sys
import time

starts, path, *arguments = sys.argv[1:]
best = {}
for _ in range(int(starts)):
    for kind, program in ("plain", path), ("measured", os.path.basename(path)):
        began = time.perf_counter()
        subprocess.run([program, *arguments], check=True)
        best[kind] = min(best.get(kind, float("inf")), time.perf_counter() - began)
print(json.dumps(best))
