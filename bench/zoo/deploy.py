#!/usr/bin/env python3
"""Times the zoo in MindSpore, as exported and after each kind of --deploy, in alternating runs."""

import re
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import mindspore as ms
import numpy as np

import checks
import export_zoo
import judge

# What there was for deployment before --deploy, with the -O of that time.
FOUR_FLAGS = (
    "--passes=freeze-weights,fold-batchnorm,fixpoint(inline-partials{keep-partial-arms},inline,"
    "simplify-tuples,fold,cse,flatten-switch{select-once},specialize,simplify-monads,dead-args,"
    "merge-graphs,lift-closures,dce),strip-unused-weights"
)
KINDS = ["--deploy", "--deploy=target=cpu"]
COLUMNS = [
    "Model",
    "Exported, ms",
    "Noise",
    *(f"`{kind}`" for kind in KINDS),
    "Error",
    "Nodes",
    "Four flags",
    "`--deploy`",
    "File",
]


def count_nodes(tools: Path, model: Path, *flags: str) -> int:
    summary = checks.tool(tools, "anf-opt", model, *flags, "--summary", "--disable-output").stderr
    row = re.findall(r"^(.*) nodes$", summary, re.MULTILINE)[0].replace(",", "").split()
    return int(row[1 if flags else 0])


def time_alternately(
    models: list[Path], folder: Path, seconds: float
) -> tuple[list[list[float]], float]:
    """Each model's times, and the largest error of a first call, against the largest element."""
    inputs = [ms.Tensor(np.load(path)) for path in export_zoo.inputs_of(folder)]
    cells = [ms.nn.GraphCell(ms.load(str(model))) for model in models]
    error = np.max([checks.distance(judge.flatten(cell(*inputs)), folder) for cell in cells])
    times: list[list[float]] = [[] for _ in cells]
    end = time.perf_counter() + seconds
    while len(times[0]) < 3 or time.perf_counter() < end:
        for cell, taken in zip(cells, times):
            start = time.perf_counter()
            judge.flatten(cell(*inputs))
            taken.append(time.perf_counter() - start)
    return times, float(error)


def measure(
    tools: Path, folder: Path, scratch: Path, seconds: float
) -> tuple[list[str], list[float]]:
    model = folder / "model.mindir"
    outputs = [scratch / f"{index}.mindir" for index in range(len(KINDS))]
    for kind, output in zip(KINDS, outputs):
        checks.tool(tools, "anf-opt", model, kind, "--verify-runnable", "-o", output)
    # The export runs twice, and the ratio between those two is the noise.
    work = partial(time_alternately, [model, model, *outputs], folder, seconds)
    times, error = judge.isolated(work, export_zoo.MOST_SECONDS).value
    gains = [statistics.median(a / b for a, b in zip(times[0], other)) for other in times[1:]]
    row = [
        folder.name,
        f"{1000 * statistics.median(times[0]):.0f}",
        *(f"{gain:.2f}" for gain in gains),
        f"{error:.0e}",
        str(count_nodes(tools, model)),
        str(count_nodes(tools, model, FOUR_FLAGS)),
        str(count_nodes(tools, outputs[0])),
        f"{max(output.stat().st_size for output in outputs) / model.stat().st_size:.3f}",
    ]
    return row, gains


def main() -> int:
    parser = export_zoo.parser_for(__doc__)
    parser.add_argument("--bin", type=Path, default=judge.tools_folder())
    parser.add_argument("--seconds", type=float, default=15, help="of runs, for each model")
    options = parser.parse_args()
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    all_gains = []
    for name in export_zoo.chosen_models(parser, options):
        folder = export_zoo.export(name, options.cache, options.small)
        with tempfile.TemporaryDirectory() as scratch:
            row, gains = measure(options.bin, folder, Path(scratch), options.seconds)
        all_gains.append(gains)
        print(f"| {' | '.join(row)} |", flush=True)
    means = [f"{statistics.geometric_mean(gains):.2f}" for gains in zip(*all_gains)]
    print(f"| Geometric mean | | {' | '.join(means)} | | | | | |")
    return 0


if __name__ == "__main__":
    sys.exit(main())
