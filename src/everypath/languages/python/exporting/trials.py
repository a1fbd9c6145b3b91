"""Tries a draft in a new process, whose files are private and from which nothing leaves."""

import marshal
import os
import pickle
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from subprocess import DEVNULL, Popen, TimeoutExpired
from tempfile import mkdtemp
from time import monotonic

from everypath.languages.python.exporting.drafts import Draft, Place
from everypath.languages.python.exporting.outcomes import FILE, OUTCOME, REQUEST, Outcome
from everypath.languages.python.exporting.writing import text_of
from everypath.model.errors import EverypathError
from everypath.system.scratch import GroupNote, signal_group

MAX_SECONDS = 60.0
_HOST = Path(__file__).with_name("trial_host.py")


def try_draft(draft: Draft, scratch: Path, cancelled: Callable[[], bool]) -> Outcome:
    """`scratch` is a swept folder."""
    folder = Path(mkdtemp(dir=scratch), "trial")
    (folder / "view").mkdir(parents=True)
    (folder / FILE).write_bytes(text_of(draft).encode())
    spots = [turn.stops[0] for turn in draft.turns] if draft.places is None else None
    (folder / REQUEST).write_bytes(pickle.dumps(spots))
    variables = os.environ | {"PYTHONHASHSEED": str(draft.hash_seed), "PYTHONOPTIMIZE": ""}
    note = GroupNote(folder)
    with (
        open(folder / "output", "wb") as output,
        Popen(
            [sys.executable, "-P", _HOST, folder],
            cwd=draft.directory,
            env=variables,
            stdin=DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as process,
    ):
        note.write(process.pid)
        try:
            has_ended = _wait(process, cancelled)
        finally:
            signal_group(process.pid, signal.SIGKILL)
            note.close()
    if not has_ended:
        return Outcome(doubt=f"it takes over {MAX_SECONDS:g} s")
    try:
        places, *rest = marshal.loads((folder / OUTCOME).read_bytes())
    except (OSError, EOFError):
        last = (folder / "output").read_text(errors="replace").strip().rpartition("\n")[2]
        return Outcome(doubt=f"its process ends with status {process.returncode}. {last}".strip())
    return Outcome(tuple(place and Place(*place) for place in places), *rest)


def _wait(process: Popen[bytes], cancelled: Callable[[], bool]) -> bool:
    deadline = monotonic() + MAX_SECONDS
    while monotonic() < deadline:
        if cancelled():
            raise EverypathError("it was interrupted.")
        try:
            process.wait(0.02)
        except TimeoutExpired:
            continue
        return True
    return False
