"""Profiles on disk, each with its file of details beside it.

Both files are replaced whole, under a lock on their folder. So parallel runs lose nothing, a reader
sees a pair that belongs together, and no lock file is left behind.
"""

import fcntl
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from everypath.cover import details, go_format
from everypath.cover.merging import ChangedSourceError, merge
from everypath.model.cover.counts import Profile, ProfileError
from everypath.system.atomic_write import is_stream, replace_files, write_stream
from everypath.system.outputs import PROFILE, check_replaceable


def read(path: str) -> Profile:
    try:
        with _locked(path, fcntl.LOCK_SH):
            return _read(path)
    except OSError as error:
        raise ProfileError(f"{path} cannot be read: {error.strerror}.") from None


def write(path: str, profile: Profile, *, append: bool = False) -> None:
    """In set mode, counts above 1 are written as 1. A refusal leaves the files as they were."""
    with _writing(path), _locked(path, fcntl.LOCK_EX):
        whole = _combined(path, profile, append)
        if is_stream(path):
            write_stream(path, go_format.encode(whole))
        else:
            real = os.path.realpath(path)
            pair = {real: go_format.encode(whole), beside(path): details.encode(whole)}
            with _uninterrupted():
                replace_files(pair, locked=True)


def check(path: str, profile: Profile, *, append: bool = False) -> None:
    """Raise what `write` would, so that a long run is not made in vain."""
    with _writing(path), _locked(path, fcntl.LOCK_SH):
        go_format.encode(_combined(path, profile, append))
        if os.path.isdir(path):
            raise ProfileError(f"the profile {path} cannot be written: it is a folder.")
        if not os.access(path if is_stream(path) else _folder(path), os.W_OK):
            raise ProfileError(f"the profile {path} cannot be written: Permission denied.")


def _combined(path: str, profile: Profile, append: bool) -> Profile:
    if is_stream(path) or not (append and os.path.isfile(path) and os.path.getsize(path)):
        check_replaceable(path, PROFILE)
        return merge([profile])
    earlier = _read(path)
    remedy = "It was left as it is: delete it, or name another profile."
    if earlier.mode is not profile.mode:
        raise ProfileError(
            f"{path} is in mode {earlier.mode}, and this run is in mode {profile.mode}. {remedy}"
        )
    try:
        return merge([earlier, profile])
    except ChangedSourceError as error:
        raise ProfileError(f"{error.path} has changed since {path} was made. {remedy}") from None


def _read(path: str) -> Profile:
    with open(path, "rb") as file:
        data = file.read()
    profile = go_format.decode(data, path)
    try:
        with open(beside(path), "rb") as file:
            described = details.decode(file.read(), beside(path))
    except FileNotFoundError:
        return profile
    # What is left of a profile may well be valid, and pass --fail-under for the lines it has lost.
    written = go_format.encode(Profile(profile.mode, tuple(described))).rstrip()
    if (data := data.rstrip()) != written and written.startswith(data):
        line, lines = data.count(b"\n") + 1, written.count(b"\n") + 1
        raise ProfileError(
            f"{path}:{line}: the profile was cut short, as it was written with {lines:,} lines. "
            f"Delete {beside(path)} to use what is left."
        )
    return details.attach(profile, described)


def beside(path: str) -> str:
    return (os.path.realpath(path) if os.path.islink(path) else path) + details.SUFFIX


def _folder(path: str) -> str:
    return os.path.dirname(os.path.realpath(path))


@contextmanager
def _locked(path: str, kind: int) -> Iterator[None]:
    if is_stream(path):
        yield
        return
    folder = os.open(_folder(path), os.O_RDONLY)
    try:
        fcntl.flock(folder, kind)
        yield
    finally:
        os.close(folder)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C between the two renames would leave a profile whose branches lack its last run."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP))
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ProfileError(f"the profile {path} cannot be written: {error.strerror}.") from None
