"""The examples in the manual."""

import doctest

from samples import ROOT


def test_manual():
    page = ROOT / "docs" / "python.md"
    failed, attempted = doctest.testfile(str(page), module_relative=False)
    assert attempted > 0 and failed == 0
