"""The short name by which a report calls a source file."""

import os
import re
from functools import cache

LIBRARY = re.compile(r".*/(?:(?:site|dist)-packages|lib/python3\.\d+t?)/")
_TEST = re.compile(r"test_.*|.*_test\.py")
_MAX_PARTS = 3


@cache
def file_name(path: str) -> str:
    """From its package on, as in "urllib3/util/retry.py". A test's own file needs no more."""
    folder, name = os.path.split(path)
    parts = [name]
    if found := LIBRARY.match(path):
        parts = path[found.end() :].split("/")
    elif name.endswith(".py") and not _TEST.fullmatch(name):
        while os.path.basename(folder) and (parts == ["__init__.py"] or _is_package(folder)):
            folder, package = os.path.split(folder)
            parts.insert(0, package)
    return "/".join(parts if len(parts) <= _MAX_PARTS else [parts[0], "…", *parts[-2:]])


def _is_package(folder: str) -> bool:
    return os.access(os.path.join(folder, "__init__.py"), os.F_OK)
