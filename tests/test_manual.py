"""The manual's examples really run, and what it says of flags and files is so."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest

from everypath.cli.main import everypath

ROOT = Path(__file__).parents[1]
PAGES = {
    path.stem: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
# The examples that a page tells its reader to go to.
FOLDERS = {
    "cover": ["awk"],
    "debugging": ["pet"],
    "locate": ["locate"],
    "paths": ["pet", "paths"],
    "pet": ["pet"],
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


def pages_with(language):
    return [page for page in PAGES if blocks(page, language)]


def shell(command):
    """The exit status and the output of a line as a reader would type it."""
    functions = "".join(
        f'{name}() {{ "$PYTHON" -m {name} "$@"; }}; ' for name in ("everypath", "pytest")
    )
    environment = os.environ | {"PYTHON": sys.executable}
    del environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
    done = subprocess.run(
        ["bash", "-c", functions + command], env=environment, capture_output=True, encoding="utf-8"
    )
    return done.returncode, done.stdout


def steady(text):
    """Without what varies with the machine and the version of Python."""
    text = re.sub(r"\n +[~^]+\n", "\n", text)
    text = re.sub(r"\n  (can happen on the default|needs free-threading).*", "", text)
    text = re.sub(r"={4,}", "====", text).replace("(acquire self.lock)", "(acquire)")
    return re.sub(
        r"(?<=found in )\d+|(?<= runs), [\d.]+ s|\(\d+ scenarios, .* s\)|-\w{8}\.json", "", text
    )


def assert_shown(printed, shown):
    """A line of three dots in the manual stands for any lines."""
    parts = re.split(r"^\.\.\.\n", steady(shown), flags=re.MULTILINE)
    if not re.fullmatch(".*".join(map(re.escape, parts)), steady(printed), re.DOTALL):
        assert steady(printed) == steady(shown)


def copy(folder, to):
    shutil.copytree(ROOT / folder, to, dirs_exist_ok=True)


def bank_case(project):
    project.example("test_bank.py")
    _, [result] = project.json("explore", "test_bank.py")
    return result["failures"][0]["case"]


# Java's page is with the tests that need a JDK.
@pytest.mark.parametrize("page", [page for page in pages_with("console") if page != "java"])
def test_a_command_prints_what_the_manual_shows(project, page):
    for folder in FOLDERS.get(page, ()):
        copy(f"examples/{folder}", ".")
    for session in blocks(page, "console"):
        for folder in ("examples", "benchmarks/programs"):
            if f" {folder}/" in session:
                copy(folder, folder)
        for exchange in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
            command, _, shown = exchange.partition("\n")
            if " CASE" in command:
                command = command.replace("CASE", bank_case(project))
            assert_shown(shell(command)[1], shown)


def test_the_readme_shows_the_real_example():
    [shown] = blocks("README", "python")
    assert (ROOT / "examples/test_bank.py").read_text().endswith(shown)


def test_the_readmes_commands_for_a_failure_work(project):
    case = bank_case(project)
    commands = re.findall(r"^\| `(everypath .*?)`", PAGES["README"], re.MULTILINE)
    statuses = {
        command: shell(command.replace("CASE", case) + " </dev/null")[0]
        for command in commands
        if " ui " not in command
    }
    assert len(statuses) == 5
    assert statuses == {command: int(" explore " in command) for command in statuses}


def test_the_script_that_explores_raises_the_tests_error(project):
    project.example("test_bank.py")
    [script] = blocks("commands", "python")
    project.write("script.py", f"from test_bank import test_withdraw\n{script}")
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, encoding="utf-8")
    assert "AssertionError: overdrawn" in done.stderr


def test_the_script_on_paths_builds_a_path(project):
    copy("examples/pet", ".")
    [script], names = blocks("paths", "python"), {}
    exec(script, names)
    assert names["paths"].condition(names["path"]).term is True  # `start` makes mutex1 wait


def test_the_tests_with_inputs_pass(project):
    project.write("test_shown.py", "\n".join(blocks("inputs", "python")))
    _, results = project.json("explore", "test_shown.py")
    assert [result["verdict"] for result in results] == ["pass", "pass"]


def test_the_settings_and_the_json_of_explore_are_real(project):
    [settings], [document] = blocks("commands", "toml"), blocks("commands", "json")
    project.write("pyproject.toml", settings)
    project.write(f"{tomllib.loads(settings)['tool']['everypath']['pythonpath']}/empty.py", "")
    _, [result] = project.json("explore", project.example("test_bank.py"))
    [shown] = json.loads(document)["results"]
    assert (shown.keys(), shown["failures"][0].keys()) == (
        result.keys(),
        result["failures"][0].keys(),
    )


def flags_by_command(command=everypath, words=("everypath",)):
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from flags_by_command(command.get_command(context, name), (*words, name))
    else:
        options = [each for each in command.params if isinstance(each, click.Option)]
        yield " ".join(words), [option.opts for option in options if not option.hidden]


def test_every_flag_is_in_the_manual_and_every_one_shown_is_real():
    manual = "\n".join(PAGES.values())
    named = set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", manual))
    for command, flags in flags_by_command():
        assert [spellings for spellings in flags if named.isdisjoint(spellings)] == []
        if not flags:  # `cover awk` reads its own arguments, as an awk does
            continue
        real = {spelling for spellings in flags for spelling in spellings}
        for line in re.findall(rf"{command} (.*?)(?:`|$| -- |  #)", manual, re.MULTILINE):
            assert set(re.findall(r"--[a-z][\w-]*", line)) <= real, line


def anchors(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_each_link_leads_somewhere(page):
    here = ROOT / ("README.md" if page == "README" else f"docs/{page}.md")
    for name, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", PAGES[page]):
        path = here.parent / name if name else here
        assert path.exists(), name
        assert not anchor or anchor in anchors(path.read_text(encoding="utf-8")), (name, anchor)
