"""Shapes that are known only at run time."""

from mindspore import Tensor, nn, ops

from .registry import f32, i32, network, noise, seeded


@network("dynamic_batch", (noise(1, 1, 2, 3),), (noise(2, 5, 2, 3),), shapes=[(None, 2, 3)])
class DynamicBatch(nn.Cell):
    """Computes with the batch size."""

    def __init__(self) -> None:
        super().__init__()
        self.dense = nn.Dense(3, 4)
        seeded(self)

    def construct(self, x: Tensor) -> Tensor:
        batch, rows, columns = x.shape
        y = self.dense(x.reshape(batch * rows, columns))
        return y.reshape(batch, rows * 4) / (batch + 1)


@network("dynamic_branch", (noise(1, 1, 3),), (noise(2, 4, 3),), shapes=[(None, 3)])
class DynamicBranch(nn.Cell):
    """The condition is a scalar, not a tensor, and the arms' results differ in shape."""

    def construct(self, x: Tensor) -> Tensor:
        rows = x.shape[0]
        if rows > 2:
            return x * rows
        return ops.concat((x, -x))


@network(
    "dynamic_loop",
    (i32(0), f32([1, 2])),
    (i32(2), f32([1, 2, 3])),
    shapes=[(), (None,)],
    eager=True,
)
class DynamicLoop(nn.Cell):
    """The carried value grows on each trip."""

    def construct(self, n: Tensor, x: Tensor) -> Tensor:
        while n > 0:
            x = ops.concat((x, x + 1))
            n = n - 1
        return x
