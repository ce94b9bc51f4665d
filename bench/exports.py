#!/usr/bin/env python3
"""Prints what -O gains on each exported network, in size and in MindSpore's time.

Run it with the Python that test/mindspore/run.sh installs.
"""

import argparse
import json
import re
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from harness import print_table, run

ROOT = Path(__file__).resolve().parents[1]
MODELS = ROOT / "test" / "models"
sys.path.append(str(ROOT / "test" / "mindspore"))

import judge

CALL = re.compile(r"^  \S+ = [@%]", re.MULTILINE)
RUNS = 100

Times = tuple[float, float, float]


def size_of(tool: Path, model: Path) -> tuple[int, int, int]:
    """The numbers of nodes, graphs and calls."""
    text = run([tool, model, "--emit=brief"])
    return text.count("\n  %"), text.count("\n  return "), len(CALL.findall(text))


def time_in_mindspore(model: Path, cases: list[list[Any]]) -> Times:
    """Seconds to load, to compile (the first call), and to run once more, averaged over cases."""
    ms = judge.ms
    # MindSpore cannot compile a loaded model again for other shapes.
    shapes = [[value.shape for value in case] for case in cases]
    alike = [case for case, shape in zip(cases, shapes, strict=True) if shape == shapes[0]]
    inputs = [[ms.Tensor(value) for value in case] for case in alike]
    start = time.perf_counter()
    cell = ms.nn.GraphCell(ms.load(str(model)))
    loaded = time.perf_counter()

    def call(case: list[Any]) -> float:
        before = time.perf_counter()
        # Reading the result waits for kernels that run in the background.
        judge.flatten(cell(*case))
        return time.perf_counter() - before

    compiled = call(inputs[0])
    runs = [statistics.median(call(case) for _ in range(RUNS)) for case in inputs]
    return loaded - start, compiled, statistics.mean(runs)


def best_times(models: list[Path], cases: list[list[Any]], repeats: int) -> list[Times]:
    """Takes the models in turns, each time in a new process."""
    rounds = [
        [judge.isolated(partial(time_in_mindspore, model, cases)).value for model in models]
        for _ in range(repeats)
    ]
    return [tuple(times) for times in np.min(rounds, axis=0)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="networks in test/models (default: all)")
    parser.add_argument("--bin", type=Path, default=ROOT / "build" / "bin")
    parser.add_argument("--repeats", type=int, default=3, help="default: %(default)s")
    options = parser.parse_args()
    tool = options.bin.resolve() / "anf-opt"
    manifest = json.loads((MODELS / "manifest.json").read_text())
    if unknown := set(options.names) - set(manifest):
        parser.error(f"there is no network {min(unknown)!r}")

    rows = []
    with tempfile.TemporaryDirectory(prefix="anf-bench-") as scratch:
        for name in options.names or manifest:
            entry = manifest[name]
            models = [MODELS / entry["model"], Path(scratch) / "out.mindir"]
            run([tool, "-O", models[0], "-o", models[1]])
            sizes = zip(*(size_of(tool, model) for model in models), strict=True)
            row = [name, *(f"{before} → {after}" for before, after in sizes)]
            if entry["reloads"] is True:
                cases = [[np.load(MODELS / f) for f in case["inputs"]] for case in entry["cases"]]
                times = zip(*best_times(models, cases, options.repeats), strict=True)
                row += [f"{1000 * before:.3g} → {1000 * after:.3g}" for before, after in times]
            rows.append(row + ["does not run"] * (7 - len(row)))
    header = ["network", "nodes", "graphs", "calls", "load, ms", "compile, ms", "run, ms"]
    print_table("Before and after -O", header, rows)


if __name__ == "__main__":
    main()
