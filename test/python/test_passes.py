"""Passes, patterns, rules and operators in Python, and the tools that load them."""

import subprocess
import traceback
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest
from samples import CALLS, DENSE, ROOT, only, tool

import anf

EXAMPLE = ROOT / "docs" / "examples" / "transpose_into_matmul.py"
X = np.array([[1, 2]], np.float32)
CHAIN = "graph @m(%x: f32) { %a = Abs(%x) : f32; %b = Abs(%a) : f32; %c = Abs(%b); return %c }"


@anf.pattern("Mul")
def use_square(node, rw):
    a, b = node.inputs
    return rw.op("Square", a) if a == b else rw.decline(node, "its inputs differ")


@anf.model_pass
def scale_output(model, rw, factor: Annotated[float, "How much"] = 2.0, negate=False):
    rw.set_output(model.main, rw.op("Mul", model.output, -factor if negate else factor))


def test_pattern_in_a_pipeline():
    model = anf.parse(DENSE)
    model.optimize("fixpoint(use-square,cse)", "--dce", check=True, verify_each=True, remarks=True)
    assert model.output.op == "Square" and model.run(X).tolist() == [[1, 4, 1]]
    first = model.report.runs[0]
    assert (first.name, first.changed, first.counters) == ("use-square", True, {"rewrites": 1})
    assert first.seconds > 0 and model.report.remarks[0].kind == "applied"
    assert "changes shown to hold" in model.report.equivalence


def test_only_nodes_of_the_roots_are_offered():
    seen = []
    spy = anf.pattern("ReLU", "Mul", "Mul", "()")(lambda node, rw: seen.append(node.op))
    anf.parse(DENSE).optimize(spy)
    anf.parse(CALLS).optimize(spy)
    assert seen == ["ReLU", "Mul", None, None]


def test_pattern_that_builds_and_declines_leaves_nothing():
    @anf.pattern("ReLU")
    def hesitate(node, rw):
        rw.op("Neg", rw.op("Neg", node.inputs[0]))
        rw.decline(node, "not today")

    model = anf.parse(DENSE).optimize(hesitate, remarks=True)
    assert model.node_count == 4 and model.report.rewrites == 0
    assert [remark.message for remark in model.report.remarks] == ["not today"]


def test_patterns_that_never_settle_are_stopped():
    flip = anf.pattern("Abs")(lambda node, rw: rw.op("Abs", *node.inputs))
    with pytest.warns(UserWarning, match="undoing each other"):
        anf.parse(CHAIN).optimize(flip)


def test_misspelled_root_warns():
    with pytest.warns(UserWarning, match="did you mean 'MatMul'"):
        anf.pattern("Matmul")


@pytest.mark.parametrize(
    ("steps", "factor"),
    [
        ([scale_output], 2),
        ([scale_output(factor=3), scale_output(negate=True), "scale-output"], -12),
        (["scale-output{factor=0.5 negate}"], -0.5),
        (["--scale-output=factor=4 --scale-output"], 8),
    ],
)
def test_options(steps, factor):
    assert anf.parse(DENSE).optimize(*steps).run(X)[0, 0] == factor


def test_mistakes_in_options():
    with pytest.raises(anf.Error, match="needs a number, not 'big'"):
        anf.parse(DENSE).optimize("scale-output{factor=big}")
    with pytest.raises(TypeError, match="no option 'size'"):
        scale_output(size=1)
    with pytest.raises(anf.Error, match="needs the option 'key'"):
        anf.Model().optimize(anf.model_pass(lambda model, rw, key: None))
    with pytest.raises(ValueError, match="already a pass named 'cse'"):
        anf.model_pass(name="cse")(lambda model, rw: None)


def test_check_refuses_a_wrong_pass():
    model = anf.parse(DENSE)
    with pytest.raises(anf.Error, match="pass scale-output: it changed what the model means"):
        model.optimize(use_square, scale_output, check=True)
    assert str(model) == str(anf.parse(DENSE))


@pytest.mark.parametrize("limit", range(4))
def test_bisection(limit):
    @anf.model_pass
    def drop_all(model, rw):
        for node in model.nodes("Abs"):
            with rw.group(node):
                rw.replace_uses(node, node.inputs[0])
                rw.erase(node)

    for each in (drop_all, anf.pattern("Abs")(lambda node, rw: node.inputs[0])):
        model = anf.parse(CHAIN).optimize(each, limit=limit)
        assert (model.report.rewrites, model.node_count) == (limit, 3 - limit)


def test_exception_keeps_its_traceback_and_undoes_the_pipeline():
    @anf.pattern("ReLU")
    def broken(node, rw):
        rw.replace(node, node.inputs[0])
        raise KeyError("oops")

    model = anf.parse(DENSE)
    with pytest.raises(KeyError, match="oops") as raised:
        model.optimize(use_square, broken)
    assert traceback.extract_tb(raised.value.__traceback__)[-1].name == "broken"
    assert str(model) == str(anf.parse(DENSE))


def test_rules():
    rules = anf.Rules("rule square { Mul(%x, %x) => Square(%x) if is_float(%x) }")
    assert rules.check(instances=100)
    assert anf.parse(DENSE).optimize(rules, check=True).output.op == "Square"
    verdict = anf.Rules("rule wrong { Mul(%x, %x) => %x }").check(instances=100)
    assert not verdict and verdict[0].kind == "refuted"
    assert only(anf.parse(verdict[0].explanation), "Mul")
    with pytest.raises(anf.Error, match=":1:"):
        anf.Rules("rule {")


def test_operator():
    @anf.operator("TestShift", infer=lambda x, by: x)
    def shift(x, *, by=1.0):
        if by < 0:
            raise ArithmeticError("backwards")
        return x + np.float32(by)

    model = anf.parse(DENSE)
    with model.edit() as rw:
        node = rw.op("TestShift", rw.op("TestShift", model.output), by=10.0)
        rw.set_output(model.main, node)
    assert node.shape == (1, 3) and node.options == {"by": 10}
    assert model.copy().run(X).tolist() == [[12, 15, 12]]
    with model.edit() as rw:
        rw.set_options(node, by=-1.0)
    with pytest.raises(ArithmeticError, match="backwards"):
        model.run(X)

    anf.operator("TestShift")(lambda x, *, by=1.0: x[0])
    with pytest.raises(anf.Error, match=r"its kernel gave f32\[3\]"):
        model.run(X)
    with pytest.raises(ValueError, match="another signature"):
        anf.operator("TestShift")(lambda x, y: x)
    with pytest.raises(ValueError, match="already registered"):
        anf.operator("Add")(lambda x, y: x)


@pytest.fixture
def folder(tmp_path):
    anf.parse(DENSE).save(tmp_path / "in.mindir")
    return tmp_path


def test_python_and_cpp_give_the_same_bytes(folder):
    assert len(EXAMPLE.read_text().splitlines()) < 15
    source = Path(__file__).parent / "Inputs"
    subprocess.run(["cmake", source, "-B", folder, f"-Danf_DIR={anf.cmake_dir()}"], check=True)
    subprocess.run(["cmake", "--build", folder], check=True)
    plugins = {
        "transposes-in-cpp": folder / "TransposeIntoMatMul.so",
        "transpose-into-matmul": EXAMPLE,
    }
    outputs = set()
    for name, plugin in plugins.items():
        flags = [f"--load-pass-plugin={plugin}", f"--{name}", "--check-equivalence"]
        done = tool("anf-opt", *flags, "in.mindir", "-o", "tool.mindir", cwd=folder)
        assert (done.returncode, done.stderr) == (0, "")
        anf.load_plugin(plugin)
        model = anf.load(folder / "in.mindir").optimize(name)
        model.save(folder / "module.mindir")
        assert not list(model.nodes("Transpose")) and model.run(X).tolist() == [[1, 4, 1]]
        outputs |= {(folder / each).read_bytes() for each in ("tool.mindir", "module.mindir")}
    assert len(outputs) == 1


def test_plugin_with_options_and_an_operator(folder):
    (folder / "plugin.py").write_text("""
import anf
anf.operator("Halve", infer=lambda x: x)(lambda x: x / 2)

@anf.model_pass(changes_interface=True)
def halve(model, rw, times: int = 1):
    "Halve the result."
    print("halving")
    for _ in range(times):
        rw.set_output(model.main, rw.op("Halve", model.output))
""")
    load = ["--load-pass-plugin", "plugin.py"]
    assert "Halve the result." in tool("anf-opt", *load, "--help", cwd=folder).stdout
    done = tool("anf-opt", *load, "--halve=times=2", "--time-passes", "in.mindir", cwd=folder)
    assert "halving" in done.stderr and "halve" in done.stderr
    anf.parse(done.stdout).save(folder / "out.mindir")
    assert "[[0.25, 1.0, 0.25]]" in tool(
        "anf-run", *load, "out.mindir", "--arg=[[1,2]]", cwd=folder
    ).stdout.replace("1, ", "1.0, ")


@pytest.mark.parametrize("source", ["@anf.model_pass\ndef p(m, rw):\n  1 / 0", "\n\n1 / 0"])
def test_failing_plugin_writes_nothing(folder, source):
    (folder / "bad.py").write_text(f"import anf\n{source}")
    flags = ["--load-pass-plugin=bad.py", "--p", "in.mindir", "-o", "out.mindir"]
    done = tool("anf-opt", *flags, cwd=folder)
    assert done.returncode == 1 and not (folder / "out.mindir").exists()
    assert 'bad.py", line 4' in done.stderr and "ZeroDivisionError" in done.stderr
