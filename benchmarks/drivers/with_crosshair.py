"""Times CrossHair on one test. Arguments: FILE NAME SECONDS.

It checks contracts, so it gets a copy of the file, in the current folder, where the test's
docstring is the contract "post: True" and `assume` is CrossHair's own way to drop a path.
"""

import ast
import importlib
import json
import sys
from pathlib import Path
from time import perf_counter

from crosshair.core_and_libs import MessageType, analyze_function, run_checkables
from crosshair.options import AnalysisOptionSet
from crosshair.util import IgnoreAttempt

path, name, seconds = sys.argv[1:]


def assume(condition):
    if not condition:
        raise IgnoreAttempt


tree = ast.parse(Path(path).read_bytes())
tree.body = [node for node in tree.body if getattr(node, "module", "") != "everypath"]
[test] = [node for node in tree.body if getattr(node, "name", "") == name]
test.body[0] = ast.Expr(ast.Constant("post: True"))
Path(f"{name}_contract.py").write_text(ast.unparse(tree), encoding="utf-8")
sys.path.insert(0, ".")
module = importlib.import_module(f"{name}_contract")
module.assume = assume

began = perf_counter()
options = AnalysisOptionSet(per_condition_timeout=float(seconds))
messages = run_checkables(analyze_function(getattr(module, name), options))
found = any(message.state is MessageType.EXEC_ERR for message in messages)
print(json.dumps({"found": found, "seconds": perf_counter() - began}))
