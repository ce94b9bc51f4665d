#!/usr/bin/env python3
"""Converts the zoo to ONNX and runs it in onnxruntime, beside MindSpore's own exporter.

It needs onnxsim and onnxslim, which are asked what more they would remove after --deploy.
"""

import math
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import mindspore as ms
import numpy as np
import onnx

import checks
import export_zoo
import judge
import onnx_judge
from network import Array

COLUMNS = [
    "Model", "MindSpore's exporter", "Nodes", "Error", "onnxruntime, ms",
    "Nodes after `--deploy`", "onnxsim removes", "onnxslim removes",
]  # fmt: skip
SIMPLIFIERS = ["onnxsim", "onnxslim"]


def inputs_of(folder: Path) -> list[Array]:
    return [np.load(path) for path in export_zoo.inputs_of(folder)]


def error_of(converted: Path, folder: Path) -> float:
    return checks.distance(
        onnx_judge.run(converted, [inputs_of(folder)]).results[0].outputs, folder
    )


def count_nodes(graph: onnx.GraphProto) -> int:
    return sum(1 + sum(count_nodes(each.g) for each in node.attribute) for node in graph.node)


def best_time(converted: Path, folder: Path) -> float:
    session = onnx_judge.load(converted, threads=2)
    feed = dict(zip([each.name for each in session.get_inputs()], inputs_of(folder)))
    times = []
    for _ in range(5):
        start = time.perf_counter()
        session.run(None, feed)
        times.append(time.perf_counter() - start)
    return min(times)


def export_with_mindspore(name: str, small: bool, path: Path) -> None:
    ms.set_seed(0)
    network = export_zoo.NETWORKS[name](small)
    ms.onnx.export(network.cell, *map(ms.Tensor, network.inputs), file_name=str(path))


def verdict_on_mindspore(name: str, small: bool, folder: Path, path: Path) -> str:
    try:
        judge.isolated(partial(export_with_mindspore, name, small, path), export_zoo.MOST_SECONDS)
    except judge.Failure:
        return "fails"
    try:
        error = judge.isolated(partial(error_of, path, folder), export_zoo.MOST_SECONDS).value
    except judge.Failure:
        return "does not run"
    return "right" if error < 1e-4 else "wrong"


def nodes_left_by(tool: str, path: Path) -> int:
    import onnxsim
    import onnxslim

    model = onnx.load(path)
    return count_nodes(
        (onnxsim.simplify(model)[0] if tool == "onnxsim" else onnxslim.slim(model)).graph
    )


def share_removed_by(tool: str, path: Path, nodes: int) -> float:
    """NaN if the tool fails."""
    try:
        left = judge.isolated(partial(nodes_left_by, tool, path), export_zoo.MOST_SECONDS).value
    except judge.Failure:
        return math.nan
    return 1 - int(left) / nodes


def errors_at_other_sizes(converted: Path, folder: Path) -> list[float]:
    """Against MindSpore, for a model whose inputs have a dynamic batch and length."""
    cases = [
        [np.resize(x, shape) for x in inputs_of(folder)] for shape in [(1, 5), (3, 17), (2, 40)]
    ]
    expected = judge.run(folder / "model.mindir", cases, export_zoo.MOST_SECONDS).results
    return [
        max(
            float(np.abs(a - b).max() / np.abs(b).max())
            for a, b in zip(ours.outputs, theirs.outputs, strict=True)
        )
        for ours, theirs in zip(onnx_judge.run(converted, cases).results, expected, strict=True)
    ]


def main() -> int:
    parser = export_zoo.parser_for(__doc__)
    options = parser.parse_args()
    print(f"| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}")
    shares, notes, worst = [], [], 0.0
    for name in export_zoo.chosen_models(parser, options):
        folder = export_zoo.export(name, options.cache, options.small)
        with tempfile.TemporaryDirectory() as scratch:
            plain, deployed = (
                onnx_judge.convert(
                    folder / "model.mindir", Path(scratch, file), "--onnx-state", *flags
                )
                for file, flags in [("plain.onnx", []), ("deployed.onnx", ["--deploy"])]
            )
            apart = partial(judge.isolated, timeout=export_zoo.MOST_SECONDS)
            error = max(apart(partial(error_of, path, folder)).value for path in (plain, deployed))
            nodes = [count_nodes(onnx.load(path).graph) for path in (plain, deployed)]
            shares.append([share_removed_by(tool, deployed, nodes[1]) for tool in SIMPLIFIERS])
            row = [
                name,
                verdict_on_mindspore(name, options.small, folder, Path(scratch, "theirs.onnx")),
                str(nodes[0]),
                f"{error:.0e}",
                f"{1000 * apart(partial(best_time, deployed, folder)).value:.0f}",
                str(nodes[1]),
                *("fails" if math.isnan(share) else f"{share:.1%}" for share in shares[-1]),
            ]
            if name == "bert":
                errors = errors_at_other_sizes(plain, folder)
                notes.append(f"bert at three other sizes: {', '.join(f'{e:.0e}' for e in errors)}")
                error = max(error, *errors)
        worst = max(worst, error)
        print(f"| {' | '.join(row)} |", flush=True)
    medians = [f"{np.nanmedian(column):.1%}" for column in zip(*shares)]
    print(f"| Median | | | | | | {' | '.join(medians)} |", "", *notes, sep="\n")
    return int(not worst < 1e-4)


if __name__ == "__main__":
    sys.exit(main())
