"""What the MindSpore suites share: the exported networks, anf-opt, and a judge with a memory."""

import hashlib
import itertools
import json
import os
import pickle
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import judge

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "test" / "models"


@dataclass
class Export:
    """An entry of the manifest, with its arrays loaded."""

    name: str
    path: Path
    cases: list[list[np.ndarray]]
    expected: list[judge.Result]
    deterministic: bool
    # True, or why MindSpore cannot run the unmodified file correctly.
    reloads: bool | str


def load_exports():
    for name, entry in json.loads((MODELS / "manifest.json").read_text()).items():
        cases = [[np.load(MODELS / file) for file in case["inputs"]] for case in entry["cases"]]
        expected = [
            judge.Result(
                [np.load(MODELS / file) for file in case["outputs"]],
                {weight: np.load(MODELS / file) for weight, file in case["weights"].items()},
                case["printed"],
            )
            for case in entry["cases"]
        ]
        path = MODELS / entry["model"]
        yield Export(name, path, cases, expected, entry["deterministic"], entry["reloads"])


@pytest.fixture(scope="session", params=list(load_exports()), ids=lambda export: export.name)
def export(request):
    """Each exported network in turn."""
    return request.param


@pytest.fixture(scope="session")
def run_model():
    """judge.run, except that the same bytes are run on the same cases only once."""
    outcomes = {}

    def run(path, cases, timeout=judge.TIMEOUT_SECONDS):
        key = hashlib.sha256(Path(path).read_bytes() + pickle.dumps(cases)).digest()
        if key not in outcomes:
            outcomes[key] = judge.run(path, cases, timeout)
        return outcomes[key]

    return run


@pytest.fixture(scope="session")
def run_tool():
    """Runs a program in $ANF_BIN, which must succeed, and returns its standard output."""

    def run(name, *args):
        tool = Path(os.environ.get("ANF_BIN", ROOT / "build" / "bin")).resolve() / name
        # A skip would let a broken build pass.
        if not tool.is_file():
            pytest.fail(f"{tool} is missing: build it, or set ANF_BIN", pytrace=False)
        done = subprocess.run(
            [tool, *args], capture_output=True, text=True, timeout=60, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def anf_opt(run_tool, tmp_path):
    """Runs anf-opt on a file with the given flags, and returns the output's path."""
    serial = itertools.count()

    def run(source, flags):
        # mindspore.load insists on this suffix, and takes *_graph.mindir for a split model.
        output = tmp_path / f"out{next(serial)}.mindir"
        run_tool("anf-opt", source, *flags, "-o", output)
        return output

    return run
