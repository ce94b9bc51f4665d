#!/usr/bin/env python3
"""Exports the model zoo with MindSpore, and caches it with an input and MindSpore's output.

Each model gets a folder with model.mindir, in0.npy and so on, and expected.npz. One that is there
is kept.
"""

import argparse
import os
import resource
import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "test" / "mindspore"))

import mindspore as ms

import judge
import language
import vision

NETWORKS = vision.NETWORKS | language.NETWORKS
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "anf-opt" / "zoo"
MOST_BYTES = 12 << 30
MOST_SECONDS = 900


def _write(name: str, small: bool, folder: Path, batch: int | None) -> str:
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    ms.set_seed(0)
    network = NETWORKS[name](small)
    if batch:
        # Each sample is the first, turned by another amount.
        network.inputs = [
            np.stack([np.roll(array[0], step) for step in range(batch)]) for array in network.inputs
        ]
    examples = inputs = [ms.Tensor(array) for array in network.inputs]
    if network.shapes:
        examples = [ms.Tensor(shape=s, dtype=x.dtype) for s, x in zip(network.shapes, inputs)]
    ms.export(network.cell, *examples, file_name=str(folder / "model"), file_format="MINDIR")
    for index, array in enumerate(network.inputs):
        np.save(folder / f"in{index}.npy", array)
    outputs = judge.flatten(ms.nn.GraphCell(ms.load(str(folder / "model.mindir")))(*inputs))
    np.savez(folder / "expected.npz", *outputs)
    return network.describe(outputs[0]) if network.describe else ""


def export(name: str, cache: Path, small: bool = False, batch: int | None = None) -> Path:
    """The model's folder, which is whole or absent. Raises judge.Failure."""
    folder = cache.resolve() / (name + "-small" * small + (f"-{batch}" if batch else ""))
    if not folder.is_dir():
        unfinished = folder.with_suffix(".part")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        if words := judge.isolated(
            partial(_write, name, small, unfinished, batch), MOST_SECONDS
        ).value:
            print(f"{name} writes: {words!r}")
        unfinished.rename(folder)
    return folder


def inputs_of(folder: Path) -> list[Path]:
    return sorted(folder.glob("in*.npy"))


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("models", nargs="*", help=f"by default, all of: {', '.join(NETWORKS)}")
    parser.add_argument("--cache", type=Path, default=CACHE, help="default: %(default)s")
    parser.add_argument("--small", action="store_true", help="the small versions, which CI uses")
    return parser


def chosen_models(parser: argparse.ArgumentParser, options: argparse.Namespace) -> list[str]:
    if unknown := set(options.models) - NETWORKS.keys():
        parser.error(f"the zoo has no {min(unknown)}")
    return list(options.models or NETWORKS)


def main() -> int:
    parser = parser_for(__doc__)
    options = parser.parse_args()
    status = 0
    for name in chosen_models(parser, options):
        try:
            print(export(name, options.cache, options.small), flush=True)
        except judge.Failure as failure:
            print(f"{name}: {failure}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
