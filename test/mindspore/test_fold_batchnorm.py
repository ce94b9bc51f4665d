"""MindSpore gives the same outputs after --fold-batchnorm, in both dialects."""

from pathlib import Path

import mindspore as ms
import numpy as np
import pytest
from mindspore import nn

import judge
from conftest import MODELS, ROOT
from networks.registry import noise, seeded


class Branching(nn.Cell):
    """A grouped convolution with a bias, used twice, and another in a branch."""

    def __init__(self):
        super().__init__()
        self.twice = nn.SequentialCell(
            nn.Conv2d(4, 4, 3, group=2, has_bias=True), nn.BatchNorm2d(4, eps=0.01)
        )
        self.branch = nn.SequentialCell(nn.Conv2d(4, 4, 1), nn.BatchNorm2d(4))
        seeded(self)

    def construct(self, x):
        y = self.twice(self.twice(x))
        return self.branch(y) if x.sum() > 0 else y


@pytest.fixture
def check(anf_opt, run_model):
    def compare(source, cases):
        folded = anf_opt(source, ["--fold-batchnorm"])
        assert b"BatchNorm(" in anf_opt(source, ["--emit=brief"]).read_bytes()
        assert b"BatchNorm(" not in anf_opt(folded, ["--emit=brief"]).read_bytes()
        before = run_model(anf_opt(source, []), cases)
        assert before.error is None
        outputs = [judge.Result(result.outputs, {}) for result in before.results]
        assert judge.difference(run_model(folded, cases), outputs) is None

    return compare


def test_resnet(check):
    check(MODELS / "resnet.mindir", [[noise(1, 2, 3, 8, 8)]])


def test_old_dialect(check):
    check(ROOT / "test/Passes/fold-batchnorm/old-dialect.anf", [[noise(1, 1, 2, 1, 1)]])


def test_bias_groups_and_branch(check, tmp_path):
    x = np.abs(noise(1, 1, 4, 5, 5))

    def export():
        ms.export(Branching(), ms.Tensor(x), file_name="model", file_format="MINDIR")
        return Path("model.mindir").read_bytes()

    source = tmp_path / "branching.mindir"
    source.write_bytes(judge.isolated(export).value)
    check(source, [[x], [-x]])
