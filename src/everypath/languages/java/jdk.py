"""Finds a JDK that is new enough for the probe."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from everypath.model.errors import TargetError

OLDEST: Final = 25
_ADVICE: Final = (
    f"Install JDK {OLDEST} (conda install -c conda-forge openjdk={OLDEST}, or your system's "
    f"openjdk-{OLDEST}-jdk), and set JAVA_HOME to it or put its java on PATH."
)


@dataclass(frozen=True, slots=True)
class Jdk:
    home: Path
    version: str

    def tool(self, name: str) -> str:
        return str(self.home / "bin" / name)


def find_jdk() -> Jdk:
    """That of JAVA_HOME, or else that of the java on PATH."""
    home = os.environ.get("JAVA_HOME")
    launchers = {
        "JAVA_HOME": home and os.path.join(home, "bin", "java"),
        "PATH": shutil.which("java"),
    }
    problems = []
    for setting, launcher in launchers.items():
        if not launcher:
            continue
        if (jdk := _identify(launcher)) is None:
            problems.append(f"{setting} leads to {launcher}, which cannot be run")
        elif _feature(jdk.version) < OLDEST:
            problems.append(f"{setting} leads to Java {jdk.version} in {jdk.home}")
        elif not os.path.exists(jdk.tool("javac")):
            problems.append(f"{setting} leads to {jdk.home}, which has no compiler")
        else:
            return jdk
    found = ", and ".join(problems) or "JAVA_HOME is not set, and there is no java on PATH"
    raise TargetError(f"exploring Java needs JDK {OLDEST} or later, but {found}. {_ADVICE}")


def _identify(launcher: str) -> Jdk | None:
    home = Path(launcher).resolve().parents[1]
    with suppress(OSError):
        release = (home / "release").read_text(errors="replace")
        if os.access(launcher, os.X_OK) and (found := re.search(r'JAVA_VERSION="(\d.*)"', release)):
            return Jdk(home, found[1])
    # The launcher may be a version manager's script, which only the JVM can see through.
    with suppress(OSError, KeyError, subprocess.SubprocessError):
        command = [launcher, "-XshowSettings:properties", "-version"]
        told = subprocess.run(command, capture_output=True, errors="replace", timeout=20).stderr
        settings = dict(re.findall(r"^ *java\.(home|version) = (.+)$", told, re.MULTILINE))
        return Jdk(Path(settings["home"]), settings["version"])
    return None


def _feature(version: str) -> int:
    found = re.match(r"\d+", version)
    return int(found[0]) if found else 0
