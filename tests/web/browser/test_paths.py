"""The page for a program, used by mouse and by keyboard."""

import re

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

START = "mutex0:0 mutex1:0 mutex1:5 mutex0:5"
SCRIPT = "</script><img src=x onerror=alert(1)><script>alert(1)</script>"


@pytest.fixture(scope="package")
def mutexes(serving, examples):
    with serving(examples / "pet", "mutex0.pet", "mutex1.pet") as server:
        yield server.address


def node(page, key):
    return page.locator(f'.node[data-key="{key}"]')


def click_nodes(page, keys):
    for key in keys.split():
        node(page, key).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def expect_path(page, keys, within="#steps"):
    expect(page.locator(f"{within} .step .label")).to_have_text(keys.split())


def test_the_two_mutual_exclusion_paths_by_clicks(page, mutexes):
    page.goto(mutexes)
    click_nodes(page, f"{START} mutex1:2 mutex0:2")
    expect(page.locator(".node.next .number")).to_have_text(["1", "3", "1", "3"])
    click_nodes(page, "mutex1:3 mutex0:1")
    expect(page.locator("#condition")).to_have_text("turn = 1")
    expect(page.locator("#witness")).to_have_text("turn = 1")

    for _ in range(4):
        press(page, "Undo")
    expect_path(page, START)
    click_nodes(page, "mutex0:2 mutex1:2 mutex0:3 mutex1:3")
    expect(page.locator("#condition")).to_have_text("turn <> 1 and turn <> 0")
    expect(page.locator("#witness")).to_have_text("turn = 2")

    node(page, "mutex0:6").click()
    expect(page.locator("#path-notice")).to_contain_text("cannot follow [mutex0: 3]")
    page.reload()
    expect(page.locator("#condition")).to_have_text("turn <> 1 and turn <> 0")
    page.go_back()
    expect_path(page, f"{START} mutex0:2 mutex1:2 mutex0:3")
    expect(page.locator("#condition")).to_have_text("turn <> 1")

    places = ['#sources [data-key="mutex1:2"]', '.node[data-key="mutex1:2"]', "#steps-5"]
    for place in places:
        page.hover("#steps-0")
        page.hover(place)
        for other in places:
            expect(page.locator(other)).to_have_class(re.compile(r"\blit\b"))
        expect(page.locator(".lit")).to_have_count(3)


def test_a_swap_by_keys_or_by_dragging_changes_the_condition(page, mutexes):
    page.goto(f"{mutexes}#path=mutex0:4+mutex1:2+mutex1:1")
    expect(page.locator("#steps .impossible .label")).to_have_text("mutex1:2")
    expect(page.locator("#verdict")).to_contain_text("At step 2, turn = 0 cannot be true.")
    page.focus("#steps")
    page.keyboard.press("Alt+ArrowUp")
    expect_path(page, "mutex1:2 mutex0:4 mutex1:1")
    expect(page.locator("#condition")).to_have_text("turn = 0")

    page.drag_and_drop("#steps-0", "#steps-2")
    expect(page.locator("#path-notice")).to_contain_text("are both mutex1's")
    page.drag_and_drop("#steps-1", "#steps-0")
    expect(page.locator("#condition")).to_have_text("false")

    page.locator(".entry", has_text="other order").first.click()
    expect_path(page, "mutex1:2 mutex0:4 mutex1:1")
    for key in ("Backspace", "Backspace", "2"):
        page.keyboard.press(key)
    expect_path(page, "mutex1:2 mutex1:1")
    node(page, "mutex0:0").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect_path(page, "mutex1:2 mutex1:1 mutex0:5")


def test_an_added_process_and_an_edit_narrow_the_path(page, mutexes):
    page.goto(f"{mutexes}#path=mutex0:2+mutex1:2+mutex0:3+mutex1:3")
    press(page, "Edit mutex0.pet")
    box = page.get_by_label("Source").first
    box.fill(box.input_value().replace("turn = 1", "turn < 50"))
    press(page, "+ Add process")
    page.get_by_label("The process's name").fill("watch")
    page.get_by_label("Source").last.fill("begin\n  wait turn >\nend")
    page.keyboard.press("Control+Enter")
    expect(page.locator("form .notice:visible")).to_contain_text("Line 3: expected an expression")
    page.get_by_label("Source").last.fill(f"// {SCRIPT}\nbegin wait turn > 6; (* {SCRIPT} *) end")
    page.keyboard.press("Control+Enter")
    click_nodes(page, "watch:1 watch:2")
    expect(page.locator("#witness")).to_have_text("turn = 7")
    expect(page.locator("#steps .step")).to_have_count(6)

    press(page, "Apply")  # the first editor has kept its text
    expect(page.locator("#witness")).to_have_text("turn = 50")

    page.reload()
    expect(page.locator("#steps-5")).to_contain_text(SCRIPT)
    expect(page.locator("#sources .comment").last).to_have_text(f"// {SCRIPT}")
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)

    press(page, "Remove")
    expect(page.locator("#path-notice")).to_contain_text("The path was cut short: step 5")
    page.go_back()
    expect(page.locator("#steps .step")).to_have_count(6)


def test_temporal_steps_with_other_and_pop(page, mutexes):
    def step(formula):
        page.get_by_label("Formula").fill(formula)
        page.keyboard.press("Enter")

    page.goto(mutexes)
    page.get_by_role("tab", name="Debugger").click()
    step("F (mutex2 at 3)")
    expect(page.locator("#debugger-notice mark")).to_have_text("mutex2")
    first = "mutex0:5 mutex0:2 mutex0:3"
    step("mutex1 at 0 U mutex0 at 3")
    expect_path(page, first, "#stack")
    step("F mutex1 at 3")
    second = f"{first} mutex0:4 mutex1:5 mutex1:2 mutex1:3"
    expect_path(page, second, "#stack")
    expect(page.locator("#state td")).to_have_text("1")
    page.click("#stack-4")
    expect(page.locator("#state td")).to_have_text("0")

    press(page, "Options")
    page.get_by_label("same-end").check()
    page.get_by_label("search").select_option("all")
    press(page, "Other")
    other = f"{first} mutex1:5 mutex0:4 mutex1:2 mutex1:3"
    expect_path(page, other, "#stack")
    press(page, "Pop")
    expect_path(page, first, "#stack")
    page.go_back()
    page.reload()
    expect_path(page, other, "#stack")

    page.get_by_label("Start value").fill("turn = 2")
    page.keyboard.press("Enter")
    expect(page.locator("#state td")).to_have_text("2")
    step("F (mutex0 at 3 and mutex1 at 3)")
    press(page, "As path")
    expect(page.locator("#condition")).to_have_text("turn <> 1 and turn <> 0")


def test_an_endless_search_is_cancelled_and_the_stack_is_kept(page, mutexes):
    bounds = "do=set+max=999999999&do=set+states=999999999&do=next+up"
    page.goto(f"{mutexes}#mode=debugger&{bounds}&file:up.pet=begin while true do x := x - 1 end")
    expect_path(page, "up:2", "#stack")
    page.get_by_label("Formula").fill("F x > 0")
    press(page, "Step")
    expect(page.locator("#debugger-busy")).to_contain_text("Searching")
    page.get_by_role("tab", name="Path").click()
    node(page, "up:0").click()
    expect_path(page, "up:0")
    page.get_by_role("tab", name="Debugger").click()
    expect(page.locator("#debugger-notice")).to_be_hidden()
    press(page, "Step")
    expect(page.locator("#debugger-busy")).to_contain_text("Searching")
    press(page, "Cancel")
    expect(page.locator("#debugger-notice")).to_have_text("Cancelled.")
    press(page, "up")
    expect_path(page, "up:2 up:1", "#stack")


def test_tests_and_obligations_of_a_python_function_load_their_paths(page, serving, examples):
    with serving(examples / "paths", "arithmetic.py::sum_below") as server:
        page.goto(f"{server.address}#list=tests")
        page.locator(".entry", has_text="n = 1").click()
        expect(page.locator("#condition")).to_have_text("n == 1")
        page.get_by_role("tab", name="Proof").click()
        expect(page.locator("#list-summary")).to_contain_text("proved")
        press(page, "Edit arithmetic.py")
        box = page.get_by_label("Source")
        box.fill(box.input_value().replace("total += i", "total += 1"))
        press(page, "Apply")
        page.locator(".entry", has_text="refuted").first.click()
        expect(page.locator("#steps")).to_contain_text("total += 1")

        press(page, "Revert")
        expect(page.locator("#steps")).to_contain_text("total += i")
        file = examples / "paths/arithmetic.py"
        file.write_text(file.read_text().replace("total = 0", "total = 0; spare = 1"))
        press(page, "Clear")
        expect(page.locator("#graphs")).to_contain_text("spare = 1")
        page.goto("about:blank")
