"""Terms as data: equal by structure, and safe at any depth."""

import pickle

from everypath.model.terms import Term, negate, subterms

X = Term("int", ("x",))


def doubled(times):
    term = X
    for _ in range(times):
        term = Term("add", (term, term))
    return term


def test_a_deep_term_with_shared_parts_compares_hashes_prints_and_pickles():
    term = doubled(10_000)
    assert {term: 1}[doubled(10_000)] == 1
    assert term != doubled(9_999)
    assert len(repr(term)) < 2_000
    assert pickle.loads(pickle.dumps(term)) == term
    assert len(subterms([term])) == 10_001


def test_constants_of_different_types_make_different_terms():
    assert len({Term("eq", (X, value)) for value in (1, True, "1", b"1", -1, -2)}) == 6


def test_negating_twice_gives_the_condition_back():
    condition = Term("lt", (X, 0))
    assert negate(condition) != condition
    assert negate(negate(condition)) == condition
