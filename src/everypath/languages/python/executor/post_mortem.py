"""Opens pdb where a replayed run failed."""

import os
import sys
from typing import Any

from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.runtime.faults import strip_our_frames
from everypath.system.secrets.known import known


def post_mortem(run: Execution, terminal: tuple[int, int]) -> None:
    """`terminal` holds the real standard output and error."""
    import pdb

    if run.error is None:
        return
    os.dup2(terminal[0], 1)
    os.dup2(terminal[1], 2)
    strip_our_frames(run.error)
    mask = known.mask(run.record.assigned)

    class Masking(pdb.Pdb):
        def message(self, msg: str, **how: Any) -> None:  # type: ignore[override,unused-ignore]
            super().message(mask.text(str(msg)), **how)

        def error(self, msg: str) -> None:
            super().error(mask.text(str(msg)))

    print(mask.text(run.record.faults[-1].message), flush=True)
    debugger = Masking()
    debugger.reset()
    debugger.interaction(None, run.error.__traceback__)
    sys.stdout.flush()
