"""From Python 3.14, `catch_warnings` holds a lock of C's over several steps."""

OVERLAPPING = """
    import warnings
    from everypath import together

    def quietly():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)

    def test_overlapping():
        before = list(warnings.filters)
        together(quietly, quietly)
        assert warnings.filters == before

    def test_two_warnings(): together(*[lambda: warnings.warn("careful")] * 2)
"""


def test_overlapping_blocks_fail_and_two_warnings_pass(project):
    shared_filters = {"PYTHON_CONTEXT_AWARE_WARNINGS": "0"}
    _, results = project.json("explore", project.write("t.py", OVERLAPPING), env=shared_filters)
    assert [result["verdict"] for result in results] == ["fail", "pass"]
