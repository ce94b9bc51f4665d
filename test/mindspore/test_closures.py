"""MindSpore runs what passes make of closures, tuples and branches, which its exports lack.

The programs are the passes' lit tests. Each `// CASE: inputs -> result` line is one run.
"""

import re

import numpy as np
import pytest

from conftest import ROOT

PASSES = [
    "inline-partials",
    "create-partial-cnode",
    "flatten-tuples",
    "lower-switch-calls",
    "raise-calls",
    "inline",
    "lift-closures",
    "specialize",
    "fold",
    "freeze-weights",
    "flatten-switch",
]
PROGRAMS = [
    path
    for name in PASSES
    for path in sorted((ROOT / "test/Passes" / name).glob("*.anf"))
    if "// CASE:" in path.read_text()
]
DTYPES = {"f32": np.float32, "i32": np.int32, "bool": np.bool_}


def scalar(word, dtype):
    # NumPy takes any word for true.
    return np.array({"true": True, "false": False}.get(word, word), dtype)


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_closure(path, anf_opt, run_model):
    text = path.read_text()
    signature = re.search(r"^graph @main\((.*?)\)", text, re.MULTILINE)[1]
    dtypes = [DTYPES[name] for name in re.findall(r": (\w+)", signature)]
    runs = re.findall(r"// CASE: (.*) -> (.*)", text)
    cases = [
        [scalar(value, dtype) for value, dtype in zip(inputs.split(), dtypes, strict=True)]
        for inputs, _ in runs
    ]

    outcome = run_model(anf_opt(path, [f"--{path.parent.name}"]), cases)
    assert outcome.error is None
    assert [result.outputs for result in outcome.results] == [[float(want)] for _, want in runs]
