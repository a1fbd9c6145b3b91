"""A weak proxy passes every operation on, so hooks work on the object behind it."""

from typing import Any

from everypath.languages.python.memory import deaths
from everypath.languages.python.memory.footprints import referent
from everypath.model.accesses import Site


def behind(proxy: Any, site: Site) -> Any:
    """Anything else, and a proxy whose object is dead, is returned as it is."""
    deaths.look_through(proxy, f"{site} proxy")
    return referent(proxy)
