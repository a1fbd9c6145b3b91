"""On a cluster's worker: notices that the test asks for a variable or a file that was not sent.

These hooks are called inside runs. They use built-ins alone, and no named tuple, since a call of
the standard library's Python code would be steps that the same run at home does not take.
"""

import os
import posix
import sys
from collections.abc import Callable, Iterable
from errno import EACCES
from os import O_TRUNC, stat
from types import CodeType, FrameType
from typing import Any, Final, TypeAlias

from everypath.languages.python.instrument.selection import OUR_FOLDER

_MAPPING: Final = ("os", "_collections_abc", "collections.abc")
_CHANGES: Final = ("__setitem__", "__delitem__", "pop")
_RUNNERS: Final = ("_pytest", "pytest", "pluggy", "unittest")

# A variable's name and the file of the code that asked for it, or a file's path at home and None.
Want: TypeAlias = tuple[str, str | None]


def watch_for_wants(files: dict[str, str], tell: Callable[[Want], None]) -> None:
    """`files` has, by its path here, the path at home of each that the test may not read."""
    variables = _Variables(tell)
    for environment in (os.environ, os.environb):
        variables.watch(environment)
    if files:
        _guard(files, tell)


class _Variables:
    def __init__(self, tell: Callable[[Want], None]) -> None:
        self._tell = tell
        self._told: set[Want] = set()
        self._listers: set[CodeType] = set()
        # What the test itself sets or removes is the same here as at home.
        self._changed: set[bytes] = set()
        self._is_cleared = False

    def watch(self, environment: Any) -> None:
        encode, decode = environment.encodekey, environment.decodekey

        def encodekey(name: Any) -> Any:
            key = encode(name)
            if type(key) is bytes and key not in posix.environ:
                self._note_absence(key)
            return key

        def decodekey(key: Any) -> Any:
            self._note_listing()
            return decode(key)

        environment.encodekey, environment.decodekey = encodekey, decodekey

    def _note_absence(self, key: bytes) -> None:
        asker, methods = _asker()
        if _module(asker) == "_pytest.monkeypatch" or any(name in _CHANGES for name in methods):
            self._changed.add(key)
        elif asker and asker.f_back:  # not the host's own start, with only our frames above it
            self._want([key], asker)

    def _note_listing(self) -> None:
        """Look-ups in a copy are not seen, so the names that the copier spells out count."""
        asker, methods = _asker()
        self._is_cleared |= "clear" in methods
        if asker and asker.f_code not in self._listers:
            self._listers.add(asker.f_code)
            texts = [each for each in asker.f_code.co_consts if type(each) is str]
            self._want([text.encode() for text in texts if text.isidentifier()], asker)

    def _want(self, keys: Iterable[bytes], asker: FrameType) -> None:
        if self._is_cleared or _module(asker).partition(".")[0] in _RUNNERS:
            return
        for key in keys:
            want = key.decode(errors="surrogateescape"), asker.f_code.co_filename
            if not (key in posix.environ or key in self._changed or want in self._told):
                self._told.add(want)
                self._tell(want)


def _asker() -> tuple[FrameType | None, list[str]]:
    """The code that uses the environment, and the methods of it that are under way."""
    frame: FrameType | None = sys._getframe(1)
    methods = []
    while frame and (_module(frame) in _MAPPING or frame.f_code.co_filename.startswith(OUR_FOLDER)):
        if _module(frame) in _MAPPING:
            methods.append(frame.f_code.co_name)
        frame = frame.f_back
    return frame, methods


def _module(frame: FrameType | None) -> str:
    return str(frame.f_globals.get("__name__")) if frame else ""


def _guard(files: dict[str, str], tell: Callable[[Want], None]) -> None:
    guarded = {_identity(here): home for here, home in files.items()}
    guarded.pop(None, None)

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (identity := _identity(arguments[0])) in guarded:
            if arguments[2] & O_TRUNC:  # from now on it holds only what the test wrote
                del guarded[identity]
                return
            tell((guarded[identity], None))
            raise PermissionError(EACCES, "Not sent to the cluster", arguments[0])

    sys.addaudithook(hook)


def _identity(path: object) -> tuple[int, int] | None:
    try:
        found = stat(path) if isinstance(path, str | bytes) else None
    except (OSError, ValueError):
        return None
    return (found.st_dev, found.st_ino) if found else None
