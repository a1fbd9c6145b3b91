"""Imports that a test makes itself: of its own modules, and of installed ones.

The first line of each test's docstring is the verdict everypath must give.
"""

import importlib
import importlib.util
import os
import pathlib
import sys
import tempfile
import threading
import time
import warnings
from unittest import mock

FOLDER = tempfile.TemporaryDirectory()
PADDING = "#" * 50_000 + "\n"
for name, source in {
    "own_table.py": "ANSWER = 42\n",
    "own_other.py": "import own_table\n",
    "own_mode.py": "import os\nMODE = os.environ.get('OWN_MODE')\n",
    "own_registry.py": "PLUGINS = []\nLIMITS = {'size': 1}\n",
    "own_plugin.py": "import own_registry\nown_registry.PLUGINS.append(1)\n",
    "own_broken.py": "import own_registry\nown_registry.PLUGINS.append(1)\nraise KeyError\n",
    "own_hen.py": "import own_egg\nHEN = 1\n",
    "own_egg.py": "import own_hen\nEGG = 1\n",
    "own_starter.py": "import threading\nt = threading.Thread(target=__import__, args=[__name__])\n"
    "t.start()\nt.join()\n",
    "own_shapes/__init__.py": "from . import circle, square\n",
    "own_shapes/circle.py": "",
    "own_shapes/square.py": "",
    "own_records.py": """
import abc, dataclasses, enum, functools, logging, re, threading, typing
LOG, LOCK, WORD = logging.getLogger(__name__), threading.Lock(), re.compile("a+")
class Colour(enum.Enum): RED = 1
class Pair(typing.NamedTuple): left: int
class Base(abc.ABC): pass
@dataclasses.dataclass
class Point(Base): x: int = 0
@functools.cache
def origin(): return Point()
""",
    "own_squares.py": "SQUARES = {}\nfor n in range(600_000): SQUARES[n % 9] = n * n\n",
    "shadows/colorsys.py": "IS_SHADOW = True\n",
    "large_table.py": PADDING + "SEEN = []\n",
    "large_mode.py": PADDING + "import os\nMODE = os.environ.get('_'.join(['OWN', 'MODE']))\n",
    "large_size.py": PADDING + "from own_registry import LIMITS\nSIZE = LIMITS['size']\n",
    "large_plugin.py": PADDING + "import own_registry\nown_registry.PLUGINS.append(1)\n",
    "large_clock.py": PADDING + "from time import ctime\n",
    "large_old.py": PADDING + "import warnings\nwarnings.warn('old', DeprecationWarning)\n",
    "large_optional.py": PADDING + "try: import colorsys\nexcept ImportError: colorsys = None\n",
    "large_shapes/__init__.py": PADDING + "from . import circle, square\n",
    "large_shapes/circle.py": "",
    "large_shapes/square.py": "",
}.items():
    path = pathlib.Path(FOLDER.name, name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(source)
sys.path.append(FOLDER.name)
registry = importlib.import_module("own_registry")
ROUNDS = (number for number in range(9))


def together(*jobs):
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def importing(name):
    return lambda: importlib.import_module(name)


def test_any_of_three_threads_runs_the_body_once():
    """pass in 3 runs"""

    def use():
        from own_plugin import own_registry

        assert own_registry.PLUGINS == [1]

    together(use, use, use)


def test_a_body_that_makes_classes():
    """pass in 2 runs"""

    def use():
        from own_records import Base, Colour, Pair, Point

        assert isinstance(Point(), Base) and Pair(Colour(1)).left is Colour.RED

    together(use, use)


def test_a_body_that_works_for_long():
    """pass in 1 runs"""
    together(*[importing("own_squares")] * 2)


def test_different_modules_do_not_conflict():
    """pass in 1 runs"""
    together(importing("own_table"), importing("own_mode"), importing("colorsys"))


def test_a_dependency_and_its_importer():
    """pass"""
    together(importing("own_table"), importing("own_other"))


def test_a_missing_module():
    """pass in 1 runs"""

    def attempt():
        try:
            import own_nothing  # noqa: F401
        except ModuleNotFoundError as error:
            assert error.name == "own_nothing"

    together(attempt, attempt)


def test_a_body_that_fails_is_run_again():
    """pass"""

    def attempt():
        try:
            import own_broken  # noqa: F401
        except KeyError:
            assert registry.PLUGINS

    together(attempt, attempt)
    assert registry.PLUGINS == [1, 1] and "own_broken" not in sys.modules


def test_a_cycle_gives_one_thread_a_half_made_module():
    """fail exception"""

    def hen():
        import own_hen

        return own_hen.own_egg.EGG

    together(hen, importing("own_egg"))


def test_a_body_that_waits_for_its_own_importer():
    """fail deadlock"""
    import own_starter  # noqa: F401


def test_submodules_under_a_lock():
    """pass in 2 runs"""
    lock = threading.Lock()

    def load(name):
        with lock:
            importlib.import_module(name)

    together(lambda: load("own_shapes.circle"), lambda: load("own_shapes.square"))


def load_plugins_once(name):
    loaded = []

    def use():
        if not loaded:
            loaded.append(True)
            importlib.import_module(name)
        assert registry.PLUGINS

    together(use, use)


def test_plugins_that_are_said_to_be_loaded_too_soon():
    """fail assertion"""
    load_plugins_once("own_plugin")


def test_the_same_with_a_large_plugin():
    """fail assertion"""
    load_plugins_once("large_plugin")


def test_a_variable_set_by_another_thread():
    """fail assertion"""
    together(importing("own_mode"), lambda: os.environ.update(OWN_MODE="late"))
    assert sys.modules["own_mode"].MODE is None


def test_the_same_with_a_large_module():
    """fail assertion"""
    together(importing("large_mode"), lambda: os.environ.update(OWN_MODE="late"))
    assert sys.modules["large_mode"].MODE is None


def test_a_large_module_is_absent_and_fresh_in_each_run():
    """pass in 2 runs"""
    assert "large_table" not in sys.modules

    def use():
        import large_table

        large_table.SEEN.append(1)
        assert sys.modules["large_table"] is large_table

    together(use, use)
    assert sys.modules["large_table"].SEEN == [1, 1]


def test_a_large_module_reads_a_changed_table():
    """pass"""
    registry.LIMITS["size"] = 2
    import large_size

    assert large_size.SIZE == 2


def test_a_large_module_takes_a_patched_function():
    """pass"""
    with mock.patch.object(time, "ctime", "patched"):
        import large_clock

    assert large_clock.ctime == "patched"


def test_a_large_module_warns_the_test():
    """pass"""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        import large_old  # noqa: F401

    assert len(caught) == 1


def test_a_large_module_finds_what_the_test_put_on_the_path():
    """pass"""
    sys.path.insert(0, f"{FOLDER.name}/shadows")
    import large_optional

    assert large_optional.colorsys.IS_SHADOW


def test_a_large_module_reads_a_variable_when_each_run_is_a_fork():
    """pass"""
    next(ROUNDS)
    os.environ["OWN_MODE"] = "early"
    import large_mode

    assert large_mode.MODE == "early"


def test_a_large_module_misses_a_blocked_one():
    """pass"""
    sys.modules["colorsys"] = None
    import large_optional

    assert large_optional.colorsys is None


def test_a_large_package_entered_at_two_modules():
    """fail exception; 3.15: pass"""
    together(importing("large_shapes.circle"), importing("large_shapes.square"))


def test_a_second_import_makes_a_second_module():
    """pass"""
    first = importlib.import_module("colorsys")
    del sys.modules["colorsys"]
    assert importlib.import_module("colorsys") is not first


def test_a_look_at_a_standard_module_that_is_under_way():
    """fail exception"""

    def use():
        return (sys.modules.get("colorsys") or importlib.import_module("colorsys")).rgb_to_hsv

    together(use, use)


def test_a_submodule_that_only_another_thread_imports():
    """fail exception"""
    import wsgiref

    together(importing("wsgiref.headers"), lambda: wsgiref.headers)


def test_going_through_the_modules_during_an_import():
    """fail exception"""
    modules = iter(sys.modules)
    together(lambda: next(modules), importing("own_table"))


def test_standard_packages_from_three_threads():
    """pass in 1 runs"""

    def use():
        import csv
        import http.cookies
        import xml.etree.ElementTree
        from email import utils

        return csv.excel, http.cookies.Morsel, xml.etree.ElementTree.XML("<a/>"), utils.quote("a")

    together(use, use, use)


def test_a_module_that_the_run_writes():
    """pass in 2 runs"""
    order = []
    together(lambda: order.append("a"), lambda: order.append("b"))
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "own_written.py").write_text(f"FIRST = {order[0]!r}")
        sys.path.insert(0, folder)
        import own_written

    assert order[0] == own_written.FIRST


def test_looking_for_modules():
    """pass in 1 runs"""
    together(*[lambda: importlib.util.find_spec("own_table")] * 3)


def test_an_import_before_a_loop_that_waits():
    """pass"""
    import app_settings2  # noqa: F401

    ready = []
    threading.Timer(1, ready.append, [1]).start()
    while not ready:
        pass
