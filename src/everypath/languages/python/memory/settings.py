"""The settings of the process that any C function may consult, such as the time zone.

They are seldom changed while threads run, and until some run does that, no read is recorded.
"""

from collections.abc import Sequence
from typing import Final

from everypath.languages.python.heap.flags import live, rebound
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.memory.accesses import observe
from everypath.model.accesses import Access, Site

SETTINGS: Final = "<settings>"


def touching_settings(writes: bool) -> Sequence[Access]:
    return ((object_number(touching_settings), SETTINGS, writes),)


def observe_settings(site: Site) -> None:
    """C code is about to run that may consult one."""
    if live.watching and SETTINGS in rebound:
        observe(f"{site} settings", touching_settings, False)
