"""What the report of a real exploration shows, where that depends on how it was recorded."""

LONG_SET_UP = """
    import threading
    from everypath import together

    def test_it():
        warmed = [0]
        while warmed[0] < 20_000:
            warmed[0] += 1
        balance, lock = [100], threading.Lock()

        def withdraw():
            with lock:
                seen = balance[0]
            with lock:
                balance[0] = seen - 10

        together(withdraw, withdraw)
        assert balance[0] == 80
"""
SINGLETON = """
    from weakref import WeakValueDictionary

    class Registry:
        def __init__(self, on_miss):
            self.known, self.on_miss = WeakValueDictionary(), on_miss

        def get(self):
            if self.known.get("key") is None:
                self.on_miss()
                self.known["key"] = self
"""
LOADED_ONCE = """
    from everypath import together
    from registry import Registry

    def test_it():
        loads = []
        registry = Registry(lambda: loads.append(1))
        together(registry.get, registry.get)
        assert loads == [1]
"""


def test_a_long_set_up_does_not_crowd_values_out_of_the_report(project):
    path = project.write("test_it.py", LONG_SET_UP)
    assert "write balance[0] = 90" in project.run("explore", "--time", "inf", path).stdout


def test_the_race_is_found_behind_a_harmless_one_and_laid_at_the_calling_package(project):
    project.write("installed/registry.py", SINGLETON)
    project.write("installed/registry-1.dist-info/RECORD", "registry.py,,")
    path = project.write("test_it.py", LOADED_ONCE)
    report = project.run("explore", "--pythonpath", "installed", path).stdout
    race = report.partition("The race in registry:")[2]
    assert "read self.data[key]" in race and "write self.data[key]" in race
