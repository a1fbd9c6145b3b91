"""Where the order of a set or a hash cannot be varied, the verdict says so."""

UNVARIED = """
    import pathlib, pickle, shutil, tempfile
    NAMES = {"ann", "bob"}
    IN_ORDER = sorted(NAMES)

    def test_sorted(): assert IN_ORDER[0] == "ann"
    def test_pickled(): pickle.dumps([NAMES])
    def test_sharded(): hash("ann") % 4
    def test_listed(): list(pathlib.Path().glob("*"))
    def test_removed(): shutil.rmtree(tempfile.mkdtemp())
"""
AT_IMPORT = """
    HEADER = ",".join({"ann", "bob"})

    def test_header(): assert len(HEADER) == 7
"""


def test_c_code_and_hashes_are_named_only_where_they_are_used(project):
    _, results = project.json("explore", project.write("t.py", UNVARIED))
    assert [result["trusted"] for result in results] == [
        [],
        ["that the order in which C code finds a set does not matter"],
        ["that a hash which differs between real runs does not matter"],
        ["that the order in which a folder is listed does not matter"],
        ["that the name of a temporary file does not matter"],
    ]


def test_an_order_that_the_import_fixed_is_named(project):
    _, [result] = project.json("explore", project.write("t.py", AT_IMPORT))
    [assumption] = result["trusted"]
    assert "the order of a set at import time" in assumption
