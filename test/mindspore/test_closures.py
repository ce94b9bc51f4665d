"""MindSpore runs what --inline-partials makes of closures, which its own export optimises away.

The programs are the pass's lit tests. Each `// CASE: inputs -> result` line is one run.
"""

import re

import numpy as np
import pytest

from conftest import ROOT

PROGRAMS = [
    path
    for path in sorted((ROOT / "test/Passes/inline-partials").glob("*.anf"))
    if "// CASE:" in path.read_text()
]
DTYPES = {"f32": np.float32, "i32": np.int32}


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_closure(path, anf_opt, run_model):
    text = path.read_text()
    signature = re.search(r"^graph @main\((.*?)\)", text, re.MULTILINE)[1]
    dtypes = [DTYPES[name] for name in re.findall(r": (\w+)", signature)]
    runs = re.findall(r"// CASE: (.*) -> (.*)", text)
    cases = [
        [np.array(value, dtype) for value, dtype in zip(inputs.split(), dtypes, strict=True)]
        for inputs, _ in runs
    ]

    outcome = run_model(anf_opt(path, ["--inline-partials"]), cases)
    assert outcome.error is None
    assert [result.outputs for result in outcome.results] == [[float(want)] for _, want in runs]
