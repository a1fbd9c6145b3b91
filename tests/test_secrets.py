"""A value from the environment is in nothing that everypath shows or saves."""

import base64
import json
import os
import subprocess
import sys
import zlib
from hashlib import sha256
from urllib.parse import quote

import pytest

import everypath
from everypath.system.secrets.finding import Secret
from everypath.system.secrets.judging import is_secret
from everypath.system.secrets.masks import Mask

TOKEN = "ghp_Zx81KqpLm3Vw9RtYb7NcE2aHs5DfGj0UiO4kT6yPq1Mz"
URL = "postgres://app:p%40ssW0rdXy7@db.internal/shop"
ODD = 'it\'s "é"\\q9Xz 7Lw2k'
MASK = Mask([Secret("TOKEN", TOKEN), Secret("URL", URL), Secret("ODD", ODD)])

COPIES_THE_ENVIRONMENT = """
    import os
    from unittest import mock
    from everypath import together

    def test_it():
        def work():
            with mock.patch.dict(os.environ, MODE="x"):
                assert os.environ["MODE"] == "x"
        together(work, work)
"""
RACE = """
    import os
    from everypath import together

    def race(secret):
        box = [None]
        def write():
            box[0] = secret
            box[0] = None
        def read():
            seen = box[0]
            print("saw", seen)
            assert seen is None, seen
        together(write, read)
"""


def leaks(*texts, values=(TOKEN,)):
    """Any eight characters in a row of one of the values."""
    pieces = {value[at : at + 8] for value in values for at in range(len(value) - 7)}
    return sorted(piece for piece in pieces if any(piece in text for text in texts))


def written(project):
    files = (path for path in project.path.rglob("*") if path.is_file())
    return [path.read_text(errors="replace") for path in files]


@pytest.fixture
def token(monkeypatch):
    monkeypatch.setenv("API_TOKEN", TOKEN)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (f"Bearer {TOKEN}!", "Bearer <$TOKEN>!"),
        (f"'{TOKEN[:12]}...{TOKEN[-5:]}'", "'<$TOKEN>'"),
        (f"key={TOKEN[:5]}…", "key=<part of $TOKEN>…"),
        (TOKEN[10:30], "<part of $TOKEN>"),
        (TOKEN.encode().hex(), "<$TOKEN>"),
        ("password 'p@ssW0rdXy7'", "password '<part of $URL>'"),
        (repr(ODD), "'<$ODD>'"),
        (repr(ODD.encode()), "b'<$ODD>'"),
        (json.dumps(ODD), '"<$ODD>"'),
        (quote(ODD), "<$ODD>"),
        ("postgres is at db.internal...", "postgres is at db.internal..."),
    ],
)
def test_a_secret_is_masked_however_it_was_spelt_or_cut(text, masked):
    assert MASK.text(text) == masked


@pytest.mark.parametrize("user", ["a:", "ab:", "abc:"])
def test_a_secret_is_masked_in_basic_authentication(user):
    header = base64.b64encode(f"{user}{TOKEN}".encode()).decode()
    assert not leaks(MASK.text(header), values=[header[8:-4]])


@pytest.mark.parametrize(
    "value",
    [
        *"1 ab12 production us-east-1 /usr/local/bin 3.11.7 127.0.0.1 localhost:8080".split(),
        *"en_US.UTF-8 https://example.org/docs ubuntu-latest 86400000".split(),
    ],
)
def test_a_short_or_ordinary_value_is_no_secret(value):
    assert not is_secret("SETTING", value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DB_PASSWORD", "swordfish"),
        ("SETTING", "canary-0017"),
        ("SETTING", "correct horse battery"),
        ("SETTING", "https://hooks.example.org/T0Zx81KqpLm3"),
        ("EVERYPATH_SETTING", "Zx81KqpL"),
    ],
)
def test_any_other_value_is_a_secret(name, value):
    assert is_secret(name, value)


def test_a_race_on_the_environment_shows_none_of_it_and_git_ignores_the_case(project):
    planted = {f"PLANTED_{n}": sha256(bytes(n)).hexdigest()[: 10 + 2 * n] for n in range(30)}
    project.write("t.py", COPIES_THE_ENVIRONMENT)
    done = project.run("explore", "t.py", "--html", "page.html", env=planted)
    assert done.returncode == 1
    assert "$PLANTED_" in (project.path / "page.html").read_text()
    assert not leaks(done.stdout, done.stderr, *written(project), values=planted.values())
    assert "*" in (project.path / ".everypath/.gitignore").read_text().splitlines()


def test_every_view_of_a_case_is_masked(project, token):
    project.write("t.py", RACE + "\n    def test_it(): race(os.environ['API_TOKEN'])")
    _, [result] = project.json("explore", "t.py")
    case = result["failures"][0]["case"]
    views = [
        json.dumps(result),
        project.run("replay", case, "--pdb", input="p seen\nint(seen)\nq\n").stdout,
        project.run("debug", case, "-c", "step F failed").stdout,
    ]
    assert all("<$API_TOKEN>" in view for view in views)
    assert not leaks(*views, *written(project))


def test_an_input_that_is_a_secret_is_saved_by_name_and_replays(project, token, monkeypatch):
    project.write("t.py", "import os\ndef test_it(s: str): assert s != os.getenv('API_TOKEN', '')")
    for _ in ("searches", "resumes"):
        [failure] = everypath.explore("t.py", checkpoint="saved.json").failures
        assert failure.inputs == {"s": "<$API_TOKEN>"}
    assert not leaks(*written(project))
    with pytest.raises(AssertionError):
        everypath.replay(failure.case)
    done = project.run("replay", failure.case, env={"API_TOKEN": "a-newer-token-1"})
    assert done.returncode == 1


def test_a_case_whose_variable_is_unset_says_which_to_set(project):
    project.write("t.py", "import os\ndef test_it(s: str): assert s != os.getenv('KEY', '')")
    _, [result] = project.json("explore", "t.py", env={"KEY": TOKEN})
    status, [again] = project.json("replay", result["failures"][0]["case"])
    assert status == 2 and "without the value of KEY" in again["message"]


def test_a_variable_that_the_import_or_a_run_sets_is_masked_in_errors_too(project):
    project.write("../key", TOKEN)
    setting = "import os\nos.environ['LOADED'] = open('../key').read()\n"
    project.write("test_import.py", setting + "int(os.environ['LOADED'])")
    project.write(
        "test_run.py",
        RACE
        + """
    def test_it():
        os.environ["MADE"] = open("../key").read()
        race(os.environ["MADE"])
    """,
    )
    output = project.run("explore", ".").stdout
    assert "<$LOADED>" in output and "<$MADE>" in output and not leaks(output)


def test_a_checkpoint_that_holds_an_argument_in_the_clear_resumes_and_loses_it(project, token):
    project.write("t.py", "def test_it(on: bool): pass")
    command = "explore", "t.py", "--checkpoint", "saved.json", "--", TOKEN
    assert project.run(*command).returncode == 0
    path = project.path / "saved.json"
    document = json.loads(path.read_text().replace("<$API_TOKEN>", TOKEN))
    contents = json.dumps(document["contents"], separators=(",", ":"))
    assert TOKEN in contents
    path.write_text(json.dumps(document | {"sha256": sha256(contents.encode()).hexdigest()}))
    assert project.run(*command).returncode == 0
    assert not leaks(path.read_text())


def test_the_plugin_masks_its_reports_and_its_token_replays(project, token):
    project.write(
        "test_it.py",
        RACE
        + """
    def test_input(s: str): assert s != os.environ["API_TOKEN"]
    def test_plainly(): together(int, int); assert os.environ["API_TOKEN"] == "x"
    def test_skips(): __import__("pytest").skip(os.environ["API_TOKEN"])
    def test_warns(): __import__("warnings").warn(os.environ["API_TOKEN"])
    """,
    )

    def run(*flags):
        command = [sys.executable, "-m", "pytest", "-p", "everypath.pytest_plugin", *flags]
        return subprocess.run(command, capture_output=True, text=True, env=os.environ).stdout

    output = run("--everypath", "--showlocals", "--junitxml=j.xml", "--everypath-html=page.html")
    replay = output.partition("--everypath-replay ")[2].split()[0]
    unpacked = zlib.decompress(base64.urlsafe_b64decode(replay + "==")).decode()
    assert "2 failed" in output and not leaks(output, unpacked, *written(project))
    assert "1 failed" in run("--everypath-replay", replay)


def test_locate_masks_what_the_tests_printed(project, token):
    project.write("main.py", "import os\nint(os.environ['API_TOKEN'])")
    project.write("test_it.py", "import main")
    done = project.run("locate", "main.py", "--pytest")
    assert "$API_TOKEN" in done.stdout + done.stderr and not leaks(done.stdout, done.stderr)
