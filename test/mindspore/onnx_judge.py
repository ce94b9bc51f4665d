"""Converts a model to ONNX, checks it, and runs it in onnxruntime, with results like judge.run's."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from outcomes import Failure, Outcome, Result, tools_folder

STATE = ".new"


class Refused(Failure):
    """anf-opt wrote no file. Each reason is what it said of one node."""

    def __init__(self, message: str):
        super().__init__(message)
        self.reasons = [line.strip() for line in message.splitlines()[1:]]


def convert(model: Path, output: Path, *flags: str) -> Path:
    command = [tools_folder() / "anf-opt", model, *flags, "-o", output]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    if done.returncode != 0:
        is_refusal = done.returncode == 1 and "ONNX cannot say" in done.stderr
        raise (Refused if is_refusal else Failure)(done.stderr.strip())
    onnx.checker.check_model(output, full_check=True)
    return output


def load(path: Path, optimizes: bool = True) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 2
    if not optimizes:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def run(path: Path, cases: Sequence[Sequence[np.ndarray]], optimizes: bool = True) -> Outcome:
    """Each call gets the weights that the one before has left. Only written weights are given."""
    session = load(path, optimizes)
    inputs = [each.name for each in session.get_inputs()]
    names = [each.name for each in session.get_outputs()]
    outcome, state = Outcome(), {}
    for case in cases:
        feed = dict(zip(inputs, map(np.asarray, case), strict=True))
        values = dict(zip(names, session.run(None, feed | state)))
        written = {n.removesuffix(STATE): values.pop(n) for n in names if n.endswith(STATE)}
        state = {name: value for name, value in written.items() if name not in inputs}
        outcome.results.append(Result(list(values.values()), state))
    return outcome


def with_stored_weights(outcome: Outcome, before: dict[str, np.ndarray]) -> Outcome:
    """Adds the weights that the model does not write."""
    for result in outcome.results:
        result.weights = before | result.weights
    return outcome
