#!/usr/bin/env python3
"""Gives each zoo model a batch of 4, and compares it in MindSpore with an export at that batch."""

import sys
import tempfile
from pathlib import Path

import checks
import export_zoo
import judge

BATCH = 4
OPTIONS = [f"batch={BATCH}", "dynamic-batch"]
# Its input is one text.
WITHOUT_BATCH = {"decoder"}


def errors(tools: Path, folder: Path, at_batch: Path, scratch: Path) -> list[float]:
    found = []
    for option in OPTIONS:
        output = scratch / "resized.mindir"
        flags = [f"--infer-shapes={option}", "--verify-runnable"]
        checks.tool(tools, "anf-opt", folder / "model.mindir", *flags, "-o", output)
        found.append(checks.error_in_mindspore(output, at_batch))
    return found


def main() -> int:
    parser = export_zoo.parser_for(__doc__)
    parser.add_argument("--bin", type=Path, default=judge.tools_folder())
    options = parser.parse_args()
    print(f"| Model | {' | '.join(OPTIONS)} |\n|---|---|---|")
    status = 0
    for name in export_zoo.chosen_models(parser, options):
        if name in WITHOUT_BATCH:
            continue
        folder = export_zoo.export(name, options.cache, options.small)
        with tempfile.TemporaryDirectory() as scratch:
            at_batch = export_zoo.export(name, Path(scratch), options.small, BATCH)
            found = errors(options.bin, folder, at_batch, Path(scratch))
        print(f"| {name} | {' | '.join(f'{error:.0e}' for error in found)} |", flush=True)
        status |= not all(error <= 1e-4 for error in found)
    return status


if __name__ == "__main__":
    sys.exit(main())
