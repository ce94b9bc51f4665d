"""What must hold of a zoo model, for measure.py and for the tests."""

import re
import subprocess
from pathlib import Path

import numpy as np
from mindspore.train.mind_ir_pb2 import ModelProto

import export_zoo
import judge
from network import Array

FOLDING = ["--freeze-weights", "--fold-batchnorm", "-O"]


def tool(tools: Path, name: str, *args: str | Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([tools / name, *args], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip() or f"{name} ended with {done.returncode}")
    return done


def run(tools: Path, model: Path, folder: Path, *flags: str) -> subprocess.CompletedProcess[str]:
    """Runs a model on the folder's inputs. It must give what MindSpore did."""
    inputs = [f"--arg={path}" for path in export_zoo.inputs_of(folder)]
    return tool(tools, "anf-run", model, *inputs, f"--expect={folder}/expected.npz", *flags)


def shapes_not_restored(tools: Path, folder: Path) -> list[str]:
    def types(*flags: str) -> dict[str, str]:
        text = tool(tools, "anf-opt", folder / "model.mindir", "--emit=brief", *flags).stdout
        found = re.findall(r"^ +(\S+) = .* : (.+)$", re.sub(r' ref ".*?"', "", text), re.MULTILINE)
        return dict(found)

    inferred = types("--strip-types", "--infer-shapes")
    return [
        f"{name} is {inferred.get(name)}, not {recorded}"
        for name, recorded in types().items()
        if not re.search(r"[?*]|raw|func", recorded) and inferred.get(name) != recorded
    ]


def fold(tools: Path, folder: Path, output: Path) -> None:
    tool(tools, "anf-opt", folder / "model.mindir", *FOLDING, "--check-equivalence", "-o", output)


def mistakes_caught(tools: Path, folder: Path, scratch: Path) -> list[bool]:
    """Folds the model with one channel's scale off by 1%, in its first, middle and last norm."""
    model = ModelProto()
    model.ParseFromString((folder / "model.mindir").read_bytes())
    names = re.compile(r"(gamma|norm\w*\.weight)$")
    scales = [weight for weight in model.graph.parameter if names.search(weight.name)]
    # An optimizer's state has such names too, and starts at zero.
    scales = [weight for weight in scales if any(weight.raw_data)]
    caught = []
    for weight in [scales[0], scales[len(scales) // 2], scales[-1]] if scales else []:
        right = weight.raw_data
        wrong = np.frombuffer(right, np.float32).copy()
        wrong[len(wrong) // 2] *= 1.01
        weight.raw_data = wrong.tobytes()
        (scratch / "wrong.mindir").write_bytes(model.SerializeToString())
        weight.raw_data = right
        tool(tools, "anf-opt", scratch / "wrong.mindir", *FOLDING, "-o", scratch / "wrong.pb")
        command = [tools / "anf-diff", folder / "model.mindir", scratch / "wrong.pb"]
        caught.append(subprocess.run(command, capture_output=True, check=False).returncode == 1)
    return caught


def error_in_mindspore(model: Path, folder: Path) -> float:
    """On the folder's inputs, as a fraction of the largest element that its own model gave."""
    outcome = judge.run(
        model, [[np.load(path) for path in export_zoo.inputs_of(folder)]], export_zoo.MOST_SECONDS
    )
    if outcome.error:
        raise judge.Failure(outcome.error)
    return distance(outcome.results[0].outputs, folder)


def distance(outputs: list[Array], folder: Path) -> float:
    pairs = list(zip(outputs, np.load(folder / "expected.npz").values(), strict=True))
    if any(got.shape != want.shape for got, want in pairs):
        return np.inf
    return float(np.max([np.abs(got - want).max() / np.abs(want).max() for got, want in pairs]))
