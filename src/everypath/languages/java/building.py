"""Compiles the probe into the cache, the first time that it is needed."""

import fcntl
import os
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Final
from zipfile import ZipFile

from everypath.languages.java.jdk import Jdk
from everypath.model.errors import TargetError
from everypath.model.executors import heartbeat
from everypath.system.cache_folder import cache_folder

SOURCES: Final = Path(__file__).with_name("probe")
# The probe itself needs the first two, and the copies of the JDK's classes need the rest.
_INTERNALS: Final = ("vm", "misc", "access", "util", "invoke", "ref", "event", "util.random")
EXPORTS: Final = tuple(
    f"--add-exports=java.base/jdk.internal.{package}=ALL-UNNAMED" for package in _INTERNALS
)
_MANIFEST: Final = """\
Main-Class: everypath.probe.Main
Launcher-Agent-Class: everypath.outside.Patches
Can-Redefine-Classes: true
"""


@dataclass(frozen=True, slots=True)
class Probe:
    jdk: Jdk
    folder: Path  # in the cache. All that was compiled with this probe is kept there too

    @property
    def jar(self) -> Path:
        return self.folder / "probe.jar"

    @property
    def archive(self) -> Path:
        return self.folder / "classes.jsa"


@cache
def built_probe(jdk: Jdk) -> Probe:
    sources = sorted(SOURCES.rglob("*.java"))
    digest = sha256(os.fsencode(f"{jdk}") + b"".join(source.read_bytes() for source in sources))
    probe = Probe(jdk, Path(cache_folder(), f"java-{digest.hexdigest()[:16]}"))
    if not probe.jar.exists():
        with drafting(probe.jar) as draft:
            if not probe.jar.exists():
                _compile(jdk, sources, draft).replace(probe.jar)
    return probe


@contextmanager
def drafting(product: Path) -> Iterator[Path]:
    """A folder in which to make something for the cache. Workers that start together take turns."""
    try:
        os.makedirs(cache_folder(), mode=0o700, exist_ok=True)
        product.parent.mkdir(parents=True, exist_ok=True)
        with open(product.with_suffix(".lock"), "w") as lock, _beating():
            fcntl.flock(lock, fcntl.LOCK_EX)
            draft = product.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)  # what a process that was killed left
            draft.mkdir()
            try:
                yield draft
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise TargetError(
            f"the cache, {cache_folder()}, cannot be written ({error.strerror}). "
            "Set EVERYPATH_CACHE to a folder that can."
        ) from None


@contextmanager
def _beating() -> Iterator[None]:
    """On a busy machine a compiler may take longer than a silent process is given."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(1):
            heartbeat.beat()

    beater = threading.Thread(target=beat)
    beater.start()
    try:
        yield
    finally:
        done.set()
        beater.join()


def javac_command(jdk: Jdk, output: Path) -> list[str]:
    """All but the source files."""
    quick = ("-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-XX:-UsePerfData")
    # Linking each concatenation when it is first used would slow every start.
    options = ("-encoding", "UTF-8", "-proc:none", "-XDstringConcat=inline", "-cp", str(output))
    return [jdk.tool("javac"), *quick, *options, *EXPORTS, "-d", str(output)]


def _compile(jdk: Jdk, sources: list[Path], draft: Path) -> Path:
    classes, jar = draft / "classes", draft / "probe.jar"
    command = [*javac_command(jdk, classes), *(str(s.relative_to(SOURCES)) for s in sources)]
    done = subprocess.run(command, cwd=SOURCES, capture_output=True, errors="replace")
    if done.returncode:
        raise TargetError(
            f"everypath's probe does not compile with Java {jdk.version}. "
            f"It is written for JDK 25.\n{done.stderr.rstrip()[-2000:]}"
        )
    with ZipFile(jar, "w") as archive:
        archive.writestr("META-INF/MANIFEST.MF", _MANIFEST)
        for file in sorted(classes.rglob("*.class")):
            archive.write(file, file.relative_to(classes))
    return jar
