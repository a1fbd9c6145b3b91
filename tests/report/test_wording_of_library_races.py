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


def test_a_call_of_a_queue_or_a_future_is_one_step_with_its_result(project):
    project.write(
        "test_it.py",
        """
        import queue
        from concurrent.futures import ThreadPoolExecutor

        def test_check_then_get():
            def take():
                return jobs.empty() or jobs.get_nowait()

            jobs = queue.Queue()
            jobs.put("job")
            with ThreadPoolExecutor(2) as pool:
                future = pool.submit(take)
                take()
            future.result()
        """,
    )
    report = project.run("explore", "test_it.py").stdout
    assert "jobs.empty() returns False" in report and "jobs.get_nowait() returns 'job'" in report
    assert "acquire" not in report and "_base.py" not in report.partition("Traceback")[0]
