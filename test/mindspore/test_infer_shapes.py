"""After --infer-shapes, MindSpore gives what the original network gives on the new shapes."""

import numpy as np
import pytest

import judge
from conftest import MODELS
from export import build_original
from networks import NETWORKS
from networks.registry import noise

# Both arms of dynamic_branch, and models that were exported with a batch of 2.
BATCHES = [
    ("dynamic_batch", 3, "batch=3"),
    ("dynamic_branch", 2, "batch=2"),
    ("dynamic_branch", 5, "batch=5"),
    ("mlp", 7, "input=0:[7,8]"),
    ("resnet", 3, "input=x:[3,3,8,8]"),
    ("lazy_inline", 3, "input=x:[3,4]"),
]


@pytest.mark.parametrize(("name", "batch", "option"), BATCHES)
def test_new_batch_size(name, batch, option, anf_opt, run_model):
    network = NETWORKS[name]
    cases = [[noise(9, batch, *network.cases[0][0].shape[1:])]]
    original = judge.run_cell(lambda: build_original(network), cases)
    assert original.error is None
    for cleanup in [], ["-O"]:
        model = anf_opt(MODELS / f"{name}.mindir", [f"--infer-shapes={option}", *cleanup])
        assert judge.difference(run_model(model, cases), original.results) is None


def test_shared_graph_is_copied(tmp_path, anf_opt, run_model):
    """MindSpore infers a graph once, so it gets this model wrong until the graph is copied."""
    source = tmp_path / "shared.anf"
    source.write_text(
        """
        graph @main(%x: f32[2], %y: f32[3]) { return MakeTuple(@scale(%x, 2), @scale(%y, 3)) }
        graph @scale(%v, %by) { return Muls(%v, %by) }
        """
    )
    x, y = noise(1, 2), noise(2, 3)
    expected = [judge.Result([x * np.float32(2), y * np.float32(3)], {})]
    assert judge.difference(run_model(anf_opt(source, []), [[x, y]]), expected) is not None
    copied = anf_opt(source, ["--infer-shapes"])
    assert judge.difference(run_model(copied, [[x, y]]), expected) is None
