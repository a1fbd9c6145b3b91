"""Seeded property tests: counters change nothing and count truly, and the parser never crashes."""

import os
import random
import re
from collections import Counter
from pathlib import Path

from everypath.languages.awk.counters import add_counters
from everypath.languages.awk.parsing import parse
from everypath.languages.awk.texts import Edits, Text
from everypath.model.sources import SourceError

from .generating import generate

PROGRAMS = int(os.environ.get("AWK_PROGRAMS", 100))
INPUT = b"a 1\nb 0\n\nab 2 }\n0 0.0\n"
CASES = sorted((Path(__file__).parents[2] / "programs/awk").rglob("*.awk"))


def counted_events(files):
    """In the words of the twin's log."""
    events = Counter()
    for file in files:
        for block, count in zip(file.map.blocks, file.blocks, strict=True):
            events[f"{block.span.line}.{block.span.column}"] = count
        for branch, (true, false) in zip(file.map.branches, file.branches, strict=True):
            at = branch.span
            place = f"{at.line}.{at.column},{at.end_line}.{at.end_column}"
            events[f"{place} 1"], events[f"{place} 0"] = true, false
        events["call"] = sum(file.functions)
    return events


def test_generated_programs_behave_the_same_and_are_counted_truly(awk):
    compared = 0
    for seed in range(PROGRAMS):
        program, twin = generate(seed)
        Path("main.awk").write_text(program)
        awk.plain("-f", "main.awk", input=INPUT)
        if b"rror" in awk.stderr or (awk.stderr and awk.name != "gawk"):
            continue  # the awks differ on where a line may break, and on some expressions
        ours = counted_events(awk.measured("-f", "main.awk", input=INPUT))
        Path("events").write_text("")
        if awk.plain(twin, input=INPUT) != awk.behaviour or awk.stderr:
            continue
        logged = Counter(re.findall(r"[^|\n]+", Path("events").read_text()))
        expected = {event: n for event, n in logged.items() if " " in event or event in ours}
        assert +ours == expected, f"seed {seed}:\n{program}"
        compared += 1
    assert compared > 0.6 * PROGRAMS


def mutated(data, chance):
    pieces = re.findall(rb"\w+|.", data, re.DOTALL)
    strays = [*(bytes([byte]) for byte in b'{}()[]"/\\\n\r;,@$?:|&#\0\xff'), b"else", b"switch"]
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(pieces) + 1)
        removed = chance.choice([0, 1, 1, 5, len(pieces)])
        pieces[at : at + removed] = chance.choices(strays + pieces[:99], k=chance.randrange(3))
    return b"".join(pieces)


def test_a_mutated_program_ends_in_a_tree_or_a_positioned_error():
    chance, ends = random.Random(8), Counter()
    originals = [path.read_bytes() for path in CASES] + [generate(n)[0].encode() for n in range(20)]
    for _ in range(25 * PROGRAMS):
        text = Text("mutant.awk", mutated(chance.choice(originals), chance))
        try:
            program = parse(text)
        except SourceError as error:
            assert 1 <= error.column <= len(text.data.split(b"\n")[error.line - 1]) + 1
            assert str(error).startswith(f"mutant.awk:{error.line}:{error.column}: ")
            ends["error"] += 1
            continue
        edits = Edits(text)
        add_counters(program, edits, path="", prefix="c", numbers=iter(range(10**6)))
        parse(Text("instrumented.awk", edits.applied()))
        assert edits.applied().count(b"\n") == text.data.count(b"\n")
        ends["tree"] += 1
    assert min(ends["tree"], ends["error"]) > 3 * PROGRAMS
