"""ONNX output gives MindSpore's results in onnxruntime. test_operators.py has the operators, and
test_zoo.py the zoo."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest

import onnx_judge
import onnx_sweep
from outcomes import Result, run_ours, tools_folder

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT.parent / "shared" / "corpus" / "control-flow"
MODELS = ROOT / "test" / "models"
INPUTS = ROOT / "test" / "ONNX" / "Inputs"
RECURSIVE = {"double_recursion", "mutual_recursion", "recursion"}


def operators(graph):
    for node in graph.node:
        yield node.op_type
        for attribute in node.attribute:
            yield from operators(attribute.g)


@pytest.mark.parametrize("flags", [[], ["-O"]], ids=["plain", "optimized"])
def test_export(export, flags, tmp_path):
    if export.name in RECURSIVE or export.name.startswith("print"):
        with pytest.raises(onnx_judge.Refused, match="tail position|cannot print"):
            onnx_judge.convert(export.path, tmp_path / "model.onnx", *flags)
        assert list(tmp_path.iterdir()) == []
    elif export.deterministic:
        found = onnx_judge.difference(export.path, export.cases, export.expected, tmp_path, *flags)
        assert found is None
    else:
        converted = onnx_judge.convert(export.path, tmp_path / "model.onnx", *flags)
        for actual, expected in zip(
            onnx_judge.run(converted, export.cases).results, export.expected
        ):
            assert [x.shape for x in actual.outputs] == [x.shape for x in expected.outputs]


@pytest.mark.skipif(not CORPUS.is_dir(), reason="it needs the corpus")
def test_corpus(tmp_path):
    # The figures of the corpus's README.
    rows = [
        (1, 5, 2, 7, 23),
        (1, 5, 7, 2, 19),
        (3, 2, 8, 1, 32.015625),
        (7, 4, 0.25, 16, 128.00390625),
    ]
    cases = [[np.float32([x]) for x in row[:4]] for row in rows]
    expected = [Result([np.float32([row[4]])], {}) for row in rows]
    assert (
        onnx_judge.difference(CORPUS / "nested_if_while_1.4.mindir", cases, expected, tmp_path)
        is None
    )

    ramp = np.arange(7680, dtype=np.float32).reshape(2, 3, 10, 128)
    cases = [[np.float32(x), np.float32(y), ramp] for x, y in [(2, 1), (1, 2), (3, 3)]]
    expected = [Result([ramp.sum(axis, keepdims=True)], {}) for axis in (2, 1, 1)]
    assert (
        onnx_judge.difference(CORPUS / "nested_if_else_1.6.mindir", cases, expected, tmp_path)
        is None
    )


@pytest.mark.parametrize(
    ("name", "loops", "ifs"),
    [("while_loop", 1, 1), ("nested_while", 2, 2), ("if_else", 0, 1), ("switch_layer", 0, 3)],
)
def test_structure(name, loops, ifs, tmp_path):
    converted = onnx_judge.convert(MODELS / f"{name}.mindir", tmp_path / "m.onnx")
    found = list(operators(onnx.load(converted).graph))
    assert (found.count("Loop"), found.count("If")) == (loops, ifs)


def agrees_with_anf_run(model, cases, folder, *flags):
    expected = [run_ours(tools_folder(), model, case, folder).results[0] for case in cases]
    assert onnx_judge.difference(model, cases, expected, folder, *flags) is None


def noise(*shape):
    return np.random.default_rng(shape).uniform(-2, 2, shape).astype(np.float32)


@pytest.mark.parametrize("name", ["dynamic_batch", "dynamic_branch", "dynamic_loop"])
def test_dynamic_sizes(name, tmp_path):
    model = MODELS / f"{name}.mindir"
    inputs = onnx_judge.load(onnx_judge.convert(model, tmp_path / "m.onnx")).get_inputs()
    assert any(isinstance(size, str) for each in inputs for size in each.shape)
    shapes = [
        [[n if isinstance(size, str) else size for size in x.shape] for x in inputs]
        for n in (1, 4, 9)
    ]
    cases = [
        [onnx_sweep.DRAW[x.type](np.random.default_rng(0), s) for x, s in zip(inputs, each)]
        for each in shapes
    ]
    agrees_with_anf_run(model, cases, tmp_path)


@pytest.mark.parametrize("opset", [17, 23])
def test_edges(opset, tmp_path):
    """Each line of the file is a place where ONNX's operator is not quite MindSpore's."""
    signs = np.int32([7, -7, 7, -7, 0, 6]), np.int32([2, 2, -2, -2, 3, -3])
    cases = [
        [*signs, np.float32([0.3, -0.3, 1, 2.5, -0.5, 1]), noise(1, 2, *sizes), np.int64(start)]
        for sizes, start in [((5, 7), -9), ((8, 6), 2), ((13, 4), -1)]
    ]
    agrees_with_anf_run(INPUTS / "edges.anf", cases, tmp_path, f"--onnx-opset={opset}")


@pytest.mark.parametrize("flags", [[], ["--deploy"]], ids=["plain", "deployed"])
def test_paths(flags, tmp_path):
    cases = [[noise(size), noise(size) + 1, np.int32(n)] for size, n in [(5, 0), (2, 3), (3, -1)]]
    agrees_with_anf_run(INPUTS / "paths.anf", cases, tmp_path, *flags)


@pytest.mark.parametrize("flags", [[], ["--deploy"]], ids=["plain", "deployed"])
def test_what_would_fail_on_a_path_not_taken(flags, tmp_path):
    cases = [[np.int32([7, -7]), np.int32(n)] for n in (0, 1)]
    agrees_with_anf_run(INPUTS / "untaken.anf", cases, tmp_path, *flags)


def test_state_goes_round(tmp_path):
    model = tmp_path / "counter.anf"
    model.write_text(
        "graph @main(%x: f32) { weight %sum: f32 = [1]\n return AssignAdd(%sum, %x, U) }"
    )
    session = onnx_judge.load(onnx_judge.convert(model, tmp_path / "m.onnx", "--onnx-state"))
    (first,) = session.run(["sum.new"], {"x": np.array(2, np.float32)})
    (second,) = session.run(["sum.new"], {"x": np.array(4, np.float32), "sum": first})
    assert (first, second) == (3, 7)


def test_names(tmp_path):
    graph = onnx.load(onnx_judge.convert(INPUTS / "names.anf", tmp_path / "m.onnx")).graph
    assert [each.name for each in graph.input] == ["image", "pair.0", "pair.1"]
    assert [each.name for each in graph.output] == ["scaled", "result.1.0", "total"]
    assert [each.name for each in graph.initializer] == ["dense.scale"]
    assert graph.node[0].name == "Default/dense/Mul-op0"
    assert graph.output[0].type.tensor_type.shape.dim[0].dim_param


def test_external_weights(tmp_path):
    # The constant is large enough to be transposed as it is written.
    weight, constant = noise(80, 70).ravel().tolist(), noise(90, 80).ravel().tolist()
    (model := tmp_path / "dense.anf").write_text(
        f"graph @main(%x: f32[1,2,70]) {{ weight %w: f32[80,70] = {weight}\n"
        f"return Dense(Tanh(Dense(%x, %w)), f32[90,80]{tuple(constant)}) }}"
    )
    agrees_with_anf_run(model, [[noise(1, 2, 70) / 50]], tmp_path, "--weights=external")
    assert (tmp_path / "model.onnx.data").stat().st_size >= 4 * (len(weight) + len(constant))
    assert (tmp_path / "model.onnx").stat().st_size < 1000


def test_custom_operator(tmp_path):
    flags = f"--onnx-rules={INPUTS / 'custom.rules'}"
    expected = [Result([np.float32([3.5, 8])], {})]
    cases = [[np.float32([1, 2]), np.float32([0.5, 2])]]
    assert onnx_judge.difference(INPUTS / "custom.anf", cases, expected, tmp_path, flags) is None


def chain_of_exits(count):
    """Each block returns if x is under its number, and otherwise goes on to the next."""
    lines = [
        "graph @main(%x: f32) { return @b0(%x, %x) }",
        "graph @done(%y: f32) { return Neg(%y) }",
    ]
    for n in range(count):
        arms = f"Partial(@done, %y), Partial(@b{n + 1}, %x, Add(%y, f32(1)))"
        lines.append(
            f"graph @b{n}(%x: f32, %y: f32) {{ %f = Switch(Less(%x, f32({n})), {arms})\n return %f() }}"
        )
    return "\n".join([*lines, f"graph @b{count}(%x: f32, %y: f32) {{ return %y }}"])


def chain_of_diamonds(count):
    """Both arms of each branch go on to the next, so there are 2 ** count paths."""
    lines = ["graph @main(%x: f32) { return @b0(%x) }"]
    for n in range(count):
        lines += [
            f"graph @b{n}(%x: f32) {{ %f = Switch(Less(%x, f32(0)), @l{n}, @r{n})\n return %f(%x) }}",
            f"graph @l{n}(%x: f32) {{ return @b{n + 1}(Add(%x, f32(3))) }}",
            f"graph @r{n}(%x: f32) {{ return @b{n + 1}(Sub(%x, f32(2))) }}",
        ]
    return "\n".join([*lines, f"graph @b{count}(%x: f32) {{ return %x }}"])


@pytest.mark.parametrize("chain", [chain_of_exits, chain_of_diamonds])
def test_long_chains_neither_nest_nor_multiply(chain, tmp_path):
    (model := tmp_path / "chain.anf").write_text(chain(150))
    agrees_with_anf_run(model, [[np.float32(x)] for x in (-1, 20.5, 77.5, 500)], tmp_path)
    assert len(list(operators(onnx.load(tmp_path / "model.onnx").graph))) < 150 * 20


@pytest.mark.parametrize("seed", range(int(os.environ.get("ANF_RANDOM_PROGRAMS", "60"))))
def test_random_program(seed, tmp_path):
    reasons = {"refused: " + reason for reason in onnx_sweep.KNOWN_REASONS}
    assert set(onnx_sweep.verdict(seed, tmp_path, [])) <= {"agrees", *reasons}
