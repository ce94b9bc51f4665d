#!/usr/bin/env python3
"""Counts instructions on small dumps, and fails if ten times the nodes cost over twelve times more.

Time varies from run to run, and instructions do not, so this can be a test. It needs Valgrind.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from contenders import Tools
from harness import Command, Failure, print_table, run
from prepare import ROOT
from scorecard import MAIN_JOB

MOST_GROWTH = 12
# Both are large enough for the incremental rounds of -O.
SIZES = 4500, 45000
CASES = [
    ("closures", MAIN_JOB),
    ("loops", ["-O"]),
    ("transformer", ["-O"]),
    ("random", ["-O"]),
    ("random", ["anf-diff"]),
    ("chain", ["--grad"]),
]


def count_instructions(command: Command) -> int:
    tool = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    counted = re.search(r"I +refs: +([\d,]+)", run(command, prefix=tool))
    if not counted:
        raise Failure("Valgrind printed no count")
    return int(counted[1].replace(",", ""))


def cost(tools: Tools, shape: str, work: list[str], nodes: int) -> tuple[int, int]:
    """The dump's nodes, and the instructions."""
    floats = work == ["--grad"]
    model = tools.random(nodes, seed=1) if shape == "random" else tools.dump(shape, nodes, floats)
    if work == ["anf-diff"]:
        diff = tools.anf_diff(model, tools.optimised(model, *MAIN_JOB))
        command = [*diff.command, "--max-paths=2"]
    else:
        command = [*tools.anf_opt(model, work).command, "--threads=1"]
    return tools.size(model)[1], count_instructions(command)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "build" / "bin", help="our tools")
    options = parser.parse_args()
    rows, worst = [], 0.0
    with tempfile.TemporaryDirectory(prefix="anf-growth-") as scratch:
        tools = Tools(options.bin.resolve(), Path(scratch), sys.executable)
        try:
            for shape, work in CASES:
                # What a process costs with next to no nodes would hide the growth.
                (_, fixed), (few, low), (many, high) = (
                    cost(tools, shape, work, nodes) for nodes in (20, *SIZES)
                )
                growth = 10 * ((high - fixed) / many) / ((low - fixed) / few)
                worst = max(worst, growth)
                rows.append([shape, " ".join(work), f"{low:,}", f"{high:,}", f"{growth:.1f}"])
        except (Failure, OSError) as failure:
            print(f"growth.py: {failure}", file=sys.stderr)
            return 1
    header = ["shape", "work", *[f"{nodes:,} nodes" for nodes in SIZES], "growth"]
    print_table(f"Instructions; the growth may be at most {MOST_GROWTH}", header, rows)
    return int(worst > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
