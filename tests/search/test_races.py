"""The data races that a result lists, and `--fail-on-race`."""

import json

SOURCE = """
    import queue, threading, time
    from everypath import atomic, together

    class Box:
        count = 0

    def test_harmless():
        box = Box()
        def put():
            box.is_set = True
        together(put, lambda: hasattr(box, "is_set"))

    def test_only_after_a_switch():
        box, lock = Box(), threading.Lock()
        def look():
            with lock:
                is_late = box.count
            if is_late:
                box.note = 1
        def count():
            with lock:
                box.count = 1
            box.note = 2
        together(look, count)

    def test_insides_of_a_queue():
        jobs = queue.Queue()
        together(lambda: jobs.put(1), lambda: len(jobs.queue))

    def test_only_a_sleep_between():
        box = Box()
        def late():
            time.sleep(1)
            box.count = 2
        together(late, lambda: box.count)

    def test_locked():
        box, lock, done = Box(), threading.Lock(), threading.Event()
        def add():
            with lock:
                box.count += 1
            print(done.is_set())
            done.set()
        together(add, add)

    def test_trusted():
        box = Box()
        def add():
            with atomic():
                box.count += 1
        together(add, add)
"""


def test_races_are_listed_and_fail_only_if_asked(project):
    path = project.write("test_races.py", SOURCE)
    status, results = project.json("explore", "test_races.py")
    assert (status, [len(result["races"]) for result in results]) == (0, [1, 1, 1, 0, 0, 0])
    assert results[0]["races"] == [
        {
            "first": {"file": str(path), "line": 10, "function": "put", "writes": True},
            "second": {"file": str(path), "line": 11, "function": "<lambda>", "writes": False},
        }
    ]
    status, results = project.json("explore", "test_races.py", "--fail-on-race")
    kinds = [[failure["kind"] for failure in result["failures"]] for result in results]
    assert (status, kinds) == (1, [["race"]] * 4 + [[]] * 2)
    replayed = project.run("replay", results[1]["failures"][0]["case"])
    assert replayed.returncode == 1
    assert "The race: nothing orders these two" in replayed.stdout


def test_they_take_one_line_unless_asked_and_survive_workers_and_a_checkpoint(project):
    project.write("test_races.py", SOURCE)
    command = "explore", "test_races.py::test_harmless", "--checkpoint", "saved.json", "-j", "2"
    [_, summary] = project.run(*command).stdout.splitlines()
    assert summary == "  1 data race met (see --races), at test_races.py:10, test_races.py:11"
    assert json.loads((project.path / "saved.json").read_text())
    listed = project.run(*command, "--races").stdout
    assert "write at test_races.py:10 in put  and  read at test_races.py:11 in <lambda>" in listed
