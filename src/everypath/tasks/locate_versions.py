"""Finds the files of a program and of its references, which may be git revisions."""

import os
import subprocess
import tarfile
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Final

from everypath.model.errors import TargetError
from everypath.model.locate.recordings import Version

SUFFIXES: Final = {"c": (".c", ".h"), "python": (".py",), "awk": (".awk",)}
_SKIPPED: Final = ("__pycache__", "node_modules", "site-packages", "CMakeFiles")
_GIT: Final = "git:"


def find_language(source: Path, main: str | None) -> str:
    if not source.exists():
        raise TargetError(f"{source}: there is no such file or folder.")
    if not source.is_dir():
        return _language_of(source)
    if main is not None:
        return _language_of(source / _entry_name(source, main))
    names = list(_walk(source, tuple(suffixes[0] for suffixes in SUFFIXES.values())))
    entries = [name for name in names if Path(name).stem == "main" and os.sep not in name]
    found = sorted({_language_of(source / name) for name in entries or names})
    if not found:
        raise TargetError(f"{source} holds no C, Python or AWK file.")
    if len(found) > 1:
        raise TargetError(f"{source} mixes {' and '.join(found)}. Name the entry file with --main.")
    return found[0]


def open_program(source: Path, language: str, main: str | None) -> Version:
    path = source.resolve()
    if not path.is_dir():
        return Version(str(source), path.parent, (path.name,), path.name)
    files = tuple(_walk(path, SUFFIXES[language]))
    entry = _entry_name(source, main) if main else _default_entry(files)
    return Version(str(source), path, files, entry)


def open_reference(
    label: str, source: Path, program: Version, language: str, folder: Path
) -> Version:
    """`folder` is where a revision is written."""
    if label.startswith(_GIT) and not os.path.exists(label):
        path = _export(label.removeprefix(_GIT), program.root, folder)
        path = path if source.is_dir() else path / program.files[0]
        if not path.exists():
            raise TargetError(f"{source} is not in {label}.")
    elif not (path := Path(label).resolve()).exists():
        raise TargetError(f"--reference {label}: there is no such file or folder.")
    elif path.is_dir() and not source.is_dir() and (path / program.files[0]).is_file():
        path /= program.files[0]
    if not path.is_dir():
        found, root, files = _language_of(path), path.parent, (path.name,)
        if found != language:
            raise TargetError(f"--reference {label} is {found}, and {source} is {language}.")
        return Version(label, root, files, path.name)
    if not (names := tuple(_walk(path, SUFFIXES[language]))):
        raise TargetError(f"--reference {label} holds no {SUFFIXES[language][0]} file.")
    entry = program.main if program.main in names else _default_entry(names)
    return Version(label, path, names, entry)


def _language_of(file: Path) -> str:
    for language, suffixes in SUFFIXES.items():
        if file.suffix == suffixes[0]:
            return language
    try:
        with open(file, "rb") as opened:
            first = opened.readline(200)
    except OSError as error:
        raise TargetError(f"{file} cannot be read: {error.strerror}.") from None
    for language in ("python", "awk"):
        if first.startswith(b"#!") and language.encode() in first:
            return language
    raise TargetError(f"{file} is not a C, Python or AWK file, a folder of those, or a saved case.")


def _entry_name(source: Path, main: str) -> str:
    for path in (source / main, Path(main)):
        if path.is_file() and path.resolve().is_relative_to(source.resolve()):
            return str(path.resolve().relative_to(source.resolve()))
    raise TargetError(f"--main {main}: there is no such file in {source}.")


def _default_entry(files: tuple[str, ...]) -> str | None:
    sources = [name for name in files if not name.endswith(".h")]
    named = [name for name in sources if Path(name).stem in ("main", "__main__")]
    at_top = [name for name in named if os.sep not in name]
    return next((found[0] for found in (at_top, named, sources) if len(found) == 1), None)


def _walk(root: Path, suffixes: tuple[str, ...]) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        folders[:] = sorted(name for name in folders if not _is_foreign(Path(folder, name)))
        for name in sorted(files):
            if name.endswith(suffixes) and not name.startswith("."):
                yield os.path.relpath(os.path.join(folder, name), root)


def _is_foreign(folder: Path) -> bool:
    is_environment = (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
    return is_environment or folder.name.startswith(".") or folder.name in _SKIPPED


def _export(revision: str, root: Path, folder: Path) -> Path:
    """Writes out what `root` held then, touching neither the work tree nor the index."""
    commit = _git(
        root, revision, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}"
    )
    folder.mkdir()
    with tarfile.open(
        fileobj=BytesIO(_git(root, revision, "archive", commit.decode().strip()))
    ) as tar:
        for member in tar:
            if (content := tar.extractfile(member) if member.isfile() else None) is not None:
                (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                (folder / member.name).write_bytes(content.read())
    return folder


def _git(root: Path, revision: str, *arguments: str) -> bytes:
    try:
        done = subprocess.run(["git", "-C", root, *arguments], capture_output=True)
    except OSError as error:
        raise TargetError(f"git:{revision} needs git, which cannot be run: {error}.") from None
    if done.returncode != 0:
        said = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        said = "there is no such revision" if said == "Needed a single revision" else said
        raise TargetError(f"--reference git:{revision}: {said}.")
    return done.stdout
