"""Programs on the real awks. `awk.measured` checks that they behave as they do uncounted."""

import re
import shutil
from pathlib import Path

import pytest

CASES = Path(__file__).parents[2] / "programs/awk/cases"


def branches(files):
    """The text of each condition on one line, with the counts of its outcomes."""
    return [
        (file.map.source.split(b"\n")[at.line - 1][at.column - 1 : at.end_column - 1].decode(), ns)
        for file in files
        for at, ns in zip((b.span for b in file.map.branches), file.branches, strict=True)
    ]


@pytest.mark.parametrize(
    ("awk", "case"),
    [
        (name, path.name)
        for name in ("gawk", "mawk", "original-awk", "busybox")
        for path in sorted(CASES.iterdir())
        if (name, path.name) != ("busybox", "expressions")  # it may be built without ^
    ],
    indirect=["awk"],
)
def test_the_profile_is_the_one_that_goawk_writes(awk, case, project):
    shutil.copytree(CASES / case, project.path, dirs_exist_ok=True)
    library = ["-f", "lib.awk"] * Path("lib.awk").exists()
    awk.measured(*library, "-f", "main.awk", input=Path("input.txt").read_bytes())
    assert awk.behaviour.stdout == Path("stdout.txt").read_bytes()
    profile = Path("cover.out").read_text().replace(f"{project.path}/", "")
    assert profile == Path("count.cov").read_text()


def test_crlf_line_ends_give_the_same_profile(gawk, project):
    shutil.copytree(CASES / "continuations", project.path, dirs_exist_ok=True)
    Path("main.awk").write_text(Path("main.awk").read_text(), newline="\r\n")
    gawk.measured("-f", "main.awk", input=Path("input.txt").read_bytes())
    profile = Path("cover.out").read_text().replace(f"{project.path}/", "")
    assert profile == Path("count.cov").read_text()


@pytest.mark.parametrize(
    ("program", "status", "blocks"),
    [
        ("BEGIN { n++ }", 0, (1,)),
        ("BEGIN { exit 3 } BEGIN { n++ }", 3, (1, 0)),
        ("BEGIN { exit 3 } END { n++ }", 3, (1, 1)),
        ("{ exit 4 } END { exit } END { n++ }", 4, (1, 1, 0)),
        ("END { f() } END { n++ } function f() { exit 5 }", 5, (1, 0, 1)),
        ("END { exit f() } function f() { return 6 }", 6, (1, 1)),
        ("BEGIN { exit(f()) } function f() { exit 7 }", 7, (1, 1)),
        ("{ n++ } END { exit length }", 1, (2, 1)),
        ("function f() { n++ }", 0, (0,)),
        ("BEGIN { n++ } END { }", 0, (1,)),
    ],
)
def test_counts_survive_every_way_out(awk, program, status, blocks):
    [file] = awk.measured(program, input=b"a\nb\n")
    assert (awk.behaviour.status, file.blocks) == (status, blocks)


def test_a_program_with_only_begin_leaves_its_input_unread(awk):
    awk.measured("BEGIN { print 1 }", input=b"kept\n")
    assert awk.behaviour.unread == b"kept\n"


@pytest.mark.parametrize("rule", ["END {}", "END {{}}", "{{}; {{}}}"])
def test_an_empty_rule_reads_input_only_where_it_does_unmeasured(awk, rule):
    (file,) = awk.measured("BEGIN { print 1 } " + rule, input=b"kept\n")
    assert file.blocks == (1,)


def test_every_kind_of_decision_has_both_outcomes_counted(awk):
    program = """
        $1 > 1 { if ($1 > 9) big++ }
        /2/
        /1/, /3/ { }
        { x = $1 == 1 ? "a" : "b"; $1 != 2 && y++; length || z++ }
        END { while (i < 2) i++; do i--; while (i > 5); for (; j < 3; j++) if (j) break }
    """
    assert branches(awk.measured(program, input=b"1\n2\n3\n4\n")) == [
        *[
            ("$1 > 1", (3, 1)),
            ("$1 > 9", (0, 3)),
            ("/2/", (1, 3)),
            ("/1/", (1, 1)),
            ("/3/", (1, 2)),
        ],
        *[("$1 == 1", (1, 3)), ("$1 != 2", (3, 1)), ("length", (4, 0))],
        *[("i < 2", (2, 1)), ("i > 5", (0, 1)), ("j < 3", (2, 0)), ("j", (1, 1))],
    ]


def test_the_programs_own_names_and_state_are_left_alone(awk):
    program = """
        function __ep_save(x) { return x }
        BEGIN { __ep_0 = 7; __epx_1["k"]; OFS = "-"; ORS = "|"; OFMT = CONVFMT = "%.1f" }
        { match($0, /b/); exit }
        END { print __ep_save(__ep_0), $0, NF, NR, RSTART, 1 / 3, ARGC, ARGV[0], ARGV[1] }
    """
    [file] = awk.measured(program, "x=1", input=b"a b\n")
    assert file.functions == (1,)


def test_an_error_keeps_its_line_number_and_saves_nothing(awk):
    Path("bad.awk").write_text("BEGIN {\n  if (1)\n    x = 1\n  print 1 % (x - 1) nothing()\n}\n")
    assert awk.measured("-f", "bad.awk") is None
    assert re.search(rb"bad\.awk:4|line (number )?4", awk.stderr) or awk.name == "mawk"
    assert not Path("cover.out").exists()


def test_a_large_program_is_counted_to_its_end(awk):
    """Inline, its counting copy is too long for one argument."""
    program = "BEGIN {\n" + "if (x) x++\n" * 2500 + "print ARGV[1] }"
    [file] = awk.measured("--", program, "-operand")
    assert (awk.behaviour.stdout, file.blocks) == (b"-operand\n", (0, 1) * 2500 + (1,))


@pytest.mark.parametrize("awk", ["mawk", "original-awk", "busybox"], indirect=True)
def test_gawks_keywords_are_names_to_the_others(awk):
    program = "function switch(a, b) { case = a; default = b } BEGIN { switch(1, 2); print case }"
    assert awk.measured(program)[0].functions == (1,)


def test_common_extensions(gawk):
    program = """
        func f(a) { delete a; return length(a) }
        { a[1]; n = 2 ** 3; n **= 2; print n, f(a), length $1, /[/]/, 0x1f; nextfile }
    """
    [file] = gawk.measured(program, input=b"a\nb\n")
    assert (file.blocks, file.functions) == ((1, 1), (1,))


def test_gawks_syntax(gawk):
    program = """
        BEGINFILE { files++ }
        { tree[$1][NR] = @/x/; name = "f"; @name() }
        ENDFILE { for (k in tree["a"]) print k, (k in tree["a"]) }
        END { print "hi" |& "cat"; close("cat", "to"); "cat" |& getline reply; print reply }
        function f() { calls++ }
    """
    [file] = gawk.measured(program, input=b"a\nb\n")
    assert (gawk.behaviour.stdout, file.blocks) == (b"1 1\nhi\n", (1, 2, 1, 1, 1, 2))


def test_a_switch_counts_the_case_it_chose_and_not_those_it_fell_into(gawk):
    program = """{
        switch ($1) {
        case -1: case /a/: print "one"
        case "b": print "two"; break
        case 9: print "three" }
        switch ($1) { default: n++; case "b": print n }
    }"""
    [file] = gawk.measured(program, input=b"a\na\nb\nc\n")
    assert file.branches == ((0, 2, 1, 0, 1), (3, 1))
    assert file.map.branches[0].outcomes[3].missed == "the switch never chose case 9"


def test_included_files_are_found_as_gawk_finds_them_and_measured(gawk, project, monkeypatch):
    monkeypatch.setenv("AWKPATH", f".:{project.path}/my lib")
    project.write("my lib/util.awk", '@namespace "util"\nfunction die(n) { if (n) exit n }\n')
    project.write("my lib/more.awk", '@include "util"\nEND { util::die(NR) }')
    project.write("main.awk", '@include "util"; @include "more.awk"\n@namespace "m"\nBEGIN { x++ }')
    files = gawk.measured("-i", "util", "-f", "main", input=b"a\nb\n")
    assert gawk.behaviour.status == 2
    counts = {Path(file.map.path).name: file.blocks for file in files}
    assert counts == {"main.awk": (1,), "more.awk": (1,), "util.awk": (1, 1)}
    assert [f.name for file in files for f in file.map.functions] == ["util::die"]


def test_lint_finds_nothing_in_the_counters(gawk):
    [file] = gawk.measured("--lint=fatal", "{ if (NR > 1 && NF) print; else exit }", input=b"a\n")
    assert (gawk.stderr, file.blocks) == (b"", (0, 1, 1))
