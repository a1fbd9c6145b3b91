"""Which code a test consists of. Two processes may share a search only if they agree on that."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from hashlib import sha256
from inspect import getattr_static
from pathlib import Path

from everypath.languages.python.instrument.selection import OUR_FOLDER, package_of
from everypath.model.targets import Target

# Enough of a digest to notice a change, and too little to confirm a guess at a password.
VARIABLE_DIGITS = 4
_QUOTED = re.compile(rb"""(?=["']([\w./-]{1,200})["'])""")
# These describe a machine or a shell, and not the test.
_LOCAL_VARIABLES = re.compile(
    r"_|PATH|HOME|PWD|USER|TMPDIR|TERM|(LD_|XDG_|EVERYPATH_|PYTHON|PYTEST_).*"
)


@dataclass(frozen=True, slots=True)
class Manifest:
    system: dict[str, str]  # the versions of Python and of everypath
    packages: dict[str, str]  # the version of each installed package that the test imports
    files: dict[str, str]  # a digest of each of its own files, by path from the current folder
    variables: dict[str, str]  # a digest of each environment variable that those files name
    roots: tuple[str, ...] = field(default=(), compare=False)  # more folders to import them from

    def of_the_test(self) -> "Manifest":
        """Without everypath itself, or the one library of ours that runs beside the test."""
        return replace(
            self,
            system={name: each for name, each in self.system.items() if name != "everypath"},
            packages={name: each for name, each in self.packages.items() if name != "greenlet"},
        )

    def difference(self, wanted: "Manifest", *, may_grow: bool = False) -> str | None:
        """The first way in which this differs from what is wanted."""
        for kind in ("system", "packages", "files", "variables"):
            found, expected = getattr(self, kind), getattr(wanted, kind)
            for name in expected if may_grow else expected | found:
                if found.get(name) != expected.get(name):
                    return _explain(kind, name, found.get(name), expected.get(name))
        return None


def _explain(kind: str, name: str, found: str | None, expected: str | None) -> str:
    if kind == "variables":
        return f"the environment variable {name} is different"
    if kind == "files":
        return f"the file {name} is {'different' if found and expected else 'not in both'}"
    return f"{name} is {found or 'absent'}, not {expected or 'absent'}"


class Surveyor:
    def __init__(self, target: Target, ignored: Iterable[str]) -> None:
        self._target = target
        self._ignored = frozenset(ignored)

    def take(self) -> Manifest:
        """Each file is read only the first time, so a later edit is not taken for what runs."""
        if self._target.language == "java":
            return _of_java(self._target)
        packages: dict[str, str] = {}
        test = os.path.abspath(self._target.path)
        paths = {test, *map(os.path.abspath, self._target.others)}
        if "pytest" in sys.modules:  # it keeps only the last of several modules called conftest
            paths.update(str(folder / "conftest.py") for folder in Path(test).parents)
        roots: dict[str, str] = {}
        for name, path in self._modules():
            if not (package := package_of(path)):
                paths.add(path)
                depth = name.count(".") + (Path(path).stem == "__init__")
                roots[path] = os.path.normpath(os.path.join(path, *[os.pardir] * (depth + 1)))
            elif package not in sys.stdlib_module_names:
                packages.update(_distributions(path))
        files: dict[str, str] = {}
        names: set[str] = set()
        for path in sorted(filter(os.path.isfile, paths)):
            files[os.path.relpath(path)], quoted = _read(path)
            names |= quoted
        variables = {
            name: _digest(os.fsencode(os.environ[name]))[:VARIABLE_DIGITS]
            for name in travelling_variables(names)
            if name in os.environ
        }
        found_anyway = os.getcwd(), roots.get(test)
        other_roots = tuple(sorted({root for root in roots.values() if root not in found_anyway}))
        return Manifest(this_system(), packages, files, variables, other_roots)

    def _modules(self) -> Iterator[tuple[str, str]]:
        for name, module in list(sys.modules.items()):
            # Static, because a lazy module would load itself when asked.
            path = getattr_static(module, "__file__", None) if name not in self._ignored else None
            if not isinstance(path, str) or name.partition(".")[0] == "z3":
                continue
            if not (path.startswith(OUR_FOLDER) or _is_standard(path)):
                yield name, os.path.abspath(path)


@cache
def _of_java(target: Target) -> Manifest:
    from everypath.languages.java.suites import make_up

    paths, version = make_up(target)
    files = {os.path.relpath(path): _read(os.path.abspath(path))[0] for path in paths}
    return Manifest(this_system(), {"Java": version}, files, {})


@cache
def this_system() -> dict[str, str]:
    """Another release of either may name its sites otherwise, or take other steps."""
    sources = sorted([*Path(OUR_FOLDER).rglob("*.py"), *Path(OUR_FOLDER).rglob("*.java")])
    ours = _digest(b"".join(source.read_bytes() for source in sources))
    return {"Python": sys.version.split()[0] + sys.abiflags, "everypath": f"build {ours[:12]}"}


def quoted_names(source: bytes) -> frozenset[str]:
    """The strings in a source file that might name a file or an environment variable."""
    return frozenset(name.decode() for name in _QUOTED.findall(source))


def travelling_variables(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not _LOCAL_VARIABLES.fullmatch(name))


def may_bring_files(imports: Iterable[str]) -> bool:
    return any(name.partition(".")[0] not in sys.stdlib_module_names for name in imports)


def _is_standard(path: str) -> bool:
    """The standard library has parts, such as its extension modules, under names of their own."""
    return path.startswith(os.path.join(os.path.dirname(os.__file__), "")) and not (
        "site-packages" in path or "dist-packages" in path
    )


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


@cache
def _read(path: str) -> tuple[str, frozenset[str]]:
    source = Path(path).read_bytes()
    return _digest(source), quoted_names(source) if path.endswith(".py") else frozenset()


def _distributions(path: str) -> dict[str, str]:
    """The name and version of what installed this file."""
    for folder in Path(path).parents:
        if owner := _owners(folder).get(path.removeprefix(os.path.join(folder, ""))):
            return dict([owner])
    return {package_of(path): "of no known version"}


@cache
def _owners(folder: Path) -> dict[str, tuple[str, str]]:
    """Not importlib.metadata, whose imports the test would then find already done."""
    owners: dict[str, tuple[str, str]] = {}
    with suppress(OSError):
        for entry in os.listdir(folder):
            if entry.endswith(".dist-info"):
                name, _, version = entry.removesuffix(".dist-info").rpartition("-")
                with suppress(OSError), open(folder / entry / "RECORD", errors="replace") as record:
                    owners |= {line.partition(",")[0]: (name.lower(), version) for line in record}
    return owners
