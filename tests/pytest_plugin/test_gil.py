"""The label of a failure, and the GIL as a keyword of the marker."""


def test_a_lost_update_needs_free_threading_and_the_marker_can_rule_that_out(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import pytest
        from everypath import together

        def count():
            box = [0]
            def bump(): box[0] += 1
            together(bump, bump)
            assert box[0] == 2

        @pytest.mark.everypath
        def test_anywhere(): count()

        @pytest.mark.everypath(gil=True)
        def test_with_the_gil(): count()
        """,
    )
    session = run_pytest()
    assert session.outcomes == {"test_anywhere": "failure", "test_with_the_gil": "passed"}
    assert "needs free-threading" in session.text
