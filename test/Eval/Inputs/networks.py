"""Runs each deterministic export in anf-run, and compares with what MindSpore gave."""

import json
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

import arrays


def compare(label: str, actual_path: Path, expected_path: Path) -> None:
    actual, expected = arrays.read(actual_path), arrays.read(expected_path)
    assert (actual.code, actual.shape) == (expected.code, expected.shape), (label, actual, expected)
    for got, want in zip(actual.values, expected.values, strict=True):
        assert math.isclose(got, want, rel_tol=1e-4, abs_tol=1e-5), (label, got, want)


def check(models: Path, model: str, case: dict[str, Any], prefix: Path, schedule: int) -> None:
    inputs = [models / x if isinstance(x, str) else json.dumps(x) for x in case["inputs"]]
    command = ["anf-run", str(models / model), "--weights", f"-o={prefix}"]
    command += [f"--schedule-seed={schedule}", *[f"--arg={x}" for x in inputs]]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert printed == case["printed"], (prefix.name, printed)
    for index, output in enumerate(case["outputs"]):
        compare(f"{prefix.name} output {index}", Path(f"{prefix}.out{index}.npy"), models / output)
    assert not Path(f"{prefix}.out{len(case['outputs'])}.npy").exists(), prefix.name
    for key, weight in case["weights"].items():
        compare(f"{prefix.name} {key}", Path(f"{prefix}.weight.{key}.npy"), models / weight)


def main() -> None:
    models, scratch = Path(sys.argv[1]), Path(sys.argv[2])
    for name, network in json.loads((models / "manifest.json").read_text()).items():
        if network["deterministic"]:
            for number, case in enumerate(network["cases"]):
                # An export has no race, so the schedule must not matter.
                for schedule in 0, number + 1:
                    prefix = scratch / f"{name}-{number}-{schedule}"
                    check(models, network["model"], case, prefix, schedule)
            print(name, "agrees")


main()
