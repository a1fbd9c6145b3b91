"""Java through the commands, as a person uses them."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pytest

from everypath.languages.java.building import SOURCES, javac_command
from everypath.model.options import Options
from everypath.model.targets import Target
from everypath.report.lines import plain
from everypath.report.text import replay_lines
from everypath.workers import serial
from everypath.workers.cluster import bundle
from everypath.workers.manifest import Surveyor
from everypath.workers.messages import Begin, Job

ROOT = Path(__file__).parents[3]
BENCHMARKS = ROOT / "benchmarks" / "java"
SHOP = """
    package shop;

    import everypath.Input;

    public class Till {
        int coins;

        void add(int amount) {
            if (amount > 5 && amount < 9) {
                coins += amount;
            } else if (amount == 70000) {
                coins = 0;
            }
        }

        void neverCalled() {
            coins = 1;
        }

        void test() throws InterruptedException {
            int amount = Input.anyInt(0, 100);
            Thread other = new Thread(() -> add(amount), "clerk");
            other.start();
            add(amount);
            other.join();
            assert coins == 0 || coins == 2 * amount;
        }
    }
"""


def test_the_probe_compiles_without_a_warning(jdk, tmp_path):
    sources = map(str, SOURCES.rglob("*.java"))
    command = [*javac_command(jdk, tmp_path), "-Xlint:all", "-Werror", *sources]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_manual_shows_the_real_example_and_its_real_report(project, java):
    def steady(text):
        return re.sub(r"\d+ runs, [\d.]+ s|-\w{8}\.json", "", text)

    manual = (ROOT / "docs" / "java.md").read_text(encoding="utf-8")
    source = (ROOT / "examples" / "Bank.java").read_text()
    project.write("examples/Bank.java", source)
    done = project.run("explore", "examples/Bank.java", "--html", "report.html")
    assert source in manual
    assert (done.returncode, steady(done.stdout) in steady(manual)) == (1, True), done.stdout
    page = (project.path / "report.html").read_text(encoding="utf-8")
    assert "Bank#1{balance=49}" in page
    [case] = project.path.glob(".everypath/cases/Bank-*.json")
    done = project.run("replay", case, "--json", "--pdb", cwd=project.path.parent)
    [result] = json.loads(done.stdout)["results"]
    assert (done.returncode, result["failures"][0]["inputs"]) == (1, {"amount": 51})
    assert "--pdb applies only to Python" in done.stderr
    suspect = json.loads(project.run("locate", case, "--json").stdout)["functions"][0]
    assert (suspect["name"], suspect["file"]) == ("Bank.withdraw", "examples/Bank.java")


def test_a_long_stack_trace_is_cut_in_javas_own_form(project, java):
    source = """class Deep {
        static void dive() { dive(); }
        void main() { try { dive(); } catch (Error e) { throw new RuntimeException("sunk", e); } }
    }"""
    text = plain(replay_lines(java.explore(project.write("Deep.java", source)), 100))
    assert "RuntimeException: sunk\n  at Deep.main(Deep.java:3)\n" in text
    assert "Caused by: java.lang.StackOverflowError\n  at Deep.dive(Deep.java:2)\n" in text
    assert text.count("\n") < 24


@pytest.fixture
def shop(project, java):
    """A jar of Java 8 classes without variable names, compiled against the Input class."""
    project.write("src/shop/Till.java", SHOP)
    assert project.run("java", "input", "src").stdout == "src/everypath/Input.java\n"
    flags = "--release", "8", "-Xlint:-options", "-sourcepath", "src", "-d", "classes"
    javac = java.probe.jdk.tool("javac"), "-J-XX:TieredStopAtLevel=1"
    subprocess.run([*javac, *flags, "src/shop/Till.java"], check=True)
    (project.path / "my lïb").mkdir()
    with ZipFile("my lïb/shop.jar", "w") as jar:
        for file in Path("classes").rglob("*.class"):
            jar.write(file, file.relative_to("classes"))


def test_a_class_is_explored_covered_and_sent_to_another_machine(project, shop, tmp_path):
    flags = "--classpath", "classes", "--exhaustive", "--keep-going", "--cover", "all.out"
    project.write("classes/Unused.class", "no class")
    done = project.run("explore", "shop.Till::test", *flags)
    assert "Input.anyInt() = 6" in done.stdout
    assert re.search(r"Till.java:10  coins \+= amount;\n.*read coins = 0", done.stdout)
    assert "clerk (add)" in done.stdout
    [file] = json.loads(project.run("cover", "report", "all.out", "--format=json").stdout)["files"]
    assert {each["line"]: each["what"] for each in file["missed"]} == {
        11: "the condition was never true",
        12: "the statement never ran",
        17: "the statement never ran",
    }

    for entry in ("my lïb/*", "classes"):
        target = Target("java", "shop.Till", "test", import_path=(entry,))
        job = Job(target, Options(), str(project.path), 0)
        loaded = bundle.load(job, Begin("test", ()), Surveyor(target, ()).take())
        shutil.rmtree(entry.removesuffix("/*"))
        elsewhere = bundle.unload(loaded, str(tmp_path / "elsewhere"))
        [result] = serial.run(elsewhere, lambda *news: None, lambda: False)
        assert result.failures[0].inputs == {"Input.anyInt()": 6}


@pytest.mark.parametrize(
    ("name", "size", "runs"),
    [("Indexer", "13", 64), ("FileSystem", "18", 32), ("ParallelPi", "5", 120)],
)
def test_each_class_of_schedules_takes_one_run(java, name, size, runs):
    result = java.explore(BENCHMARKS / f"{name}.java", arguments=(size,), time=None)
    assert (result.verdict, result.runs) == ("pass", runs)


@pytest.mark.parametrize("placement", [("-j", 2), ("-j", 2, "--cluster", "local")])
def test_workers_make_the_same_runs(project, java, placement):
    if "--cluster" in placement:
        pytest.importorskip("distributed")
    java.program(BENCHMARKS / "ParallelPi.java")
    target = BENCHMARKS / "ParallelPi.java", "--exhaustive"
    status, [result] = project.json("explore", *target, *placement, "--", 5)
    assert (status, result["verdict"], result["runs"]) == (0, "pass", 120)
