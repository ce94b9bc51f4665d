"""Each exported network gives its stored results in MindSpore, before and after anf-opt.

The random networks are compared like the rest: their operators are seeded, and each case runs in
a new process, so the draws repeat.
"""

import re

import pytest

import judge

# Most passes leave most exports as they are, and the same bytes are run only once.
ALONE = [
    "inline-partials",
    "inline",
    "simplify-tuples",
    "fold",
    "cse",
    "flatten-switch",
    "specialize",
    "simplify-monads",
    "dead-args",
    "merge-graphs",
    "lift-closures",
    "dce",
    "freeze-weights",
    "strip-unused-weights",
    "infer-shapes",
    "functionalize",
    "canonicalize",
    "tune",
]
PIPELINES = [[], ["-O"], *([f"--{name}"] for name in ALONE)]
# Between them these change half of the exports, so they go together to save time.
LOWERINGS = ["--flatten-tuples", "--lower-switch-calls", "--create-partial-cnode"]
PIPELINES.append([*LOWERINGS, "--insert-call-node", "--raise-calls"])

NOT_RUN_HERE = {
    "deploy": "it removes weights; see test_deploy.py",
    "extract": "it changes the interface; see test_data_flow.py",
    "fold-batchnorm": "it replaces weights; see test_fold_batchnorm.py",
    "fold-scales": "it replaces weights; see test_deploy.py",
    "grad": "it changes the interface; see test_gradients.py",
    "print-memory": "it only prints",
    "rules": "it needs a file",
    "strip-types": "MindSpore need not run its output",
    "upgrade": "it leaves a current export as it is; see test_upgrade.py",
    "verify-form": "it changes nothing",
}

# Spent in full on each file that is known to hang.
SHORT_TIMEOUT_SECONDS = 5


def run_export(run_model, export, path):
    timeout = judge.TIMEOUT_SECONDS if export.reloads is True else SHORT_TIMEOUT_SECONDS
    return run_model(path, export.cases, timeout)


def test_every_pass_is_run(run_tool):
    registered = re.findall(r"^  (\w[\w-]*)", run_tool("anf-opt", "--list-passes"), re.MULTILINE)
    run = {flag.lstrip("-") for flags in PIPELINES for flag in flags}
    assert set(registered) == run | NOT_RUN_HERE.keys()


def test_unmodified(export, run_model):
    problem = judge.difference(run_export(run_model, export, export.path), export.expected)
    if export.reloads is True:
        assert problem is None
    else:
        assert problem is not None, f"MindSpore now runs this export; it was: {export.reloads}"


@pytest.mark.parametrize("flags", PIPELINES, ids=lambda flags: ",".join(flags) or "no-passes")
def test_optimized(export, flags, anf_opt, run_model):
    before = run_export(run_model, export, export.path)
    after = run_export(run_model, export, anf_opt(export.path, flags))
    problem = judge.difference(after, export.expected)
    if export.reloads is not True and problem is not None:
        # A pass may happen to cure the export. If not, it must be no worse than it was.
        finished = judge.Outcome(after.results[: len(before.results)])
        assert len(finished.results) == len(before.results), after.error
        assert judge.difference(finished, before.results) is None
        pytest.xfail(f"MindSpore cannot run the unmodified export either: {export.reloads}")
    assert problem is None
    if export.reloads is True:
        # The manifest lists only the weights that change. The others must not.
        assert judge.difference(after, before.results) is None
