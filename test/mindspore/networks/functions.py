"""Functions as values, and cells that stay separate graphs."""

from collections.abc import Callable

from mindspore import Tensor, lazy_inline, nn, ops

from .registry import f32, i32, network, noise, seeded

Function = Callable[[Tensor], Tensor]

X = f32([1, -2, 3])
Y = f32([0.5, 4, -8])


def make_affine(scale: Tensor, shift: Tensor) -> Function:
    def affine(x: Tensor) -> Tensor:
        return x * scale - shift

    return affine


def scale_and_shift(scale: Tensor, shift: Tensor, x: Tensor) -> Tensor:
    return x * scale - shift


def repeat(function: Function, n: Tensor, x: Tensor) -> Tensor:
    while n > 0:
        x = function(x)
        n = n - 1
    return x


@network("closure", (X, Y))
class Closure(nn.Cell):
    def construct(self, x: Tensor, y: Tensor) -> tuple:
        affine = make_affine(x, y)
        return affine(x), affine(y)


@network("closure_from_branch", (f32(2), X, Y), (f32(-2), X, Y))
class ClosureFromBranch(nn.Cell):
    """Which closure gets called is known only at run time."""

    def construct(self, c: Tensor, x: Tensor, y: Tensor) -> Tensor:
        def add(value: Tensor) -> Tensor:
            return value + x

        def multiply(value: Tensor) -> Tensor:
            return value * y - c

        if c > 0:
            chosen = add
        else:
            chosen = multiply
        return chosen(chosen(y))


@network("partial", (X, Y))
class Partial(nn.Cell):
    def construct(self, x: Tensor, y: Tensor) -> Tensor:
        scaled = ops.partial(scale_and_shift, x)
        shifted = ops.partial(scaled, y)
        return shifted(x) + scaled(x, y)


@network("partial_in_branch", (f32(2), X, Y), (f32(-2), X, Y))
class PartialInBranch(nn.Cell):
    def construct(self, c: Tensor, x: Tensor, y: Tensor) -> Tensor:
        if c > 0:
            chosen = ops.partial(scale_and_shift, x, y)
        else:
            chosen = ops.partial(scale_and_shift, y, x)
        return chosen(x + c)


@network("higher_order", *[(i32(n), X, Y) for n in (0, 1, 3)])
class HigherOrder(nn.Cell):
    """One loop receives two different functions."""

    def construct(self, n: Tensor, x: Tensor, y: Tensor) -> Tensor:
        return repeat(make_affine(x, y), n, x) + repeat(ops.tanh, n, y)


@network("function_table", *[(i32(i), X, Y) for i in (0, 1)])
class FunctionTable(nn.Cell):
    """A tuple of closures, indexed by a tensor."""

    def construct(self, index: Tensor, x: Tensor, y: Tensor) -> Tensor:
        def first(value: Tensor) -> Tensor:
            return value - x

        def second(value: Tensor) -> Tensor:
            return value * y

        return (first, second)[index](x + y)


class SharedBlock(nn.Cell):
    @lazy_inline
    def __init__(self) -> None:
        super().__init__()
        self.dense = nn.Dense(4, 4)

    def construct(self, x: Tensor) -> Tensor:
        return ops.tanh(self.dense(x)) + x


@network("lazy_inline", (noise(1, 2, 4),), (noise(2, 2, 4),), eager=True)
class LazyInline(nn.Cell):
    """Three blocks with their own weights share one graph."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.SequentialCell([SharedBlock() for _ in range(3)])
        seeded(self)

    def construct(self, x: Tensor) -> Tensor:
        return self.blocks(x)


@network("lazy_inline_branch", (f32(1), noise(1, 2, 4)), (f32(-1), noise(1, 2, 4)), eager=True)
class LazyInlineBranch(nn.Cell):
    def __init__(self) -> None:
        super().__init__()
        self.first = SharedBlock()
        self.second = SharedBlock()
        seeded(self)

    def construct(self, c: Tensor, x: Tensor) -> Tensor:
        x = self.first(x)
        if c > 0:
            return self.second(x)
        return x * c
