"""Where compiled code is kept between commands. It is always safe to delete."""

import marshal
import os
from contextlib import suppress
from functools import cache
from typing import Any


@cache
def cache_folder() -> str:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.abspath(os.environ.get("EVERYPATH_CACHE") or os.path.join(caches, "everypath"))


def load(name: str) -> Any:
    """What was saved under that name, or None."""
    path = os.path.join(cache_folder(), name)
    with suppress(OSError, EOFError, ValueError, TypeError), open(path, "rb") as saved:
        return marshal.loads(saved.read())
    return None


def save(name: str, value: Any) -> None:
    """The cache only saves time, so a folder that cannot be written is no error."""
    path = os.path.join(cache_folder(), name)
    draft = f"{path}.{os.getpid()}"
    try:
        os.makedirs(cache_folder(), mode=0o700, exist_ok=True)
        with open(draft, "wb") as file:
            file.write(marshal.dumps(value))
        os.replace(draft, path)
    except OSError:
        with suppress(OSError):
            os.unlink(draft)
