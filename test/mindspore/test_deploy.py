"""--deploy on our exports, and on the forms that its rules make, with MindSpore as the judge."""

import re

import numpy as np
import pytest

import judge

KINDS = ["--deploy", "--deploy=target=cpu", "--deploy=target=cpu,slow-convolutions"]


def convolution(pad, mode="pad", stride="1, 1", dilation="1, 1", image="%x"):
    return (
        f"Conv2D({image}, %y) {{out_channel = 3, kernel_size = (3, 2), mode = 1, group = 1, "
        f'stride = (1, 1, {stride}), dilation = (1, 1, {dilation}), pad_mode = "{mode}", '
        f'pad = ({pad}), format = "NCHW"}}'
    )


def strided(value, begin, end, masks="0, 0"):
    return f"StridedSlice({value}, {begin}, {end}, (1, 1, 1), {masks}, 0, 0, 0)"


FILTER, NONE = (3, 2, 3, 2), "0, 0, 0, 0"
PADDED = "Pad(%x) {paddings = ((0, 0), (0, 0), (1, 2), (3, 0))}"
ROLL = f"{strided('%x', (0, 2, 0), (2, 5, 32))}, {strided('%x', (0, 0, 0), (2, 2, 32))}"
LAST_TWO = "(0, 2, 1)"
# The shapes of %x and %y, a model, and an operator that it must lose.
FORMS = [
    ((1, 2, 6, 7), FILTER, convolution("1, 2, 0, 3", stride="2, 1", dilation="1, 2"), "Conv2D"),
    ((3, 2, 6, 7), FILTER, convolution(NONE, "same", stride="2, 2"), "Conv2D"),
    ((1, 2, 6, 7), FILTER, convolution(NONE, "valid", image=PADDED), "Conv2D"),
    ((2, 3, 4), (2, 5, 4), f"MatMulExt(%x, Transpose(%y, {LAST_TWO}))", "Transpose"),
    ((2, 4, 3), (2, 4, 5), f"BatchMatMulExt(Transpose(%x, {LAST_TWO}), %y)", "Transpose"),
    ((2, 3, 4), (5, 4), "MatMulExt(%x, Transpose(%y, (1, 0)))", "Transpose"),
    ((2, 3, 4), (4, 5), "Dense(%x, Transpose(%y, (1, 0)), none)", "Transpose"),
    ((3, 4), (4, 5), "Transpose(MatMul(%x, %y, false, false), (1, 0))", "Transpose"),
    ((2, 64), (2, 64), "Add(GeLU(Mul(%x, f32(4))), Neg(Pow(%y, f32(2))))", "GeLU"),
    ((2, 3, 4, 4), (2, 3), "Add(ReduceMean(%x, (2, 3), false), %y)", "(2, 3), false"),
    ((2, 3, 16), (1,), "Add(MeanExt(%x, (-1,), true, none), %y)", "MeanExt"),
    ((2, 5, 32), (1,), f"AddExt(Concat(MakeTuple({ROLL}), 1), %y, 1)", "Concat"),
    ((2, 5, 4), (1,), f"SubExt({strided('%x', (0, 1, -3), (0, 4, 0), '1, 5')}, %y, 1)", "Strided"),
]


@pytest.mark.parametrize(("left", "right", "body", "lost"), FORMS, ids=range(len(FORMS)))
def test_form(left, right, body, lost, run_tool, tmp_path):
    random = np.random.default_rng(0)
    inputs = [random.standard_normal(shape, np.float32) for shape in (left, right)]
    text, model, output = (tmp_path / name for name in ("in.anf", "in.mindir", "out.mindir"))
    text.write_text(f"graph @main(%x: f32{list(left)}, %y: f32{list(right)}) {{ return {body} }}")
    run_tool("anf-opt", text, "--infer-shapes", "-o", model)
    expected = judge.run(model, [inputs])
    assert expected.error is None
    seen = set()
    for kind in KINDS:
        run_tool("anf-opt", model, kind, "--check-equivalence", "--verify-runnable", "-o", output)
        if output.read_bytes() not in seen:
            seen.add(output.read_bytes())
            assert judge.difference(judge.run(output, [inputs]), expected.results) is None
    run_tool("anf-opt", output, "--emit=brief", "-o", text)
    assert lost not in re.sub(r"%[\w.]+", "", text.read_text())
