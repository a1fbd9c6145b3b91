"""A verdict names an assumption about its inputs if it rests on it, and only then."""

PROGRAM = """
import pickle, types
from typing import Annotated
from annotated_types import Interval, MaxLen
from everypath import assume, integer

def test_digits_in_a_message(n: int):
    f"{n + 1} items"

def test_digits_in_a_float_format(n: int):
    "%.2f" % n

def test_digits_that_are_printed(n: int):
    print([range(n)])

def test_none_for_bounded_numbers(n: Annotated[int, Interval(ge=0, le=9)], m: int, text: str):
    assume(-5 < m < 5)
    f"{n * m} {integer('k', 0, n)} {len(text)} {integer('j') % 7}"

def test_surrogate_in_an_encoding(text: Annotated[str, MaxLen(1)]):
    text.encode()

def test_surrogate_in_a_comparison(text: Annotated[str, MaxLen(1)]):
    assert not "\\ud800" <= text <= "\\udfff"

def test_none_for_other_text(text: Annotated[str, MaxLen(1)]):
    assert not (text.isspace() and text == "é")

def test_tells_strings_apart(text: str):
    assert text[:] is not None and (text + "" is text or True)

def test_none_for_singletons(n: int, flag: bool):
    zero = 0
    assert (n is zero) == (n == 0) and (flag is True) == flag

def test_bytes_of_a_pickle(flag: bool):
    assert pickle.loads(pickle.dumps(types.SimpleNamespace(flag=flag))).flag == flag
"""


def test_each_verdict_names_just_what_it_rests_on(project):
    _, results = project.json("explore", project.write("program.py", PROGRAM))
    assert len(results) == PROGRAM.count("def test_")
    for result in results:
        word = result["target"].rpartition("::")[2].split("_")[1]
        found = result["verdict"], [word in assumption for assumption in result["trusted"]]
        assert found == ("pass", [] if word == "none" else [True]), result
