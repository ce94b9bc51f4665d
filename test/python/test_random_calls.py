"""Calls the API at random, right and wrong. Run it as a program for a number of calls and a seed.

Any call may raise. The process must live, and a model that is not being edited must be valid.
"""

import contextlib
import random
import sys
import warnings

import hypothesis
import numpy as np
from hypothesis import stateful
from hypothesis import strategies as st
from samples import CALLS, DENSE, MODELS

import anf

EXPORTS = ["assign_in_loop", "closure", "nested_if", "switch_layer", "tuple_branches", "recursion"]
SOURCES = [DENSE, CALLS, *((MODELS / f"{name}.mindir").read_bytes() for name in EXPORTS)]
OPERATORS = {
    0: ["MakeTuple", "Unknown"],
    1: ["Neg", "ReLU", "Shape", "Partial", "MakeTuple", "call", "Reshape", "Cast", "Reenter"],
    2: [
        "Add",
        "Depend",
        "Load",
        "UpdateState",
        "TupleGetItem",
        "Partial",
        "switch_layer",
        "MatMul",
    ],
    3: ["Switch", "Assign", "Partial", "Select", "InplaceCopy", "make_list"],
}
PIPELINES = ["-O", "dce", "inline", "inline-partials", "insert-call-node", "lift-closures", "fold"]
PIPELINES += ["infer-shapes", "functionalize", "flatten-tuples", "specialize", "grad", "deploy"]
LITERALS = [0, 1, -1, 2**70, 0.5, True, None, "s", (), (1, 0), [[]], {"k": 1}, np.float32, object()]
LITERALS += [np.array(2, "f4"), np.ones((1, 2), "f4"), np.zeros((0, 3), "i4"), np.array(["s"])]
TYPES = [anf.Type.tensor("float32", shape) for shape in ([], [1, 2], [None], None, [2**62, 4])]
TYPES += [anf.Type.scalar("int64"), anf.Type.sequence(TYPES[:2]), anf.Type.tensor("string", [1])]
PROPERTIES = sorted(
    {name for kind in anf.Value.__subclasses__() for name in dir(kind) if name[0] != "_"}
)
LOWERINGS = ["create_partial_cnode", "insert_call_node", "lower_switch_call", "raise_call"]
REFUSALS = (anf.Error, TypeError, ValueError, IndexError, OverflowError, AttributeError)

counts = {"calls": 0, "raised": 0}
running = []


@anf.operator("Reenter", infer=lambda x: running[-1].misbehave() or x)
def reenter(x):
    running[-1].misbehave()
    return x


class Calls(stateful.RuleBasedStateMachine):
    """Hypothesis chooses the kinds of call, and a seed for the arguments of each."""

    def __init__(self):
        super().__init__()
        running[:] = [self]
        self.model, self.other = anf.Model(), anf.parse(DENSE)
        self.kept = [self.other.output, self.other.main]
        self.block = self.rw = None
        self.depth = 0

    def attempt(self, call):
        counts["calls"] += 1
        try:
            result = call()
        except REFUSALS:
            counts["raised"] += 1
            return
        if isinstance(result, anf.Value):
            self.kept.append(result)

    def value(self, kind=anf.Value):
        """Mostly one of the model, but also one that is erased, stale or of another model."""
        if self.random.random() < 0.25:
            pool = self.kept[-4:] if self.random.random() < 0.7 else self.kept
        else:
            graph = self.random.choice(self.model.graphs[: self.random.choice([1, 99])])
            pool = [*graph.nodes, *graph.parameters, graph, *self.model.weights.values()]
            pool += [x for node in graph.nodes[:2] for x in (node.callee, *node.args)]
        self.kept.append(self.random.choice([x for x in pool if isinstance(x, kind)] or pool))
        return self.kept[-1]

    def operands(self, count):
        pick = self.random
        return [
            pick.choice(LITERALS) if pick.random() < 0.15 else self.value() for _ in range(count)
        ]

    def edit_once(self, rw):
        pick, value = self.random.choice, self.value
        count = pick([0, 1, 1, 2, 2, 3])

        def build():
            options = pick([{}] * 6 + [{"shape": self.operands(1)[0]}, {"type": pick(TYPES)}])
            return rw.op(pick(OPERATORS[count]), *self.operands(count), **options)

        def in_group():
            with rw.group(value()):
                self.edit_once(rw)

        edits = [
            build,
            lambda: rw.replace(value(anf.Node), build()),
            lambda: rw.replace(value(anf.Node), *self.operands(1)),
            lambda: rw.replace_uses(value(), pick([value, build])()),
            lambda: rw.call(value(), *self.operands(count)),
            lambda: rw.constant(pick(LITERALS)),
            lambda: rw.add_weight(pick(["w", "", "a:b"]), pick(LITERALS)),
            lambda: rw.add_graph(pick(["g", "", "main"])),
            lambda: rw.add_parameter(value(anf.Graph), pick([None, *TYPES])),
            lambda: setattr(rw, "graph", pick([None, None, value(anf.Graph)])),
            lambda: rw.retarget(value(anf.Node), value(), self.operands(count)),
            lambda: rw.set_arg(value(anf.Node), pick([0, 1, 2, -1]), *self.operands(1)),
            lambda: rw.set_options(value(anf.Node), **{pick(["transpose_a", "x"]): pick(LITERALS)}),
            lambda: rw.set_output(value(anf.Graph), *self.operands(1)),
            lambda: rw.set_type(value(), pick(TYPES)),
            lambda: rw.rename(value(), pick(["", "x", "\udcff\n"])),
            lambda: rw.erase(value()),
            lambda: rw.inline(pick([x for x in self.model.nodes() if not x.op] or [value()])),
            lambda: rw.clone(value(anf.Graph)),
            lambda: getattr(rw, pick(LOWERINGS))(pick([None, value(anf.Node), value(anf.Node)])),
            lambda: pick([rw.flatten_tuples, rw.remove_dead_code])(),
            in_group,
        ]
        self.attempt(pick(edits))

    def use_model(self):
        model, pick = self.model, self.random.choice
        uses = [
            lambda: model.run(*(pick([2, 0, pick(LITERALS)]) for _ in model.inputs), max_steps=300),
            lambda: anf.diff(model, pick([model, self.other]), max_paths=1),
            lambda: setattr(self, "other", model.copy()),
            lambda: (str(model), model._repr_svg_(), str(self.value()), model.check_runnable()),
            lambda: setattr(self.value(anf.Weight), "data", pick(LITERALS)),
            lambda: model.optimize(pick(PIPELINES), verify_each=True),
        ]
        self.attempt(pick(uses))

    def misbehave(self):
        """From inside a kernel or a pass."""
        if self.depth < 2 and self.random.random() < 0.3:
            self.depth += 1
            try:
                self.random.choice([self.use_model, self.end_edit, self.edit_in_block])()
            finally:
                self.depth -= 1

    def edit_in_block(self):
        if self.rw:
            self.edit_once(self.rw)

    def end_edit(self):
        block, self.block = self.block, None
        if block:
            self.attempt(block.close)

    @stateful.initialize(source=st.sampled_from(SOURCES))
    def load(self, source):
        self.random = random.Random(0)
        self.model = anf.parse(source)

    @stateful.rule(seed=st.integers(), count=st.integers(1, 6), ends=st.booleans())
    def edit(self, seed, count, ends):
        self.random.seed(seed)
        if not self.block:
            self.block = contextlib.ExitStack()
            self.rw = self.block.enter_context(self.model.edit())
        for _ in range(count):
            self.edit_in_block()
        if ends:
            self.end_edit()

    @stateful.rule(seed=st.integers())
    def read(self, seed):
        self.random.seed(seed)
        self.attempt(lambda: repr(getattr(self.value(), self.random.choice(PROPERTIES))))
        self.use_model()

    @stateful.rule(seed=st.integers(), is_pattern=st.booleans(), limit=st.sampled_from([None, 1]))
    def run_pass(self, seed, is_pattern, limit):
        self.end_edit()
        self.random.seed(seed)
        turns = iter(range(4))

        def body(_, rw):
            self.rw = rw
            if self.random.random() < 0.6 and next(turns, None) is not None:
                self.edit_once(rw)
                self.misbehave()
                self.edit_once(rw)

        each = anf.pattern("*")(body) if is_pattern else anf.model_pass(body)
        self.attempt(lambda: self.model.optimize(each, "dce", remarks=True, limit=limit))

    @stateful.invariant()
    def is_valid(self):
        if not self.block:
            assert anf.parse(self.model.text()).node_count == self.model.node_count

    def teardown(self):
        self.end_edit()


def make_calls(least, seed):
    settings = hypothesis.settings(
        max_examples=20,
        stateful_step_count=20,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        while counts["calls"] < least:
            machine = hypothesis.seed(f"{seed}/{counts['calls']}")(lambda: Calls())
            stateful.run_state_machine_as_test(machine, settings=settings)


def test_short_run():
    make_calls(5000, seed=0)
    assert 0.1 < counts["raised"] / counts["calls"] < 0.7


if __name__ == "__main__":
    make_calls(int(sys.argv[1]), int(sys.argv[2]))
    print(f"{counts['calls']} calls, of which {counts['raised']} raised")
