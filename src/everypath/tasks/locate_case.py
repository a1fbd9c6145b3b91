"""Ranks the suspects for a saved failure."""

import os
from contextlib import closing, suppress
from pathlib import Path

from everypath import languages
from everypath.locate.runs import rank
from everypath.model.errors import CaseError
from everypath.model.limits import Limit, LimitKind
from everypath.model.locate.suspects import Method, Ranking
from everypath.model.sources import Source
from everypath.system.secrets.known import known, masked_name
from everypath.tasks.inquire import OpenCase
from everypath.workers.supervisor import Cancelled


def locate_case(path: str, cancelled: Cancelled = lambda: False) -> Ranking:
    with closing(OpenCase.load(path, covers=True)) as opened:
        try:
            evidence = opened.weigh(cancelled)
        except CaseError as error:
            raise CaseError(f"{path}: {error}") from None
    case = opened.case
    maps = list(languages.probe_maps(case.target, case.directory, evidence.reached))
    paths: dict[str, Path] = {}

    def name_of(file: str) -> str:
        whole = Path(os.path.normpath(os.path.join(case.directory, file)))
        is_inside = whole.is_relative_to(case.directory)
        name = str(whole.relative_to(case.directory) if is_inside else whole)
        paths[name] = whole
        return name

    functions, lines = rank(evidence, maps, name_of)
    sources = {}
    for name in {function.file for function in functions}:
        with suppress(OSError):  # a frozen module has no file
            sources[name] = Source(name, paths[name].read_text("utf-8-sig", errors="replace"))
    limits = [Limit(LimitKind.RUNS, message) for message in evidence.limits]
    if not (result := opened.replay().result).same_failure:
        limits.append(Limit(LimitKind.RUNS, f"the case was {result.message}"))
    if not evidence.runs.passing:
        message = "no run near this one passes, so only the failing run itself was weighed"
        limits.append(Limit(LimitKind.RUNS, message))
    failing, passing = evidence.runs
    ranking = Ranking(
        masked_name(str(case.target)),
        Method.BEST,
        passing,
        failing,
        functions,
        lines,
        tuple(limits),
        "run",
        sources,
    )
    return known.mask().data(ranking)
