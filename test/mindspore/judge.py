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
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, NoReturn, TypeVar

import numpy as np

from outcomes import Failure, Outcome, Result, difference, run_ours, tools_folder

__all__ = ["Failure", "Outcome", "Result", "difference", "run_ours", "tools_folder"]

# Errors only. MindSpore reads this as it is imported.
os.environ.setdefault("GLOG_v", "3")

import mindspore as ms

TIMEOUT_SECONDS = 60.0

Input = np.ndarray | np.generic | bool | int | float
Case = Sequence[Input]
T = TypeVar("T")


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
