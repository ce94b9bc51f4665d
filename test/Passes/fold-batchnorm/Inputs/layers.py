"""Writes a model for each kind of layer, with a BatchNorm, or a scale and a shift, after it."""

import math
import random
import sys
from pathlib import Path

IMAGE, VOLUME = (2, 4, 3, 3), (1, 4, 3, 3, 3)
# The input, the filter, the layer and what follows it, and the rank of the result. Each has 6
# channels.
LAYERS = {
    "grouped": (IMAGE, (6, 2, 2, 2), "Conv2D(%x, %w) {group = 2}", 4),
    "volume": (VOLUME, (6, 4, 2, 2, 2), "Conv3D(%x, %w)", 5),
    "transposed": (IMAGE, (4, 3, 1, 1), "Conv2DTranspose(%x, %w, (2, 6, 3, 3)) {group = 2}", 4),
    "transposed-volume": (VOLUME, (4, 6, 2, 2, 2), "Conv3DTranspose(%x, %w)", 5),
    "mint-line": ((2, 4, 5), (6, 4, 2), "Conv1DExt(%x, %w, none, (1,), (0,), (1,), 1)", 3),
    "mint-image": (IMAGE, (6, 4, 2, 2), "Conv2DExt(%x, %w, %b, (1, 1), (0, 0), (1, 1), 1)", 4),
    "mint-transposed": (
        IMAGE,
        (4, 3, 2, 2),
        "ConvTranspose2D(%x, %w, %b, (1, 1), (0, 0), (0, 0), 2, (1, 1))",
        4,
    ),
    "product": ((3, 6), (6, 6), "BiasAdd(MatMul(%x, %w, false, false), %b, 0)", 2),
    "turned-product": ((3, 6), (6, 6), "MatMul(%x, %w, false, true)", 2),
    "dense": ((2, 6, 6), (6, 6), "Transpose(Dense(%x, %w, %b), (0, 2, 1))", 3),
    "batched": ((2, 6, 4), (2, 4, 6), "Transpose(MatMulExt(%x, %w), (0, 2, 1))", 3),
    "line": (
        (2, 4, 5),
        (6, 4, 2),
        "Squeeze(Conv2D(ExpandDims(%x, 2), ExpandDims(%w, 2)), (2,))",
        3,
    ),
    "heads": ((2, 4), (12, 4), "Reshape(MatMul(%x, %w, false, true), (2, 6, 2))", 3),
    "half": (IMAGE, (6, 4, 1, 1), "Cast(Conv2D(Cast(%x, 42), Cast(%w, 42)), 43)", 4),
}


def dims(shape):
    return f"f32[{','.join(map(str, shape))}]"


def numbers(shape):
    return ", ".join(f"{random.uniform(0.5, 2):.2f}" for _ in range(math.prod(shape)))


random.seed(0)
for name, (image, taps, layer, rank) in LAYERS.items():
    column = (6, *[1] * (rank - 2))
    weights = {"w": taps, "k": column, "t": column} | dict.fromkeys("bghmv", (6,))
    lines = [f"weight %{key}: {dims(s)} = [{numbers(s)}]" for key, s in weights.items()]
    tails = {
        "norm": "TupleGetItem(BatchNormExt(%y, %g, %h, %m, %v, false, 0.1, 0.01), 0)",
        "scale": "Muls(Sub(%t, RealDiv(Mul(%k, %y), f32(3))), 2)",
    }
    for kind, tail in tails.items():
        body = "\n".join([*lines, f"%y = {layer}", f"return {tail}"])
        Path(sys.argv[1], f"{name}.{kind}.anf").write_text(
            f"graph @main(%x: {dims(image)}) {{\n{body}\n}}\n"
        )
