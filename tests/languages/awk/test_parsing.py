"""What the parser refuses, and where it says the trouble is."""

import pytest

from everypath.languages.awk import command_lines
from everypath.languages.awk.parsing import parse
from everypath.languages.awk.texts import Text
from everypath.model.sources import MAX_NESTING, SourceError


def parsed(source):
    return parse(Text("p.awk", source.encode()))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("BEGIN {\n  x = 1 +\n}", "2:10: expected an expression, but found the end of the line"),
        ("{ if (x) {\n print\n", "1:10: this '{' is never closed"),
        ('{ print "é", "a }', "1:14: this string is not closed"),
        ("/a { print }\n/", "1:1: this regular expression is not closed"),
        ("{ if (x) print 1 else print 2 }", "1:18: expected ';' or the end of the line"),
        ("{ 1 = 2 }", "1:5: only a variable or a field"),
        ("{ x = (1, 2) }", "1:7: a list in brackets must be followed by 'in'"),
        ("{ x | y }", "1:7: expected 'getline', but found 'y'"),
        ("{ for (x) y }", "1:9: expected ';'"),
        ("{ do x++; until (y) }", "1:11: expected 'while'"),
        ("{ switch (x) { print } }", "1:16: expected 'case' or 'default'"),
        ("BEGIN\r\n{ }", "1:7: expected '{'"),
        ("function f(1) { }", "1:12: expected a name"),
        ("{ x = \u201ca\u201d }", "1:7: '\u201c' has no meaning in AWK"),
        ("\ufeffBEGIN { }", "1:1: this is a byte order mark"),
        ("{ x \\ y }", "1:5: a backslash here must be the last"),
        ("@include lib", "1:10: expected a string"),
    ],
)
def test_other_syntax_is_refused_with_its_position(source, message):
    with pytest.raises(SourceError) as refusal:
        parsed(source)
    assert str(refusal.value).startswith(f"p.awk:{message}")


@pytest.mark.parametrize(
    ("opener", "closer"), [("(", ")"), ("f(", ")"), ("@f(", ")"), ("x = ", ""), ("if (x) {", "}")]
)
def test_nesting_works_up_to_its_limit_and_is_refused_beyond(opener, closer):
    def nested(depth):
        return "{" + opener * depth + "x" + closer * depth + "}"

    assert len(parsed(nested(MAX_NESTING - 2)).items) == 1
    with pytest.raises(SourceError, match="nested more than 200"):
        parsed(nested(50_000))


def test_long_chains_are_not_nesting():
    [rule] = parsed(
        "{" + "if (x) y++; else " * 2000 + "z = " + "a && b ? c : " * 2000 + "d }"
    ).items
    [chain] = rule.body.statements
    assert len(chain.arms) == 2000


@pytest.mark.parametrize(
    ("family", "arguments", "pieces"),
    [
        ("awk", "-F : -v a=1 prog -f x", "inline:prog"),
        ("awk", "-F: -va=1 -fa -f b x -f c", "file:a file:b"),
        ("awk", "-F -f -- -prog", "inline:-prog"),
        ("awk", "-f a -- -f b", "file:a"),
        ("awk", "-f - -", "file:-"),
        ("awk", "-version", ""),
        ("awk", "-v", ""),
        ("mawk", "-W interactive -Wi -We a -f b", "file:a"),
        ("gawk", "--lint -bf a --fil=b --source c --assign x=1 d", "file:a file:b inline:c"),
        ("gawk", "-l time -i lib -N prog", "library:lib inline:prog"),
        ("gawk", "--sandbox prog", ""),
        ("goawk", "-i csv -o tsv -H -N raw prog", "inline:prog"),
    ],
)
def test_the_program_is_found_among_the_arguments(family, arguments, pieces):
    line = command_lines.read(arguments.split(), family)
    assert " ".join(f"{piece.kind}:{piece.value}" for piece in line.pieces) == pieces
