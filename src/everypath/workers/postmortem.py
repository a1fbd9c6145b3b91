"""Explains a process that died or stopped answering, from what it left in its pipes."""

import os
import re
import signal
from pathlib import Path

from everypath.system.secrets.known import known

_OURS = str(Path(__file__).parents[1]) + os.sep
_FRAME = re.compile(r'File "(.+)", line (\d+) in (.+)')
_OUTPUT_LINES = 8


def died(code: int, importing: bool) -> str:
    if importing:
        return f"the process {_death(code)} while importing it."
    return f"the process that ran it {_death(code)}."


def stuck(seconds: float, importing: bool, is_search: bool) -> str:
    if importing:
        what = f"importing it got no further in {seconds:g} s"
    else:
        what = f"one run did not answer for {seconds:g} s, so it is probably stuck inside C code"
    return f"{what}. If it is only slow, give a larger --time." if is_search else f"{what}."


def _death(code: int) -> str:
    if code >= 0:
        return f"exited with status {code}"
    try:
        name = signal.Signals(-code).name
    except ValueError:
        name = f"signal {-code}"
    return f"was killed by {name}" + (" (out of memory?)" if name == "SIGKILL" else "")


def evidence(stack: str, output: str) -> str:
    """Lines to follow a message: the innermost frames of a faulthandler dump, and last output."""
    # faulthandler writes ASCII, with escapes for the rest.
    frames = _FRAME.findall(stack.encode().decode("unicode_escape", errors="replace"))
    theirs = [frame for frame in frames if not frame[0].startswith((_OURS, "<"))]
    lines = [f"  at {path}:{line} in {function}" for path, line, function in theirs[:3]]
    if printed := known.mask().tail(output).rstrip().splitlines()[-_OUTPUT_LINES:]:
        lines += ["Its last output:", *(f"  {line}" for line in printed)]
    return "".join(f"\n{line}" for line in lines)
