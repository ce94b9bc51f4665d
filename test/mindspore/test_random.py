"""MindSpore agrees with anf-run on random programs, before and after anf-opt.

$ANF_RANDOM_PROGRAMS sets how many there are.
"""

import os

import numpy as np
import pytest
from mindspore.train import mind_ir_pb2

import judge

NUM_PROGRAMS = int(os.environ.get("ANF_RANDOM_PROGRAMS", "30"))
PIPELINES = [[], ["--inline-partials"], ["-O"]]
TIMEOUT_SECONDS = 30


def random_inputs(model, seed):
    generator = np.random.default_rng(seed)
    tensor = mind_ir_pb2.TensorProto
    draw = {
        tensor.FLOAT: lambda shape: generator.uniform(-2, 2, shape).astype(np.float32),
        tensor.INT32: lambda shape: generator.integers(-4, 5, shape, dtype=np.int32),
        tensor.BOOL: lambda shape: generator.integers(0, 2, shape, dtype=np.bool_),
    }
    inputs = mind_ir_pb2.ModelProto.FromString(model.read_bytes()).graph.input
    return [draw[x.tensor[0].data_type](tuple(x.tensor[0].dims)) for x in inputs]


def interpret(run_tool, model, case):
    folder = model.parent
    flags = ["--weights", "-o", folder / "run"]
    for k, array in enumerate(case):
        np.save(folder / f"in{k}.npy", array)
        flags.append(f"--arg={folder}/in{k}.npy")
    printed = run_tool("anf-run", model, *flags)
    # There are fewer than ten, so their names sort.
    outputs = [np.load(path) for path in sorted(folder.glob("run.out*.npy"))]
    weights = {path.name.split(".")[2]: np.load(path) for path in folder.glob("run.weight.*.npy")}
    return judge.Result(outputs, weights, printed)


@pytest.mark.parametrize("flags", PIPELINES, ids=lambda flags: ",".join(flags) or "no-passes")
@pytest.mark.parametrize("seed", range(NUM_PROGRAMS))
def test_agrees(seed, flags, run_tool, anf_opt, run_model, tmp_path):
    model = tmp_path / "random.mindir"
    # The two have different generators of random numbers.
    run_tool("anf-gen", "--random", f"--seed={seed}", "--runnable", "--no-random-ops", "-o", model)
    case = random_inputs(model, seed)
    expected = interpret(run_tool, model, case)
    optimized = anf_opt(model, [*flags, "--verify-runnable"])
    assert judge.difference(run_model(optimized, [case], TIMEOUT_SECONDS), [expected]) is None
