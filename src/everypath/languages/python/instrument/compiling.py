"""Compiles a source file with its hooks, and keeps the result on disk."""

import ast
import os
import sys
import warnings
from _blake2 import blake2b
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cache
from inspect import CO_OPTIMIZED
from types import CodeType
from typing import Any

from everypath.languages.python.instrument import early_sets
from everypath.languages.python.instrument.code_objects import (
    fingerprint,
    mark_observed,
    with_nested,
)
from everypath.languages.python.instrument.probes import ProbingRewriter
from everypath.languages.python.instrument.reaching import reaching
from everypath.languages.python.instrument.statements import Rewriter
from everypath.system import cache_folder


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

    def make() -> CodeType:
        tree = ast.parse(source, filename)
        if probed:
            rewriter: Rewriter = ProbingRewriter(tree, module, modelled, atomic, probed)
        else:
            rewriter = Rewriter(tree, module, modelled, atomic)
        rewriter.active = in_run
        tree = rewriter.visit(tree)
        if not in_run:
            early_sets.mark(tree)
        code: CodeType = compile(tree, filename, "exec", dont_inherit=True)
        return code

    code: CodeType = _cached(
        source, (filename, module, sorted(modelled), atomic, probed, in_run), make
    )
    for part in [code] if in_run else _functions_in(code):
        mark_observed(part)
    return code


def _functions_in(body: CodeType) -> Iterator[CodeType]:
    for constant in body.co_consts:
        if type(constant) is CodeType:
            yield from [constant] if constant.co_flags & CO_OPTIMIZED else _functions_in(constant)


def plain_fingerprints(source: bytes) -> frozenset[bytes]:
    """By these, code that only claims to be from the file is told from the file's own."""

    def make() -> frozenset[bytes]:
        code = compile(source, "", "exec", dont_inherit=True)
        return frozenset(map(fingerprint, with_nested(code)))

    fingerprints: frozenset[bytes] = _cached(source, (), make)
    return fingerprints


def _cached(source: bytes, settings: object, make: Callable[[], object]) -> Any:
    key = ascii((settings, sys.version, sys.flags.optimize)).encode()
    name = blake2b(_rewriter_digest() + key + source, digest_size=16).hexdigest()
    if (made := cache_folder.load(name)) is None:
        with room_to_rewrite():
            made = make()
        cache_folder.save(name, made)
    return made


@contextmanager
def room_to_rewrite() -> Iterator[None]:
    """Our passes use several frames for each level of an expression that Python itself accepts."""
    depth = sys.getrecursionlimit()
    sys.setrecursionlimit(depth + 20_000)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        sys.setrecursionlimit(depth)


@cache
def _rewriter_digest() -> bytes:
    digest = blake2b()
    folder = os.path.dirname(__file__)
    for name in sorted(name for name in os.listdir(folder) if name.endswith(".py")):
        with open(os.path.join(folder, name), "rb") as source:
            digest.update(source.read())
    return digest.digest()
