"""What depends on the release of Python, beyond the forms and programs of each."""

import subprocess
import sys

RACE = """
from everypath import together

def test_order():
    seen = []
    together(lambda: seen.append(1), lambda: seen.append(2))
    assert seen == [1, 2]
"""


def test_a_release_that_is_not_known_gets_no_verdict(project):
    pretence = "from everypath.languages.python.executor import runner\nrunner.IS_KNOWN = False\n"
    _, [result] = project.json("explore", project.write("test_it.py", pretence + RACE))
    assert (result["verdict"], result["failures"]) == ("incomplete", [])
    assert "knows Python only up to 3.15" in result["limits"][0]["message"]


def test_making_all_imports_lazy_leaves_our_own_alone(project):
    path = project.write("test_it.py", RACE)
    _, [result] = project.json("explore", path, env={"PYTHON_LAZY_IMPORTS": "all"})
    assert result["verdict"] == "fail"


def test_an_import_may_start_a_process_after_making_and_removing_a_file(project):
    """As `multiprocessing` does from 3.15, for its first lock."""
    probe = "import os\nopen('probe', 'w').close()\nos.remove('probe')\nos.system('true')\n"
    _, [result] = project.json("explore", project.write("test_it.py", probe + RACE))
    assert result["verdict"] == "fail"


def test_a_script_may_check_its_own_class(project):
    """From 3.12 the collector lists a function for the script's own code, which has no twin."""
    script = """
        import everypath

        class Counter:
            count = 0
            def add(self):
                self.count += 1

        print(everypath.check(Counter).verdict)
    """
    done = subprocess.run([sys.executable, project.write("it.py", script)], capture_output=True)
    assert done.stdout.split() == [b"fail"]
