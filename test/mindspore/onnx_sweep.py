#!/usr/bin/env python3
"""Runs random programs in onnxruntime and in anf-run, and counts those that agree or are refused."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import onnx_judge
from outcomes import run_ours, tools_folder

TOOLS = tools_folder()
DRAW = {
    "tensor(float)": lambda random, shape: random.uniform(-2, 2, shape).astype(np.float32),
    "tensor(int32)": lambda random, shape: random.integers(-4, 5, shape, np.int32),
    "tensor(int64)": lambda random, shape: random.integers(-4, 5, shape, np.int64),
    "tensor(bool)": lambda random, shape: random.integers(0, 2, shape, np.bool_),
}
NUM_CASES = 3
KNOWN_REASONS = [
    "it is recursion, and not in tail position",
    "it reads a tensor after a write that may or may not have reached it",
]


def generate(seed: int, path: Path, prints: bool) -> None:
    command = [TOOLS / "anf-gen", "--random", f"--seed={seed}", "--no-random-ops", "--emit=text"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    # A tuple keeps the order that a Print gave.
    path.write_text(text if prints else re.sub(r"\bPrint\b", "MakeTuple", text))


def verdict(seed: int, folder: Path, flags: list[str], prints: bool = False) -> list[str]:
    """["agrees"], ["WRONG: ..."], or each kind of reason for a refusal."""
    model, converted = folder / "random.anf", folder / "random.onnx"
    generate(seed, model, prints)
    try:
        inputs = onnx_judge.load(
            onnx_judge.convert(model, converted, "--onnx-state", *flags)
        ).get_inputs()
        random = np.random.default_rng(seed)
        for _ in range(NUM_CASES):
            case = [DRAW[each.type](random, each.shape) for each in inputs]
            expected = run_ours(TOOLS, model, case, folder).results
            if found := onnx_judge.difference(model, [case], expected, folder, *flags):
                return [f"WRONG: seed {seed}: {found}"]
    except onnx_judge.Refused as refusal:
        return sorted({"refused: " + line.rpartition(": ")[2] for line in refusal.reasons})
    except Exception as error:  # noqa: BLE001  (onnx and onnxruntime have no common base)
        return [f"WRONG: seed {seed}: {error}"]
    return ["agrees"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=2000)
    parser.add_argument("--prints", action="store_true", help="keep the programs' Prints")
    parser.add_argument("--verbose", action="store_true", help="list the seeds that do not agree")
    parser.add_argument("flags", nargs="*", help="for anf-opt, after --")
    options = parser.parse_args()
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.first, options.first + options.seeds):
            found = verdict(seed, Path(folder), options.flags, options.prints)
            totals.update(found)
            if options.verbose and found != ["agrees"]:
                print(seed, *found)
            totals["refused"] += found[0].startswith("refused")
    for name, count in totals.most_common():
        print(f"{count:6} {name}")
    return any(name.startswith("WRONG") for name in totals)


if __name__ == "__main__":
    sys.exit(main())
