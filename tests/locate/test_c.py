import shutil
import subprocess
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parents[1] / "programs/traced"

GRADES = """
    #include <stdio.h>
    #include <stdlib.h>
    #include "bands.h"
    int main(int argc, char **argv) {
        printf("%d\\n", band(atoi(argv[1])));
        return 0;
    }
"""
BANDS = """
    #include "bands.h"
    static const int floors[] = {LOWEST, 70, 90};
    static int floor_of(int band) { return floors[band]; }
    int band(int mark) {
        int found = 0;
        while (found < 3 && mark >= floor_of(found))
            found++;
        return found;
    }
"""


@pytest.fixture(autouse=True)
def compiler(installed):
    return installed("cc")


def test_probes_change_nothing_that_a_program_prints(project, trace):
    shutil.copy(PROGRAMS / "forms.c", project.path)
    subprocess.run(["cc", "-w", "-std=gnu11", "-Wno-implicit-int", "forms.c"], check=True)
    plain = subprocess.run(["./a.out"], capture_output=True, text=True, check=True).stdout
    events, limits = trace("forms.c", plain, cflags=("-std=gnu11", "-Wno-implicit-int"))
    called = {event[:-1] for event in events if event.endswith("(")}
    assert len(called) == 12 and {"old", "chooser", "bracketed"} <= called
    assert not limits


def test_compound_literals_live_on_and_deep_recursion_still_fits(project, trace):
    source = """
        #include <stdio.h>
        #define STEP a++; a--; a += 2; a -= 2;
        typedef struct { int v[20]; } row;
        int deep(int n) { int a = n; STEP STEP STEP STEP return n ? 1 + deep(a - 1) : 0; }
        int main(void) {
            row *p, *q;
            p = &(row){{1}};
            q = &(row){{2}};
            printf("%d %d %d", p->v[0], q->v[0], deep(90000));
        }
    """
    project.write("main.c", source)
    trace("main.c", "1 2 90000")


def test_a_makefiles_flags_leave_no_file_behind(project, trace):
    project.write("main.c", "int main(void) { return 0; }")
    trace("main.c", "", cflags=("-MMD", "-MP", "-MF", "main.dep", "-save-temps", "-pg", "-o", "x"))
    assert {path.name for path in project.path.iterdir()} == {"main.c", "tests.txt", "out"}


def test_a_reference_has_the_programs_file_names_and_the_headers_that_it_lacks(project, locate):
    source = """
        #include <stdio.h>
        #include "config.h"
        int main(int argc, char **argv) { printf("%s %d", __FILE__, argc > LIMIT); }
    """
    project.write("new/main.c", source.replace("> L", ">= L"))
    project.write("new/config.h", "#define LIMIT 2")
    project.write("old/main.c", source)
    project.write("old/before.c", source)
    project.write("tests.txt", "a\na b\n")
    for program, reference in (("new", "old"), ("new/main.c", "old/before.c")):
        answer = locate(program, "--tests", "tests.txt", "--reference", reference)
        assert answer["tests"] == {"passed": 1, "failed": 1}


def test_a_trace_has_calls_lines_values_and_output(project, trace):
    source = """
        #include <stdio.h>
        double half(n)
        int n;
        {
            double result = n / 2.0;
            return result;
        }
        main() {
            int i = 2;
            i++;
            printf("%g\\n", half(i));
        }
    """
    project.write("old.c", source)
    assert trace("old.c", "1.5\n")[0] == [
        *("main(", "L9", "i=2", "L10", "i=3", "L11"),
        *("half(", "n=3", "L5", "result=1.5", "L6", "-> 1.5", ")"),
        *("prints '1.5\\n'", ")"),
    ]


def test_a_function_that_refuses_probes_is_named_and_the_rest_is_traced(project, trace):
    source = """
        #include <stdio.h>
        typedef void nothing;
        nothing say(void) { puts("hi"); }
        nothing relay(void) { return say(); }
        int main(void) { relay(); }
    """
    project.write("main.c", source)
    events, limits = trace("main.c", "hi\n")
    assert [event for event in events if event.endswith("(")] == ["main(", "relay(", "say("]
    assert limits == ["our probes do not fit relay in main.c: run without its values"]


def test_a_changed_macro_is_traced_through_its_table_in_a_folder_of_files(project, locate):
    for folder, lowest in (("old", 50), ("nouveau é", 51)):
        project.write(f"{folder}/grades.c", GRADES)
        project.write(f"{folder}/tool.c", "int main(void) { return 1; }")
        project.write(f"{folder}/lib/bands.c", BANDS)
        project.write(f"{folder}/include/bands.h", f"#define LOWEST {lowest}\nint band(int);")
    project.write("tests.txt", "10\n50\n60\n95\n")
    flags = ("nouveau é", "--tests", "tests.txt", "--reference", "old")
    assert "grades.c, tool.c each have a main" in locate(*flags).text
    answer = locate(*flags, "--main", "grades.c", "--cflags", "-O1 -I 'nouveau é/include'")
    assert answer["tests"] == {"passed": 3, "failed": 1}
    assert (answer.names[0], answer["functions"][0]["file"]) == ("floor_of", "lib/bands.c")
    assert "it returns 51, not 50" in answer.reasons
    assert "uses floors, which changed since old" in answer.reasons


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ("*(volatile int *) 0 = 1;", "Segmentation fault"),
        ("_exit(0);", "no passing test"),
        ("for (;;) n++;", "did not end in time"),
        ('for (;;) printf("%9999d", n);', "more than the limit of 64 MB"),
    ],
)
def test_a_trace_outlives_any_ending(project, locate, expect, fault, told):
    source = f"""
        #include <stdio.h>
        #include <unistd.h>
        void check(int n) {{
            if (n > 2)
                {fault}
        }}
        int main(int argc, char **argv) {{ check(argc); puts("ok"); }}
    """
    project.write("main.c", source)
    seconds = 0.5 if "time" in told else 60
    answer = locate("main.c", *expect(("a", "ok\n"), ("a b", "ok\n")), "--timeout", seconds)
    assert answer["tests"] == {"passed": 1, "failed": 1}
    assert answer.names[0] == "check"
    assert {line["line"] for line in answer["lines"][:2]} == {4, 5}
    assert told in answer.reasons + answer.limits


def test_a_build_failure_shows_the_compilers_message(project, locate, expect, monkeypatch):
    project.write("main.c", "int main(void) {\n  return missing;\n}")
    answer = locate("main.c", *expect(("a", "")))
    assert answer.status == 2
    assert "main.c:2:" in answer.text and "missing" in answer.text
    assert "EVERYPATH" not in answer.text
    monkeypatch.setenv("CC", "no-such-cc -O2")
    assert "no C compiler called no-such-cc" in locate("main.c", *expect(("a", ""))).text
