import shutil
import subprocess
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parents[1] / "programs/traced"


@pytest.mark.parametrize("awk", ["gawk", "mawk", "original-awk", "busybox awk"])
def test_probes_change_nothing_that_a_program_prints(project, trace, installed, awk):
    installed(awk.split()[0])
    shutil.copy(PROGRAMS / "forms.awk", project.path)
    project.write("input", "a 9\nb 10\nc 7\nd 2\n")
    command = [*awk.split(), "-f", "forms.awk", "input"]
    plain = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    events, _ = trace("forms.awk", plain, "input", awk=awk)
    assert events[:8] == ["BEGIN(", "L8", 'ORS="|\\n"', "L8", 'OFS="-"', "L8", "relay(", "L3"]
    assert events[events.index("sign(") :][:2] == ["sign(", "n=26"]
    assert sum(event.endswith("(") for event in events) == events.count(")") + 1  # END exits


@pytest.mark.parametrize("awk", ["gawk", "mawk", "original-awk", "busybox awk"])
def test_probes_change_no_statement_in_the_brackets_of_a_for(project, trace, installed, awk):
    installed(awk.split()[0])
    clauses = ["print x++", "print x--, y++", 'printf "%d", a[x++]++', "delete a[x++]", "x++"]
    compared = 0
    for clause in [*clauses, "x && y++ || x++"]:
        loop = f"for ({clause}; n++ < 3; {clause}) print n"
        project.write("a.awk", f"BEGIN {{ {loop}; print x, y }}")
        plain = subprocess.run([*awk.split(), "-f", "a.awk"], capture_output=True, text=True)
        if plain.returncode == 0:  # some awks take only expressions there
            trace("a.awk", plain.stdout, "", awk=awk)
            compared += 1
    assert compared >= 2


def test_a_rule_is_found_though_its_line_moved_and_libraries_are_loaded(project, locate, installed):
    main = "{ total += twice($1) }\n$1 > 5 { big++ }\nEND { print total, big + 0 }\n"
    for folder, text in (("old", main), ("new", "# sums\n\n" + main.replace(">", ">="))):
        project.write(f"{folder}/main.awk", text)
        project.write(f"{folder}/twice.awk", "function twice(n) { return 2 * n }")
        project.write(f"{folder}/other.awk", 'BEGIN { print "not part of it" }')
    for number in (3, 5, 8):
        project.write(f"{number}.txt", f"1\n{number}\n")
    project.write("tests.txt", "3.txt\n< 5.txt\n-v unused=1 8.txt\n")
    flags = ("--tests", "tests.txt", "--reference", "old", "--no-source-diff")
    answer = locate("new", *flags, "--awk", installed("mawk"))
    assert answer["tests"] == {"passed": 2, "failed": 1}
    assert answer.names[0] == "rule:4"
    assert set(answer.names) == {"rule:3", "rule:4", "twice", "END"}


def test_a_fatal_error_and_a_syntax_error_are_placed(project, locate, expect, installed):
    project.write("a.awk", "function share(n) {\n  return 6 / n\n}\nBEGIN { print share(ARGV[1]) }")
    flags = ("a.awk", *expect(("2", "3\n"), ("0", "0\n")), "--awk", installed("gawk"))
    assert "ends on line 2: a fatal error" in locate(*flags).reasons
    project.write("a.awk", "BEGIN {\n  print (1\n}")
    assert "a.awk:2:" in locate(*flags).text


def test_a_bare_length_is_traced_on_busybox(project, trace, installed):
    project.write("a.awk", "function f() { return length }\nlength && NF { print f() }")
    project.write("input", "abc\n")
    events, _ = trace("a.awk", "3\n", "input", awk=installed("busybox"))
    assert "-> 3" in events
