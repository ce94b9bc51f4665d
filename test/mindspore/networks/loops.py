"""Loops and recursion, which both export as recursive graphs."""

from mindspore import Tensor, nn

from .registry import f32, i32, network

X = f32([1, -2, 3])


@network("while_loop", *[(i32(n), X) for n in (0, 1, 5)])
class WhileLoop(nn.Cell):
    def construct(self, n: Tensor, x: Tensor) -> Tensor:
        total = x
        while n > 0:
            total = total * 2 - x / 2
            n = n - 1
        return total


@network("nested_while", *[(i32(n), i32(m), X) for n, m in [(0, 2), (2, 0), (3, 2)]])
class NestedWhile(nn.Cell):
    def construct(self, n: Tensor, m: Tensor, x: Tensor) -> Tensor:
        while n > 0:
            j = m
            while j > 0:
                x = x + j * n
                j = j - 1
            x = x / 2
            n = n - 1
        return x


@network("if_in_while", *[(i32(n),) for n in (1, 2, 7)])
class IfInWhile(nn.Cell):
    """Counts Collatz steps."""

    def construct(self, n: Tensor) -> Tensor:
        steps = n * 0
        while n != 1:
            if n % 2 == 0:
                n = n // 2
            else:
                n = n * 3 + 1
            steps = steps + 1
        return steps


@network("while_in_if", *[(f32(a), f32(b)) for a, b in [(1, 20), (3, 3), (5, 2)]])
class WhileInIf(nn.Cell):
    def construct(self, a: Tensor, b: Tensor) -> Tensor:
        if a <= b:
            while a < b:
                a = a * 2
        else:
            b = b * a
        return a - b


@network("for_loop", (X,))
class ForLoop(nn.Cell):
    """The export is unrolled."""

    def construct(self, x: Tensor) -> Tensor:
        total = x
        for i in range(4):
            total = total * x + i
        return total


@network("for_break", *[(f32(limit), X) for limit in (0, 5, 10, 100)])
class ForBreak(nn.Cell):
    def construct(self, limit: Tensor, x: Tensor) -> Tensor:
        for _ in range(3):
            x = x * 2
            if x.sum() > limit:
                break
        return x + 1


@network("break_continue", *[(i32(n), f32(limit)) for n, limit in [(0, 9), (5, 99), (9, 10)]])
class BreakContinue(nn.Cell):
    def construct(self, n: Tensor, limit: Tensor) -> tuple:
        total = limit * 0
        while n > 0:
            n = n - 1
            if n % 2 == 0:
                continue
            total = total + n
            if total > limit:
                break
        return total, n


@network("scalar_counter", (f32(3), X), (f32(0), X), (f32(50), X))
class ScalarCounter(nn.Cell):
    """The loop carries a Python integer, which is a constant at the first call.

    On reloading, MindSpore takes that constant for the multiplier at the end.
    """

    def construct(self, limit: Tensor, x: Tensor) -> Tensor:
        i = 0
        while x.sum() < limit:
            i = i + 1
            x = x + i
        return x * i


def factorial(n: Tensor) -> Tensor:
    if n <= 1:
        return n * 0 + 1
    return n * factorial(n - 1)


@network("recursion", *[(i32(n),) for n in (0, 2, 6)])
class Recursion(nn.Cell):
    def construct(self, n: Tensor) -> Tensor:
        return factorial(n)


def fibonacci(n: Tensor) -> Tensor:
    if n < 2:
        return n
    return fibonacci(n - 1) + fibonacci(n - 2)


@network("double_recursion", *[(i32(n),) for n in (0, 1, 7)], eager=True)
class DoubleRecursion(nn.Cell):
    """Two recursive calls with no order between them, which hang MindSpore's graph run time."""

    def construct(self, n: Tensor) -> Tensor:
        return fibonacci(n)


def ping(n: Tensor, x: Tensor) -> Tensor:
    if n <= 0:
        return x
    return pong(n - 1, x * 2)


def pong(n: Tensor, x: Tensor) -> Tensor:
    if n <= 0:
        return -x
    return ping(n - 1, x + 1) - x


@network("mutual_recursion", *[(i32(n), X) for n in (0, 1, 4, 5)])
class MutualRecursion(nn.Cell):
    def construct(self, n: Tensor, x: Tensor) -> Tensor:
        return ping(n, x)
