"""A failed assert shows what it compared, and a place names its package."""

import pytest

from everypath.system.file_names import file_name

SUITE = """
    import dataclasses, os, weakref
    import shop
    from everypath import together

    @dataclasses.dataclass
    class Order:
        items: list

    def test_race():
        together(shop.sell, shop.sell)
        assert {"sold": [shop.sold]} == {"sold": [2]}

    def test_changed_afterwards():
        items = [1, 2]
        try:
            assert items == [1], "why"
        finally:
            items.clear()

    def test_own_repr():
        assert Order([1, 2]) == Order([1, 3])

    def test_input(n: int):
        assert n < 0 or abs(n) in (0,)

    def test_nothing_is_kept_alive():
        order = Order([])
        reference = weakref.ref(order)
        assert reference() is order
        del order
        assert not reference() is None

    def test_secret():
        assert os.environ["API_TOKEN"] * 3 == os.environ["API_TOKEN"] * 2 + "?"
"""


def test_a_failed_assert_shows_its_values(project):
    project.write("shop/__init__.py", "sold = 0\ndef sell():\n    global sold\n    sold += 1")
    project.write("test_it.py", SUITE)
    done = project.run("explore", "test_it.py", env={"API_TOKEN": "k3Jq9ZxWv71LmPa0Tt5u"})
    for shown in (
        "assert {'sold': [1]} == {'sold': [2]}\n  at ['sold'][0]: 1 != 2\n  shop.sold = 1\n",
        "AssertionError: why\n  assert [1, 2] == [1]\n  only the left has 2\n  items = [1, 2]\n",
        "assert Order(items=[1, 2]) == Order(items=[1, 3])\n  at .items[1]: 2 != 3\n",
        "assert 1 in (0,)\n  abs(n) = 1\n  n = 1\n",
        "assert not True\n  reference() = None\n",
        "shop/__init__.py:4 in sell",
        "6 failed",
    ):
        assert shown in done.stdout
    assert "k3Jq" not in done.stdout and "Tt5u" not in done.stdout
    assert " __init__.py" not in done.stdout


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("lib/python3.12/logging/__init__.py", "logging/__init__.py"),
        ("lib/python3.12/queue.py", "queue.py"),
        ("site-packages/urllib3/util/retry.py", "urllib3/util/retry.py"),
        ("site-packages/google/cloud/storage/v2/blob.py", "google/…/v2/blob.py"),
        ("shop/cart.py", "shop/cart.py"),
        ("shop/test_cart.py", "test_cart.py"),
        ("scripts/cart.py", "cart.py"),
    ],
)
def test_a_file_is_named_from_its_package_on(project, path, name):
    project.write("shop/__init__.py", "")
    assert file_name(str(project.path / path)) == name
