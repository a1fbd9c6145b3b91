"""What the plugin costs a suite with no threads, when it is idle and under --everypath.

The suite's tests do next to nothing, so that all of the cost shows. Each figure is the best of
several sessions, which take turns.
"""

from pathlib import Path

from measuring import MeasurementError, make_parser, print_header, print_row, python, run_script

MAX_EXPLORING = 3.0
# Two sessions of the same kind differ by up to this much.
MAX_IDLE = 1.03
KINDS = {
    # Any `-p` makes pytest list the installed plugins, as every ordinary session does.
    "without the plugin": ("-p", "empty"),
    "idle": ("-p", "everypath"),
    "`--everypath`": ("-p", "everypath", "--everypath"),
}
TEST = """
def test_function_{n}(numbers):
    assert sorted(numbers) == [1, 2, 3]

class TestClass{n}:
    def test_method(self):
        assert json.loads(json.dumps({n})) == {n}
"""
HEADER = "import json, pytest\n\n@pytest.fixture\ndef numbers():\n    return [3, 1, 2]\n"


def measure(folder: Path, sizes: list[int], rounds: int) -> list[str]:
    problems = []
    (folder / "empty.py").touch()
    print_header("Tests", *KINDS, "idle / without", "`--everypath` / without", text=())
    for size in sizes:
        tests = "".join(TEST.format(n=n) for n in range(size // 2))
        (folder / "test_suite.py").write_text(HEADER + tests)
        sessions = [[session(folder, flags) for flags in KINDS.values()] for _ in range(rounds)]
        plain, idle, exploring = map(min, zip(*sessions, strict=True))
        times = (f"{seconds:.3f} s" for seconds in (plain, idle, exploring))
        print_row(f"{size:,}", *times, f"{idle / plain:.2f}", f"{exploring / plain:.2f}")
        if idle > MAX_IDLE * plain or exploring > MAX_EXPLORING * plain:
            problems.append(f"the plugin costs too much with {size} tests")
    return problems


def session(folder: Path, flags: tuple[str, ...]) -> float:
    alone = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1}
    done = python("-m", "pytest", "-q", *flags, folder=folder, env=alone)
    if done.status != 0:
        raise MeasurementError(f"pytest {' '.join(flags)} gave {done.complaint}")
    return done.wall


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 200, 2000], metavar="N")
    parser.add_argument("--rounds", type=int, default=9, metavar="N")
    arguments = parser.parse_args()
    run_script(lambda folder: measure(folder, arguments.sizes, arguments.rounds))
