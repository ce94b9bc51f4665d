"""What --grad makes of the exports gives what mindspore.grad gives, here and in MindSpore."""

import os
import re
import subprocess
import sys
from functools import cache

import mindspore as ms
import numpy as np
import pytest

import judge
from conftest import MODELS, ROOT
from networks import NETWORKS
from test_kernels import INPUTS, SECTIONS, make_model, read_result


def is_float(array):
    return np.issubdtype(array.dtype, np.floating)


# They store on the differentiated path, which test/Passes/grad covers.
STORES = {"assign", "assign_in_branch", "assign_in_loop", "train_step"}
NAMES = [
    name
    for name, network in NETWORKS.items()
    if network.deterministic and name not in STORES and any(map(is_float, network.cases[0]))
]
# MindSpore cannot run that one even unmodified.
RUNNABLE = [name for name in NAMES if name != "dynamic_loop"]
# MindSpore takes seconds to compile each, so one of each kind. ANF_ALL_GRADIENTS asks for all.
SAMPLE = ["mlp", "conv_net", "if_else", "switch_layer_weights", "while_loop"]


def mindspore_gradients(network):
    # Eager mode is faster, but only graph mode indexes a list of cells by a tensor.
    if not network.name.startswith("switch_layer"):
        ms.set_context(mode=ms.PYNATIVE_MODE)
    cell = network.build()
    weights = cell.trainable_params()
    results = []
    for case in network.cases:
        positions = tuple(k for k, x in enumerate(case) if is_float(x))
        gradients = ms.grad(cell, positions, weights or None)(*map(ms.Tensor, case))
        results.append(judge.flatten(gradients))
    return [weight.name for weight in weights], results


@cache
def expectation(name):
    """The flag that asks for the gradients that mindspore.grad gave, and those for each case."""
    network = NETWORKS[name]
    weights, results = judge.isolated(lambda: mindspore_gradients(network)).value
    names = [k for k, x in enumerate(network.cases[0]) if is_float(x)] + weights
    return f"--passes=grad{{{','.join(f'wrt={name}' for name in names)}}},O", results


def assert_close(actual, expected):
    assert [x.shape for x in actual] == [x.shape for x in expected]
    for got, want in zip(actual, expected, strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_interpreted(name, anf_opt, run_tool, tmp_path):
    flag, results = expectation(name)
    model = anf_opt(MODELS / f"{name}.mindir", [flag])
    for k, expected in enumerate(results):
        arguments = [f"--arg={path}" for path in sorted((MODELS / name).glob(f"case{k}.in*.npy"))]
        run_tool("anf-run", model, *arguments, "-o", tmp_path / "run")
        assert_close(
            [np.load(tmp_path / f"run.out{j}.npy") for j in range(len(expected))], expected
        )


@pytest.mark.parametrize("name", RUNNABLE if os.environ.get("ANF_ALL_GRADIENTS") else SAMPLE)
def test_in_mindspore(name, anf_opt, run_model):
    flag, results = expectation(name)
    outcome = run_model(anf_opt(MODELS / f"{name}.mindir", [flag]), NETWORKS[name].cases)
    assert outcome.error is None
    for result, expected in zip(outcome.results, results, strict=True):
        assert_close(result.outputs, expected)


@pytest.mark.parametrize("section", ["arithmetic", "unary", "reductions", "shapes", "layers"])
def test_rules(section, anf_opt, run_tool, tmp_path):
    """MindSpore runs what the rules build, and agrees with the interpreter."""
    # These have numbers that would swamp the other cases' gradients.
    left_out = re.compile("%odd|%half")
    source = tmp_path / "cases.anf"
    source.write_text(make_model([c for c in SECTIONS[section] if not left_out.search(c)]))
    model = anf_opt(source, ["--grad", "-O"])
    for name, value in INPUTS.items():
        np.save(tmp_path / f"{name}.npy", value)
    arguments = [f"--arg={tmp_path / name}.npy" for name in INPUTS]
    run_tool("anf-run", model, *arguments, "-o", tmp_path / "run")
    outcome = judge.run(model, [list(INPUTS.values())])
    assert judge.difference(outcome, [read_result(tmp_path / "run")]) is None


@pytest.mark.parametrize(("kind", "count", "n"), [("if-chain", 10, 3), ("bound-arms", 17, -3)])
def test_many_values(kind, count, n, anf_opt, run_tool, tmp_path):
    """MindSpore runs the forms that keep the pass linear: nested tuples, and trees of choices."""
    source = tmp_path / "many.anf"
    script = ROOT / "test/Passes/grad/Inputs/many.py"
    source.write_bytes(subprocess.check_output([sys.executable, script, kind, str(count)]))
    model = anf_opt(source, ["--grad=inputs,weights,budget=1", "-O"])
    run_tool("anf-run", model, "--arg=2", f"--arg={n}", "-o", tmp_path / "run")
    outcome = judge.run(model, [[np.float32(2), np.int32(n)]])
    assert judge.difference(outcome, [read_result(tmp_path / "run")]) is None


def test_nested_branches(anf_opt):
    """The value of each branch is used, so -O could not remove their closures."""
    model = anf_opt(ROOT / "test/Passes/grad/nested-branches.anf", ["--grad", "-O"])
    outcome = judge.run(model, [[np.float32(3), np.int32(n)] for n in range(3)])
    assert outcome.error is None
    assert [result.outputs for result in outcome.results] == [[6], [17496], [108]]
