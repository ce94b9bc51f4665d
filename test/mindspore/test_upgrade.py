"""Files of old releases run in MindSpore after --upgrade, and give what the old file means."""

import re
from pathlib import Path

import mindspore as ms
import numpy as np
import pytest

import judge

CORPUS = Path(__file__).resolve().parents[3] / "shared" / "corpus"
FILES = [path for name in ("models", "control-flow") for path in CORPUS.glob(f"{name}/*.mindir")]
DTYPES = {"f32": np.float32, "f64": np.float64, "i64": np.int64}
FLAGS = ["--upgrade", "--check-equivalence", "--verify-runnable"]


def check(model, anf_opt, run_tool, tmp_path):
    signature = re.search(r"^graph .*", run_tool("anf-opt", model, "--emit=brief"), re.MULTILINE)[0]
    types = re.findall(r": (scalar )?(\w+)(?:\[([\d,]*)\])?", signature)
    random = np.random.default_rng(0)
    arrays = [
        random.uniform(1, 3, [int(size) for size in dims.split(",") if size]).astype(DTYPES[dtype])
        for _, dtype, dims in types
    ]
    inputs = [ms.mutable(float(x)) if kind else x for (kind, *_), x in zip(types, arrays)]
    expected = judge.run_ours(judge.tools_folder(), model, arrays, tmp_path)
    actual = judge.run(anf_opt(model, FLAGS), [inputs])
    assert judge.difference(actual, expected.results) is None


@pytest.mark.parametrize("model", sorted(FILES), ids=lambda path: path.stem)
def test_corpus(model, anf_opt, run_tool, tmp_path):
    check(model, anf_opt, run_tool, tmp_path)


def test_old_spellings(anf_opt, run_tool, tmp_path):
    model = Path(__file__).parents[1] / "Passes" / "upgrade" / "Inputs" / "spellings.anf"
    check(model, anf_opt, run_tool, tmp_path)
