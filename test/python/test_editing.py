"""The rewriter, by what the edited models compute."""

import numpy as np
import pytest
from samples import CALLS, DENSE, MODELS, only

import anf

X = np.array([[1, 2]], np.float32)
SCALAR = anf.Type.tensor("float32", [])


def test_build_infers_types():
    model = anf.Model()
    with model.edit() as rw:
        x = rw.add_parameter(model.main, anf.Type.tensor(np.float32, [None, 2]), "x")
        product = rw.op("MatMul", x, rw.add_weight("w", np.ones((3, 2), "f4")), transpose_b=True)
        halves = rw.op("Cast", rw.op("Mul", product, 0.5), dtype="float16")
        pair = rw.op("MakeTuple", halves, rw.op("Reshape", x, shape=rw.op("Shape", x)))
        assert (halves.dtype, halves.shape) == (np.float16, (None, 3))
        assert rw.op("TupleGetItem", pair, 0).type == halves.type
        rw.set_output(model.main, pair)
    first, second = model.run(X)
    assert first.tolist() == [[1.5] * 3] and second.tolist() == X.tolist()


def test_build_a_branch():
    model = anf.Model()
    with model.edit() as rw:
        arms = [rw.add_graph(name) for name in ("Neg", "Exp")]
        for arm in arms:
            rw.set_output(arm, rw.op(arm.name, rw.add_parameter(arm, SCALAR)))
        x = rw.add_parameter(model.main, SCALAR)
        rw.set_output(model.main, rw.call(rw.op("Switch", rw.op("Greater", x, 0), *arms), x))
    assert (model.run(2), model.run(0)) == (-2, 1)


def test_nodes_may_be_built_in_any_order():
    model = anf.parse(DENSE)
    with model.edit() as rw:
        rw.replace(only(model, "Transpose"), rw.op("Neg", rw.op("Exp", np.zeros((2, 3), "f4"))))
        relu = only(model, "ReLU")
        rw.replace_uses(relu, rw.op("Add", rw.op("Neg", relu), 4))
    assert model.run(X).tolist() == [[16, 16, 16]]


def test_many_nodes_at_one_spot_stay_in_order():
    model = anf.parse("graph @m(%x: f32) { %a = Neg(%x) : f32; %b = Neg(%a) : f32; return %b }")
    first = next(model.nodes())
    with model.edit() as rw:
        for _ in range(200):
            rw.replace_uses(first, rw.op("Add", first, 1))
    assert model.run(1) == -199


def test_replace_keeps_effects():
    model = anf.parse("""graph @main(%x: f32) {
      weight %w: f32 = [1]
      %a = Assign(%w, %x, U) : f32
      %d = Depend(%x, %a) : f32
      %n = Neg(%d) : f32
      return %n
    }""")
    with model.edit() as rw:
        rw.replace(model.output, np.array(0, "f4"))
    assert len(list(model.optimize("dce").nodes("Assign"))) == 1


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda m, rw: rw.op("Rellu", m.inputs[0]), "did you mean"),
        (lambda m, rw: rw.op("Add", m.inputs[0]), "takes 2 inputs"),
        (lambda m, rw: rw.op("Switch", True), "takes 3 operands"),
        (lambda m, rw: rw.op("MatMul", m.inputs[0], m.inputs[0]), "MatMul"),
        (lambda m, rw: rw.set_options(only(m, "MatMul"), transposeB=True), "transpose_b"),
        (lambda m, rw: rw.set_arg(only(m, "ReLU"), 0, m.output), "cycle"),
        (lambda m, rw: rw.replace(m.output, rw.op("Neg", m.output)), "cycle"),
        (lambda m, rw: rw.set_output(m.main, anf.parse(DENSE).output), "another model"),
        (lambda m, rw: rw.erase(only(m, "ReLU")), "still used"),
        (lambda m, rw: rw.inline(m.output), "no direct call"),
    ],
)
def test_refused_edit_leaves_the_model_right(edit, message):
    model = anf.parse(DENSE)
    with model.edit() as rw, pytest.raises(anf.EditError, match=message):
        edit(model, rw)
    assert model.run(X).tolist() == [[1, 4, 1]]


@pytest.mark.parametrize(
    "edit",
    [
        lambda m, rw: rw.add_parameter(m.graphs[1]),
        lambda m, rw: rw.set_output(m.main, m.graphs[1].output),
    ],
)
def test_block_that_ends_invalid_is_undone(edit):
    model = anf.parse(CALLS)
    before, output = str(model), model.output
    with pytest.raises(anf.EditError), model.edit() as rw:
        edit(model, rw)
    assert str(model) == before and output.erased


def test_signature_may_be_wrong_for_a_while():
    model = anf.parse("""graph @main(%x: f32) { %a = @f(%x); return %a }
                         graph @f(%v: f32) { %n = Neg(%v); return %n }""")
    call, callee = model.output, model.graphs[1]
    with model.edit() as rw:
        rw.set_output(callee, rw.op("Sub", callee.output, rw.add_parameter(callee, SCALAR)))
        with pytest.raises(anf.EditError, match="passes 1 argument"):
            model.run(1)
        rw.retarget(call, callee, [*call.args, np.array(5, "f4")])
    assert model.run(1) == -6


def test_inline_and_clone():
    model = anf.parse(CALLS)
    call = model.main.nodes[0]
    with model.edit() as rw:
        twin = rw.clone(call.callee)
        rw.set_output(twin, rw.op("Neg", twin.output))
        rw.retarget(call, twin, call.args)
        assert rw.inline(call) and call.erased and twin.erased
    assert model.run(1.5, True) == -6


@pytest.mark.parametrize(
    ("method", "flag"),
    [
        ("create_partial_cnode", "create-partial-cnode"),
        ("insert_call_node", "insert-call-node"),
        ("lower_switch_call", "lower-switch-calls"),
        ("flatten_tuples", "flatten-tuples"),
    ],
)
def test_lowering_is_the_pass_of_its_name(method, flag):
    model = anf.load(MODELS / "tuple_branches.mindir").optimize("inline-partials")
    expected = model.copy().optimize(flag)
    with model.edit() as rw:
        getattr(rw, method)()
    assert str(model) == str(expected)


def test_lowering_of_one_node():
    model = anf.parse(CALLS)
    call = model.main.nodes[0]
    with model.edit() as rw:
        assert rw.insert_call_node(call) and call.op == "call"
        assert model.run(1.5, True) == 6
        assert rw.raise_call(call) and not rw.raise_call(call)


def test_a_write_may_become_a_call():
    model = anf.parse("""
        graph @main(%x: f32) { return AssignAdd(Neg(%x), @double(%x, %x)) : f32 }
        graph @double(%a: f32, %b: f32) { return Add(%a, %b) }""")
    write = model.main.output
    with model.edit() as rw:
        rw.retarget(write, write.inputs[1].callee, write.args)
    assert model.run(3) == 3
