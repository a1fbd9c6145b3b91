"""Writes files so that no interruption, and no full disk, leaves half of one."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress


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
    named = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return named or (os.path.exists(path) and not os.path.isfile(path))


def write_file(path: str | os.PathLike[str], data: bytes, *, durable: bool = False) -> None:
    """Makes its folder, and follows links. A pipe or a device, such as /dev/stdout, is kept."""
    if is_stream(path):
        with open(path, "ab") as stream:
            stream.write(data)
        return
    real = os.path.realpath(path)
    os.makedirs(os.path.dirname(real), exist_ok=True)
    replace_files({real: data}, durable=durable)
