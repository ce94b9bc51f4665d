"""Runs one of ONNX's tools for compare.py, and prints its time without that of its imports.

onnx_peers.py SIMPLIFIER IN.onnx OUT.onnx
onnx_peers.py onnxruntime IN.onnx FOLDER    with the inputs and outputs of a model of the zoo
"""

import importlib
import sys
import time
import timeit
from pathlib import Path

import numpy as np
import onnx


def simplify(name: str, source: str, destination: str) -> float:
    tool = importlib.import_module(name)
    start = time.perf_counter()
    model = onnx.load(source)
    if name == "onnxsim":
        model = tool.simplify(model)[0]
    else:
        model = tool.slim(model) if name == "onnxslim" else tool.optimize(model)
    onnx.save(model, destination)
    return time.perf_counter() - start


def infer(source: str, folder: Path) -> float:
    """The best of five runs of a session that is already loaded."""
    session = importlib.import_module("onnxruntime").InferenceSession(source)
    names = [each.name for each in session.get_inputs()]
    feed = dict(zip(names, map(np.load, sorted(folder.glob("in*.npy"))), strict=True))
    expected = np.load(folder / "expected.npz").values()
    for found, wanted in zip(session.run(None, feed), expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-4 * np.abs(wanted).max())
    return min(timeit.repeat(lambda: session.run(None, feed), number=1, repeat=5))


if __name__ == "__main__":
    peer, first, second = sys.argv[1:]
    seconds = infer(first, Path(second)) if peer == "onnxruntime" else simplify(peer, first, second)
    print("seconds", seconds)
