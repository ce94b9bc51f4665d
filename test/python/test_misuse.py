"""What would crash in C++ is well defined here, or raises."""

import gc
import threading

import numpy as np
import pytest
from samples import DENSE, ENDLESS, MODELS, only, python, tool

import anf


def test_erased_node():
    model = anf.parse(DENSE)
    node = only(model, "Mul")
    model.optimize(anf.pattern("Mul")(lambda node, rw: node.inputs[0]))
    assert node.erased and "erased" in repr(node) and node in {node}
    with pytest.raises(anf.StaleError):
        _ = node.args
    with model.edit() as rw, pytest.raises(anf.StaleError):
        rw.op("Neg", node)


def test_value_outlives_its_model():
    node = anf.parse(DENSE).output
    gc.collect()
    assert node.inputs[0].op == "ReLU"


def test_rewriter_outlives_its_edit():
    model, kept = anf.parse(DENSE), []
    model.optimize(anf.model_pass(lambda model, rw: kept.append(rw)))
    with model.edit() as rw:
        kept.append(rw)
    for each in kept:
        with pytest.raises(anf.StaleError):
            each.constant(1)


def test_edit_during_iteration():
    model, seen = anf.parse(DENSE), []
    with model.edit() as rw:
        for node in model.nodes():
            seen.append(node.op)
            if node.op == "MatMul":
                rw.set_output(model.main, node)
                rw.remove_dead_code()
    assert seen == ["Transpose", "MatMul"]


def test_edits_do_not_nest():
    model = anf.parse(DENSE)
    with model.edit(), pytest.raises(anf.Error, match="being edited already"):
        model.optimize("dce")


def test_kernel_cannot_edit_the_model_that_runs_it():
    @anf.operator("Meddle")
    def meddle(x):
        model.weights["w"].data = np.zeros((3, 2))

    model = anf.parse(DENSE.replace("ReLU", "Meddle"))
    with pytest.raises(anf.Error, match="cannot be edited while it is run"):
        model.run(np.ones((1, 2)))


def test_other_thread_cannot_see_an_edit():
    model, errors = anf.parse(DENSE), []

    def look():
        try:
            str(model)
        except anf.Error as error:
            errors.append(str(error))

    with model.edit():
        (thread := threading.Thread(target=look)).start()
        thread.join()
    assert errors == ["another thread is editing the model"]


def test_values_without_end():
    endless = []
    endless.append(endless)
    model = anf.Model()
    with model.edit() as rw:
        with pytest.raises(ValueError, match="nest"):
            rw.constant(endless)
        value = rw.constant(1)
        for _ in range(20_000):
            value = rw.op("MakeTuple", value, value)
        rw.set_output(model.main, value)
    assert model.copy().node_count == 20_000


def test_forged_objects():
    with pytest.raises(TypeError):
        anf.Node()
    with pytest.raises(TypeError):
        node = anf.parse(DENSE).output
        node.__class__ = anf.Graph
        _ = node.nodes


# The timer is a Python thread, so it fires only if the call has released the GIL.
INTERRUPTED = """
import os, signal, sys, threading, anf
signal.signal(signal.SIGINT, signal.default_int_handler)
model = anf.parse(sys.argv[1])
model.save(sys.argv[3])
before = str(model)
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    eval(sys.argv[2])
except KeyboardInterrupt:
    print("interrupted", str(model) == before)
"""


@pytest.mark.parametrize(
    "call",
    [
        "model.run(1, max_steps=2**60)",
        "model.optimize('fixpoint{max=1000000000}(insert-call-node,raise-calls)')",
        "anf.Rules('rule r { Neg(Neg(%x)) => %x }').check(instances=10**9)",
    ],
)
def test_ctrl_c(call, tmp_path):
    assert python(INTERRUPTED, ENDLESS, call, tmp_path / "m").stdout == "interrupted True\n"


OVERWRITTEN = """
import sys, anf, numpy as np
path, size = sys.argv[1], int(sys.argv[2])
model = anf.Model()
with model.edit() as rw:
    rw.set_output(model.main, rw.op("Neg", rw.add_weight("w", np.ones(size, "f4"))))
model.save(path)
loaded = anf.load(path)
view = loaded.weights["w"].data
open(path, "wb").close()
view.sum()
print(loaded.output.op, loaded.output.shape)
model.save(path)
print(anf.load(path).run().sum())
try:
    print(loaded.run().sum())
except anf.Error as error:
    print(str(error).split(": ")[1])
"""


@pytest.mark.parametrize("faulthandler", ["", "import faulthandler, anf; faulthandler.enable()"])
@pytest.mark.parametrize(
    ("size", "last"), [(10, "-10.0"), (10**6, "the file changed while it was in use")]
)
def test_file_is_overwritten(tmp_path, faulthandler, size, last):
    done = python(faulthandler + OVERWRITTEN, tmp_path / "m.mindir", size)
    assert done.stdout.splitlines() == [f"Neg ({size},)", f"-{size}.0", last]


def test_a_plugin_that_exits_fails_the_tool(tmp_path):
    plugin = tmp_path / "bye.py"
    plugin.write_text("import anf, sys\n@anf.model_pass\ndef bye(model, rw): sys.exit('no good')")
    flags = [f"--load-pass-plugin={plugin}", "--bye", "-o", tmp_path / "out.mindir"]
    done = tool("anf-opt", MODELS / "mlp.mindir", *flags)
    assert done.returncode == 1 and "no good" in done.stderr
    assert not (tmp_path / "out.mindir").exists()


DAEMON = """
import sys, threading, time, anf
model = anf.parse(sys.argv[1])
def work():
    while True:
        model.text()
threading.Thread(target=work, daemon=True).start()
time.sleep(0.05)
"""


def test_python_may_end_during_a_long_call():
    assert [python(DAEMON, DENSE).returncode for _ in range(5)] == [0] * 5


def test_a_pattern_returns_no_constant():
    model = anf.parse(DENSE)
    model.optimize(anf.pattern("Mul", name="false")(lambda node, rw: np.False_))
    with pytest.raises(anf.Error, match="a pattern returns a value"):
        model.optimize(anf.pattern("Mul", name="zero")(lambda node, rw: 0))
    assert model.output.op == "Mul"


def test_numbers_are_neither_rounded_nor_wrapped():
    model = anf.parse("graph @main(%x: f64, %n: u8) { weight %w: i8 = [1]; return %x }")
    with model.edit() as rw:
        rw.set_output(model.main, rw.op("Mul", model.inputs[0], 0.1))
        with pytest.raises(ValueError, match="does not fit u8"):
            rw.op("Minimum", model.inputs[1], 300)
    assert model.run(1.0, 0) == 0.1
    with pytest.raises(ValueError, match="does not fit"):
        model.run(1.0, 256)
    with pytest.raises(ValueError, match="does not fit"):
        model.weights["w"].data = np.array(300)


def test_refused_options_change_nothing():
    model = anf.parse(DENSE)
    product = next(model.nodes("MatMul"))
    with model.edit() as rw:
        for wrong in ({"transposea": True}, {"transpose_a": "x"}):
            with pytest.raises((anf.EditError, TypeError)):
                rw.set_options(product, transpose_b=True, **wrong)
    assert not product.options["transpose_b"]


def test_an_undone_edit_ends_an_iteration_loudly():
    model = anf.parse(DENSE)
    with pytest.raises(anf.StaleError):
        for node in model.nodes():
            with pytest.raises(ZeroDivisionError), model.edit() as rw:
                rw.rename(node, "other")
                raise ZeroDivisionError
