"""Turns what a user typed into targets: a file, a test in it, or a folder of test files."""

import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from everypath.languages import LANGUAGES
from everypath.languages.java.class_paths import CLASS_NAME, expand, has_class
from everypath.model.errors import TargetError
from everypath.model.targets import Target

_PATTERNS = [pattern for _, patterns, _ in LANGUAGES.values() for pattern in patterns]
_SUFFIXES = tuple(suffix for suffix, _, _ in LANGUAGES.values())
_NOT_SOURCES = frozenset({"__pycache__", "build", "dist", "node_modules", "site-packages", "venv"})


def grouped(texts: Iterable[str]) -> list[list[str]]:
    """Each is a target of its own, except that all the PET files are one program."""
    groups: dict[str | None, list[str]] = {}
    for text in dict.fromkeys(texts):
        groups.setdefault(None if is_pet(text) else text, []).append(text)
    return list(groups.values())


def is_pet(text: str) -> bool:
    return text.lower().endswith(LANGUAGES["pet"][0]) and "::" not in text


def is_class(name: str, class_path: tuple[str, ...]) -> bool:
    """As for java, the class path is the current folder unless one is given."""
    return bool(CLASS_NAME.fullmatch(name)) and has_class(class_path or (".",), name)


def resolve(
    text: str,
    arguments: tuple[str, ...] = (),
    import_path: tuple[str, ...] = (),
    others: tuple[str, ...] = (),
) -> list[Target]:
    path, _, name = text.partition("::")
    if os.path.isdir(path):
        if name:
            raise TargetError(f"{path} is a folder. Name a test as file.py::{name}.")
        paths = list(_test_files(path))
        if not paths:
            raise TargetError(f"this folder has no files called {' or '.join(_PATTERNS)}.")
    elif os.path.isfile(path):
        paths = [path]
    elif is_class(path, import_path):
        return [Target("java", path, name, arguments, import_path)]
    elif import_path and CLASS_NAME.fullmatch(path) and not path.endswith(_SUFFIXES):
        missing = [entry for entry in expand(import_path) if not os.path.exists(entry)]
        advice = f"There is no {missing[0]}" if missing else "Name a class with its package"
        raise TargetError(
            f"there is no such file, and no such class in {':'.join(import_path)}. {advice}."
        )
    elif os.path.isfile(path.rpartition(":")[0]):
        raise TargetError("there is no such file. Put two colons between a file and a test.")
    else:
        raise TargetError("there is no such file or folder.")
    return [Target(_language(path), path, name, arguments, import_path, others) for path in paths]


def _language(path: str) -> str:
    for language, (suffix, _, _) in LANGUAGES.items():
        if path.lower().endswith(suffix):
            return language
    if path.endswith(".json"):
        raise TargetError("this is not a test file. To run a saved case, use `everypath replay`.")
    if path.endswith((".class", ".jar")):
        raise TargetError("name a class, and give its folder or jar with --classpath.")
    raise TargetError(f"everypath explores {', '.join(_SUFFIXES[:-1])} or {_SUFFIXES[-1]} files.")


def _test_files(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if _may_hold_tests(parent, name))
        for file in sorted(files):
            if any(fnmatchcase(file, pattern) for pattern in _PATTERNS):
                yield os.path.normpath(os.path.join(parent, file))


def _may_hold_tests(parent: str, name: str) -> bool:
    is_environment = os.path.exists(os.path.join(parent, name, "pyvenv.cfg"))
    return not (name.startswith(".") or name in _NOT_SOURCES or is_environment)
