"""What a test does before it starts a thread is not traced."""

SOURCE = """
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


def test_a_long_set_up_does_not_crowd_values_out_of_the_report(project):
    path = project.write("test_it.py", SOURCE)
    assert "write balance[0] = 90" in project.run("explore", "--time", "inf", path).stdout
