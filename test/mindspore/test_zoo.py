"""The small versions of the zoo's networks: run, inferred, deployed, resized and differentiated."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench" / "zoo"))

import checks
import export_zoo
import judge
import onnx_judge
import onnx_table
import rebatch

TOOLS = judge.tools_folder()
# A loop over tokens, and a model that is a gradient itself.
NOT_TRAINED = {"decoder", "training_step"}
PURE = ["--functionalize"]


@pytest.fixture(scope="module", params=export_zoo.NETWORKS)
def folder(request, tmp_path_factory):
    return export_zoo.export(request.param, tmp_path_factory.mktemp("zoo"), small=True)


def test_outputs(folder):
    checks.run(TOOLS, folder / "model.mindir", folder)


def test_outputs_depend_on_inputs(folder):
    with pytest.raises(RuntimeError, match="not as expected"):
        flags = ["--random-inputs", f"--expect={folder}/expected.npz", "--tolerance=1e-2"]
        checks.tool(TOOLS, "anf-run", folder / "model.mindir", *flags)


def test_shapes(folder):
    assert checks.shapes_not_restored(TOOLS, folder) == []


def test_folding_is_accepted_and_a_mistake_is_not(folder, tmp_path):
    checks.fold(TOOLS, folder, tmp_path / "folded.mindir")
    checks.run(TOOLS, tmp_path / "folded.mindir", folder)
    assert all(checks.mistakes_caught(TOOLS, folder, tmp_path))


@pytest.mark.parametrize("kind", ["--deploy", "--deploy=target=cpu,slow-convolutions"])
def test_deployed(folder, kind, tmp_path):
    model, output = folder / "model.mindir", tmp_path / "deployed.mindir"
    checks.tool(
        TOOLS, "anf-opt", model, kind, "--check-equivalence", "--verify-runnable", "-o", output
    )
    assert checks.error_in_mindspore(output, folder) < 1e-4
    assert output.stat().st_size <= model.stat().st_size
    if folder.name.removesuffix("-small") not in NOT_TRAINED:
        text = checks.tool(TOOLS, "anf-opt", output, "--emit=brief").stdout
        assert not re.search(r"\b(BatchNorm|Load|UpdateState|U)\b", text)


@pytest.mark.parametrize("flags", [[], ["--deploy"]], ids=["plain", "deployed"])
def test_onnx(folder, flags, tmp_path):
    converted = onnx_judge.convert(
        folder / "model.mindir", tmp_path / "m.onnx", "--onnx-state", *flags
    )
    assert onnx_table.error_of(converted, folder) < 1e-4


def test_new_batch(folder, tmp_path):
    name = folder.name.removesuffix("-small")
    # These have every kind of baked size between them; bench/zoo/rebatch.py does all.
    if name in ("vit_b_32_224", "swin_tiny", "detector", "unet", "llama"):
        at_batch = export_zoo.export(name, tmp_path, small=True, batch=rebatch.BATCH)
        assert all(error < 1e-4 for error in rebatch.errors(TOOLS, folder, at_batch, tmp_path))


def test_gradient(folder, run_tool, tmp_path):
    if folder.name.removesuffix("-small") in NOT_TRAINED:
        return
    model, inputs = (
        folder / "model.mindir",
        [np.load(path) for path in export_zoo.inputs_of(folder)],
    )
    run_tool("anf-opt", model, *PURE, "--grad=weights", "-o", tmp_path / "weights.mindir")
    (by_weights,) = judge.run_ours(TOOLS, tmp_path / "weights.mindir", inputs, tmp_path).results
    assert any(gradient.any() for gradient in by_weights.outputs)
    if inputs[0].dtype != np.float32:
        return
    run_tool("anf-opt", model, *PURE, "--grad", "-o", tmp_path / "input.mindir")
    slope = judge.run_ours(TOOLS, tmp_path / "input.mindir", inputs, tmp_path).results[0].outputs[0]

    def total_at(x):
        outputs = judge.run_ours(TOOLS, model, [x], tmp_path).results[0].outputs
        return sum(output.sum(dtype=np.float64) for output in outputs)

    step = slope * np.float32(0.002 / np.abs(slope).max())
    measured = (total_at(inputs[0] + step) - total_at(inputs[0] - step)) / 2
    assert measured == pytest.approx((slope * step).sum(dtype=np.float64), rel=0.1)
