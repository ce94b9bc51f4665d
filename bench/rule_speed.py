#!/usr/bin/env python3
"""Times --rules with 10 rules and with 200, on a generated transformer, in alternating runs."""

import argparse
import itertools
import re
import subprocess
import sys
import tempfile
from pathlib import Path

# Each rule starts at an operator that the model is full of, so only the matcher can tell them apart.
ROOTS = [
    "Add(%a, {})",
    "Mul(%a, {})",
    "MatMul(%a, {}, ...)",
    "Reshape({}, ...)",
    "Transpose({}, ...)",
]
INNER = ["Neg", "Abs", "Exp", "Log", "Sin", "Cos", "Tanh", "Floor"]


def rules(count: int) -> str:
    shapes = itertools.product(itertools.product(INNER, INNER), ROOTS)
    return "".join(
        f"rule r{index} {{ {root.format(f'{outer}({inner}(%x))')} => %x }}\n"
        for index, ((inner, outer), root) in enumerate(itertools.islice(shapes, count))
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[1] / "build" / "bin")
    parser.add_argument("--nodes", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        model, file = Path(scratch, "model.mindir"), Path(scratch, "some.rules")
        generate = ["--shape=transformer", f"--nodes={options.nodes}", "-o", str(model)]
        subprocess.run([options.bin / "anf-gen", *generate], check=True)
        times: dict[int, list[float]] = {10: [], 200: []}
        for count in [*times] * 5:
            file.write_text(rules(count))
            flags = [f"--rules={file}", "--time-passes", "--disable-output"]
            command = [str(options.bin / "anf-opt"), str(model), *flags]
            report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
            row = re.findall(r"^ *([\d,.]+) .* rules$", report, re.MULTILINE)[0]
            times[count].append(float(row.replace(",", "")))
    few, many = min(times[10]), min(times[200])
    print(f"10 rules: {few:.0f} ms; 200 rules: {many:.0f} ms; ratio {many / few:.2f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
