"""Builds a C program and runs it on N.in for each N, to write or to check out/N.out."""

import subprocess
import sys
from pathlib import Path

source, count, action = sys.argv[1:]
subprocess.run(["cc", source, "-o", "plain"], check=True)
failed = 0
for number in range(1, int(count) + 1):
    with open(f"{number}.in", "rb") as stdin:
        output = subprocess.run(["./plain"], stdin=stdin, stdout=subprocess.PIPE).stdout
    if action == "write":
        Path(f"out/{number}.out").write_bytes(output)
    else:
        failed += output != Path(f"out/{number}.out").read_bytes()
print(failed)
