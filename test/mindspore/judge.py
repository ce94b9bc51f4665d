#!/usr/bin/env python3
"""Runs MindIR files in MindSpore: the judge of whether a rewritten model means the same.

    outcome = judge.run("model.mindir", [[x, y], [y, x]])
    outcome.error or outcome.results[0].outputs

MindSpore crashes or hangs on some files, and keeps state from one model to the next, so each
case runs in a forked child. The parent imports MindSpore once and must never run it: the
threads that this starts would be missing from the children.
"""

import argparse
import ctypes
import faulthandler
import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Generic, NoReturn, TypeVar

import numpy as np

# Errors only. MindSpore reads this as it is imported.
os.environ.setdefault("GLOG_v", "3")

import mindspore as ms

TIMEOUT_SECONDS = 60.0

Input = np.ndarray | np.generic | bool | int | float
Case = Sequence[Input]
T = TypeVar("T")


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
    """MindSpore raised an exception, crashed or hung."""


@dataclass
class Reply(Generic[T]):
    value: T
    printed: str


def isolated(work: Callable[[], T], timeout: float = TIMEOUT_SECONDS) -> Reply[T]:
    """Calls `work` in a child process, in graph mode and an empty directory. Raises Failure."""
    with tempfile.TemporaryDirectory(prefix="judge-") as name:
        scratch = Path(name)
        # Otherwise the child would print what is buffered as its own.
        _flush()
        pid = os.fork()
        if pid == 0:
            _child(work, scratch, timeout)
        try:
            code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        except KeyboardInterrupt:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            raise
        if code == -signal.SIGALRM:
            raise Failure(f"hung: no result after {timeout:g} s")
        if code < 0:
            raise Failure(f"crashed: {signal.Signals(-code).name}")
        if code > 0:
            raise Failure(f"crashed: exit status {code}")
        value, error = pickle.loads((scratch / "reply").read_bytes())
        if error is not None:
            # A failed load gives its reason only in the log.
            log = (scratch / "stderr").read_text(errors="replace").splitlines()
            raise Failure("\n".join([error, *[s for s in log if s.startswith("[ERROR]")][:3]]))
        return Reply(value, (scratch / "stdout").read_text(errors="replace"))


def _child(work: Callable[[], object], scratch: Path, timeout: float) -> NoReturn:
    code = 1
    try:
        # The default action ends the process even inside C++, and even if the parent is gone.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, timeout)
        # pytest's handler would dump a stack to the terminal for each crash.
        faulthandler.disable()
        # MindSpore drops diagnostic files in the current directory.
        os.chdir(scratch)
        for descriptor, name in (1, "stdout"), (2, "stderr"):
            os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT), descriptor)
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
        reply: tuple[object, str | None]
        try:
            ms.set_context(mode=ms.GRAPH_MODE)
            reply = work(), None
        except Exception as error:  # noqa: BLE001 - MindSpore raises every kind
            reply = None, f"{type(error).__name__}: {str(error).strip()}"
        _flush()
        (scratch / "reply").write_bytes(pickle.dumps(reply))
        code = 0
    finally:
        os._exit(code)


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    # Print writes through the C library.
    ctypes.CDLL(None).fflush(None)


def flatten(value: Any) -> list[np.ndarray]:
    if isinstance(value, (tuple, list)):
        return [leaf for element in value for leaf in flatten(element)]
    return [np.array(value.asnumpy() if isinstance(value, ms.Tensor) else value)]


def weights_of(cell: ms.nn.Cell) -> dict[str, np.ndarray]:
    return {weight.name: np.array(weight.asnumpy()) for weight in cell.get_parameters()}


def run_cell(
    build: Callable[[], ms.nn.Cell], cases: Sequence[Case], timeout: float = TIMEOUT_SECONDS
) -> Outcome:
    """Builds the cell anew for each case, so on fresh weights, and calls it once."""

    def call(case: Case) -> Result:
        cell = build()
        arguments = [ms.Tensor(x) if isinstance(x, (np.ndarray, np.generic)) else x for x in case]
        return Result(flatten(cell(*arguments)), weights_of(cell))

    outcome = Outcome()
    for case in cases:
        try:
            reply = isolated(partial(call, case), timeout)
        except Failure as failure:
            outcome.error = str(failure)
            break
        reply.value.printed = reply.printed
        outcome.results.append(reply.value)
    return outcome


def run(model_path: str | Path, cases: Sequence[Case], timeout: float = TIMEOUT_SECONDS) -> Outcome:
    """Runs a .mindir file. NumPy inputs become tensors, and Python numbers stay scalars.

    The timeout, in seconds, applies to each case.
    """
    path = os.path.abspath(model_path)
    return run_cell(lambda: ms.nn.GraphCell(ms.load(path)), cases, timeout)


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


def _parse_input(text: str) -> np.ndarray:
    try:
        if text.endswith(".npy"):
            return np.load(text)
        value = np.array(json.loads(text))
    except (OSError, ValueError) as error:
        raise argparse.ArgumentTypeError(f"cannot read {text!r}: {error}") from error
    dtype = {"f": np.float32, "i": np.int32, "b": np.bool_}.get(value.dtype.kind)
    if dtype is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number, a bool or a list of them")
    return value.astype(dtype)


def main() -> int:
    parser = argparse.ArgumentParser(description="Run a MindIR file in MindSpore.")
    parser.add_argument("model", help="a file whose name ends in .mindir")
    parser.add_argument(
        "inputs",
        nargs="*",
        type=_parse_input,
        help="a .npy file, or a tensor: 1.5 is float32, 2 is int32, true is bool, [1,2] has rank 1",
    )
    parser.add_argument("--weights", action="store_true", help="also print the final weights")
    parser.add_argument("--timeout", type=float, default=TIMEOUT_SECONDS, help="in seconds")
    arguments = parser.parse_intermixed_args()

    outcome = run(arguments.model, [arguments.inputs], arguments.timeout)
    if outcome.error is not None:
        print(f"{arguments.model}: {outcome.error}", file=sys.stderr)
        return 1
    result = outcome.results[0]
    print(result.printed, end="")
    arrays = [(f"output {j}", array) for j, array in enumerate(result.outputs)]
    if arguments.weights:
        arrays += [(f"weight {name}", array) for name, array in result.weights.items()]
    for label, array in arrays:
        print(f"{label}: {array.dtype}{list(array.shape)} = {array}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
