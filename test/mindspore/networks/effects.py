"""Side effects: assigned weights, Print and random draws."""

import numpy as np
from mindspore import Tensor, nn, ops

from .registry import f32, i32, network, weight

X = f32([1, -2, 3])
# Long enough that two independent masks are never equal, and free of zeros.
RAMP = np.arange(1, 65, dtype=np.float32)


@network("assign", (X,))
class Assign(nn.Cell):
    """Reads a weight before, between and after two writes."""

    def __init__(self) -> None:
        super().__init__()
        self.state = weight("state", 10, 20, 30)

    def construct(self, x: Tensor) -> tuple:
        before = self.state * 1.5
        ops.assign(self.state, x)
        between = self.state * 2
        ops.assign_add(self.state, before)
        return before, between, self.state + x


@network("assign_in_branch", (f32(1), X), (f32(-1), X), (f32(0), X))
class AssignInBranch(nn.Cell):
    def __init__(self) -> None:
        super().__init__()
        self.up = weight("up", 10, 20, 30)
        self.down = weight("down", -1, -2, -4)

    def construct(self, c: Tensor, x: Tensor) -> Tensor:
        before = self.up + self.down
        if c > 0:
            ops.assign(self.up, self.up + x)
        elif c < 0:
            ops.assign(self.down, self.up * x)
        return before + self.up * self.down


@network("assign_in_loop", *[(i32(n), X) for n in (0, 1, 4)])
class AssignInLoop(nn.Cell):
    def __init__(self) -> None:
        super().__init__()
        self.total = weight("total", 10, 20, 30)

    def construct(self, n: Tensor, x: Tensor) -> Tensor:
        while n > 0:
            ops.assign_add(self.total, x)
            x = x + self.total / 2
            n = n - 1
        return x - self.total


@network("print", (X,))
class Print(nn.Cell):
    def construct(self, x: Tensor) -> Tensor:
        print("before", x)
        x = x * 2
        print("after", x)
        return x + 1


@network("print_in_branch", (f32(1), X), (f32(-1), X))
class PrintInBranch(nn.Cell):
    """One arm takes the IO monad and the other the memory monad."""

    def __init__(self) -> None:
        super().__init__()
        self.last = weight("last", 0, 0, 0)

    def construct(self, c: Tensor, x: Tensor) -> Tensor:
        print("start")
        if c > 0:
            print("positive", x)
            x = x + c
        else:
            ops.assign(self.last, x)
        print("end", x)
        return x * 2


@network("print_in_loop", (i32(0), X), (i32(3), X))
class PrintInLoop(nn.Cell):
    def construct(self, n: Tensor, x: Tensor) -> Tensor:
        while n > 0:
            print("step", n)
            x = x * 2
            n = n - 1
        return x


@network("dropout", (RAMP,), deterministic=False)
class Dropout(nn.Cell):
    """Two draws from one input: merging them would make the results equal."""

    def __init__(self) -> None:
        super().__init__()
        self.first = ops.Dropout(0.5, Seed0=1, Seed1=2)
        self.second = ops.Dropout(0.5, Seed0=3, Seed1=4)

    def construct(self, x: Tensor) -> tuple:
        return self.first(x)[0], self.second(x)[0]


@network("dropout_in_branch", (f32(1), RAMP), (f32(-1), RAMP), deterministic=False)
class DropoutInBranch(nn.Cell):
    def __init__(self) -> None:
        super().__init__()
        self.dropout = ops.Dropout(0.5, Seed0=5, Seed1=6)

    def construct(self, c: Tensor, x: Tensor) -> Tensor:
        if c > 0:
            x = self.dropout(x)[0]
        return x + c


@network("dropout_in_loop", (i32(0), RAMP), (i32(3), RAMP), deterministic=False)
class DropoutInLoop(nn.Cell):
    """One node draws on each trip: a copy of it would repeat the first draw."""

    def __init__(self) -> None:
        super().__init__()
        self.dropout = ops.Dropout(0.5, Seed0=7, Seed1=8)

    def construct(self, n: Tensor, x: Tensor) -> Tensor:
        total = x
        while n > 0:
            total = total + self.dropout(x)[0]
            n = n - 1
        return total
