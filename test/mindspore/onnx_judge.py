"""Converts a model to ONNX, checks it, and runs it in onnxruntime, with results like judge.run's."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

import outcomes
from outcomes import Failure, Outcome, Result, run_ours, tools_folder

STATE = ".new"
Cases = Sequence[Sequence[np.ndarray]]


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


def load(path: Path, threads: int = 1) -> onnxruntime.InferenceSession:
    """With one thread it starts none, so that the process may still fork for MindSpore."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def run(path: Path, cases: Cases) -> Outcome:
    """Each case starts from the weights in the file. A result has only those that are written."""
    session = load(path)
    inputs = [each.name for each in session.get_inputs()]
    names = [each.name for each in session.get_outputs()]
    outcome = Outcome()
    for case in cases:
        feed = dict(zip(inputs, map(np.asarray, case), strict=True))
        values = dict(zip(names, session.run(None, feed)))
        written = {n.removesuffix(STATE): values.pop(n) for n in names if n.endswith(STATE)}
        state = {name: value for name, value in written.items() if name not in inputs}
        outcome.results.append(Result(list(values.values()), state))
    return outcome


def stored_weights(model: Path, scratch: Path) -> dict[str, np.ndarray]:
    """What a model with the same weights and no nodes leaves in them."""
    command = [tools_folder() / "anf-opt", model, "--emit=text"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    weights = "".join(re.findall(r"^ +weight .*\n", text, re.MULTILINE))
    (scratch / "weights.anf").write_text(f"graph @main() {{\n{weights} return 0\n}}")
    return run_ours(tools_folder(), scratch / "weights.anf", [], scratch).results[0].weights


def difference(
    model: Path, cases: Cases, expected: Sequence[Result], scratch: Path, *flags: str
) -> str | None:
    """The first way in which the model, as ONNX, departs from the results. Raises Refused."""
    try:
        actual = run(convert(model, scratch / "model.onnx", "--onnx-state", *flags), cases)
    except Refused:
        raise
    except Exception as error:  # noqa: BLE001  (onnx and onnxruntime have no common base)
        return str(error)
    stored = stored_weights(model, scratch) if expected[0].weights else {}
    for result in actual.results:
        result.weights = stored | result.weights
    return outcomes.difference(actual, expected)
