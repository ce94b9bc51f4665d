#!/usr/bin/env python3
"""Times single layers in MindSpore, as exported and in other forms: the facts behind --tune.

Most are compared with what `--tune=target=cpu,slow-convolutions` makes of them. The rest are
rewrites that were tried, and left out.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test" / "mindspore"))

import mindspore as ms

import judge


@dataclass
class Trial:
    name: str
    # Those of %x, %y, %z and %w.
    shapes: list[list[int]]
    layer: str
    other: str | None = None


def convolution(outputs: int, size: int, stride: int = 1, groups: int = 1) -> str:
    return (
        f"Conv2D(%x, %y) {{out_channel = {outputs}, kernel_size = ({size}, {size}), mode = 1, "
        f'stride = (1, 1, {stride}, {stride}), dilation = (1, 1, 1, 1), format = "NCHW", '
        f'pad_mode = "pad", pad = {(size // 2,) * 4}, group = {groups}}}'
    )


def kept() -> Iterator[Trial]:
    for batch, inputs, side, outputs, size, stride in [
        (1, 3, 224, 64, 7, 2),
        (1, 64, 128, 64, 3, 1),
        (1, 64, 56, 64, 3, 1),
        (1, 128, 28, 128, 3, 1),
        (1, 256, 14, 256, 3, 1),
        (1, 512, 7, 512, 3, 1),
        (1, 512, 28, 1024, 1, 2),
        (4, 64, 56, 64, 3, 1),
        (4, 256, 14, 256, 3, 1),
    ]:
        shapes = [[batch, inputs, side, side], [outputs, inputs, size, size]]
        name = f"Conv2D {size}x{size}/{stride} to {outputs}"
        yield Trial(name, shapes, convolution(outputs, size, stride))
    rows = [[1, 3136, 384]]
    yield Trial("GeLU", rows, "GeLU(%x)")
    yield Trial("Neg", rows, "Neg(%x)")
    yield Trial("Pow", rows, "Pow(%x, f32(2))")
    yield Trial("ReduceMean", [[1, 96, 56, 56]], "ReduceMean(%x, (2, 3), true)")
    yield Trial("MeanExt", rows, "MeanExt(%x, (-1,), true, none)")
    cut = "StridedSlice(%x, (0, 0, 192), (1, 3136, 0), (1, 1, 1), 3, 7, 0, 0, 0)"
    yield Trial("StridedSlice", rows, cut)
    yield Trial("Dense", [[1, 3136, 96], [384, 96], [384]], "Dense(%x, %y, %z)")


def left_out() -> Iterator[Trial]:
    corners = [(0, 0, row, column) for row in range(3) for column in range(3)]
    slices = ", ".join(f"Slice(%padded, {corner}, (1, 128, 28, 28))" for corner in corners)
    yield Trial(
        "Conv2D by slices",
        [[1, 128, 28, 28], [128, 128, 3, 3]],
        convolution(128, 3),
        "%padded = Pad(%x) {paddings = ((0, 0), (0, 0), (1, 1), (1, 1))}; return MatMul("
        f"Reshape(%y, (128, -1)), Reshape(Concat(MakeTuple({slices}), 1), (-1, 784)), false, false)",
    )
    yield Trial(
        "Depthwise Conv2D as a product",
        [[1, 144, 56, 56], [144, 1, 3, 3]],
        convolution(144, 3, groups=144),
        "return BatchMatMul(Reshape(%y, (144, 1, 9)), Reshape(Im2Col(%x) {ksizes = (3, 3), "
        "strides = (1, 1), dilations = (1, 1), pads = (1, 1)}, (144, 9, -1)), false, false)",
    )
    product = "MatMul(%x, %y, false, true)"
    yield Trial(
        "Weight transposed ahead of time",
        [[128, 768], [3072, 768], [768, 3072]],
        product,
        "return MatMul(%x, %z, false, false)",
    )
    halves = "TupleGetItem(%both, 0), TupleGetItem(%both, 1)"
    yield Trial(
        "Sibling products merged",
        [[196, 384], [384, 384], [768, 384], [384, 384]],
        f"Add({product}, MatMul(%x, %w, false, true))",
        f"%both = Split(MatMul(%x, %z, false, true), 1, 2); return Add({halves})",
    )
    yield Trial(
        "Parallel convolutions merged",
        [[1, 128, 28, 28], [128, 128, 3, 3], [256, 128, 3, 3], [128, 128, 3, 3]],
        f"Add({convolution(128, 3)}, {convolution(128, 3).replace('%y', '%w')})",
        f"%both = Split({convolution(256, 3).replace('%y', '%z')}, 1, 2); return Add({halves})",
    )


def time_alternately(trial: Trial, models: list[Path]) -> list[float]:
    random = np.random.default_rng(0)
    inputs = [ms.Tensor(random.random(shape, np.float32)) for shape in trial.shapes]
    cells = [ms.nn.GraphCell(ms.load(str(model))) for model in models]
    times: list[list[float]] = [[] for _ in cells]
    end = time.perf_counter() + 1.5
    while len(times[0]) < 4 or time.perf_counter() < end:
        for cell, taken in zip(cells, times):
            start = time.perf_counter()
            cell(*inputs)
            ms.runtime.synchronize()
            taken.append(time.perf_counter() - start)
    # The first call compiles.
    return [statistics.median(taken[1:]) for taken in times]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=judge.tools_folder())
    tool = str(parser.parse_args().bin / "anf-opt")
    print("| Layer | Input | As exported, ms | Times as fast |\n|---|---|---|---|")
    for trial in [*kept(), *left_out()]:
        inputs = ", ".join(f"%{name}: f32{shape}" for name, shape in zip("xyzw", trial.shapes))
        tuning = [] if trial.other else ["--tune=target=cpu,slow-convolutions", "-O"]
        forms = [(f"return {trial.layer}", []), (trial.other or f"return {trial.layer}", tuning)]
        with tempfile.TemporaryDirectory() as scratch:
            models = [Path(scratch, f"{index}.mindir") for index in range(len(forms))]
            for model, (body, flags) in zip(models, forms):
                command = [tool, "--infer-shapes", *flags, "-o", str(model)]
                text = f"graph @main({inputs}) {{ {body} }}"
                subprocess.run(command, input=text, text=True, check=True)
            before, after = judge.isolated(partial(time_alternately, trial, models)).value
        row = [trial.name, str(trial.shapes[0]), f"{1000 * before:.1f}", f"{before / after:.2f}"]
        print(f"| {' | '.join(row)} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
