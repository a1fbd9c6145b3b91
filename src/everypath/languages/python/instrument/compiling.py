"""Compiles a source file with its hooks, and keeps the result on disk."""

import ast
import hashlib
import marshal
import os
import sys
import warnings
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from types import CodeType

from everypath.languages.python.instrument.probes import ProbingRewriter
from everypath.languages.python.instrument.reaching import reaching
from everypath.languages.python.instrument.statements import Rewriter
from everypath.system.cache_folder import cache_folder


def instrumented_code(
    source: bytes,
    filename: str,
    module: str,
    modelled: Collection[str] = (),
    atomic: bool = False,
    in_run: bool = False,
) -> CodeType:
    """Its functions have hooks. So has the rest of it, if it is to be executed `in_run`."""
    probed = reaching.enlist(filename, source)
    python = sys.version, sys.flags.optimize
    settings = repr((filename, module, sorted(modelled), atomic, probed, in_run, python))
    digest = hashlib.blake2b(_rewriter_digest() + settings.encode() + source, digest_size=16)
    path = os.path.join(cache_folder(), digest.hexdigest())
    with suppress(OSError, EOFError, ValueError, TypeError), open(path, "rb") as saved:
        code: CodeType = marshal.loads(saved.read())
        return code
    code = _compile(source, filename, module, modelled, atomic, probed, in_run)
    # The cache only saves time, so a folder that cannot be written is no error.
    draft = f"{path}.{os.getpid()}"
    try:
        os.makedirs(cache_folder(), mode=0o700, exist_ok=True)
        with open(draft, "wb") as file:
            file.write(marshal.dumps(code))
        os.replace(draft, path)
    except OSError:
        with suppress(OSError):
            os.unlink(draft)
    return code


def _compile(
    source: bytes,
    filename: str,
    module: str,
    modelled: Collection[str],
    atomic: bool,
    probed: str,
    in_run: bool,
) -> CodeType:
    depth = sys.getrecursionlimit()
    # Our passes use several frames for each level of an expression that Python itself accepts.
    sys.setrecursionlimit(depth + 20_000)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, filename)
            if probed:
                rewriter: Rewriter = ProbingRewriter(tree, module, modelled, atomic, probed)
            else:
                rewriter = Rewriter(tree, module, modelled, atomic)
            rewriter.active = in_run
            tree = rewriter.visit(tree)
            code: CodeType = compile(tree, filename, "exec", dont_inherit=True)
            return code
    finally:
        sys.setrecursionlimit(depth)


@cache
def _rewriter_digest() -> bytes:
    digest = hashlib.blake2b()
    folder = os.path.dirname(__file__)
    for name in sorted(name for name in os.listdir(folder) if name.endswith(".py")):
        with open(os.path.join(folder, name), "rb") as source:
            digest.update(source.read())
    return digest.digest()
