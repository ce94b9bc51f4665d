"""What a run of a model did, in any runtime, and how two runs differ. It needs no MindSpore."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np


@dataclass
class Result:
    """What one call of a model did."""

    # Nested results are flattened in order.
    outputs: list[np.ndarray]
    # Every weight after the call, by name.
    weights: dict[str, np.ndarray]
    printed: str = ""


@dataclass
class Outcome:
    """A result for each case. After an error, the results of the cases before it."""

    results: list[Result] = field(default_factory=list)
    error: str | None = None


class Failure(Exception):
    """A runtime raised an exception, crashed or hung."""


def tools_folder() -> Path:
    return Path(os.environ.get("ANF_BIN", Path(__file__).parents[2] / "build" / "bin")).resolve()


def run_ours(tools: Path, model: Path, inputs: Sequence[np.ndarray], scratch: Path) -> Outcome:
    """The same as `run` on one case, but in anf-run. Raises Failure."""
    for stale in scratch.glob("ours.*.npy"):
        stale.unlink()
    command = [str(tools / "anf-run"), str(model), "--weights", "-o", str(scratch / "ours")]
    for index, array in enumerate(inputs):
        np.save(scratch / f"input{index}.npy", array)
        command.append(f"--arg={scratch}/input{index}.npy")
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise Failure(done.stderr.strip() or f"anf-run ended with {done.returncode}")
    count = len(list(scratch.glob("ours.out*.npy")))
    outputs = [np.load(scratch / f"ours.out{index}.npy") for index in range(count)]
    files = scratch.glob("ours.weight.*.npy")
    weights = {file.stem.removeprefix("ours.weight."): np.load(file) for file in files}
    return Outcome([Result(outputs, weights, done.stdout)])


def _array_difference(actual: np.ndarray, expected: np.ndarray) -> str | None:
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"is {actual.dtype}{list(actual.shape)}, not {expected.dtype}{list(expected.shape)}"
    if np.issubdtype(expected.dtype, np.inexact):
        # Kernels round differently from one processor to the next.
        slack = 50 if expected.dtype == np.float16 else 1
        same = np.isclose(actual, expected, slack * 1e-4, slack * 1e-5, equal_nan=True)
    else:
        same = np.equal(actual, expected)
    if same.all():
        return None
    places = np.flatnonzero(~same)[:6]
    return f"has {actual.flat[places]} at {places}, not {expected.flat[places]}"


def difference(actual: Outcome, expected: Sequence[Result]) -> str | None:
    """The first way in which `actual` departs from `expected`, on the weights that it lists."""
    if actual.error is not None:
        return actual.error
    for k, (got, want) in enumerate(zip(actual.results, expected, strict=True)):
        if len(got.outputs) != len(want.outputs):
            return f"case {k}: {len(got.outputs)} outputs, not {len(want.outputs)}"
        if missing := sorted(want.weights.keys() - got.weights.keys()):
            return f"case {k}: no weight {missing[0]}"
        pairs = [(f"output {j}", got.outputs[j], x) for j, x in enumerate(want.outputs)]
        pairs += [(f"weight {name}", got.weights[name], x) for name, x in want.weights.items()]
        for label, got_array, want_array in pairs:
            if text := _array_difference(got_array, want_array):
                return f"case {k}: {label} {text}"
        if got.printed != want.printed:
            return f"case {k}: printed {got.printed!r}, not {want.printed!r}"
    return None
