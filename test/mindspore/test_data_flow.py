"""MindSpore runs the unusual forms that the data-flow passes can leave behind.

Each program in data_flow/ takes a vector and a condition, and its first line names the pass.
"""

import re
from pathlib import Path

import numpy as np
import pytest

import judge

PROGRAMS = sorted((Path(__file__).parent / "data_flow").glob("*.anf"))
CASES = [[np.array([1, -2], np.float32), np.array(condition)] for condition in (True, False)]


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_same_results(program, anf_opt, run_model):
    flag = re.match(r"// (--[a-z-]+):", program.read_text())[1]
    original = anf_opt(program, [])
    optimized = anf_opt(original, [flag, "--verify-runnable"])
    assert optimized.read_bytes() != original.read_bytes()
    before = run_model(original, CASES)
    assert before.error is None
    assert judge.difference(run_model(optimized, CASES), before.results) is None
