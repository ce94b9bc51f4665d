#!/usr/bin/env python3
"""Checks anf-run and the equivalence check on the zoo, and times them against MindSpore."""

import os
import re
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import mindspore as ms
import numpy as np

import checks
import export_zoo
import judge

REPEATS = 3
COLUMNS = [
    "Model",
    "Error",
    "Shapes lost",
    "anf-run, s",
    "MindSpore's first / it",
    "Run / MindSpore's steady",
    "Check / anf-run",
    "Mistakes caught",
]


def seconds(work: Callable[[], object], repeats: int = REPEATS) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def time_mindspore(folder: Path) -> tuple[float, float]:
    """Its load and first call, which leave out its import, and its best call after those."""
    ms.runtime.dispatch_threads_num(len(os.sched_getaffinity(0)))
    inputs = [ms.Tensor(np.load(path)) for path in export_zoo.inputs_of(folder)]
    start = time.perf_counter()
    cell = ms.nn.GraphCell(ms.load(str(folder / "model.mindir")))
    judge.flatten(cell(*inputs))
    first = time.perf_counter() - start
    return first, seconds(lambda: judge.flatten(cell(*inputs)), REPEATS if first < 4 else 1)


def measure(tools: Path, folder: Path, scratch: Path) -> list[str]:
    reports = []
    model = folder / "model.mindir"
    whole = seconds(lambda: reports.append(checks.run(tools, model, folder, "--profile")))
    run = min(float(report.stderr.splitlines()[-1].split()[0]) for report in reports) / 1000
    error = max(map(float, re.findall(r"within (\S+)", reports[0].stdout)), default=0)
    first, steady = judge.isolated(partial(time_mindspore, folder), export_zoo.MOST_SECONDS).value
    # What the check adds to the passes.
    output = Path(os.devnull)
    passes = seconds(lambda: checks.tool(tools, "anf-opt", model, *checks.FOLDING, "-o", output))
    check = seconds(partial(checks.fold, tools, folder, output)) - passes
    caught = checks.mistakes_caught(tools, folder, scratch)
    return [
        folder.name,
        f"{error:.0e}",
        str(len(checks.shapes_not_restored(tools, folder))),
        f"{whole:.2f}",
        f"{first / whole:.1f}",
        f"{run / steady:.2f}",
        f"{check / whole:.1f}",
        f"{sum(caught)} of {len(caught)}",
    ]


def main() -> int:
    parser = export_zoo.parser_for(__doc__)
    parser.add_argument("--bin", type=Path, default=judge.tools_folder())
    options = parser.parse_args()
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for name in export_zoo.chosen_models(parser, options):
        folder = export_zoo.export(name, options.cache, options.small)
        with tempfile.TemporaryDirectory() as scratch:
            print(f"| {' | '.join(measure(options.bin, folder, Path(scratch)))} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
