"""Conditionals: Switch and switch_layer."""

from mindspore import Tensor, nn, ops

from .registry import f32, i32, network, noise, seeded

X = f32([1, -2, 3])
Y = f32([0.5, 4, -8])


@network("if_else", (f32(1), X, Y), (f32(-1), X, Y))
class IfElse(nn.Cell):
    """Each arm reads a different input, so the arms bind different arguments."""

    def construct(self, c: Tensor, x: Tensor, y: Tensor) -> Tensor:
        if c > 0:
            result = x * 2
        else:
            result = y - 1
        return result + c


@network(
    "nested_if", *[(f32(a), f32(b), X) for a, b in [(2, 3), (3, 2), (-1, -1), (-1, 5), (-1, -5)]]
)
class NestedIf(nn.Cell):
    def construct(self, a: Tensor, b: Tensor, x: Tensor) -> Tensor:
        if a > 0:
            if b > a:
                x = x + b
            else:
                x = x - a
            x = x * 3
        elif a == b:
            x = -x
        elif b > 0:
            x = x * b
        else:
            x = x / b
        return x - b


@network("early_return", (f32(-1), X), (f32(9), X), (f32(1), X))
class EarlyReturn(nn.Cell):
    def construct(self, a: Tensor, x: Tensor) -> Tensor:
        if a < 0:
            return x
        x = x * a
        if x.sum() > 10:
            return x - a
        return x * x


@network("if_chain", *[(f32(a), X) for a in (0, 1.5, 2.5, 3.5, 4.5)])
class IfChain(nn.Cell):
    """Copying what follows each `if` into both of its arms would grow exponentially."""

    def construct(self, a: Tensor, x: Tensor) -> Tensor:
        for limit in range(1, 5):
            if a > limit:
                x = x * 2 + limit
            else:
                x = x - a
        return x


@network("short_circuit", *[(f32(a), f32(b), X) for a, b in [(1, 1), (1, -1), (-1, 1), (-1, -9)]])
class ShortCircuit(nn.Cell):
    """The result of one Switch is the condition of the next."""

    def construct(self, a: Tensor, b: Tensor, x: Tensor) -> Tensor:
        if (a > 0 and b > 0) or b < -5:
            return x + a
        return x * b - 1


@network("tuple_result", (X, Y))
class TupleResult(nn.Cell):
    """The result nests, and holds an input and a repeated value."""

    def construct(self, x: Tensor, y: Tensor) -> tuple:
        total = x + y
        return total, (x - y, (x, total)), x < y


@network("tuple_branches", (f32(1), X, Y), (f32(-1), X, Y))
class TupleBranches(nn.Cell):
    def construct(self, c: Tensor, x: Tensor, y: Tensor) -> tuple:
        if c > 0:
            pair = (x + y, (x, y * 2))
        else:
            pair = (x * y, (y, x - 1))
        return pair[1], pair[0] - pair[1][0]


@network("switch_layer", *[(i32(i), X) for i in (0, 1, 2, -1)])
class SwitchLayer(nn.Cell):
    def __init__(self) -> None:
        super().__init__()
        self.choices = nn.CellList([nn.ReLU(), nn.Tanh(), nn.Sigmoid()])

    def construct(self, index: Tensor, x: Tensor) -> Tensor:
        return self.choices[index](x) + x


@network("switch_layer_weights", *[(i32(i), noise(1, 2, 4)) for i in (0, 1, 2)])
class SwitchLayerWeights(nn.Cell):
    """Each arm has weights of its own."""

    def __init__(self) -> None:
        super().__init__()
        self.experts = nn.CellList(
            [nn.Dense(4, 3), nn.Dense(4, 3, has_bias=False), nn.Dense(4, 3, activation="relu")]
        )
        seeded(self)

    def construct(self, index: Tensor, x: Tensor) -> Tensor:
        return ops.tanh(self.experts[index](x))
