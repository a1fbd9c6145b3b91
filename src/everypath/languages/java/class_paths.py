"""What is on a class path, as far as that can be told without a JVM."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import escape, glob
from typing import Final
from zipfile import BadZipFile, ZipFile

CLASS_NAME: Final = re.compile(r"(?:[^\W\d][\w$]*\.)*[^\W\d][\w$]*")
_TRAVELLING: Final = (".class", ".properties")


def expand(entries: Iterable[str]) -> list[str]:
    """As for java, `lib/*` stands for the jars in lib."""
    found = []
    for entry in entries:
        folder, name = os.path.split(entry)
        found += sorted(glob(os.path.join(escape(folder), "*.jar"))) if name == "*" else [entry]
    return found


def has_class(entries: Iterable[str], name: str) -> bool:
    """A nested class may be named with dots."""
    parts = name.split(".")
    files = {
        "/".join([*parts[:depth], "$".join(parts[depth:])]) + ".class"
        for depth in range(len(parts))
    }
    for entry in expand(entries):
        if any(os.path.isfile(os.path.join(entry, file)) for file in files):
            return True
        with (
            suppress(OSError, BadZipFile, NotImplementedError, UnicodeError),
            ZipFile(entry) as jar,
        ):
            if not files.isdisjoint(jar.namelist()):
                return True
    return False


def files_on(entries: Iterable[str]) -> Iterator[str]:
    """Its jars, and the classes and settings in its folders."""
    for entry in expand(entries):
        if os.path.isfile(entry):
            yield entry
        for parent, folders, files in os.walk(entry):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            is_of_services = parent.endswith(os.path.join("META-INF", "services"))
            for name in sorted(files):
                if is_of_services or name.endswith(_TRAVELLING):
                    yield os.path.join(parent, name)
