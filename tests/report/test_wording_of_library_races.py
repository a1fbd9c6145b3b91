"""Reports on two shapes of race that published packages have."""


def test_a_key_that_goes_and_a_queue_that_stays_empty(project):
    project.write(
        "test_it.py",
        """
        import queue
        from everypath import together

        def test_key():
            factories = {"loader": lambda: 1}
            together(lambda: "loader" in factories and factories["loader"], factories.clear)

        def test_queue():
            def borrow():
                pool.get()

            pool = queue.Queue()
            together(borrow)
        """,
    )
    report = " ".join(project.run("explore", "test_it.py").stdout.split())
    assert 'read "loader" in factories = (present)' in report
    assert "waits here for ever, for pool.get()" in report and "takes" not in report
