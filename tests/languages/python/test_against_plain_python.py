"""Instrumented code does what the original does, whatever the hooks are busy with."""

import sys
from importlib.util import find_spec

import pytest

from .differential.comparing import outcomes

FORMS = ["expressions", "statements", "scopes", "classes", "generators"]
FORMS += [f"since_3_{minor}" for minor in range(12, sys.version_info.minor + 1)]
MODES = [
    ("eager", "outside"),
    ("lazy", "outside"),
    ("eager", "alone"),
    ("lazy", "alone"),
    ("eager", "threaded"),
    ("lazy", "threaded"),
    ("lazy", "stepping"),
    ("eager", "signalled"),
    ("eager", "symbolic"),
    ("eager", "traced"),
]
# These count calls of special methods, and showing a value or looking for an input makes more.
NOTICE_BEING_LOOKED_AT = {
    "signalled": ["form_frames", "form_making_classes"],  # these see our frame in a class's call
    "symbolic": ["form_attribute_hooks_see_only_the_program"],
    "traced": [
        "form_attribute_hooks_see_only_the_program",
        "form_changing_the_bases",
        "form_keys_are_hashed_as_often",
        "form_subclasses_of_containers",
    ],
}

# Some distributions leave CPython's own tests out.
STANDARD_TESTS = [
    f"test.test_{name}"
    for name in """augassign contextlib copy fractions graphlib ordered_dict pprint scope string
    textwrap userdict weakset with""".split()
    if find_spec("test") and find_spec(f"test.test_{name}")
]


@pytest.mark.parametrize("module", FORMS)
def test_each_form_gives_the_same_value_or_error(module, tmp_path):
    plain = outcomes(tmp_path, module)
    assert plain
    for loading, mode in MODES:
        instrumented = outcomes(tmp_path, module, loading, mode)
        excused = {
            name: plain[name] for name in NOTICE_BEING_LOOKED_AT.get(mode, ()) if name in plain
        }
        assert instrumented | excused == plain, (loading, mode)


if STANDARD_TESTS:

    @pytest.mark.parametrize("module", STANDARD_TESTS)
    def test_a_standard_module_passes_its_own_tests(module, tmp_path):
        plain = outcomes(tmp_path, module)
        assert "passed" in plain.values()
        assert outcomes(tmp_path, module, "lazy", "threaded") == plain
