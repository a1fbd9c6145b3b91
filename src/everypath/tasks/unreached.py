"""The lines of a checked class that no scenario ran, and that its verdict says nothing of."""

import os
from contextlib import suppress
from dataclasses import replace

from everypath import languages
from everypath.model.errors import EverypathError
from everypath.model.results import Result
from everypath.model.targets import Target


def with_unreached(result: Result, target: Target, *, is_whole: bool) -> Result:
    """Unless the whole class was checked, methods that were never called are left out."""
    if result.matrix is None or result.failures:
        return result
    owners, lines = result.matrix.classes, []
    paths = {os.path.relpath(path) for path, _ in owners}
    reached = {probe for probe in result.reached if probe[0] in paths}
    with suppress(EverypathError):  # the file has been changed since
        for found in languages.probe_maps(target, os.getcwd(), reached):
            names = [name for path, name in owners if os.path.relpath(path) == found.path]
            spans = [
                range(function.span.line, function.span.end_line + 1)
                for function, entry in zip(found.map.functions, found.functions, strict=True)
                if function.name.rpartition(".")[0] in names
                if is_whole or (found.path, entry) in reached
            ]
            blocks = zip(found.map.blocks, found.blocks, strict=True)
            missed = {
                block.span.line for block, probe in blocks if (found.path, probe) not in reached
            }
            lines += [(found.path, n) for n in sorted(missed) if any(n in span for span in spans)]
    return replace(result, matrix=replace(result.matrix, unreached=tuple(lines)))
