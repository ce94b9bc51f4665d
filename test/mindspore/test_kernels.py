"""anf-run's kernels give what MindSpore's operators give, on the cases in kernel_cases.txt."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest

import judge
import onnx_judge

RANDOM = np.random.default_rng(0)
TYPES = {"float16": "f16", "float32": "f32", "int32": "i32", "bool": "bool"}


def floats(*shape):
    return RANDOM.uniform(-2, 2, shape).astype(np.float32)


INPUTS = {
    "a": np.float32([[-1.7, 0.3, 1.9], [0.8, -0.4, 1.2]]),
    "b": np.float32([[0.7, -1.3, -0.6], [1.1, -0.9, 0.35]]),
    "unit": np.float32([[0.1, 0.9, 0.5], [0.3, 0.7, 0.2]]),
    "ties": np.float32([-1.5, -0.5, 0.5, 1.5, 2.5, 2.6]),
    "odd": np.float32([[np.nan, np.inf, -np.inf], [0, -0.0, 1]]),
    "half": np.float16([0.1, 1000.5, -3]),
    "i": np.int32([[7, -7, 3], [-8, 0, 5]]),
    "j": np.int32([[2, 2, 3], [-3, 4, -2]]),
    "index": np.int32([[1, 2], [0, 1]]),
    "p": np.array([[True, False, True], [True, False, False]]),
    "q": np.array([[True, True, False], [False, False, True]]),
    "pair": floats(2),
    "row": floats(3),
    "column": floats(2, 1),
    "cube": floats(2, 3, 4),
    "image": floats(1, 2, 5, 5),
    "filter": floats(2, 2, 2, 2),
}

CASES = re.sub(r"//.*\n", "", Path(__file__).with_name("kernel_cases.txt").read_text())
SECTIONS = {
    name: body.strip().splitlines()
    for name, body in re.findall(r"^\[(\w+)\]\n((?:.+\n)+)", CASES, re.MULTILINE)
}


def make_model(cases):
    """A model that returns the value of each case."""
    serial = itertools.count()
    body = [f"%v{number} = {case}" for number, case in enumerate(cases)]
    body = [re.sub("%new", lambda _: f"%w{next(serial)}", line) for line in body]
    weights = [
        f"weight %w{number}: f32[2,3] = {(np.arange(1, 7) * 0.3 + number % 3).tolist()}"
        for number in range(next(serial))
    ]
    parameters = [f"%{name}: {TYPES[x.dtype.name]}{list(x.shape)}" for name, x in INPUTS.items()]
    results = [f"%v{number}" for number in range(len(cases))]
    lines = [f"graph @main({', '.join(parameters)}) {{", *weights]
    lines += ["%n = TensorToScalar(Cast(ReduceMin(Neg(%i), (), false), 35))", *body]
    return "\n".join([*lines, f"return MakeTuple({', '.join(results)})", "}"])


def read_result(prefix):
    count = len(list(prefix.parent.glob(f"{prefix.name}.out*.npy")))
    weights = prefix.parent.glob(f"{prefix.name}.weight.*.npy")
    return judge.Result(
        [np.load(f"{prefix}.out{number}.npy") for number in range(count)],
        {path.name.split(".")[2]: np.load(path) for path in weights},
    )


@pytest.mark.parametrize("section", SECTIONS)
def test_kernels(section, anf_opt, run_tool, tmp_path):
    source = tmp_path / "cases.anf"
    source.write_text(make_model(SECTIONS[section]))
    model = anf_opt(source, [])
    for name, value in INPUTS.items():
        np.save(tmp_path / f"{name}.npy", value)
    arguments = [f"--arg={tmp_path / name}.npy" for name in INPUTS]
    run_tool("anf-run", model, *arguments, "--weights", "-o", tmp_path / "run")

    ours = read_result(tmp_path / "run")
    assert len(ours.outputs) >= len(SECTIONS[section])
    cases = [list(INPUTS.values())]
    assert judge.difference(judge.run(model, cases), [ours]) is None
    assert onnx_judge.difference(model, cases, [ours], tmp_path, "--onnx-opset=18") is None
