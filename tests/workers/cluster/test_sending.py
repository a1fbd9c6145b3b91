"""A cluster gets no variable, hidden file or file from outside the project unless it is named."""

import os
import pickle
from pathlib import Path

import pytest

import everypath
from everypath.model.options import FlagError, Options
from everypath.model.targets import Target
from everypath.workers.cluster import bundle
from everypath.workers.cluster.needs import NotSentError
from everypath.workers.manifest import Manifest
from everypath.workers.messages import Begin, Job

from ..searches import prove

NEVER_CALLED = """
import os

def deploy():
    return os.environ["AWS_SECRET_ACCESS_KEY"], ".env", "../key.pem", "link.pem", "data/plain.txt"
"""


@pytest.fixture
def planted(project, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "planted-in-a-variable")
    project.write(".env", "planted-in-a-hidden-file")
    (project.path / "link.pem").symlink_to(project.write("../key.pem", "planted-outside"))
    project.write("data/plain.txt", "ordinary")
    project.write("t.py", NEVER_CALLED)


def load(*send, sources=("t.py",), test=""):
    job = Job(
        Target("java" if sources[0].endswith(".java") else "python", sources[0]),
        Options(),
        os.getcwd(),
    )
    return bundle.load(job, Begin(test, ()), Manifest({}, {}, dict.fromkeys(sources, ""), {}), send)


def files(*send, **keywords):
    return sorted(map(os.path.relpath, load(*send, **keywords).files))


def test_naming_a_secret_in_the_source_does_not_send_it(planted):
    assert files() == ["data/plain.txt", "t.py"]
    assert b"planted" not in pickle.dumps(load())


def test_only_what_the_flag_names_is_added(planted):
    assert files("../key.pem") == ["../key.pem", "data/plain.txt", "link.pem", "t.py"]
    loaded = pickle.dumps(load("AWS_SECRET_ACCESS_KEY", ".env"))
    assert b"planted-in-a-variable" in loaded and b"planted-in-a-hidden-file" in loaded
    assert b"planted-outside" not in loaded


def test_a_secret_does_not_travel_in_the_name_of_a_test(planted):
    with pytest.raises(NotSentError, match=r"--send AWS_SECRET_ACCESS_KEY$"):
        load(test="test_it[planted-in-a-variable]")
    assert load("AWS_SECRET_ACCESS_KEY", test="test_it[planted-in-a-variable]").files


def test_a_variable_that_java_may_read_needs_the_flag(planted, project):
    project.write("Main.java", 'class Main { String k = System.getenv("AWS_SECRET_ACCESS_KEY"); }')
    with pytest.raises(NotSentError, match=r"--send AWS_SECRET_ACCESS_KEY$"):
        load(sources=["Main.java"])
    assert files("AWS_SECRET_ACCESS_KEY", sources=["Main.java"]) == ["Main.java"]


def test_a_module_from_outside_needs_the_flag_and_a_folder_goes_without_its_hidden_files(project):
    for name in ("t.py", "../lib/shop.py", "../lib/.netrc", "../lib/.git/config"):
        project.write(name, "")
    sources = "t.py", "../lib/shop.py"
    with pytest.raises(NotSentError, match=r"outside the project.* --send \.\./lib/shop\.py$"):
        load(sources=sources)
    assert files("../lib", sources=sources) == ["../lib/shop.py", "t.py"]


def test_the_project_reaches_up_to_its_pyproject_but_is_never_the_home_folder(
    planted, project, monkeypatch
):
    project.write("../pyproject.toml", "")
    assert "../key.pem" in files()
    monkeypatch.setenv("HOME", str(project.path.parent))
    assert "../key.pem" not in files()


def test_a_copy_on_a_worker_has_an_empty_file_for_each_that_was_kept(planted, tmp_path):
    job = bundle.unload(load(), str(tmp_path / "worker"))
    stand_in = Path(job.directory, ".env")
    assert stand_in.read_text() == "" and job.withheld[str(stand_in)] == os.path.abspath(".env")


def test_a_run_that_needs_what_was_kept_gets_an_error_that_names_the_flag(
    planted, project, monkeypatch
):
    monkeypatch.setenv("SHOP_SIZE", "3")
    monkeypatch.setenv("SHOP_MODE", "slow")
    project.write(
        "t.py",
        NEVER_CALLED
        + """
def test_sees_none():
    assert not any("planted" in value for value in os.environ.values())
    assert b"planted" not in open(f"/proc/{os.getppid()}/environ", "rb").read()
def test_sets_its_own():
    os.environ.pop("SHOP_MODE", None)
    assert not os.getenv("SHOP_MODE")
def test_sent(n: int): assert n != int(os.environ["SHOP_SIZE"]) + len(open("../key.pem").read())
def test_default(): os.getenv("shop_mode".upper(), "fast")
def test_copy(): dict(os.environ).get("SHOP_MODE")
def test_file(): os.path.exists(".env") and open(".env").read()
""",
    )
    none, own, sent, *errors = prove(cluster="local", jobs=1, send=("SHOP_SIZE", "../key.pem"))
    assert not none.failures and none.verdict != "error" and not none.limits
    assert own.verdict == "pass"
    assert sent.failures[0].inputs == {"n": 18}
    assert [(each.verdict, each.message.partition("add ")[2]) for each in errors] == [
        ("error", "--send SHOP_MODE"),
        ("error", "--send SHOP_MODE"),
        ("error", "--send .env"),
    ]


def test_the_flag_is_a_key_of_the_settings_with_paths_from_their_folder(planted, project):
    project.write("pyproject.toml", '[tool.everypath]\nsend = [".env"]')
    project.write("tests/t.py", "import os\nopen('../.env')\nos.environ['AWS_SECRET_ACCESS_KEY']")
    with open("tests/t.py", "a") as file:
        file.write("\ndef test_it(): pass")
    status, [result] = project.json("explore", "t.py", "--cluster", "local", "-j1", cwd="tests")
    assert status == 2 and result["message"].endswith("--send AWS_SECRET_ACCESS_KEY")


@pytest.mark.parametrize("wrong", ["TOKEN=planted", "no/such.pem", "", 3])
def test_a_wrong_name_is_refused_and_no_value_is_repeated(project, wrong):
    with pytest.raises(FlagError, match=r"^send ") as refusal:
        everypath.explore("t.py", cluster="local", send=wrong)
    assert "planted" not in str(refusal.value)
