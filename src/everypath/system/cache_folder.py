"""Where compiled code is kept between commands. It is always safe to delete."""

import os
from functools import cache


@cache
def cache_folder() -> str:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.abspath(os.environ.get("EVERYPATH_CACHE") or os.path.join(caches, "everypath"))
