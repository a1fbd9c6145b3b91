"""Coverage as Cobertura's XML (coverage-04.dtd), which GitLab, Jenkins and Azure read.

A folder is a package, a file is a class, and a function is a method.
"""

import os
import time
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from everypath.cover.summaries import FileSummary, Summary, Tally
from everypath.report.coverage_wording import shown_path
from everypath.report.lines import printable


@dataclass(frozen=True, slots=True)
class _Line:
    number: int
    hits: int
    outcomes: Tally


def to_cobertura(summary: Summary) -> str:
    packages: dict[str, list[tuple[FileSummary, list[_Line]]]] = defaultdict(list)
    for file in summary.files:
        packages[os.path.dirname(shown_path(file))].append((file, _lines(file)))
    every = [line for files in packages.values() for _, lines in files for line in lines]
    reached, outcomes = _tallies(every)
    root = Element("coverage", _rates(every))
    root.attrib |= {
        "lines-covered": str(reached.covered),
        "lines-valid": str(reached.total),
        "branches-covered": str(outcomes.covered),
        "branches-valid": str(outcomes.total),
        "version": f"everypath {version('everypath')}",
        "timestamp": str(time.time_ns() // 1_000_000),
    }
    SubElement(SubElement(root, "sources"), "source").text = printable(os.getcwd())
    listing = SubElement(root, "packages")
    for folder, files in packages.items():
        rates = _rates([line for _, lines in files for line in lines])
        name = printable(folder.strip("/").replace("/", ".") or ".")
        classes = SubElement(SubElement(listing, "package", {"name": name, **rates}), "classes")
        classes.extend([_class(file, lines) for file, lines in files])
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _class(file: FileSummary, lines: list[_Line]) -> Element:
    path = printable(shown_path(file))
    element = Element("class", {"name": os.path.basename(path), "filename": path, **_rates(lines)})
    methods, numbers = SubElement(element, "methods"), list(file.lines)
    for function in file.counts.map.functions:
        span = function.span
        own = lines[bisect_left(numbers, span.line) : bisect_right(numbers, span.end_line)]
        attributes = {"name": printable(function.name), "signature": "", **_rates(own)}
        SubElement(methods, "method", attributes).append(_listing(own))
    element.append(_listing(lines))
    return element


def _lines(file: FileSummary) -> list[_Line]:
    outcomes: dict[int, Tally] = defaultdict(Tally)
    for branch, counts in zip(file.counts.map.branches, file.counts.branches, strict=True):
        outcomes[branch.span.line] += Tally.of(counts)
    return [_Line(line, count.most, outcomes[line]) for line, count in file.lines.items()]


def _listing(lines: Iterable[_Line]) -> Element:
    listing = Element("lines")
    for line in lines:
        covered, total = line.outcomes.covered, line.outcomes.total
        element = SubElement(listing, "line", number=str(line.number), hits=str(line.hits))
        element.set("branch", "true" if total else "false")
        if total:
            element.set("condition-coverage", f"{100 * covered // total}% ({covered}/{total})")
    return listing


def _tallies(lines: list[_Line]) -> tuple[Tally, Tally]:
    return Tally.of(line.hits for line in lines), sum((line.outcomes for line in lines), Tally())


def _rates(lines: list[_Line]) -> dict[str, str]:
    line_rate, branch_rate = (
        f"{t.covered / t.total if t.total else 1:.6g}" for t in _tallies(lines)
    )
    return {"line-rate": line_rate, "branch-rate": branch_rate, "complexity": "0"}
