"""Beside MindSpore and ONNX, which bring their own protobuf, oneDNN and OpenMP."""

import pytest
from samples import python

# Each package is used as soon as it is imported, and again when all are.
PROGRAM = """
import sys, numpy as np
x = np.ones((128, 128), "f4")

def use_anf():
    import anf
    model = anf.parse("graph @m(%x: f32[128,128]) { %y = MatMul(%x, %x, false, false); return %y }")
    return model.copy().run(x)

def use_mindspore():
    import mindspore
    return mindspore.ops.matmul(mindspore.Tensor(x), mindspore.Tensor(x)).asnumpy()

def use_onnx():
    import onnx, onnxruntime
    model = onnx.parser.parse_model('''<ir_version: 8, opset_import: ["" : 17]>
        m (float[128,128] x) => (float[128,128] y) { y = MatMul(x, x) }''')
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x})[0]

for name in sys.argv[1:] * 2:
    assert (globals()["use_" + name]() == 128).all(), name
print("libanf-dnnl" in open("/proc/self/maps").read())
"""


@pytest.mark.parametrize(
    "order", ["anf mindspore onnx", "mindspore onnx anf", "onnx anf mindspore"]
)
def test_any_order(order):
    done = python(PROGRAM, *order.split())
    assert done.stdout == "True\n", done.stderr


CELL = """
import anf, mindspore, numpy as np
net = mindspore.nn.SequentialCell(mindspore.nn.Dense(4, 3), mindspore.nn.ReLU())
x = np.random.default_rng(0).normal(size=(2, 4)).astype("f4")
expected = net(mindspore.Tensor(x)).asnumpy()
model = anf.from_cell(net, x)
np.testing.assert_allclose(model.run(x), expected, atol=1e-6)
with model.edit() as rw:
    rw.set_output(model.main, rw.op("Add", model.output, 1))
cell = model.optimize("--deploy").to_cell()
np.testing.assert_allclose(cell(mindspore.Tensor(x)).asnumpy(), expected + 1, atol=1e-6)

built = anf.Model()
with built.edit() as rw:
    parameter = rw.add_parameter(built.main, anf.Type.tensor("float32", x.shape), "x")
    rw.set_output(built.main, rw.op("Mul", parameter, 2))
np.testing.assert_allclose(built.to_cell()(mindspore.Tensor(x)).asnumpy(), 2 * x)
"""


def test_from_and_to_a_cell():
    done = python(CELL)
    assert done.returncode == 0, done.stderr
