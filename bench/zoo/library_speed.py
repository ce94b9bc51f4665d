#!/usr/bin/env python3
"""Gives the speed of anf-run's convolutions and matrix products as a share of oneDNN's own.

oneDNN gets each node's sizes at its best: warm, prepared ahead, and for a convolution in the layouts
that it prefers. anf-run's time is that of a whole first run. This needs oneDNN 2.
"""

import ctypes
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from ctypes import byref, c_char, c_float, c_int, c_int64, c_void_p
from functools import cache
from math import prod
from pathlib import Path

import numpy as np

import checks
import export_zoo
import judge

DNNL = ctypes.CDLL("libdnnl.so.2")
DNNL.dnnl_primitive_desc_query_md.restype = c_void_p
# From dnnl_types.h.
CPU, IN_ORDER, F32, ANY_LAYOUT, INFERENCE, DIRECT, ALLOCATE = 1, 1, 3, 1, 96, 1, c_void_p(-1)
ROLES_AND_QUERIES = [(1, 129), (33, 131), (17, 133)]
Shape = tuple[int, ...]


class Argument(ctypes.Structure):
    _fields_ = [("role", c_int), ("memory", c_void_p)]


def call(function: str, *args: object) -> None:
    if status := getattr(DNNL, f"dnnl_{function}")(*args):
        raise RuntimeError(f"dnnl_{function} failed with {status}")


def create(kind: str, *args: object) -> c_void_p:
    handle = c_void_p()
    call(f"{kind}_create", byref(handle), *args)
    return handle


def best_seconds(work: Callable[[], None]) -> float:
    times = []
    for _ in range(8):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def dims(*sizes: int) -> object:
    return (c_int64 * 12)(*sizes)


@cache
def convolution(image: Shape, taps: Shape, result: Shape) -> float:
    """Of one group, with no dilation."""
    layouts = [ctypes.create_string_buffer(4096) for _ in range(3)]
    for layout, shape in zip(layouts, (image, taps, result)):
        call("memory_desc_init_by_tag", layout, 4, dims(*shape), F32, ANY_LAYOUT)
    stride = round(image[2] / result[2])
    pad = max((result[2] - 1) * stride + taps[2] - image[2], 0)
    steps = dims(stride, stride), dims(pad // 2, pad // 2), dims(pad - pad // 2, pad - pad // 2)
    wanted = ctypes.create_string_buffer(16384)
    tensors = *layouts[:2], None, layouts[2]
    call("convolution_forward_desc_init", wanted, INFERENCE, DIRECT, *tensors, *steps)
    engine = create("engine", CPU, ctypes.c_size_t(0))
    chosen = create("primitive_desc", wanted, None, engine, None)
    arguments = (Argument * 3)()
    for index, (role, query) in enumerate(ROLES_AND_QUERIES):
        layout_chosen = c_void_p(DNNL.dnnl_primitive_desc_query_md(chosen, query, 0))
        arguments[index] = Argument(role, create("memory", layout_chosen, engine, ALLOCATE))
    primitive, stream = create("primitive", chosen), create("stream", engine, IN_ORDER)
    return best_seconds(lambda: call("primitive_execute", primitive, stream, 3, arguments))


@cache
def product(left: Shape, right: Shape, result: Shape) -> float:
    rows, columns, depth = map(c_int64, (result[-2], result[-1], left[-1]))
    arrays = [np.ones(shape[-2:], np.float32) for shape in (left, right, result)]
    a, b, c = (c_void_p(array.ctypes.data) for array in arrays)
    plain, one, zero = c_char(b"N"), c_float(1), c_float(0)
    args = plain, plain, rows, columns, depth, one, a, depth, b, columns, zero, c, columns
    return prod(result[:-2]) * best_seconds(lambda: call("sgemm", *args))


TIMERS = {"Conv2D": convolution, "MatMul": product, "MatMulExt": product}


def library_seconds(tools: Path, model: Path) -> dict[str, float]:
    text = checks.tool(tools, "anf-opt", model, "--emit=brief").stdout
    typed = re.findall(r"(%\S+?)(?: = \w+\(.* )?: f32\[([\d,]+)\]", text)
    shapes = {name: tuple(map(int, sizes.split(","))) for name, sizes in typed}
    totals: dict[str, float] = defaultdict(float)
    for result, name, left, right in re.findall(r"(%\S+) = (\w+)\((%[^,\s]+), (%[^,)]+)", text):
        if name in TIMERS:
            totals[name] += TIMERS[name](shapes[left], shapes[right], shapes[result])
    return totals


def main() -> int:
    tools = judge.tools_folder()
    print("| Model | Kernel | anf-run, ms | Share of oneDNN's speed |\n|---|---|---|---|")
    for name in ("resnet50", "gpt2"):
        folder = export_zoo.export(name, export_zoo.CACHE)
        runs = []
        for _ in range(5):
            report = checks.run(tools, folder / "model.mindir", folder, "--profile").stderr
            runs.append({row.split()[-1]: row.split()[0] for row in report.splitlines()})
        for kernel, theirs in library_seconds(tools, folder / "model.mindir").items():
            ours = min(float(run[kernel]) for run in runs)
            print(f"| {name} | {kernel} | {ours:.1f} | {1000 * theirs / ours:.2f} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
