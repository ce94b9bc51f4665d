"""Random Python networks that write tensors in place, and what each means on NumPy.

    network = generate(seed)
    network.source, network.inputs, network.expected

MindSpore's eager mode is no reference, as its `add_` is wrong on the CPU. So the same text runs
on NumPy, behind the few names of MindSpore that it uses.

Graph mode departs from Python by design in two ways, and no program here can tell:
- `a[0] = x` binds `a` to a new tensor. Only a tensor with no alias or view is assigned to so.
- `a[0]` and reshape make copies. An index appears only inside an expression, and reshape never.
"""

import itertools
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np

IMPORTS = "from mindspore import Parameter, Tensor, float32, int32, mint, nn, ops\n\n\n"
WEIGHT = "self.w"
MAX_MAGNITUDE = 200.0
# The least distance between the two sides of a comparison of floats.
MIN_MARGIN = 0.02
MAX_DEPTH = 2

Shape = tuple[int, ...]
T = TypeVar("T")


@dataclass
class State:
    """What a call returns, and what it leaves in the weights and in its arguments."""

    outputs: list[np.ndarray]
    weights: dict[str, np.ndarray]
    inputs: list[np.ndarray]

    def arrays(self) -> list[np.ndarray]:
        return [*self.outputs, *self.weights.values(), *self.inputs]


@dataclass
class Network:
    seed: int
    # A module that defines the cell `Net`.
    source: str
    inputs: list[np.ndarray]
    initial_weights: dict[str, np.ndarray]
    expected: State


class _IllConditioned(Exception):
    """Rounding could change what the program gives."""


class _Array(np.ndarray):
    """An array with the in-place methods of a Tensor, which refuses close comparisons."""

    add_ = np.ndarray.__iadd__
    sub_ = np.ndarray.__isub__
    mul_ = np.ndarray.__imul__

    def copy_(self, source: np.ndarray) -> None:
        self[...] = source

    def _minus(self, other: Any) -> float:
        gap = float(self) - float(other)
        if self.dtype.kind == "f" and abs(gap) < MIN_MARGIN:
            raise _IllConditioned
        return gap

    def __gt__(self, other: Any) -> bool:
        return self._minus(other) > 0

    def __lt__(self, other: Any) -> bool:
        return self._minus(other) < 0


def _numpy_names(real: type) -> dict[str, Any]:
    def along(array: np.ndarray, axis: int, index: int | slice) -> np.ndarray:
        # The ellipsis makes even a single element a view.
        return array[(*[slice(None)] * axis, index, ...)]

    return {
        "Tensor": lambda data, dtype: np.array(data, dtype).view(_Array),
        "Parameter": lambda tensor, name: tensor,
        "float32": real,
        "int32": np.int32,
        "nn": SimpleNamespace(Cell=object),
        "ops": SimpleNamespace(assign_add=_Array.add_, sin=np.sin, abs=np.abs),
        "mint": SimpleNamespace(
            transpose=np.swapaxes,
            permute=np.transpose,
            narrow=lambda a, axis, start, size: along(a, axis, slice(start, start + size)),
            select=along,
            unsqueeze=np.expand_dims,
            split=lambda a, size, axis: np.split(a, range(size, a.shape[axis], size), axis),
            chunk=np.split,
            broadcast_to=lambda a, shape: np.broadcast_to(a, shape, subok=True),
        ),
    }


def _evaluate(
    definitions: str, inputs: Sequence[np.ndarray], real: type
) -> tuple[dict[str, np.ndarray], State]:
    """The initial weights, and the result of one call, with `real` for float32."""
    names = _numpy_names(real)
    exec(definitions, names)  # noqa: S102 - the text is the generator's own
    cell = names["Net"]()

    def weights() -> dict[str, np.ndarray]:
        return {name: np.array(value) for name, value in vars(cell).items()}

    initial = weights()
    arguments = [np.array(x, real).view(_Array) for x in inputs]
    with np.errstate(all="raise", under="ignore"):
        outputs = [np.array(x) for x in cell.construct(*arguments)]
    return initial, State(outputs, weights(), [np.array(x) for x in arguments])


@dataclass
class _View:
    name: str
    shape: Shape
    # The name that its tensor had when the view was made.
    base: str
    # It has all of its base's elements in their order, so the CPU can write through it.
    whole: bool
    broadcast: bool


@dataclass
class _Scope:
    """The names that a block may use. All but the views have the network's one shape."""

    # These may have aliases and views.
    shared: list[str]
    # These have none, so their slices may be assigned to.
    private: list[str] = field(default_factory=list)
    views: list[_View] = field(default_factory=list)
    depth: int = 0
    in_loop: bool = False

    def tensors(self) -> list[str]:
        return self.shared + self.private

    def nested(self, loop: bool = False) -> "_Scope":
        names = [*self.shared], [*self.private], [*self.views]
        return _Scope(*names, self.depth + 1, self.in_loop or loop)


def _indent(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


class _Writer:
    """Writes one program. A statement is a list of lines."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.shape = rng.choice([(2, 3), (2, 3), (3, 2), (2, 2), (3, 3)])
        self.parameters = ["x", "y", "z"][: rng.randint(2, 3)]
        self.serial = itertools.count()
        self.functions: dict[str, list[str]] = {}
        self.control_left = rng.choice([0, 1, 1, 2, 2, 3])
        # Each network has only some features, so that a fault in one does not hide the others.
        self.has_weight = self.chance(0.35)
        self.has_views = self.chance(0.55)
        self.has_slices = self.chance(0.3)
        self.has_functions = self.chance(0.3)
        self.writes_inputs = self.chance(0.25)
        self.writes_constants = self.chance(0.3)
        self.writes_partial_views = self.chance(0.08)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, *options: tuple[float, T]) -> T:
        weights, values = zip(*options, strict=True)
        return self.rng.choices(values, weights)[0]

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self.serial)}"

    def number(self) -> str:
        return str(self.rng.choice([0.25, 0.5, 0.75, 1.25, 1.5, -0.5]))

    def data(self) -> list[list[float]]:
        rows, columns = self.shape
        return [[self.rng.randint(-32, 32) / 16 for _ in range(columns)] for _ in range(rows)]

    def writable(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if self.writes_inputs or name not in self.parameters]

    def read(self, view: _View) -> str:
        """An expression of the view that broadcasts to the network's shape."""
        rows, columns = self.shape
        if view.shape in (self.shape, (1, columns), (rows, 1), (columns,)):
            return view.name
        if view.shape == (columns, rows):
            return self.rng.choice([f"mint.transpose({view.name}, 0, 1)", f"{view.name}.T"])
        if view.shape == (rows,):
            return f"mint.unsqueeze({view.name}, 1)"
        if view.shape[1:] == self.shape:
            return f"{view.name}.sum(0)"
        return f"{view.name}.sum()"

    def expression(self, scope: _Scope) -> str:
        """A new tensor of the network's shape."""
        left, right = self.rng.choices(scope.tensors(), k=2)
        if scope.views and self.chance(0.55):
            right = self.read(self.rng.choice(scope.views))
        elif self.has_slices and self.chance(0.2):
            right += f"[{self.rng.randrange(self.shape[0])}]"
        return self.pick(
            (2, f"{left} + {right}"),
            (3, f"{left} * {self.number()} - {right}"),
            (3, f"{left} * 0.5 + {right} * {self.number()}"),
            (2, f"ops.sin({left}) * {right}"),
            (1, f"{left} * {self.number()}"),
        )

    def condition(self, scope: _Scope) -> str:
        name = self.rng.choice(scope.tensors() + [view.name for view in scope.views])
        return f"{name}.sum() {self.rng.choice('<>')} {self.number()}"

    def define(self, scope: _Scope) -> list[str]:
        value = self.expression(scope)
        if self.writes_constants and self.chance(0.4):
            value = f"Tensor({self.data()}, float32)"
        private = self.has_slices and self.chance(0.3)
        name = self.name("p" if private else "a")
        (scope.private if private else scope.shared).append(name)
        return [f"{name} = {value}"]

    def alias(self, scope: _Scope) -> list[str]:
        source = self.rng.choice(self.writable(scope.shared))
        others = [name for name in scope.shared if name not in (source, WEIGHT)]
        # In a branch or a loop, this makes it depend on data which tensor a name means.
        if others and self.chance(0.5 if scope.depth else 0.1):
            return [f"{self.rng.choice(others)} = {source}"]
        scope.shared.append(self.name("b"))
        return [f"{scope.shared[-1]} = {source}"]

    def rebind(self, scope: _Scope) -> list[str]:
        name = self.rng.choice([name for name in scope.tensors() if name != WEIGHT])
        return [f"{name} = {self.expression(scope)}"]

    def update(self, scope: _Scope, target: str) -> list[str]:
        # A view is never an operand by itself, since it might overlap the target.
        tensor = self.rng.choice(scope.tensors()) if self.chance(0.35) else self.expression(scope)
        term = self.number() if self.chance(0.2) else tensor
        # A sine bounds the product. The CPU's tanh is too rough to compare with NumPy's.
        factor = self.number() if self.chance(0.5) else f"ops.sin({tensor})"
        divisor = self.number() if self.chance(0.5) else f"ops.abs({tensor}) + 1.0"
        line = self.pick(
            (4, f"{target} += {term}"),
            (2, f"{target} -= {term}"),
            (2, f"{target} *= {factor}"),
            (1, f"{target} /= {divisor}"),
            (2, f"{target}.add_({term})"),
            (1, f"{target}.sub_({term})"),
            (1, f"{target}.mul_({factor})"),
            (1, f"{target}.copy_({tensor})"),
            (20 * (target == WEIGHT), f"ops.assign_add({target}, {tensor})"),
        )
        return [line]

    def write(self, scope: _Scope) -> list[str]:
        targets = self.writable(scope.tensors())
        viewed = [view.base for view in scope.views if view.base in targets]
        if WEIGHT in targets and self.chance(0.35):
            return self.update(scope, WEIGHT)
        return self.update(scope, self.rng.choice(targets + viewed * 2))

    def assign_slice(self, scope: _Scope) -> list[str]:
        index = self.rng.choice(["0", "1", ":, 1:", "1:", ":, 0"])
        value = f"{self.rng.choice(scope.tensors())}[{index}] * {self.number()}"
        operator = self.rng.choice(["=", "=", "+=", "-=", "*="])
        if operator == "*=" or self.chance(0.25):
            value = self.number()
        return [f"{self.rng.choice(scope.private)}[{index}] {operator} {value}"]

    def view(self, scope: _Scope) -> list[str]:
        matrices = [view for view in scope.views if len(view.shape) == 2]
        if matrices and self.chance(0.2):
            source = self.rng.choice(matrices)
        else:
            base = self.rng.choice(scope.shared + self.writable(scope.shared) * 2)
            source = _View(base, self.shape, base, whole=True, broadcast=False)
        name, shape = source.name, source.shape
        axis = self.rng.randrange(2)
        size = shape[axis]
        index = self.rng.randrange(size)
        length = self.rng.randint(1, size - index)

        def cut(length: int) -> Shape:
            return (*shape[:axis], length, *shape[axis + 1 :])

        call, new_shape, whole = self.pick(
            (2, (f"transpose({name}, 0, 1)", shape[::-1], False)),
            (1, (f"permute({name}, (1, 0))", shape[::-1], False)),
            (1, (f"permute({name}, (0, 1))", shape, True)),
            (2, (f"narrow({name}, {axis}, {index}, {length})", cut(length), length == size)),
            (2, (f"select({name}, {axis}, {index})", (shape[1 - axis],), False)),
            (2, (f"unsqueeze({name}, 0)", (1, *shape), True)),
            (1, (f"split({name}, 1, {axis})[{index}]", cut(1), False)),
            (1, (f"chunk({name}, {size}, {axis})[{index}]", cut(1), False)),
            (1, (f"broadcast_to({name}, {(2, *shape)})", (2, *shape), False)),
        )
        broadcast = call.startswith("broadcast_to")
        view = _View(self.name("v"), new_shape, source.base, source.whole and whole, broadcast)
        scope.views.append(view)
        return [f"{view.name} = mint.{call}"]

    def writable_views(self, scope: _Scope) -> list[_View]:
        return [
            view
            for view in scope.views
            if self.writable([view.base])
            and (view.whole or (self.writes_partial_views and not view.broadcast))
        ]

    def write_view(self, scope: _Scope) -> list[str]:
        view = self.rng.choice(self.writable_views(scope))
        if view.whole:
            return self.update(scope, view.name)
        return [f"{view.name} {self.rng.choice('+-*')}= {self.number()}"]

    def function(self) -> str:
        """Defines a function that writes its first argument, and may return it."""
        scope = _Scope(["t", "d"], depth=1)
        body = self.update(scope, "t")
        if self.chance(0.3):
            body = [f"if {self.condition(scope)}:", *_indent(body)]
        if self.chance(0.4):
            body += self.update(scope, "t")
        body.append(f"return {'t' if self.chance(0.3) else self.expression(scope)}")
        name = self.name("f")
        self.functions[name] = [f"def {name}(t, d):", *_indent(body), "", ""]
        return name

    def call(self, scope: _Scope) -> list[str]:
        defined = list(self.functions)
        function = self.rng.choice(defined) if defined and self.chance(0.6) else self.function()
        target = self.rng.choice(self.writable(scope.shared))
        call = f"{function}({target}, {self.expression(scope)})"
        if self.chance(0.4):
            return [call]
        scope.shared.append(self.name("r"))
        return [f"{scope.shared[-1]} = {call}"]

    def body(self, scope: _Scope) -> list[str]:
        lines = self.block(scope, self.rng.randint(0, 2))
        # Without this, the block might only define names that nothing reads.
        return lines + self.pick((3, self.write), (1, self.rebind))(scope)

    def branch(self, scope: _Scope) -> list[str]:
        self.control_left -= 1
        lines = [f"if {self.condition(scope)}:", *_indent(self.body(scope.nested()))]
        if self.chance(0.55):
            lines += ["else:", *_indent(self.body(scope.nested()))]
        return lines

    def loop(self, scope: _Scope) -> list[str]:
        self.control_left -= 1
        i = self.name("i")
        few = self.rng.randint(1, 3)
        # Long enough to show a cost that doubles with each trip.
        trips = self.rng.randint(6, 16) if not scope.in_loop and self.chance(0.25) else few + 1
        counted = [f"{i} = Tensor(0, int32)", f"while {i} < {trips}:"]
        measure = f"ops.abs(ops.sin({self.rng.choice(scope.tensors())})).sum()"
        by_data = [f"{i} = {measure}", f"while {i} > 1.0:"]
        head, step = self.pick(
            (2, ([f"for {i} in range({few}):"], [])),
            (1, ([f"{i} = 0", f"while {i} < {few}:"], [f"{i} += 1"])),
            (6, (counted, [f"{i} = {i} + 1"])),
            (8 * self.writes_constants, (counted, [f"{i} += 1"])),
            (1, (by_data, [f"{i} = {i} * 0.5"])),
            (1, (by_data, [f"{i} -= 1.5"])),
        )
        body = self.body(scope.nested(loop=True))
        if self.chance(0.15):
            leave = [f"if {self.condition(scope)}:", "    break"]
            body = body + leave if self.chance(0.7) else leave + body
        return head + _indent(body + step)

    def block(self, scope: _Scope, length: int) -> list[str]:
        lines = []
        for _ in range(length):
            control = self.control_left > 0 and scope.depth < MAX_DEPTH
            statement: Callable[[_Scope], list[str]] = self.pick(
                (2, self.define),
                (1.5, self.alias),
                (2, self.rebind),
                (4, self.write),
                (4 * bool(scope.private), self.assign_slice),
                (2 * self.has_views, self.view),
                (3 * bool(self.writable_views(scope)), self.write_view),
                (3 * self.has_functions, self.call),
                (5 * control, self.branch),
                (6 * control, self.loop),
            )
            lines += statement(scope)
        return lines

    def program(self) -> str:
        scope = _Scope(self.parameters + [WEIGHT] * self.has_weight)
        lines = [f"a = {self.expression(scope)}"]
        scope.shared.append("a")
        if self.has_slices:
            lines.append(f"p = {self.expression(scope)}")
            scope.private.append("p")
        if self.writes_constants and self.chance(0.6):
            lines.append(f"s = Tensor({self.data()}, float32)")
            scope.shared.append("s")
        if self.has_views:
            lines += self.view(scope)
        lines += self.block(scope, self.rng.randint(3, 6))

        names = self.rng.sample(scope.tensors(), 2) + [view.name for view in scope.views[:2]]
        results = [name if self.chance(0.4) else f"{name} * 2.0" for name in names]
        rest = [name for name in scope.tensors() if name not in names]
        results.append(" + ".join(rest) if len(rest) > 1 else self.expression(scope))
        lines.append(f"return {', '.join(results)}")

        methods = [f"def construct(self, {', '.join(self.parameters)}):", *_indent(lines)]
        if self.has_weight:
            weight = f'{WEIGHT} = Parameter(Tensor({self.data()}, float32), name="w")'
            methods[:0] = ["def __init__(self):", *_indent(["super().__init__()", weight]), ""]
        functions = itertools.chain(*self.functions.values())
        return "\n".join([*functions, "class Net(nn.Cell):", *_indent(methods), ""])


def generate(seed: int) -> Network:
    """The first program from this seed whose result is bounded and hardly depends on rounding."""
    rng = random.Random(seed)
    while True:
        writer = _Writer(rng)
        definitions = writer.program()
        # Several draws, so that long programs are not crowded out by short ones.
        for _ in range(5):
            inputs = [np.array(writer.data(), np.float32) for _ in writer.parameters]
            try:
                weights, expected = _evaluate(definitions, inputs, np.float32)
                _, precise = _evaluate(definitions, inputs, np.float64)
            except (_IllConditioned, FloatingPointError):
                continue
            if all(
                np.abs(exact).max() < MAX_MAGNITUDE
                and np.allclose(rounded, exact, rtol=5e-6, atol=5e-7)
                for rounded, exact in zip(expected.arrays(), precise.arrays(), strict=True)
            ):
                return Network(seed, IMPORTS + definitions, inputs, weights, expected)
