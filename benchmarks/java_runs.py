"""What a Java run costs, and how one search scales. It needs JDK 25, and Linux for CPU times.

rate     explored runs of Indexer 13 in the time of one plain `java Indexer 13`, once warm. The two
         take turns, and the best of each counts. A search's time includes its own analysis.
counts   `runs` in one process, with -j 2, and on Dask
workers  the table of LCT's paper. Beyond this machine's cores, workers could only take turns, so
         every run is slowed by a real sleep. Timing begins when all the workers have started.
         A run cost LCT 0.4 s.

The exit status is 3 if a target is missed.
"""

import os
import resource
import subprocess
import time
from contextlib import closing
from pathlib import Path
from random import Random
from string import Template

from measuring import BENCHMARKS, DRIVERS, print_header, print_row, proved, python, run_parts

from everypath.languages.java.suites import open_suite
from everypath.model.options import Options
from everypath.model.targets import Target
from everypath.search.engine import search

PROGRAMS = BENCHMARKS / "java"
# Each is a program, its size, its number of classes, and the runs that LCT needed.
STANDARD = [("Indexer", 13, 64, 671), ("FileSystem", 18, 32, 138), ("ParallelPi", 5, 120, 1252)]
WORKERS = (2, 5, 10, 20)
RUNS_PER_PLAIN_RUN = 30
WARMING_SEARCHES = 20
ROUNDS = 20


def cpu_seconds() -> float:
    """Of this process, its ended children, and the threads of its living ones."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    counters = [file for pid in children for file in Path("/proc", pid).glob("task/*/schedstat")]
    living = sum(int(file.read_text().split()[0]) for file in counters) / 1e9
    return time.process_time() + ended.ru_utime + ended.ru_stime + living


def timed(work) -> tuple[float, float]:
    cpu, began = cpu_seconds(), time.perf_counter()
    work()
    return time.perf_counter() - began, cpu_seconds() - cpu


def rate(_folder: Path, _sleep: float) -> list[str]:
    name, size, classes, _ = STANDARD[0]
    suite = open_suite(
        Target("java", str(PROGRAMS / f"{name}.java"), "", (str(size),)), None, False
    )
    plain = [
        suite.probe.jdk.tool("java"),
        "-ea",
        "-cp",
        suite.program.class_path[0],
        name,
        str(size),
    ]
    options = Options(exhaustive=True)
    with closing(suite.executor("", options)) as executor:

        def prove() -> None:
            result = search(executor, options, name)
            proved(name, classes, {"verdict": result.verdict, "runs": result.runs})

        for _ in range(WARMING_SEARCHES):
            prove()
        rounds = [
            (*timed(lambda: subprocess.run(plain, check=True)), *timed(prove))
            for _ in range(ROUNDS)
        ]
    plain_wall, plain_cpu, wall, cpu = map(min, zip(*rounds, strict=True))
    print_header("Clock", "Plain java (ms)", "One explored run (ms)", "Runs in that time")
    for clock, whole, searched in (("wall", plain_wall, wall), ("CPU", plain_cpu, cpu)):
        each = searched / classes
        print_row(clock, f"{1000 * whole:.1f}", f"{1000 * each:.2f}", f"{whole / each:.0f}")
    if plain_wall / wall * classes < RUNS_PER_PLAIN_RUN:
        return [f"fewer than {RUNS_PER_PLAIN_RUN} runs fit in the time of a plain one"]
    return []


def explored(path: Path, size: object, *flags: object, folder: Path) -> dict:
    command = "-m", "everypath", "explore", path, "--exhaustive", "--json", *flags, "--", size
    return python(*command, folder=folder).document()["results"][0]


def counts(folder: Path, _sleep: float) -> list[str]:
    placements = {"One process": (), "-j 2": ("-j", 2), "Dask": ("-j", 2, "--cluster", "local")}
    print_header("Runs", "LCT", *placements)
    for name, size, classes, theirs in STANDARD:
        results = [
            explored(PROGRAMS / f"{name}.java", size, *f, folder=folder)
            for f in placements.values()
        ]
        print_row(
            f"{name} {size}", f"{theirs:,}", *(proved(name, classes, r)["runs"] for r in results)
        )
    return []


def generate(seed: int, folder: Path) -> Path:
    random = Random(seed)

    def body() -> str:
        forms = [random.choice(("seen = {0};", "{0} = {1};")) for _ in range(5)]
        return " ".join(form.format(random.choice("abc"), random.randrange(9)) for form in forms)

    path = folder / f"Random{seed}.java"
    frame = Template((PROGRAMS / "Accesses.java.template").read_text())
    path.write_text(frame.substitute(name=path.stem, first=body(), second=body(), third=body()))
    return path


def workers(folder: Path, sleep: float) -> list[str]:
    programs = [(PROGRAMS / f"{name}.java", size, classes) for name, size, classes, _ in STANDARD]
    for path in (generate(seed, folder) for seed in (1, 2)):
        programs.append((path, "", explored(path, "", folder=folder)["runs"]))
    print(
        f"This machine has {os.cpu_count()} cores, so each run is slowed by a sleep of {sleep:g} s."
    )
    print_header("Program", "Runs", "One worker (s)", *(f"{count} workers" for count in WORKERS))
    for path, size, classes in programs:
        seconds = []
        for count in (1, *WORKERS):
            driver = DRIVERS / "on_workers.py", count, path, size
            done = python(
                *driver, folder=folder, packages=DRIVERS / "slowed_java", env={"SLEEP": sleep}
            )
            seconds.append(proved(path.stem, classes, done.document())["seconds"])
        cells = [f"{each:.1f} s, {seconds[0] / each:.2f}x" for each in seconds[1:]]
        print_row(f"{path.stem} {size}".strip(), classes, f"{seconds[0]:.1f}", *cells)
    return []


if __name__ == "__main__":
    run_parts(__doc__, rate, counts, workers, sleep=0.2)
