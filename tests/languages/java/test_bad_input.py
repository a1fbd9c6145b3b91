"""What cannot be explored says why."""

import os
import shutil
import threading
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import pytest

from everypath.languages.java.building import drafting
from everypath.languages.java.class_paths import has_class
from everypath.languages.java.executor import JavaExecutor
from everypath.languages.java.jdk import find_jdk
from everypath.model.errors import EverypathError, TargetError
from everypath.model.executors import heartbeat
from everypath.model.options import Options
from everypath.model.plans import Plan
from everypath.model.runs import Ending
from everypath.tasks.java import write_input_class
from everypath.tasks.targets import resolve

HOSTILE = """
    class Hostile {
        static void crash() throws Exception {
            var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            ((sun.misc.Unsafe) field.get(null)).putAddress(0, 0);
        }

        static void block() throws Exception {
            new java.io.PipedInputStream(new java.io.PipedOutputStream()).read();
        }

        static void hog() {
            System.out.println(new long[Integer.MAX_VALUE].length);
        }

        static void withText(String text) {}
    }
"""


def fake_jdk(home, version, tools=("java", "javac")):
    (home / "bin").mkdir(parents=True)
    (home / "release").write_text(f'JAVA_VERSION="{version}"\n')
    for tool in tools:
        (home / "bin" / tool).touch(0o755)
    return home


@pytest.mark.parametrize(
    ("version", "tools", "words"),
    [
        (None, (), "there is no java on PATH"),
        ("17.0.15", ("java", "javac"), "JAVA_HOME leads to Java 17.0.15"),
        ("1.8.0_402", ("java", "javac"), "JAVA_HOME leads to Java 1.8.0_402"),
        ("25", ("java",), "has no compiler"),
        ("25", (), "cannot be run"),
    ],
)
def test_an_unfit_jdk_says_what_to_install(tmp_path, monkeypatch, version, tools, words):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv(
        "JAVA_HOME", str(fake_jdk(tmp_path / "jdk", version, tools)) if version else ""
    )
    with pytest.raises(TargetError, match=f"needs JDK 25.*{words}.*Install JDK 25"):
        find_jdk()


def test_a_new_jdk_on_path_serves_if_java_home_is_old(tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(fake_jdk(tmp_path / "old", "17")))
    monkeypatch.setenv("PATH", str(fake_jdk(tmp_path / "new", "25.0.1") / "bin"))
    assert find_jdk().version == "25.0.1"


@pytest.mark.parametrize(
    ("source", "name", "words"),
    [
        ('class A { int x = "s"; }', "", r"does not compile.\nA.java:1: error: incompatible types"),
        ("", "", "declares no class"),
        ("class A {}", "", "A has no method main. Name one, as in A::test"),
        ("class A {}", "B::test", "no class B, only A"),
        ("class A { A(int n) {} void test() {} }", "test", "no constructor without parameters"),
        (HOSTILE, "withText", "a parameter that cannot be an input"),
    ],
)
def test_a_file_that_cannot_be_run(project, java, source, name, words):
    with pytest.raises(TargetError, match=words):
        java.explore(project.write("A.java", source), name)


def test_a_file_is_read_as_people_save_it_and_edits_are_noticed(project, java):
    main = project.write("a b/shop/Main.java", "")
    main.write_bytes("\ufeff/* package x; */ package shop;\r\nclass Other {}\r\n".encode())
    with main.open("a", encoding="utf-8") as file:
        file.write('class Tést { void main(String[] a) { assert Part.fine() : a[0] + "é"; } }')
    part = "\ufeffpackage shop; class Part { static boolean fine() { return %s; } }"
    project.write("a b/shop/Part.java", part % "true")
    assert java.explore(main).verdict == "pass"
    project.write("a b/shop/Part.java", part % "false")
    assert java.explore(main, arguments=("ü",)).failures[0].message == "AssertionError: üé"


def test_a_class_that_is_missing_damaged_or_too_new(project, java):
    source = project.write("A.java", "class A { void main() { new B(); } } class B {}")
    shutil.copytree(java.program(source).class_path[0], "classes")
    with pytest.raises(
        TargetError, match=r"no such class in classes\. Name a class with its package"
    ):
        resolve("shop.A", import_path=("classes",))
    b = Path("classes/B.class")
    for data, words in [
        (b.read_bytes()[:6] + b"\0\x63" + b.read_bytes()[8:], "B.class was compiled for Java 55"),
        (b"no class", "B.class cannot be read"),
        (b.read_bytes()[:-20], "B.class cannot be read"),
        (
            b.read_bytes().replace(b"\x2a\xb7", b"\x57\xb7"),
            "B.class cannot be read",
        ),  # pop for this
        (None, r"the class B is not on the class path \(at A.java:1\)"),
    ]:
        b.write_bytes(data) if data else b.unlink()
        with pytest.raises(TargetError, match=words):
            java.explore("A", class_path=["classes"])


def test_a_method_that_outgrows_the_jvms_limit_is_named(project, java):
    source = f"class A {{ int n; void main() {{ {'n++;' * 4000} }} }}"
    [limit] = java.explore(project.write("A.java", source)).limits
    assert "its method main would outgrow the JVM's 64 KB" in limit.message


def test_a_jar_that_zipfile_cannot_open_has_no_class(project):
    with ZipFile("a.jar", "w") as jar:
        entry = ZipInfo("A.class")
        entry.extract_version = 99
        jar.writestr(entry, "")
    assert not has_class(["a.jar"], "A")


def own_jvm(project, java, method):
    program = java.program(project.write("Hostile.java", HOSTILE), method)
    return closing(JavaExecutor(program, Options(), java.probe))


def test_a_crash_of_the_jvm_is_named_and_leaves_no_file(project, java):
    with own_jvm(project, java, "crash") as executor, pytest.raises(TargetError) as raised:
        executor.run(Plan())
    assert str(raised.value) == "the JVM crashed with SIGSEGV in Hostile.crash."
    assert os.listdir() == ["Hostile.java"]


def test_a_blocked_call_cuts_the_run(project, java):
    with own_jvm(project, java, "block") as executor:
        run = executor.run(Plan())
    assert run.ending is Ending.TRUNCATED
    assert run.limits[-1].message.endswith("blocked for 2 s (at Hostile.java:9)")


def test_a_jvm_ends_in_mid_run_once_it_has_another_parent(project, java, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("everypath.languages.java.jvm.os.getpid", lambda: 0)
        orphaned = own_jvm(project, java, "block")
    with orphaned as executor, pytest.raises(TargetError, match="the JVM exited with status 0"):
        executor.run(Plan())


def test_running_out_of_memory_is_no_failure(project, java):
    result = java.explore(project.write("Hostile.java", HOSTILE), "hog")
    assert [limit.message for limit in result.limits] == [
        "a run was out of memory (at Hostile.java:13)"
    ]


def test_a_slow_compiler_is_not_taken_for_stuck(tmp_path, monkeypatch):
    has_beaten = threading.Event()
    monkeypatch.setattr(heartbeat, "beat", has_beaten.set)
    with drafting(tmp_path / "product") as draft:
        assert has_beaten.wait(60)
    assert not draft.exists()


def test_the_input_class_never_replaces_another_file(project):
    project.write("everypath/Input.java", "// mine")
    with pytest.raises(EverypathError, match="exists, and is different"):
        write_input_class(".")
    assert Path("everypath/Input.java").read_text() == "// mine"
