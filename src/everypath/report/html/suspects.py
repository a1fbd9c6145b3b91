"""A ranking as one page: the suspects, the call network, two call sequences, and the source."""

from collections import defaultdict
from typing import Final

from everypath.model.locate.suspects import Ranking, SuspectLine
from everypath.report.html.layers import HEIGHT, lay_out
from everypath.report.html.pages import render_page
from everypath.report.html.sources import Note, source_view
from everypath.report.lines import cells, clip
from everypath.report.networks import drawn_part, heat
from everypath.report.suspects import SHOWN, first_line, some_of, tally

_CHARACTER: Final = 7.3  # pixels, in the page's fixed-width font
_LONGEST_NAME: Final = 28
_MAX_FILES: Final = 12
_DEEPEST: Final = 20


def ranking_page(ranking: Ranking) -> str:
    files = list(dict.fromkeys(function.file for function in ranking.functions))
    anchors = {
        file: f"file{n}" for n, file in enumerate(files[:_MAX_FILES]) if file in ranking.sources
    }
    suspects = [_suspect(ranking, index, anchors) for index in range(len(ranking.functions))]
    by_file: dict[str, list[SuspectLine]] = defaultdict(list)
    for line in ranking.lines:
        by_file[line.file].append(line)
    return render_page(
        "suspects.html",
        title=f"Suspects in {ranking.target}",
        styles=["suspects.css"],
        scripts=["suspects.js"],
        ranking=ranking,
        tally=tally(ranking),
        suspects=suspects,
        shown=SHOWN,
        some_of=some_of,
        deepest=_DEEPEST,
        network=_network(ranking) if ranking.network else None,
        files=[_file(ranking, file, anchor, by_file[file]) for file, anchor in anchors.items()],
    )


def _suspect(ranking: Ranking, index: int, anchors: dict[str, str]) -> dict[str, object]:
    function = ranking.functions[index]
    best = first_line(ranking, function)
    number, source = best.line if best else function.line, ranking.sources.get(function.file)
    return {
        "function": function,
        "heat": heat(function.score, ranking.functions[0].score),
        "place": f"{function.file}:{number}",
        "link": f"#{anchors[function.file]}-{number}" if function.file in anchors else "",
        "code": source.line(number).strip() if best and source else "",
        "reasons": list(dict.fromkeys(function.reasons + (best.reasons if best else ()))),
    }


def _network(ranking: Ranking) -> dict[str, object]:
    graph = drawn_part(ranking)
    labels = {n: f"{n + 1} {clip(ranking.functions[n].name, _LONGEST_NAME)}" for n in graph}
    widths = {node: round(cells(label) * _CHARACTER) + 16 for node, label in labels.items()}
    return {
        "graph": graph,
        "labels": labels,
        "widths": widths,
        "height": HEIGHT,
        "layout": lay_out(graph, widths),
    }


def _file(ranking: Ranking, file: str, anchor: str, lines: list[SuspectLine]) -> dict[str, object]:
    top = max((line.score for line in ranking.lines), default=0)
    notes: dict[int, list[Note]] = defaultdict(list)
    for rank, function in enumerate(ranking.functions[:SHOWN], 1):
        if function.file == file:
            best = first_line(ranking, function)
            reasons = function.reasons or (best.reasons if best else ())
            text = ": ".join([f"{rank}. {function.name}", *reasons[:1]])
            notes[best.line if best else function.line].append(Note(text, "bad" * (rank == 1)))
    view = source_view(
        ranking.sources[file],
        anchor,
        gutter={line.line: f"{line.score:.2f}" for line in lines},
        kinds={line.line: f"heat-{h}" for line in lines if (h := heat(line.score, top))},
        notes=notes,
    )
    return {"name": file, "view": view}
