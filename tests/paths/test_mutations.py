"""Mutated programs, paths and formulas get an answer or a refusal, and never an exception."""

import os
import re
from collections import Counter
from pathlib import Path
from random import Random

import pytest

SCALE = int(os.environ.get("EVERYPATH_TEST_SCALE", "1"))
ODD = [*"0 -1 ² ٣ é \0 \ufeff ( ) ' \\ İ ß abs _ 1e5 0x1 1_0 1.5 - * / = <".split(" "), "9" * 5000]
FUNCTION = """def f(a: int, b: bool):
    for i in range(0, a % 3):
        a, c = a // 2 + i, a ** 2
    assert not b or 0 < a < 9
    return a << 1 if b else -a
"""
MUTEX = ["mutex0.pet", "mutex1.pet"]
# What is mutated, and the command. It finds the text in place of TEXT, and in the files m.*.
SUBJECTS = {
    "program": (
        "var x = 1; process p begin { x > 0 } if x mod 2 = 0 then (* a *) else wait not y < 1 end",
        ["paths", "tests", "m.pet"],
    ),
    "function": (FUNCTION, ["paths", "tests", "m.py::f"]),
    "path": ("mutex0:0 <mutex0: 5> mutex1:2", ["paths", "condition", *MUTEX, "--path", "TEXT"]),
    "formula": (
        "step not turn = 1 U (X mutex0 at 2 -> WX deadlock)",
        ["debug", *MUTEX, "-c", "TEXT"],
    ),
}


def mutated(random, text):
    words = re.findall(r"\w+|\s+|.", text)
    at, other = random.randrange(len(words)), random.randrange(len(words))
    words[at : at + 1] = random.choice(
        [[], [words[other]], [random.choice(ODD)], words[at : at + 3] * random.choice([2, 300])]
    )
    return "".join(words[: random.choice([other, None, None, None])])


@pytest.mark.parametrize("subject", SUBJECTS)
def test_a_mutation_is_answered_or_refused(shell, subject):
    original, command = SUBJECTS[subject]
    statuses = Counter()
    for seed in range(100 * SCALE):
        text = mutated(Random(seed), original)
        for name in ("m.pet", "m.py"):
            Path(name).write_text(text, encoding="utf-8")
        status, document = shell.json(*(text if word == "TEXT" else word for word in command))
        assert ("error" in document) == (status == 2), seed
        statuses[status] += 1
    assert statuses.keys() == {0, 2}
