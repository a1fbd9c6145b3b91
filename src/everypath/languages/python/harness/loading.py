"""Imports a test file as pytest's "prepend" mode does, and explains an import that fails."""

import os
import sys
import traceback
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from everypath.languages.python.executor.import_hook import InstrumentingLoader
from everypath.languages.python.instrument.selection import OUR_FOLDER
from everypath.languages.python.sandbox.phases import sandbox
from everypath.model.errors import TargetError
from everypath.model.targets import Target


def load(target: Target) -> ModuleType:
    path = Path(os.path.abspath(target.path))
    root, parts = package_root(path)
    _protect_the_solver([str(root), *target.import_path])
    # The folder of a test file called queue.py must not hide the real queue from that file.
    sys.path.insert(len(sys.path) if parts[0] in sys.stdlib_module_names else 0, str(root))
    sys.path[:0] = map(os.path.abspath, target.import_path)
    sys.path.append(os.getcwd())
    sys.argv = [target.path, *target.arguments]
    return _explaining(partial(_import, path, root, parts))


def load_module(name: str) -> ModuleType:
    return _explaining(partial(import_module, name))


def _explaining(importing: Callable[[], ModuleType]) -> ModuleType:
    try:
        return importing()
    except SystemExit as error:
        raise TargetError(
            f"it called sys.exit({error.code!r}) while it was being imported. "
            f'Put that under `if __name__ == "__main__":`.\n{_explain(error)}'
        ) from None
    except BaseException as error:
        problem = "a syntax error" if isinstance(error, SyntaxError) else type(error).__name__
        details = _explain(error) + sandbox.advice
        raise TargetError(f"importing it failed with {problem}\n{details}") from None


def _protect_the_solver(folders: list[str]) -> None:
    """z3 is slow to load, so it waits for its first use, unless a numbers.py would break it."""
    names = {entry.stem for folder in folders for entry in Path(folder).glob("*")}
    if "z3" in names or names & sys.stdlib_module_names:
        import_module("z3")


def package_root(path: Path) -> tuple[Path, list[str]]:
    """The first folder above the file that is no package, and the file's dotted name there."""
    root, parts = path.parent, [path.stem]
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        parts.insert(0, root.name)
        root = root.parent
    return root, parts


def _import(path: Path, root: Path, parts: list[str]) -> ModuleType:
    if "." in path.stem:
        return _execute(path, ".".join([*parts[:-1], path.stem.replace(".", "_")]))
    top = path if len(parts) == 1 else root / parts[0] / "__init__.py"
    if not _imports_as(parts[0], top):
        # The name is taken by another module, so the file goes in a package of its own.
        package = sys.modules["_tested"] = ModuleType("_tested")
        package.__path__ = [str(root)]
        parts = ["_tested", *parts]
        if not _imports_as(".".join(parts[:2]), top):
            return _execute(path, ".".join(parts))
    return import_module(".".join(parts).removesuffix(".__init__"))


def _imports_as(name: str, path: Path) -> bool:
    try:
        spec = find_spec(name)
    except ValueError:  # a loaded module with no spec, such as __main__
        return False
    return spec is not None and os.path.realpath(spec.origin or "") == os.path.realpath(path)


def _execute(path: Path, name: str) -> ModuleType:
    """Import a file that no import statement could name."""
    loader = InstrumentingLoader(name, str(path))
    spec = spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    loader.exec_module(module)
    return module


def _explain(error: BaseException) -> str:
    """The traceback, without our frames and those of the import system."""
    summary = traceback.TracebackException.from_exception(error)
    pending = [summary]
    while pending:
        link = pending.pop()
        link.stack[:] = [frame for frame in link.stack if not _is_machinery(frame)]
        pending += filter(None, (link.__cause__, link.__context__, *(link.exceptions or ())))
    return "".join(summary.format()).rstrip()


def _is_machinery(frame: traceback.FrameSummary) -> bool:
    return (
        frame.filename.startswith((OUR_FOLDER, "<frozen importlib"))
        or frame.filename == import_module.__code__.co_filename
        or (frame.name == "parse" and frame.filename.endswith(os.sep + "ast.py"))
    )
