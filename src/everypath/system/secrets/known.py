"""The values that this process has seen in its environment, and the mask for them.

Nothing is judged or indexed until there is something to mask.
"""

import posix
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from io import FileIO
from os import fsdecode
from typing import TypeAlias

from everypath.system.secrets.finding import Secret
from everypath.system.secrets.judging import SHORTEST, is_readable, is_secret
from everypath.system.secrets.masks import Mask

Variable: TypeAlias = tuple[bytes, bytes]  # a name and a value

# What `os.environ` itself keeps. A test may put something else in the place of that.
_environment: Mapping[bytes, bytes] = posix.environ


class Known:
    def __init__(self) -> None:
        self._seen: dict[Variable, None] = {}  # oldest first
        self._settled: tuple[Variable, ...] | None = None
        self._test = ""

    def look(self) -> None:
        """A value stays a secret once it has been seen here, even if it is then unset."""
        self._seen |= dict.fromkeys(_environment.items())

    def add(self, variables: Iterable[Variable]) -> None:
        self._seen |= dict.fromkeys(variables)

    def begin(self, test: str) -> None:
        """The test in that file is about to be imported."""
        self._test = test
        self.look()

    def new_secrets(self) -> tuple[Variable, ...]:
        """Those that have been set since the last look."""
        new = [each for each in _environment.items() if each not in self._seen]
        self.look()
        return tuple(each for each in new if _is_secret(each, self._test))

    def settle(self) -> None:
        """The test is set up, so every process of its search has these variables by now."""
        self.look()
        self._settled = tuple(self._seen)

    def mask(self, assigned: Iterable[Variable] = ()) -> Mask:
        """`assigned` is what one run set."""
        self.look()
        return _mask(_secrets([*self._seen, *assigned], self._test))

    def settled_mask(self) -> Mask:
        return self.mask() if self._settled is None else _settled_mask(self._settled, self._test)

    def values(self, name: str, assigned: Iterable[Variable] = ()) -> list[str]:
        """Oldest first."""
        self.look()
        variables = dict.fromkeys([*_at_start(), *self._seen, *assigned])
        return [fsdecode(value) for key, value in variables if fsdecode(key) == name]


def _secrets(variables: Iterable[Variable], test: str) -> tuple[Secret, ...]:
    secrets, counts = [], dict[bytes, int]()
    for name, value in dict.fromkeys([*_at_start(), *variables]):
        earlier = counts[name] = counts.get(name, -1) + 1
        if _is_secret((name, value), test):
            secrets.append(Secret(fsdecode(name), fsdecode(value), earlier))
    return tuple(secrets)


_mask = lru_cache(2)(Mask)


@lru_cache(1)
def _settled_mask(variables: tuple[Variable, ...], test: str) -> Mask:
    return _mask(_secrets(variables, test))


@lru_cache(4096)
def _is_secret(variable: Variable, test: str) -> bool:
    name, value = map(fsdecode, variable)
    if not is_secret(name, value):
        return False
    is_the_tests_own = variable not in _at_start() and variable[1] in _read(test)
    return not (is_the_tests_own and is_readable(value))


@cache
def _at_start() -> dict[Variable, None]:
    """pytest may have run code that unset some, before it loaded us."""
    entries = (entry.partition(b"=") for entry in _read("/proc/self/environ").split(b"\0"))
    return {(name, value): None for name, _, value in entries if name}


@cache
def _read(path: str) -> bytes:
    with suppress(OSError, ValueError), FileIO(path) as file:
        return file.readall()
    return b""


known = Known()


def masked_name(test: str) -> str:
    """pytest puts a test's parameters in its name, as in `test_login[hunter22]`."""
    name, bracket, parameters = test.partition("[")
    return name + bracket + known.mask().text(parameters) if len(parameters) > SHORTEST else test
