"""Writes files so that no interruption, and no full disk, leaves half of one."""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress

_DESCRIPTOR = re.compile(r"(?:/dev|/proc/self)/fd/(\d{1,9})")
_STANDARD = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}


def replace_files(
    contents: Mapping[str, bytes], *, durable: bool = False, locked: bool = False
) -> None:
    """No file changes until all are written in full. A durable one outlasts a power cut, too.

    Writers that have `locked` the folder share their drafts' names, and so clear a killed one's.
    """
    # Not named after the file, whose name may already be as long as a name can be.
    stem = ".everypath" if locked else f".everypath-{os.urandom(4).hex()}"
    drafts = {
        path: os.path.join(os.path.dirname(path), f"{stem}-{index}.tmp")
        for index, path in enumerate(contents)
    }
    try:
        for path, data in contents.items():
            with suppress(FileNotFoundError):
                os.unlink(drafts[path])
            with open(drafts[path], "xb") as file:
                with suppress(OSError):  # a private file stays private
                    shutil.copymode(path, drafts[path])
                file.write(data)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
        for path, draft in drafts.items():
            os.replace(draft, path)
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                os.unlink(draft)


def is_stream(path: str | os.PathLike[str]) -> bool:
    """A pipe or a device, which must not be replaced. /dev/stdout is one wherever it leads."""
    return _descriptor(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def write_stream(path: str | os.PathLike[str], data: bytes) -> None:
    """A descriptor is not opened anew: if it leads to a file, later output would overwrite this."""
    number = _descriptor(path)
    with open(path if number is None else number, "wb", closefd=number is None) as stream:
        stream.write(data)


def _descriptor(path: str | os.PathLike[str]) -> int | None:
    found = _DESCRIPTOR.fullmatch(name := os.path.abspath(path))
    return int(found[1]) if found else _STANDARD.get(name)


def write_file(path: str | os.PathLike[str], data: bytes, *, durable: bool = False) -> None:
    """Makes its folder, and follows links. A pipe or a device, such as /dev/stdout, is kept."""
    if is_stream(path):
        write_stream(path, data)
        return
    real = os.path.realpath(path)
    os.makedirs(os.path.dirname(real), exist_ok=True)
    replace_files({real: data}, durable=durable)
