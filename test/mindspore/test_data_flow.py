"""MindSpore runs the unusual forms that the data-flow passes can leave behind.

Each program in data_flow/ takes a vector and a condition, and its first line names the pass.
"""

import re
from pathlib import Path

import numpy as np
import pytest

import judge
from conftest import load_exports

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


def test_extracted_halves_make_the_whole(anf_opt, run_model):
    mlp = next(export for export in load_exports() if export.name == "mlp")
    cut = "Default/1-ReLU/ReLU-op0"
    head = anf_opt(mlp.path, [f"--extract=output={cut}", "--strip-unused-weights"])
    tail = anf_opt(
        mlp.path, ["--simplify-monads", f"--extract=input={cut}", "--strip-unused-weights"]
    )
    first = run_model(head, mlp.cases)
    assert first.error is None
    second = run_model(tail, [result.outputs for result in first.results])
    assert judge.difference(second, mlp.expected) is None
    assert sorted(first.results[0].weights) == ["0.bias", "0.weight"]
    assert sorted(second.results[0].weights) == ["2.bias", "2.weight", "4.bias", "4.weight"]
