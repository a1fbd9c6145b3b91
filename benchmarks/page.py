"""How soon a trace of 10,000 steps and a graph of 300 nodes are on the screen, and how they scroll.

Opening is from the start of navigation until the content has been painted. Scrolling is 120 frames
of 120 pixels each, and a smooth frame takes 16.7 ms. Each baseline is the plainest page with the
same content: a table with a row for each step, and the SVG that `paths graph` prints.

It needs Playwright, and chromium on PATH. The exit status is 3 if a page takes over 1.5 s to open.
"""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter
from typing import NamedTuple

from measuring import (
    BENCHMARKS,
    PROGRAMS,
    MeasurementError,
    make_parser,
    print_header,
    print_row,
    python,
    run_script,
)
from playwright.sync_api import Browser, sync_playwright

STEPS = 10_000
NODES = 300
TARGET_MS = 1_500
FRAMES = (BENCHMARKS / "page_frames.js").read_text()
OPENING = (BENCHMARKS / "page_opening.js").read_text()
OFFLINE = "--disable-quic --disable-background-networking --disable-component-update --disable-sync"


def branching_program() -> str:
    """Loops with branches in them, of 10 nodes each."""
    loop = (
        "while x < {0} do begin if y mod {0} = 0 then begin a := a + x; wait z > {0} end "
        "else if a > b then b := b + 1 else begin a := a - 1; z := z + a end; "
        "x := x + 1; y := y - x end"
    )
    loops = [loop.format(number + 2) for number in range(NODES // 10)]
    return "begin\n" + ";\n".join(loops) + "\nend\n"


def plain_table(report: Path) -> str:
    found = re.search(r'type="application/json">(.*?)</script>', report.read_text())
    [entry] = json.loads(found[1])["entries"]
    if entry["unmatched"]:
        raise MeasurementError(entry["unmatched"])
    traced_run = entry["stories"]["failing"]
    if len(traced_run["events"]) < STEPS:
        raise MeasurementError(f"the trace has only {len(traced_run['events'])} steps")
    fields = ("step", "thread", "verb", "words", "value")
    cells = ("<td>".join(escape(str(e.get(f, ""))) for f in fields) for e in traced_run["events"])
    return "<!doctype html><table>" + "".join(f"<tr><td>{row}" for row in cells) + "</table>"


@contextmanager
def serving(target: object, folder: Path) -> Iterator[tuple[str, str]]:
    """The address, and the seconds until it was printed."""
    began = perf_counter()
    command = [sys.executable, "-m", "everypath", "ui", str(target), "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as server:
        try:
            if not (address := server.stdout.readline().strip()):
                raise MeasurementError(f"everypath ui {target} did not start")
            yield address, f"{perf_counter() - began:.1f}"
        finally:
            server.terminate()


class Visit(NamedTuple):
    """In milliseconds. CPU time is that of the page's main thread."""

    opening: float
    opening_cpu: float
    frames: list[float]
    frame_cpu: float


def visit(browser: Browser, address: str, content: str, scroller: str) -> Visit:
    with browser.new_page(viewport={"width": 1280, "height": 800}) as page:
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def cpu() -> float:
            metrics = tools.send("Performance.getMetrics")["metrics"]
            return next(1000 * each["value"] for each in metrics if each["name"] == "TaskDuration")

        page.goto(address, wait_until="commit")
        opening, opening_cpu = page.evaluate(OPENING, content), cpu()
        if (unfold := page.locator("#fold-all:visible")).count():
            unfold.click()
            page.check("#all-races")
        before = cpu()
        frames = page.evaluate(FRAMES, [scroller, 120])
        return Visit(opening, opening_cpu, frames, (cpu() - before) / len(frames))


def measure(folder: Path) -> list[str]:
    parser = make_parser(__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    if not (chromium := shutil.which("chromium")):
        raise MeasurementError("chromium is not on PATH")

    def everypath(*arguments: object) -> tuple[str, str]:
        done = python("-m", "everypath", *arguments, folder=folder)
        return done.stdout, f"{done.wall:.1f}"

    report, table, svg = (folder / name for name in ("report.html", "table.html", "graph.html"))
    _, reporting = everypath("explore", PROGRAMS / "long_trace.py", "--time", 120, "--html", report)
    [case] = folder.glob(".everypath/cases/*.json")
    table.write_text(plain_table(report))
    (folder / "wide.pet").write_text(branching_program())
    picture, drawing = everypath("paths", "graph", "wide.pet", "--format", "svg")
    svg.write_text("<!doctype html>" + picture[picture.index("<svg") :])

    problems = []
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=OFFLINE.split()) as browser,
        serving(case, folder) as (case_address, case_start),
        serving("wide.pet", folder) as (graph_address, graph_start),
    ):
        beside = f"{report.as_uri()}#view=passing"
        pages = {
            "Trace: a plain table": (table.as_uri(), "td", "html", ""),
            "Trace: `--html`": (report.as_uri(), ".cell", "#trace", reporting),
            "Trace: `--html`, beside a passing run": (beside, ".paired .cell", "#trace", reporting),
            "Trace: `ui CASE`": (case_address, ".cell", "#trace", case_start),
            "Graph: plain SVG": (svg.as_uri(), ".node", "html", drawing),
            "Graph: `ui FILE`": (graph_address, ".node.next", "#graphs", graph_start),
        }
        visits = [
            {name: visit(browser, *page[:3]) for name, page in pages.items()}
            for _ in range(repeats)
        ]
    columns = ("Command, s", "Opening", "Against plain", "Opening, CPU", "Frame", "95% of frames")
    print_header("Page", *columns, "Frame, CPU")
    baseline = 0.0
    for name, (*_, command) in pages.items():
        some = [each[name] for each in visits]
        opening = median(each.opening for each in some)
        frames = [frame for each in some for frame in each.frames]
        baseline = opening if "plain" in name else baseline
        print_row(
            name,
            command,
            f"{opening:,.0f}",
            f"{opening / baseline:.2f}",
            f"{median(each.opening_cpu for each in some):,.0f}",
            f"{median(frames):.1f}",
            f"{quantiles(frames, n=20)[-1]:.1f}",
            f"{median(each.frame_cpu for each in some):.1f}",
        )
        if opening > TARGET_MS and "plain" not in name:
            problems.append(f"{name} took {opening:,.0f} ms to open")
    return problems


if __name__ == "__main__":
    run_script(measure)
