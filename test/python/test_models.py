"""Reading, walking, running, comparing, drawing and saving."""

import copy
import gc
import json
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from samples import CALLS, DENSE, MODELS, only

import anf

EXPORTS = json.loads((MODELS / "manifest.json").read_text())


@pytest.mark.parametrize("name", EXPORTS)
def test_export_is_saved_as_it_came(name, tmp_path):
    source = MODELS / EXPORTS[name]["model"]
    model = anf.load(source)
    for each in (model, model.copy(), anf.parse(model.text()), anf.parse(source.read_bytes())):
        each.save(tmp_path / "out.mindir")
        assert (tmp_path / "out.mindir").read_bytes() == source.read_bytes()
    ET.fromstring(model._repr_svg_())


@pytest.mark.parametrize("name", [name for name in EXPORTS if EXPORTS[name]["deterministic"]])
def test_optimised_export_gives_mindspores_values(name):
    def flat(value):
        is_sequence = isinstance(value, tuple | list)
        return [leaf for item in value for leaf in flat(item)] if is_sequence else [value]

    case = EXPORTS[name]["cases"][0]
    model = anf.load(MODELS / EXPORTS[name]["model"]).optimize("-O")
    results = flat(model.run(*(np.load(MODELS / file) for file in case["inputs"])))
    for result, file in zip(results, case["outputs"], strict=True):
        np.testing.assert_allclose(result, np.load(MODELS / file), rtol=1e-4, atol=1e-5)


def test_walk():
    model = anf.parse(DENSE)
    product = only(model, "MatMul")
    assert [node.op for node in model.nodes()] == ["Transpose", "MatMul", "ReLU", "Mul"]
    assert product.inputs == (model.inputs[0], only(model, "Transpose"))
    assert product.options == {"transpose_a": False, "transpose_b": False}
    assert [arg.value for arg in product.args[2:]] == [False, False]
    assert product.users == (only(model, "ReLU"),)
    assert (product.dtype, product.shape) == (np.float32, (1, 3))
    assert product.type == anf.Type.tensor("float32", [1, 3])
    assert product.graph == model.main
    assert only(model, "ReLU").use_count == 2
    assert model.output.is_output and not product.is_output
    assert {product: 1}[only(model, "MatMul")] == 1
    with pytest.raises(TypeError):
        product.options["transpose_a"] = True


def test_dynamic_dimensions_are_none():
    assert anf.load(MODELS / "dynamic_batch.mindir").inputs[0].shape[0] is None
    assert anf.Type.tensor(np.int32, None).shape is None


def test_computed_option_is_a_value():
    model = anf.parse("graph @m(%x, %y) { %s = Shape(%y); %r = Reshape(%x, %s); return %r }")
    assert model.output.options["shape"] == only(model, "Shape")


def large_model(path):
    model = anf.Model()
    with model.edit() as rw:
        rw.set_output(model.main, rw.op("Neg", rw.add_weight("w", np.arange(1e6, dtype="f4"))))
    model.save(path)
    return anf.load(path)


def test_weight_is_a_view_of_the_file(tmp_path):
    model = large_model(tmp_path / "m.mindir")
    data = model.weights["w"].data
    assert np.shares_memory(data, model.copy().weights["w"].data)
    middle = data[500_000:].__array_interface__["data"][0]
    with open("/proc/self/maps") as maps:
        spans = [line.split()[0].split("-") for line in maps if str(tmp_path) in line]
    assert any(int(start, 16) <= middle < int(end, 16) for start, end in spans)
    with pytest.raises(ValueError):
        data.setflags(write=True)
    del model
    gc.collect()
    assert data[-1] == 999_999


def test_weight_is_replaced_by_a_copy():
    model = anf.parse(DENSE)
    ones = np.ones((3, 2))
    model.weights["w"].data = ones
    ones[:] = 5
    assert model.run([[1, 2]] * np.ones(1)).tolist() == [[9, 9, 9]]
    with pytest.raises(ValueError, match=r"holds f32\[3,2\], not f64\[2\]"):
        model.weights["w"].data = np.ones(2)


@pytest.mark.parametrize("dtype", ["bool", "i1", "u2", ">i4", "u8", "f2", "f8", "c8"])
def test_arrays_survive_a_file(dtype):
    array = np.arange(6).reshape(2, 3).T.astype(dtype)
    model = anf.Model()
    with model.edit() as rw:
        rw.set_output(model.main, (array, array[:0], 1, 2.5, "text", None, [True]))
    value = model.copy().output.value
    assert np.array_equal(value[0], array) and value[0].dtype.name == array.dtype.name
    assert value[1].shape == (0, 2) and value[2:] == (1, 2.5, "text", None, [True])


def test_run_converts_and_checks_its_inputs():
    model = anf.parse(CALLS)
    assert model.run(1.5, True) == 6 and model.run(np.float64(1.5), np.array(False)) == 1.5
    assert model.run(1, True).flags.writeable
    for inputs in [(1.5,), (np.ones(3), True), (1.5, 0.5)]:
        with pytest.raises(anf.Error):
            model.run(*inputs)


def test_print_goes_to_pythons_output(capsys):
    case = EXPORTS["print"]["cases"][0]
    anf.load(MODELS / "print.mindir").run(*(np.load(MODELS / file) for file in case["inputs"]))
    assert "Tensor" in capsys.readouterr().out


def test_diff():
    model = anf.parse(DENSE)
    assert anf.diff(model, copy.deepcopy(model).optimize("--deploy"))
    verdict = anf.diff(model, anf.parse(DENSE.replace("ReLU", "Tanh")))
    assert not verdict and verdict.kind == "different" and "Tanh" in str(verdict)


def test_bad_input(tmp_path):
    with pytest.raises(FileNotFoundError):
        anf.load(tmp_path / "absent")
    with pytest.raises(anf.Error, match="<text>:1:"):
        anf.parse("graph @main( {")
    (tmp_path / "cut").write_bytes((MODELS / "mlp.mindir").read_bytes()[:500])
    with pytest.raises(anf.Error, match="cut"):
        anf.load(tmp_path / "cut")
    with pytest.raises(anf.Error, match="cannot write"):
        anf.Model().save(tmp_path / "no" / "folder.mindir")
    with pytest.raises(ValueError, match="format must be one of"):
        anf.Model().save(tmp_path / "out", format="pdf")
    with pytest.raises(anf.Error, match="did you mean 'inline'"):
        anf.Model().optimize("--inlin")


def test_text_with_a_mark_and_other_line_ends():
    assert anf.parse("\ufeff" + DENSE.replace("\n", "\r\n")).text() == anf.parse(DENSE).text()


def test_picture_is_cut_down_and_keeps_text_as_text():
    model = anf.Model()
    with model.edit() as rw:
        value = rw.add_parameter(model.main, name="<script>&\x01\udcff")
        for _ in range(5000):
            value = rw.op("Neg", value)
        rw.set_output(model.main, value)
    texts = [each.text for each in ET.fromstring(model.main._repr_svg_()).iter() if each.text]
    assert "<script>&\ufffd\ufffd" in texts and "and 4,921 more nodes" in texts


def test_onnx(tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    model = anf.parse("graph @main(%x: f32) { weight %w: f32 = [1]\n return AssignAdd(%w, %x, U) }")
    before = model.text()
    with pytest.raises(anf.Error, match="the model writes it"):
        model.save(tmp_path / "m.onnx")
    with pytest.raises(ValueError, match="are for ONNX"):
        model.save(tmp_path / "m.mindir", opset=18)
    assert list(tmp_path.iterdir()) == []
    model.save(tmp_path / "m.onnx", state=True, opset=18)
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    assert session.run(["w.new"], {"x": np.array(2, np.float32)}) == [3]
    assert model.text() == before
