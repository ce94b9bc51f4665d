"""MindSpore agrees that the files of test/MindIR/other-writers.test mean what the export does."""

import os
import subprocess
import sys

import judge
from conftest import ROOT, load_exports


def test_restyled_export(tmp_path, anf_opt, run_model):
    export = next(each for each in load_exports() if each.name == "assign_in_branch")
    subprocess.run(
        [sys.executable, ROOT / "test/MindIR/Inputs/restyle.py", tmp_path, export.path],
        env={**os.environ, "PYTHONPATH": str(ROOT / "test/Inputs")},
        check=True,
    )
    restyled = tmp_path / f"{export.name}-all.mindir"
    for model in restyled, anf_opt(restyled, ["-O"]):
        assert judge.difference(run_model(model, export.cases), export.expected) is None
