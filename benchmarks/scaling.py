"""How one search scales with its workers. Every search by DPOR must make one run for each class.

counts       `runs` with 1, 2 and 8 workers, as processes and on Dask
cores        two workers against one, for the whole command and with nothing slowed
many         20 workers on a machine with fewer cores, so each run is slowed by a real sleep.
             The coordinator and the worker processes are the real ones. Search is timed from
             when all have started. Busy is the share of that time in which a worker had a unit.
             Cores is the processor time of that whole command over its wall time.
states       the same for a search over states, on two real cores and on 20 slowed workers
coordinator  its processor time with nothing slowed, and the workers that would use all of a core

The exit status is 3 if a target is missed.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

from measuring import (
    DRIVERS,
    MeasurementError,
    print_header,
    print_row,
    prove,
    proved,
    python,
    run_parts,
)

# Each is a program, a size, and the number of classes. lastzero has (N + 3) * 2 ** (N - 2).
Program = tuple[str, int, int]
COUNTS = [
    ("counter", 5, 14_400),
    ("filesystem", 22, 512),
    ("indexer", 14, 512),
    ("lastzero", 10, 3_328),
    ("locked", 7, 5_040),
    ("parallel_pi", 5, 960),
    ("readers", 12, 4_096),
]
LONG = [("readers", 14, 16_384), ("locked", 8, 40_320)]
SLOWED = [("readers", 13, 8_192), ("lastzero", 11, 7_168), ("indexer", 15, 4_096)]
# Sizes of tickets.py.
STATES_LONG, STATES_SLOWED = 7, 2
MANY = 20
TARGETS = {"-j 2": 1.8, "Dask": 1.7, "many": 19, "saturation": 200}


def driven(program: Program, sleep: float, *placement: object, folder: Path) -> dict[str, Any]:
    name, size, classes = program
    env = {"PROGRAM": name, "N": size, "SLEEP": sleep}
    done = python(DRIVERS / "on_workers.py", *placement, folder=folder, env=env)
    return proved(f"{name} {size}", classes, done.document()) | {"wall": done.wall, "cpu": done.cpu}


def counts(folder: Path, _sleep: float) -> list[str]:
    placements = [(jobs, *dask) for dask in ((), ("local",)) for jobs in (1, 2, 8)]
    names = [f"{'Dask' if dask else '-j'} {jobs}" for jobs, *dask in placements]
    print_header("Runs (redundant)", *names)
    for program in COUNTS:
        results = [driven(program, 0, *placement, folder=folder) for placement in placements]
        cells = [f"{result['runs']:,} ({result['redundant_runs']})" for result in results]
        print_row(f"{program[0]} {program[1]}", *cells)
    return []


def cores(folder: Path, _sleep: float) -> list[str]:
    placements = {
        "-j 1": ("-j", 1),
        "-j 2": ("-j", 2),
        "Dask": ("-j", 2, "--cluster", "local", "--send", "N"),
    }
    print_header("Program", "Runs", "-j 1 (s)", "-j 2 (s)", "Speed-up", "Dask (s)", "Speed-up")
    missed = []
    for program in LONG:
        rounds = [
            [prove(*program, folder, *flags)[1].wall for flags in placements.values()]
            for _ in range(3)
        ]
        alone, *others = map(median, zip(*rounds, strict=True))
        cells = [cell for wall in others for cell in (f"{wall:.1f}", f"{alone / wall:.2f}")]
        print_row(f"{program[0]} {program[1]}", f"{program[2]:,}", f"{alone:.1f}", *cells)
        for name, wall in zip(list(placements)[1:], others, strict=True):
            if alone / wall < TARGETS[name]:
                missed.append(f"{program[0]}: {name} is under {TARGETS[name]} times as fast")
    return missed


def many(folder: Path, sleep: float) -> list[str]:
    print(f"Each run is slowed by a sleep of {1000 * sleep:g} ms.")
    columns = "One (s)", f"{MANY}: search (s)", "Speed-up", "Busy", "With start-up", "Cores"
    print_header("Program", "Runs", "Redundant", *columns)
    missed = []
    # They mostly sleep, so they do not slow each other.
    with ThreadPoolExecutor() as pool:
        ones = list(pool.map(lambda program: driven(program, sleep, 1, folder=folder), SLOWED))
    for program, one in zip(SLOWED, ones, strict=True):
        all_ = driven(program, sleep, MANY, folder=folder)
        speed_up = one["seconds"] / all_["seconds"]
        print_row(
            f"{program[0]} {program[1]}",
            f"{program[2]:,}",
            all_["redundant_runs"],
            *(f"{one['seconds']:.1f}", f"{all_['seconds']:.2f}", f"{speed_up:.1f}"),
            f"{all_['busy']:.1%}",
            f"{one['wall'] / all_['wall']:.1f}",
            f"{all_['cpu'] / all_['wall']:.2f}",
        )
        if speed_up < TARGETS["many"]:
            missed.append(f"{program[0]}: {MANY} workers are under {TARGETS['many']} times as fast")
    return missed


def states(folder: Path, sleep: float) -> list[str]:
    print_header(
        "Program", "Workers", "Slowed", "States", "Runs", "Search (s)", "Speed-up", text=(0, 1, 2)
    )
    cases = (STATES_LONG, 0.0, [(1,), (2,), (2, "local")]), (STATES_SLOWED, sleep, [(1,), (MANY,)])
    for size, pause, placements in cases:
        env = {"PROGRAM": "tickets", "N": size, "SLEEP": pause, "STRATEGY": "auto"}
        results = [
            python(DRIVERS / "on_workers.py", *placement, folder=folder, env=env).document()
            for placement in placements
        ]
        for (count, *dask), result in zip(placements, results, strict=True):
            if (result["verdict"], result["states"]) != ("pass", results[0]["states"]):
                raise MeasurementError(f"tickets {size} on {count} workers: {result}")
            print_row(
                f"tickets {size}",
                f"{'Dask' if dask else '-j'} {count}",
                f"{1000 * pause:g} ms" if pause else "no",
                *(f"{result['states']:,}", f"{result['runs']:,}", f"{result['seconds']:.1f}"),
                f"{results[0]['seconds'] / result['seconds']:.2f}",
            )
    return []


def coordinator(folder: Path, _sleep: float) -> list[str]:
    print_header("Program", "Workers", "Slices", "Share of a core", "Saturates at", text=(0, 1))
    missed = []
    for program in LONG:
        for placement in ((2,), (8,), (2, "local")):
            result = driven(program, 0, *placement, folder=folder)
            share = result["coordinator_cpu"] / result["seconds"]
            # Workers beyond the cores run slower than they could, so they are not counted.
            saturation = min(placement[0], os.cpu_count() or 1) / share
            label = f"{'Dask, with its scheduler:' if placement[1:] else '-j'} {placement[0]}"
            cells = result["slices"], f"{share:.2%}", f"{saturation:,.0f}"
            print_row(f"{program[0]} {program[1]}", label, *cells)
            if placement == (2,) and saturation < TARGETS["saturation"]:
                missed.append(f"{program[0]}: the coordinator saturates at {saturation:.0f}")
    return missed


if __name__ == "__main__":
    run_parts(__doc__, counts, cores, many, states, coordinator, sleep=0.1)
