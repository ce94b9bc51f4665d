"""The judge notices wrong results, and outlives MindSpore's failures."""

import os
import time

import numpy as np
import pytest

import judge
from conftest import MODELS


def test_crash_is_reported():
    with pytest.raises(judge.Failure, match="crashed: SIGABRT"):
        judge.isolated(os.abort)


def test_hang_is_reported():
    with pytest.raises(judge.Failure, match="hung"):
        judge.isolated(lambda: time.sleep(60), timeout=0.2)


def test_damaged_file_is_reported(tmp_path):
    path = tmp_path / "damaged.mindir"
    path.write_bytes((MODELS / "if_else.mindir").read_bytes()[:100])
    assert "Load MindIR failed" in judge.run(path, [[]]).error


def result(outputs=((1.0, 2.0),), weight="w", value=3.0, printed="a\n", dtype=np.float32):
    arrays = [np.array(output, dtype) for output in outputs]
    return judge.Result(arrays, {weight: np.array(value)}, printed)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"outputs": [(1.0, 2.01)]}, "output 0"),
        ({"outputs": [[(1.0, 2.0)]]}, "float32[1, 2]"),
        ({"outputs": []}, "0 outputs"),
        ({"dtype": np.float64}, "float64"),
        ({"value": 4.0}, "weight w"),
        ({"weight": "v"}, "no weight w"),
        ({"printed": ""}, "printed"),
    ],
)
def test_difference_is_found(change, message):
    assert judge.difference(judge.Outcome([result()]), [result()]) is None
    assert message in judge.difference(judge.Outcome([result(**change)]), [result()])
