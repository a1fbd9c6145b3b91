"""How a search asks for a run with the GIL, and how an executor says that it has made one."""

from typing import Final

from everypath.model.accesses import Site

# Among a plan's racy sites: make this run as under `--gil`. The plan's schedule is that of a run
# without the GIL, so an operation that is now joined to a step uses up an entry too.
WITH_THE_GIL: Final[Site] = "gil:switches:only with the GIL"
# How an entry of `Run.trusted` starts in such a run. The release follows.
ONLY_WITH_THE_GIL: Final = "that it runs with the GIL, on the default build of Python"
