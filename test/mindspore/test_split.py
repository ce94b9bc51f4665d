"""Split models go between MindSpore and anf-opt in both directions."""

import shutil

import numpy as np
import pytest
from mindspore import Tensor, nn
from mindspore import export as export_model
from mindspore.train import mind_ir_pb2, serialization

import judge
from conftest import load_exports

IMAGES = np.random.default_rng(0).normal(size=(2, 3, 4, 4)).astype(np.float32)


class Classifier(nn.Cell):
    """Its weights are not in the order of their names, and it has a Partial and a BatchNorm."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(3, 5, 3)
        self.norm = nn.BatchNorm2d(5, gamma_init="normal", beta_init="normal")
        self.head = nn.Dense(80, 3)

    def construct(self, x):
        y = self.head(self.norm(self.stem(x)).reshape(2, 80))
        return y * 2 if x.sum() > 0 else y - 1


@pytest.fixture(scope="module")
def split_export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")

    def work():
        # The size in KiB above which MindSpore splits a model.
        serialization.TOTAL_SAVE = 0
        export_model(
            Classifier(), Tensor(IMAGES), file_name=str(folder / "net"), file_format="MINDIR"
        )

    judge.isolated(work)
    return folder / "net_graph.mindir"


def test_export_comes_out_byte_for_byte(split_export, anf_opt):
    output = anf_opt(split_export, [])
    data = output.with_name(output.name + "_variables") / "data_0"
    assert data.read_bytes() == (split_export.parent / "net_variables/data_0").read_bytes()
    inline = [anf_opt(path, ["--weights=inline"]).read_bytes() for path in (split_export, output)]
    assert inline[0] == inline[1]


@pytest.mark.parametrize(
    "flags", [["-O"], ["--fold-batchnorm", "-O", "--strip-unused-weights"], ["--weights=inline"]]
)
def test_export_runs_after_passes(split_export, flags, anf_opt, tmp_path):
    cases = [[IMAGES], [-IMAGES]]
    expected = [judge.Result(r.outputs, {}) for r in judge.run(split_export, cases).results]
    source = shutil.copytree(split_export.parent, tmp_path / "source")
    output = anf_opt(source / split_export.name, flags)
    shutil.rmtree(source)
    assert judge.difference(judge.run(output, cases), expected) is None


def test_old_layout(split_export, anf_opt, tmp_path):
    """The files have what the exporters of 1.x wrote, and MindSpore's loader still takes them."""
    model = mind_ir_pb2.ModelProto.FromString(
        anf_opt(split_export, ["--weights=inline"]).read_bytes()
    )
    folder = tmp_path / "old_variables"
    (folder / "more").mkdir(parents=True)
    (folder / ".hidden").write_text("no protobuf")
    for start, name in enumerate(["data_0", "data_1", "more/data_2"]):
        part = mind_ir_pb2.GraphProto()
        for weight in model.graph.parameter[start::3]:
            part.parameter.add(
                name=weight.name,
                data_type=weight.data_type,
                dims=weight.dims,
                raw_data=weight.raw_data,
            )
        (folder / name).write_bytes(part.SerializeToString())
    model.graph.ClearField("parameter")
    old = tmp_path / "old_graph.mindir"
    old.write_bytes(model.SerializeToString())
    expected = [judge.Result(r.outputs, {}) for r in judge.run(split_export, [[IMAGES]]).results]
    for path in old, anf_opt(old, ["-O"]):
        assert judge.difference(judge.run(path, [[IMAGES]]), expected) is None


def test_no_weights_left(split_export, run_tool, tmp_path):
    output = tmp_path / "frozen_graph.mindir"
    run_tool(
        "anf-opt", split_export, "--freeze-weights", "-O", "--strip-unused-weights", "-o", output
    )
    assert "weight %" not in run_tool("anf-opt", output)
    expected = [judge.Result(r.outputs, {}) for r in judge.run(split_export, [[IMAGES]]).results]
    assert judge.difference(judge.run(output, [[IMAGES]]), expected) is None


@pytest.mark.parametrize("name", ["train_step", "assign_in_loop"])
def test_weights_moved_out(name, anf_opt):
    export = next(export for export in load_exports() if export.name == name)
    output = anf_opt(export.path, ["--weights=external"])
    assert output.with_name(output.name + "_variables").is_dir()
    assert judge.difference(judge.run(output, export.cases), export.expected) is None
