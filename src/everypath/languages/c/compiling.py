"""The user's C compiler, and its flags."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from everypath.model.errors import TargetError
from everypath.model.locate.recordings import Settings, Version

_PATH_FLAGS: Final = ("-I", "-iquote", "-include", "-imacros")
_MACRO_FLAGS: Final = ("-D", "-U", "-include", "-imacros")
# These write files to the current folder, which is the user's.
_OUTPUT_FLAGS: Final = ("-o", "-MF", "-MT", "-MQ")
_LITTERING_FLAGS: Final = ("-MD", "-MMD", "-MP", "-save-temps", *_OUTPUT_FLAGS)
_SHOWN_LINES: Final = 40


class BuildError(TargetError):
    def __init__(self, label: str, said: str) -> None:
        lines = said.rstrip().split("\n")
        more = ["..."] * (len(lines) > _SHOWN_LINES)
        super().__init__("\n".join([f"{label} does not build:", *lines[:_SHOWN_LINES], *more]))
        self.said = said


@dataclass(frozen=True, slots=True)
class Compiler:
    label: str
    command: tuple[str, ...]
    flags: tuple[str, ...]

    @property
    def later_flags(self) -> list[str]:
        """For source that is preprocessed already, whose macros must not be expanded twice."""
        return [flag for flag in self.flags if not flag.startswith(_MACRO_FLAGS)]

    def run(self, *arguments: str | Path) -> bytes:
        done = subprocess.run(
            [*self.command, "-w", *arguments], stdin=subprocess.DEVNULL, capture_output=True
        )
        if done.returncode != 0:
            said = done.stderr.decode(errors="replace")
            raise BuildError(self.label, said.replace(os.getcwd() + os.sep, ""))
        return done.stdout


def find_compiler(version: Version, settings: Settings) -> Compiler:
    command = shlex.split(os.environ.get("CC", "")) or ["cc"]
    if shutil.which(command[0]) is None:
        raise TargetError(f"There is no C compiler called {command[0]}. Install one, or set CC.")
    flags = [
        _for_version(flag, version, settings.original.root)
        for flag in _joined(settings.cflags)
        if flag != "-pg" and not flag.startswith(_LITTERING_FLAGS)
    ]
    original = settings.original
    # After the system's folders, so that a header called time.h hides nothing. A revision lacks
    # the headers that are generated or lie outside its folder, and so takes the program's.
    for each in (version, original):
        headers = {(each.root / name).parent for name in each.files if name.endswith(".h")}
        flags += [f"-idirafter{folder}" for folder in sorted({each.root, *headers})]
    # __FILE__ must be the same in every version. The last flag that fits is the one used.
    flags.append(f"-fmacro-prefix-map={version.root}{os.sep}=")
    if version.main and original.main and version.main != original.main:
        flags.append(f"-fmacro-prefix-map={version.root / version.main}={original.main}")
    return Compiler(version.label, tuple(command), tuple(flags))


def _joined(flags: Sequence[str]) -> list[str]:
    joined: list[str] = []
    for flag in flags:
        if joined and joined[-1] in _PATH_FLAGS + _MACRO_FLAGS + _OUTPUT_FLAGS:
            joined[-1] += flag
        else:
            joined.append(flag)
    return joined


def _for_version(flag: str, version: Version, original: Path) -> str:
    """A reference is built with its own headers, though the flags name the program's."""
    for prefix in _PATH_FLAGS:
        if flag.startswith(prefix):
            path = Path(flag.removeprefix(prefix)).resolve()
            if path.is_relative_to(original):
                own = version.root / path.relative_to(original)
                return f"{prefix}{own}" if own.exists() else flag
    return flag
