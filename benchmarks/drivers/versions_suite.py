"""A pytest suite for locate_programs/python. It spends about half its time in the traced code."""

import random
from itertools import pairwise

import pytest
from main import Version, in_order, latest, matching


def some_versions(seed):
    chance = random.Random(seed)
    labels = ("", "", "-rc.1", "-beta")
    numbers = (".".join(map(str, chance.choices(range(4), k=3))) for _ in range(100))
    return [core + chance.choice(labels) for core in numbers]


@pytest.mark.parametrize("seed", range(500))
def test_sorting(seed):
    ordered = in_order(some_versions(seed))
    assert all(a.order(b) < 0 for a, b in pairwise(ordered))


@pytest.mark.parametrize("seed", range(500))
def test_the_latest_match_is_the_greatest(seed):
    texts = some_versions(seed)
    best = latest("^1.0.0|~2.1.0", texts)
    assert all(version.order(best) <= 0 for version in matching("^1.0.0|~2.1.0", texts))


def test_a_named_prerelease_is_numbered():
    assert str(Version.parse("1.0.0-beta").bump("pre")) == "1.0.0-beta.1"
