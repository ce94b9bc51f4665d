#!/usr/bin/env python3
"""Exports the networks to test/models, with their inputs and what MindSpore makes of them.

manifest.json maps each network's name to:

    model          the export
    partials       how many Partial nodes it has
    deterministic  false if it draws random numbers
    reloads        true, or why MindSpore cannot run its own export correctly
    cases          for each call, on fresh weights, of the original network:
        inputs, outputs  .npy files; nested results are flattened in order
        weights          a .npy file, by weight name, for each weight that some case changes
        printed          what it wrote to standard output

Paths are relative to the manifest.
"""

import argparse
import json
import shutil
import sys
from pathlib import Path
from typing import Any

import mindspore as ms
import numpy as np
from mindspore.train import mind_ir_pb2

import judge
from networks import NETWORKS, Network

MODELS = Path(__file__).resolve().parent.parent / "models"


def export_model(network: Network) -> tuple[bytes, dict[str, np.ndarray]]:
    """The exported file, and the initial weights."""
    inputs = [ms.Tensor(x) for x in network.cases[0]]
    for i, shape in enumerate(network.shapes or []):
        if None in shape:
            inputs[i] = ms.Tensor(shape=shape, dtype=inputs[i].dtype)
    cell = network.build()
    ms.export(cell, *inputs, file_name="model", file_format="MINDIR")
    return Path("model.mindir").read_bytes(), judge.weights_of(cell)


def build_original(network: Network) -> ms.nn.Cell:
    if network.eager:
        ms.set_context(mode=ms.PYNATIVE_MODE)
    return network.build()


def count_partials(data: bytes) -> int:
    model = mind_ir_pb2.ModelProto.FromString(data)
    callees = {f"REF::{entry.name}" for entry in model.primitives if entry.op_type == "Partial"}
    graphs = [model.graph, *model.functions]
    return sum(node.op_type in callees for graph in graphs for node in graph.node)


def export(network: Network, directory: Path) -> dict[str, Any]:
    """Writes one network's files and returns its manifest entry."""
    data, initial = judge.isolated(lambda: export_model(network)).value
    for local in Path(__file__).resolve().parent, Path(ms.__file__).parent:
        if bytes(local) in data:
            raise judge.Failure(f"the export holds the path {local}")
    original = judge.run_cell(lambda: build_original(network), network.cases)
    if original.error is not None:
        raise judge.Failure(original.error)
    assigned = [
        name
        for name in sorted(initial)
        if any(not np.array_equal(r.weights[name], initial[name]) for r in original.results)
    ]

    model = directory / f"{network.name}.mindir"
    shutil.rmtree(directory / network.name, ignore_errors=True)
    (directory / network.name).mkdir(parents=True)
    model.write_bytes(data)

    def save(case: int, label: str, array: np.ndarray) -> str:
        path = f"{network.name}/case{case}.{label}.npy"
        np.save(directory / path, array)
        return path

    cases = []
    for k, (inputs, result) in enumerate(zip(network.cases, original.results, strict=True)):
        result.weights = {name: result.weights[name] for name in assigned}
        cases.append(
            {
                "inputs": [save(k, f"in{i}", x) for i, x in enumerate(inputs)],
                "outputs": [save(k, f"out{j}", x) for j, x in enumerate(result.outputs)],
                "weights": {n: save(k, f"weight.{n}", x) for n, x in result.weights.items()},
                "printed": result.printed,
            }
        )
    problem = judge.difference(judge.run(model, network.cases, timeout=10), original.results)
    return {
        "model": model.name,
        "partials": count_partials(data),
        "deterministic": network.deterministic,
        # Later lines hold addresses and paths.
        "reloads": True if problem is None else problem.splitlines()[0],
        "cases": cases,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description="Export the test networks.")
    parser.add_argument("names", nargs="*", help="the networks to export (default: all)")
    parser.add_argument("--output", type=Path, default=MODELS, help="default: test/models")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - NETWORKS.keys():
        parser.error(f"no such network: {', '.join(sorted(unknown))}")

    path = arguments.output / "manifest.json"
    manifest = json.loads(path.read_text()) if path.exists() else {}
    status = 0
    for name in arguments.names or NETWORKS:
        try:
            entry = manifest[name] = export(NETWORKS[name], arguments.output)
        except judge.Failure as failure:
            print(f"{name}: {failure}", file=sys.stderr)
            status = 1
            continue
        print(f"{name}: {entry['partials']} Partials, reloads: {entry['reloads']}")
        kept = {name: manifest[name] for name in sorted(manifest) if name in NETWORKS}
        path.write_text(json.dumps(kept, indent=2) + "\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
