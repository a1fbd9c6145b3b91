"""Makes the import of our own modules quicker, which is most of a small command's time.

`dataclasses` compiles the methods of each class anew in every process, so their code is kept on
disk. And an import leaves little garbage, so the collector need not look through what it makes.
"""

import dataclasses
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import CodeType
from typing import Any
from zlib import crc32

from everypath.system import cache_folder

_FILE = f"dataclasses-{crc32(f'{sys.version} {sys.flags.optimize}'.encode()):08x}"
# Beyond this many, most are those of other releases of everypath.
_MOST_KEPT = 2_000


@contextmanager
def quick_imports() -> Iterator[None]:
    """No tested code may be imported inside this: the source of its methods would be lost."""
    codes, was_collecting = _codes(), gc.isenabled()
    before = len(codes)
    gc.disable()
    vars(dataclasses)["exec"] = _execute
    try:
        yield
    finally:
        vars(dataclasses).pop("exec", None)
        # Together these put every object in the oldest generation.
        gc.freeze()
        gc.unfreeze()
        if was_collecting:
            gc.enable()
    if len(codes) > before:
        cache_folder.save(_FILE, codes)


@cache
def _codes() -> dict[str, CodeType]:
    codes = cache_folder.load(_FILE)
    return codes if type(codes) is dict and len(codes) < _MOST_KEPT else {}


def _execute(source: str, *namespaces: Any) -> None:
    codes = _codes()
    if source not in codes:
        codes[source] = compile(source, "<string>", "exec")
    exec(codes[source], *namespaces)
