"""The report, opened from disk with the network off, and the page for a case."""

import re
import subprocess
import sys

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

SCRIPT = "</script><img src=x onerror=alert(1)><script>alert(1)</script>"
ARROWS_OVER_TEXT = """[...document.querySelectorAll(".deed")].filter((deed) => {
  const box = deed.getBoundingClientRect();
  return [...document.querySelectorAll(".shaft")].some((shaft) =>
    Array.from({ length: shaft.getTotalLength() }, (_, at) =>
      shaft.getPointAtLength(at).matrixTransform(shaft.getScreenCTM()),
    ).some(({ x, y }) => box.left < x && x < box.right && box.top < y && y < box.bottom),
  );
}).map((deed) => deed.textContent)"""
MARKUP = f"""
import threading, types

def test_markup():
    box = types.SimpleNamespace(text="")  # {SCRIPT}

    def write():
        box.text = "<script>"

    thread = threading.Thread(target=write, name="{SCRIPT}")
    thread.start()
    thread.join()
    print("\\x1b[31m{SCRIPT}\\x1b[0m")
    assert not box.text, "{SCRIPT}"
"""
CALLS = """
import everypath

class Counter:
    value = 0

    def add(self):
        self.value += 1

def test_long():
    counter = Counter()

    def count():
        for _ in range(40):
            counter.add()

    everypath.together(count, count)
    assert counter.value == 80
"""
HALVES = """
def halve(n):
    if n == 7:
        return 0
    return n // 2
"""
INPUT = """
from halves import halve

def test_input(n: int):
    assert halve(n) == n // 2
"""
# The report must not need the ui extra.
WITHOUT_THE_EXTRA = """
import sys
sys.modules.update(dict.fromkeys(["pygraphviz", "starlette", "uvicorn"]))
from everypath.cli.main import main
main()
"""


@pytest.fixture(scope="package")
def written(examples):
    (examples / "test_markup.py").write_text(MARKUP)
    (examples / "test_calls.py").write_text(CALLS)
    (examples / "test_input.py").write_text(INPUT)
    (examples / "halves.py").write_text(HALVES)
    targets = ["test_bank.py", "test_philosophers.py", "test_markup.py", "test_calls.py"]
    targets += ["test_input.py", "no.py"]
    command = [sys.executable, "-c", WITHOUT_THE_EXTRA, "explore", *targets, "--html", "r.html"]
    done = subprocess.run(command, cwd=examples, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "Wrote r.html\n")
    return examples / "r.html"


@pytest.fixture
def report(page, written):
    page.context.set_offline(True)
    page.goto(written.as_uri())
    yield page
    page.context.set_offline(False)


def selected(page):
    return page.locator("#trace [aria-selected=true]")


def row(page, text):
    return page.locator("#trace .row", has_text=re.compile(text))


def test_a_race_is_told_with_its_source_its_variables_and_its_passing_run(report):
    expect(report.locator("#headline h2")).to_have_text("FAILAssertionError: overdrawn")
    threads = ["main", "Thread-1", "Thread-2"]
    expect(report.locator(".threads > span")).to_contain_text(threads)

    # The arrow runs from the first racing step's dot to the second's.
    arrow = report.locator(".arrows .race").bounding_box()
    first, second = (dot.bounding_box() for dot in report.locator(".dot.racing").all())
    assert first["y"] <= arrow["y"] <= first["y"] + first["height"]
    assert abs(arrow["x"] + arrow["width"] - second["x"]) < 5
    assert abs(arrow["y"] + arrow["height"] - second["y"] - second["height"]) < 5

    row(report, "read account.balance").get_by_role("button", name="-2").click()
    expect(selected(report)).to_contain_text("write self.balance = -2")
    expect(report.locator("#source .here code")).to_have_text("self.balance -= amount")
    expect(report.locator("#variables tr", has_text="amount")).to_have_text("amount51")
    report.keyboard.press("ArrowUp")
    report.keyboard.press("Enter")
    expect(selected(report)).to_contain_text("write self.balance = 49")
    report.click("#line-24")
    expect(selected(report)).to_contain_text("read account.balance")

    report.get_by_role("tab", name="Beside a passing run").click()
    expect(report.locator(".caption .badge")).to_have_text(["FAIL", "PASS"])
    expect(report.locator("#source .here code")).to_contain_text("if 0 < amount")
    expect(report.locator(".cell.moved .deed")).to_have_text(
        ["read self.balance = 100", "read self.balance = 49"]
    )
    expect(report.locator(".cell.only", has_text="write")).to_contain_text("-2")


def test_a_deadlock_is_its_cycle_and_every_result_is_listed(report):
    badges = ["FAIL"] * 5 + ["ERROR", "PASS"]
    expect(report.locator("#results .badge")).to_have_text(badges)
    report.get_by_role("button", name="test_left_fork_first").click()
    waits = [re.compile(f"Thread-{n} waits .* Thread-{n % 3 + 1} holds") for n in (1, 2, 3)]
    expect(report.locator(".cycle li")).to_have_text(waits)
    expect(report.locator(".arrows .wait")).to_have_count(3)
    assert report.evaluate(ARROWS_OVER_TEXT) == []
    report.get_by_role("button", name="test_lower_fork_first").click()
    expect(report.locator("#headline")).to_contain_text("every path was tried")
    report.go_back()
    expect(report.locator(".cycle")).to_be_visible()


def test_markup_in_a_comment_a_value_or_a_thread_name_stays_text(report):
    report.get_by_role("button", name="test_markup").click()
    for place in ("#headline", "#source .comment", ".threads", "#outcome pre >> nth=-1"):
        expect(report.locator(place)).to_contain_text(SCRIPT)
    expect(report.locator("#outcome pre").last).to_have_text(SCRIPT)
    expect(row(report, "write box.text")).to_contain_text("'<script>'")
    assert (report.locator("script").count(), report.locator("img").count()) == (2, 0)


def test_a_suspect_line_is_shown_though_it_has_no_step(report):
    report.get_by_role("button", name="test_input").click()
    report.get_by_role("button", name="halves.py:3").click()
    expect(report.locator("#source .here code")).to_have_text("if n == 7:")


def test_calls_are_folded_and_only_the_rows_in_view_exist(report):
    report.get_by_role("button", name="test_long").click()
    report.get_by_role("button", name="Unfold all").click()
    report.focus("#trace")
    report.keyboard.press("End")
    expect(selected(report)).to_contain_text("raises AssertionError")
    assert int(selected(report).get_attribute("aria-setsize")) > 160
    assert report.locator("#trace .row").count() < 60
    report.click("#fold-all")
    assert int(selected(report).get_attribute("aria-setsize")) < 20
    report.get_by_role("button", name=re.compile(r"^\d+$")).last.click()
    expect(selected(report)).to_contain_text("write self.value")


def test_swapping_two_steps_runs_the_test_again(page, serving, written):
    [case] = written.parent.glob(".everypath/cases/test_withdraw-*.json")
    with serving(written.parent, case) as server:
        page.goto(server.address)
        expect(selected(page)).to_contain_text("read self.balance = 100")
        row(page, "start Thread-1").drag_to(selected(page))
        expect(page.locator("#trace-notice")).to_contain_text("it has to wait for the other")

        page.get_by_role("button", name="Swap them").click()
        expect(page.locator(".caption .badge")).to_have_text(["FAIL", "PASS"])
        page.reload()
        page.get_by_role("tab", name="Swapped run").click()
        row(page, "read self.balance = 49").locator(".dot").click()
        page.keyboard.press("Alt+ArrowUp")
        expect(page.locator(".caption .badge")).to_have_text(["FAIL", "FAIL"])

        page.get_by_role("tab", name="Debugger").click()
        page.get_by_label("Formula").fill("F account.balance == 49")
        page.keyboard.press("Enter")
        expect(page.locator("#state .changed")).to_have_text("account.balance49")
        expect(page.locator("#source .here code")).to_have_text("self.balance -= amount")
        page.goto("about:blank")


def test_the_matrix_of_a_check_leads_to_each_causes_failure(project, page):
    source = project.example("inventory.py")
    source.write_text(source.read_text().replace("return True", f"return {SCRIPT!r}"))
    project.run("check", "inventory.py::Inventory", "--html", "report.html")
    page.goto((project.path / "report.html").as_uri())
    expect(page.locator(".matrix li")).to_contain_text("Inventory.take is not atomic")
    expect(page.locator(".matrix li code")).to_contain_text(SCRIPT)
    page.locator(".matrix td button").first.click()
    expect(page.locator("#trace")).to_contain_text("self._stock")
