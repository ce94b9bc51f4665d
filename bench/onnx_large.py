#!/usr/bin/env python3
"""Converts a model with 3 GiB of weights to ONNX, measures the peak memory, and runs the result.

It needs the anf package, onnxruntime and GNU time, and twice that much room on the disk.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime

import anf
import harness

WIDTH = 8192


def write_model(path: Path, layers: int) -> None:
    """Each layer turns its input by one place, and takes 256 MiB to do it."""
    model, turn = anf.Model(), np.roll(np.eye(WIDTH, dtype=np.float32), 1, axis=0)
    with model.edit() as rw:
        value: anf.Value = rw.add_parameter(model.main, anf.Type.tensor("float32", [1, 1, WIDTH]))
        for layer in range(layers):
            value = rw.op("Dense", value, rw.add_weight(f"w{layer}", turn))
        rw.set_output(model.main, value)
    model.save(path, weights="external")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"))
    parser.add_argument("--layers", type=int, default=12)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        model, converted = Path(folder, "large.mindir"), Path(folder, "large.onnx")
        write_model(model, options.layers)
        for flags in ([], ["--deploy"]):
            command = [options.bin / "anf-opt", model, *flags, "-o", converted]
            seconds, kib = harness.run(command, prefix=["/usr/bin/time", "-f", "%e %M"]).split()[
                -2:
            ]
            session = onnxruntime.InferenceSession(converted)
            x = np.arange(WIDTH, dtype=np.float32).reshape(1, 1, WIDTH)
            (y,) = session.run(None, {session.get_inputs()[0].name: x})
            harness.expect("the right result", np.array_equal(y, np.roll(x, options.layers)), True)
            del session
            print(
                f"{flags}: {seconds} s, {int(kib) / 1000:.0f} MB, and onnxruntime gives the right result"
            )
    return 0


if __name__ == "__main__":
    sys.exit(main())
