#!/usr/bin/env python3
"""Times a pass in Python against onnxscript's rewriter, and `import anf` against MindSpore's.

Each side loads a chain of operators, visits every node, turns each Mul(x, x), which is one node in
ten, into another operator, and saves the result. It needs anf-opt, onnxscript and mindspore.
"""

import argparse
import collections
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import onnx_ir
from onnxscript import rewriter

import anf

# MindSpore and ONNX have the same names for these.
CYCLE = ["Neg", "Abs", "Tanh", "Sigmoid", "Exp", "Log", "Sin", "Cos", "Sqrt", "Mul"]


def write_inputs(folder: Path, nodes: int) -> None:
    model, protos = anf.Model(), []
    with model.edit() as rw:
        value: anf.Value = rw.add_parameter(model.main, anf.Type.tensor("float32", [4]))
        for index in range(nodes):
            name = CYCLE[index % len(CYCLE)]
            count = 2 if name == "Mul" else 1
            value = rw.op(name, *[value] * count)
            protos.append(onnx.helper.make_node(name, [f"v{index}"] * count, [f"v{index + 1}"]))
        rw.set_output(model.main, value)
    model.save(folder / "in.mindir")
    first, last = (
        onnx.helper.make_tensor_value_info(f"v{index}", onnx.TensorProto.FLOAT, [4])
        for index in (0, nodes)
    )
    graph = onnx.helper.make_graph(protos, "chain", [first], [last])
    onnx.save(onnx.helper.make_model(graph), folder / "in.onnx")


@anf.pattern("Mul")
def replace_square(node: anf.Node, rw: anf.Rewriter) -> anf.Node | None:
    a, b = node.inputs
    return rw.op("Erf", a) if a == b else None


def with_anf(folder: Path) -> tuple[int, int]:
    model = anf.load(folder / "in.mindir")
    visited = collections.Counter(node.op for node in model.nodes())
    model.optimize(replace_square).save(folder / "out.mindir")
    return visited.total(), model.report.rewrites


def with_onnxscript(folder: Path) -> tuple[int, int]:
    def square(op: Any, x: Any) -> Any:
        return op.Mul(x, x)

    def replacement(op: Any, x: Any) -> Any:
        return op.Erf(x)

    model = onnx_ir.load(folder / "in.onnx")
    visited = collections.Counter(node.op_type for node in model.graph)
    rules = rewriter.pattern.RewriteRuleSet([rewriter.pattern.RewriteRule(square, replacement)])
    rewrites = rules.apply_to_model(model)
    onnx_ir.save(model, folder / "out.onnx")
    return visited.total(), rewrites


def fastest(work: Callable[[], object], expected: object, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        if result != expected:
            sys.exit(f"the work gave {result}, not {expected}")
    return min(times)


def importing(module: str) -> Callable[[], object]:
    return lambda: subprocess.call([sys.executable, "-c", f"import {module}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    expected = (args.nodes, args.nodes // len(CYCLE))
    with tempfile.TemporaryDirectory() as name:
        write_inputs(folder := Path(name), args.nodes)
        ours = fastest(lambda: with_anf(folder), expected, args.repeats)
        theirs = fastest(lambda: with_onnxscript(folder), expected, args.repeats)
    print(f"rewrite: anf {ours:.3f} s, onnxscript {theirs:.3f} s, {theirs / ours:.1f} times")
    ours, theirs = (fastest(importing(each), 0, args.repeats) for each in ("anf", "mindspore"))
    print(f"import:  anf {ours:.3f} s, mindspore {theirs:.3f} s, {theirs / ours:.1f} times")


if __name__ == "__main__":
    main()
