"""Writes random chains of the operators that the rules and the folds are about.

Usage: chains.py FOLDER COUNT [FIRST_SEED]
"""

import math
import random
import sys
from pathlib import Path


def tensor(shape):
    numbers = (
        f"{random.choice([-1, 1]) * random.uniform(0.5, 1.5):.2f}" for _ in range(math.prod(shape))
    )
    return f"f32{list(shape)}({', '.join(numbers)})" if shape else f"f32({next(numbers)})"


def transpose(x, shape):
    order = random.sample(range(len(shape)), len(shape))
    return f"Transpose({x}, {tuple(order)})", [shape[axis] for axis in order]


def reshape(x, shape):
    left, sizes = math.prod(shape), []
    for _ in range(random.randrange(4)):
        sizes.append(random.choice([size for size in range(1, 7) if left % size == 0]))
        left //= sizes[-1]
    return f"Reshape({x}, {(*sizes, random.choice([left, -1]))})", [*sizes, left]


def expand(x, shape):
    axis = random.randrange(len(shape) + 1)
    return f"ExpandDims({x}, {axis})", [*shape[:axis], 1, *shape[axis:]]


def unary(x, shape):
    form = random.choice(
        ["Tanh({})", "Neg({})", "GeLU({})", "Cast(Cast({}, 44), 43)", "Muls({}, 0.5)"]
    )
    return form.format(x), shape


def binary(x, shape):
    sizes = [
        size if random.random() < 0.4 else 1 for size in shape[random.randrange(len(shape) + 1) :]
    ]
    name = random.choice(["Add", "Sub", "Mul", "RealDiv"])
    if name != "RealDiv" and random.random() < 0.3:
        return f"{name}({random.choice([tensor(sizes), f'Sin({x})'])}, {x})", shape
    return f"{name}({x}, {tensor(sizes)})", shape


def dense(x, shape):
    width = random.randrange(1, 5)
    product = f"MatMul(Reshape({x}, (-1, {shape[-1]})), {tensor([width, shape[-1]])}, false, true)"
    sizes = [*shape[:-1], width]
    return f"Reshape(BiasAdd({product}, {tensor([width])}, 0), {tuple(sizes)})", sizes


def gram(x, shape):
    if len(shape) < 2 or shape[-2] > 6:
        return unary(x, shape)
    order = (*range(len(shape) - 2), -1, -2)
    return f"MatMulExt({x}, Transpose({x}, {order}))", [*shape[:-1], shape[-2]]


def convolve(x, shape):
    if len(shape) != 4:
        return expand(x, shape)
    padded = f"Pad({x}) {{paddings = ((0, 0), (0, 0), (1, 0), (1, 1))}}"
    return f"Conv2D({padded}, {tensor([2, shape[1], 2, 3])})", [shape[0], 2, *shape[2:]]


def norm(x, shape):
    if len(shape) < 2:
        return expand(x, shape)
    statistics = f"{', '.join(tensor(shape[1:2]) for _ in range(3))}, f32[{shape[1]}](2)"
    return f"TupleGetItem(BatchNormExt({x}, {statistics}, false, 0.1, 0.01), 0)", shape


def roll(x, shape):
    axis = random.randrange(len(shape))

    def part(start, end):
        ends = (*shape[:axis], end)
        return f"StridedSlice({x}, {(0,) * axis + (start,)}, {ends}, {(1,) * (axis + 1)}, 0, 0, 0, 0, 0)"

    cut = random.randrange(shape[axis])
    return f"Concat(MakeTuple({part(cut, shape[axis])}, {part(0, cut)}), {axis})", shape


def half(x, shape):
    if shape[-1] % 2:
        return unary(x, shape)
    return f"TupleGetItem(Split({x}, -1, 2), {random.randrange(2)})", [*shape[:-1], shape[-1] // 2]


STEPS = [transpose, transpose, reshape, expand, unary, binary, binary, dense, dense]
STEPS += [gram, convolve, norm, roll, half]

first = int(sys.argv[3]) if len(sys.argv) > 3 else 0
for seed in range(first, first + int(sys.argv[2])):
    random.seed(seed)
    shape = [random.randrange(1, 5) for _ in range(random.randrange(2, 5))]
    lines = [f"graph @main(%v0: f32{shape}) {{"]
    for index in range(random.randrange(3, 10)):
        step = reshape if len(shape) > 4 else random.choice(STEPS)
        text, shape = step(f"%v{index}", shape)
        lines.append(f"  %v{index + 1} = {text}")
    Path(sys.argv[1], f"{seed}.anf").write_text(
        "\n".join([*lines, f"  return %v{index + 1}", "}\n"])
    )
