"""Ranks the functions and lines of a program by its failing and passing tests."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Final

from everypath.locate.commands import CommandSubject, Setup
from everypath.locate.copies import Originals
from everypath.locate.evidence import gather
from everypath.locate.listings import read_tests
from everypath.model.errors import EverypathError, TargetError
from everypath.model.limits import Limit, LimitKind
from everypath.model.locate.recordings import Build, Settings, Subject, Version, Watch
from everypath.model.locate.suspects import Centrality, Method, Ranking
from everypath.model.locate.timeouts import Timeout
from everypath.model.sources import Source
from everypath.system.scratch import swept_folder
from everypath.system.secrets.known import known
from everypath.tasks.locate_versions import find_language, open_program, open_reference
from everypath.workers.placement import cores

COMMAND_SECONDS: Final = 5.0
PYTEST_SECONDS: Final = 30.0
MAX_JOBS: Final = 200
# Language: the module with `build`.
_TRACERS: Final = {
    "c": "everypath.languages.c.tracer",
    "python": "everypath.languages.python.locating.scripts",
    "awk": "everypath.languages.awk.tracer",
}
_ON_REAL_FILES: Final = Limit(
    LimitKind.OUTSIDE, "the tests ran on the real files, so one may have seen what another run left"
)
_UNGUARDED: Final = Limit(
    LimitKind.OUTSIDE,
    "the tests ran on a copy of their folder, but this system cannot stop one that leaves it",
)


@dataclass(frozen=True, slots=True)
class Request:
    source: Path
    tests: Path | None = None  # None for pytest
    expected: Path | None = None
    references: tuple[str, ...] = ()
    method: Method = Method.BEST
    centrality: Centrality = Centrality.OUT_DEGREE
    source_diff: bool = True
    side_by_side: bool = False  # two call sequences are wanted, even with no reference
    main: str | None = None
    jobs: int | None = None
    seconds: float | None = None
    cflags: tuple[str, ...] = ()
    awk: str | None = None
    pytest_arguments: tuple[str, ...] = ()
    outside: bool = False


def locate(request: Request, watch: Watch | None = None) -> Ranking:
    try:
        ranking = _rank(request, watch or Watch())
    except EverypathError as error:  # it may quote what a test printed
        error.args = (known.mask().text(str(error)),)
        raise
    return known.mask().data(ranking)


def _rank(request: Request, watch: Watch) -> Ranking:
    from everypath.locate import combined, drc, ochiai

    with opened(request, watch) as (subject, *references):
        if request.method is Method.DRC:
            ranking = drc.rank(subject, references, request.centrality, watch)
        elif request.method is Method.OCHIAI:
            ranking = ochiai.rank(gather(subject, [], watch))
        else:
            evidence = gather(subject, references, watch, request.side_by_side)
            ranking = combined.rank(evidence, request.source_diff)
    sources = {}
    for name in {function.file for function in ranking.functions}:
        with suppress(OSError):
            path = subject.program.version.root / name
            sources[name] = Source(name, path.read_text("utf-8-sig", errors="replace"))
    return replace(ranking, sources=sources, limits=tuple(dict.fromkeys(ranking.limits)))


@contextmanager
def opened(request: Request, watch: Watch) -> Iterator[list[Subject]]:
    """The program and then its references, built in a folder that lasts as long as this does."""
    source = request.source
    is_suite = request.tests is None
    language = "python" if is_suite and source.is_dir() else find_language(source, request.main)
    program = open_program(source, language, request.main)
    settings = Settings(
        program, request.cflags, request.awk, request.pytest_arguments, request.outside
    )
    timeout = Timeout(request.seconds or (PYTEST_SECONDS if is_suite else COMMAND_SECONDS))
    if is_suite and language != "python":
        raise TargetError(f"--pytest is for Python, and {source} is not.")
    with swept_folder() as scratch:
        versions = [program] + [
            open_reference(label, source, program, language, scratch / f"revision{number}")
            for number, label in enumerate(request.references)
        ]
        folders = [Path(tempfile.mkdtemp(dir=scratch)) for _ in versions]
        pairs = list(zip(versions, folders, strict=True))
        if is_suite:
            from everypath.languages.python.locating.suites import PytestSubject

            yield [PytestSubject(each, settings, folder, timeout, watch) for each, folder in pairs]
        else:
            yield _commands(request, language, pairs, settings, timeout, scratch, watch)


def _commands(
    request: Request,
    language: str,
    versions: list[tuple[Version, Path]],
    settings: Settings,
    timeout: Timeout,
    scratch: Path,
    watch: Watch,
) -> list[Subject]:
    assert request.tests is not None
    tests = read_tests(request.tests, request.expected)
    build = import_module(_TRACERS[language]).build
    builds: list[Build] = [build(version, settings, folder) for version, folder in versions]
    jobs, originals = request.jobs or min(cores(), MAX_JOBS), None
    if any(build.may_write(test.arguments) for build in builds for test in tests):
        if request.outside:
            jobs = request.jobs or 1  # tests that share a file must not overlap
            builds[0].program.limits.append(_ON_REAL_FILES)
        else:
            strings = {text for build in builds for text in build.strings}
            originals = Originals(request.tests.parent, tests, strings, scratch)
            builds[0].program.limits += [] if originals.is_guarded else [_UNGUARDED]
    setup = Setup(
        {test.name: test for test in tests},
        request.tests.parent,
        scratch,
        jobs,
        timeout,
        None if request.expected else builds[1],
        watch,
        originals,
    )
    return [CommandSubject(each, setup) for each in builds]
