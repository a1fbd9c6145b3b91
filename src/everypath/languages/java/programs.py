"""Turns a target into classes and an entry point, compiling a source file into the cache."""

import json
import os
import re
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Final

from everypath.languages.java.building import Probe, drafting
from everypath.languages.java.class_paths import expand, files_on
from everypath.languages.java.jvm import Jvm
from everypath.languages.java.requests import compile_request
from everypath.model.errors import TargetError
from everypath.model.sources import read_bytes
from everypath.model.targets import Target

_COMMENT_OR_PACKAGE: Final = re.compile(r"//[^\n]*|/\*.*?\*/|\bpackage\s+([\w.\s]+);|\{", re.S)


@dataclass(frozen=True, slots=True)
class Program:
    class_path: tuple[str, ...]
    class_name: str
    method: str  # empty for main
    arguments: tuple[str, ...]
    sources: tuple[str, ...] = ()  # those that were compiled for it, the target first


def load(target: Target, probe: Probe, start: Callable[[Probe], Jvm] = Jvm) -> Program:
    """`start` is called only if there is something to compile."""
    *classes, method = target.name.split("::")
    class_path = tuple(map(os.path.abspath, expand(target.import_path)))
    if target.is_class:
        name = "$".join([target.path, *classes])
        return Program(class_path or (os.getcwd(),), name, method, target.arguments)
    output, compiled = _compiled(os.path.abspath(target.path), class_path, probe, start)
    name = _entry_class(
        target.path, classes, compiled["classes"], [] if method else compiled["mains"]
    )
    return Program(
        (output, *class_path), name, method, target.arguments, tuple(compiled["sources"])
    )


def _entry_class(path: str, named: list[str], classes: list[str], mains: list[str]) -> str:
    if not classes:
        raise TargetError("it declares no class.")
    wanted = named[0] if named else Path(path).stem
    found = [name for name in mains or classes if name.rpartition(".")[2] == wanted]
    if named and not found:
        raise TargetError(f"it has no class {wanted}, only {', '.join(classes)}.")
    return "$".join([(found or mains or classes)[0], *named[1:]])


def _compiled(
    path: str, class_path: Sequence[str], probe: Probe, start: Callable[[Probe], Jvm]
) -> tuple[str, dict[str, Any]]:
    """The folder of its classes, and what the compiler said of them."""
    text = read_bytes(path)
    stamps = [(file, (s := os.stat(file)).st_size, s.st_mtime_ns) for file in files_on(class_path)]
    key = sha256(ascii((path, class_path, stamps)).encode() + text).hexdigest()[:24]
    index = probe.folder / "programs" / f"{key}.json"
    if found := _current(index):
        return found
    with drafting(index) as draft:
        if found := _current(index):
            return found
        with closing(start(probe)) as jvm:
            request = compile_request(path, _root(path, text), class_path, str(draft / "classes"))
            errors, sources, classes, mains = jvm.ask(request)
        if errors:
            errors = errors.replace(os.path.join(os.getcwd(), ""), "").rstrip()
            raise TargetError(f"it does not compile.\n{errors}")
        compiled = {"sources": sources, "classes": classes, "mains": mains}
        output = _output(index, sources)
        if not os.path.isdir(output):
            (draft / "classes").mkdir(exist_ok=True)
            (draft / "classes").rename(output)
        (draft / "index").write_text(json.dumps(compiled))
        (draft / "index").replace(index)
    return output, compiled


def _current(index: Path) -> tuple[str, dict[str, Any]] | None:
    with suppress(OSError, ValueError):
        compiled = json.loads(index.read_bytes())
        if os.path.isdir(output := _output(index, compiled["sources"])):
            return output, compiled
    return None


def _output(index: Path, sources: Sequence[str]) -> str:
    """Named after all the sources, so that an edit to any of them is noticed."""
    digest = sha256(b"\0".join(Path(source).read_bytes() for source in sources)).hexdigest()
    return f"{index.with_suffix('')}-{digest[:16]}"


def _root(path: str, source: bytes) -> str:
    """Where its packages begin, if it lies where its package says; and else its own folder."""
    folder = os.path.dirname(path)
    for found in _COMMENT_OR_PACKAGE.finditer(source.decode(errors="replace")):
        if found[1]:
            return folder.removesuffix(os.sep + re.sub(r"\s", "", found[1]).replace(".", os.sep))
        if found[0] == "{":
            break
    return folder
