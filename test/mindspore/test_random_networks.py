"""Passes keep the meaning of random Python networks that write tensors in place.

sweep_networks.py tries many more, and times them. Its --show prints the network of a seed.
"""

import functools
import os
from pathlib import Path

import pytest

from conftest import ROOT
from network_trial import Tools, Trial
from random_networks import generate

SEEDS = range(12)


@pytest.fixture(scope="module")
def report_on(tmp_path_factory):
    tools = Tools(Path(os.environ.get("ANF_BIN", ROOT / "build" / "bin")).resolve())
    passes = tools.single_passes()
    pipelines = ["-O", *passes]
    if "--functionalize" in passes:
        pipelines.append("--functionalize -O")
    cache = tmp_path_factory.mktemp("networks")
    return functools.cache(
        lambda seed: Trial(generate(seed), cache).report(tools, pipelines, timed=False)
    )


def failures(report):
    if report.export_error is not None:
        pytest.skip(f"MindSpore cannot export it: {report.export_error}")
    return [
        (kind, pipeline, text)
        for pipeline, verdict in report.verdicts.items()
        for kind, text in verdict.failures.items()
    ]


def test_a_seed_gives_one_network():
    first, again = generate(0), generate(0)
    assert first.source == again.source != generate(1).source
    assert [x.tolist() for x in first.inputs] == [x.tolist() for x in again.inputs]


def test_the_networks_can_show_a_fault(report_on):
    exported = [report for report in map(report_on, SEEDS) if report.export_error is None]
    assert sum(report.faults.first is None for report in exported) >= len(SEEDS) / 2
    assert sum(report.census.views > 0 for report in exported) >= len(SEEDS) / 3


@pytest.mark.parametrize("seed", SEEDS)
def test_results_are_kept(seed, report_on):
    assert [failure for failure in failures(report_on(seed)) if failure[0] != "check"] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_the_equivalence_check_accepts(seed, report_on):
    assert [failure for failure in failures(report_on(seed)) if failure[0] == "check"] == []
