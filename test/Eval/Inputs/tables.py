"""Runs the corpus's control-flow models on each row of the tables in their README."""

import json
import math
import re
import subprocess
import sys
from pathlib import Path

import arrays

FOLDER, SCRATCH = Path(sys.argv[1]), Path(sys.argv[2])


def read_rows(model: str) -> list[list[str]]:
    section = (FOLDER / "README.md").read_text().split(f"## {model}")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (-?\d.*) \|$", section, re.MULTILINE)
    return [[cell.strip("`") for cell in row.split(" | ")] for row in rows]


def run(model: str, *inputs: object) -> arrays.Array:
    command = ["anf-run", str(FOLDER / model), f"-o={SCRATCH}/run"]
    subprocess.run(command + [f"--arg={value}" for value in inputs], check=True)
    return arrays.read(SCRATCH / "run.out0.npy")


def check_loop(model: str = "nested_if_while_1.4.mindir") -> None:
    rows = read_rows(model)
    for *inputs, _, output in rows:
        assert run(model, *inputs).values == (float(output),), inputs
    print(len(rows), "rows of nested_if_while agree")


def check_branches(model: str = "nested_if_else_1.6.mindir") -> None:
    shape = (2, 3, 10, 128)
    arrays.write(SCRATCH / "ramp.npy", arrays.Array("f4", shape, tuple(range(math.prod(shape)))))
    rows = read_rows(model)
    for x, y, data, *expected in rows:
        result = run(model, x, y, {"ones": 1, "ramp": SCRATCH / "ramp.npy"}[data])
        values = result.values
        actual = [list(result.shape), values[0], values[1], values[-1], sum(values)]
        assert actual == [json.loads(cell) for cell in expected], (x, y, data, actual)
    print(len(rows), "rows of nested_if_else agree")


check_loop()
check_branches()
