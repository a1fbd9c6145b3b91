"""Runs a command, measuring every awk that it starts through the PATH."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final

from everypath.cover import profiles
from everypath.cover.merging import is_inline
from everypath.languages.awk import interpreters
from everypath.languages.awk.launchers import standing_in
from everypath.languages.awk.suite_runs import Gathered, SuiteRuns
from everypath.model.cover.counts import FileCoverage, Profile, ProfileError
from everypath.system.atomic_write import replace_files
from everypath.tasks.cover_awk import Destination, Measured, Runner

NAMES: Final = ("awk", "gawk", "mawk", "nawk", "original-awk", "goawk", "busybox")
_MAX_REASONS: Final = 5


def measure(command: Sequence[str], awk: str | None, to: Destination, run: Runner) -> Measured:
    """With `awk`, that is what the name "awk" runs."""
    awks = {name: interpreters.find(name) for name in NAMES if shutil.which(name)}
    if awk is not None:
        awks["awk"] = interpreters.find(awk)
    profiles.check(to.path, Profile(to.mode, ()), append=to.append)
    commands = {
        name: [found.path, *(() if name == "busybox" else found.arguments)]
        for name, found in awks.items()
    }
    folder, is_in_use = tempfile.mkdtemp(prefix="everypath-awk-"), False
    try:
        runs = SuiteRuns(awks, folder)
        with standing_in(commands, folder, runs.answer) as launchers:
            status = run(command, first=launchers)
        gathered = runs.gather()
        is_in_use = gathered.running > 0  # they would fail if they could not save their counts
    finally:
        if not is_in_use:
            shutil.rmtree(folder, ignore_errors=True)
    inline_folder = os.path.abspath(to.path) + ".inline"
    files = [_named(f, inline_folder) if is_inline(f.map.path) else f for f in gathered.files]
    latest = {file.map.path: file.map.source for file in files}
    kept = tuple(file for file in files if file.map.source == latest[file.map.path])
    changed = sorted({f.map.path for f in files if f.map.source != latest[f.map.path]})
    profiles.write(to.path, Profile(to.mode, kept), append=to.append)
    if os.path.exists(profiles.beside(to.path)):
        _save_inline_programs(kept, inline_folder)
    return Measured(status, tuple(_warnings(gathered, changed, folder)))


def _named(file: FileCoverage, folder: str) -> FileCoverage:
    """An inline program gets a file, or `go tool cover` and genhtml would refuse the whole."""
    name = f"cmdline-{hashlib.sha256(file.map.source or b'').hexdigest()[:12]}.awk"
    return replace(file, map=replace(file.map, path=os.path.join(folder, name)))


def _save_inline_programs(files: Sequence[FileCoverage], folder: str) -> None:
    texts = {f.map.path: f.map.source or b"" for f in files if f.map.path.startswith(folder + "/")}
    try:
        if texts:
            os.makedirs(folder, exist_ok=True)
        replace_files(texts)
    except OSError as error:
        raise ProfileError(f"{folder} cannot be written: {error.strerror}.") from None


def _warnings(gathered: Gathered, changed: Sequence[str], folder: str) -> Iterator[str]:
    reasons = list(gathered.unmeasured.items())
    for reason, starts in reasons[:_MAX_REASONS]:
        yield f"{_starts(starts)} ran unmeasured: {reason}"
    if others := sum(starts for _, starts in reasons[_MAX_REASONS:]):
        yield f"{_starts(others)} ran unmeasured for other reasons."
    if not gathered.runs and not reasons:
        yield (
            "no awk was measured. Only an awk that is found through PATH is seen: "
            "not /usr/bin/awk, nor a script that starts with #!/usr/bin/awk."
        )
    if gathered.lost:
        yield f"{_starts(gathered.lost)} ended by an error or a signal, and saved no counts."
    if gathered.running:
        yield f"{_starts(gathered.running)} outlived the command uncounted, and still use {folder}."
    for path in changed:
        yield f"{path} changed between runs. Only the runs of its last version are counted."


def _starts(number: int) -> str:
    return "1 awk" if number == 1 else f"{number:,} awks"
