"""Configures lit. Run it through `build/bin/anf-lit`, which passes the parameters."""
# ruff: noqa: F821  (lit provides `config` and `lit_config`)

import os
import shutil
import subprocess
import sys

import lit.formats

params = lit_config.params
config.name = "anf"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".anf", ".test"]
config.excludes = ["Inputs", "mindspore", "models", "python", "unit"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(params["build"], "test")
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(params["build"], "bin"), params["llvm"], os.environ["PATH"]]
)
config.environment["PYTHONPATH"] = os.path.join(config.test_source_root, "Inputs")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.substitutions += [
    ("%build", params["build"]),
    ("%corpus", params["corpus"]),
    ("%cxx", params["cxx"]),
    ("%models", os.path.join(config.test_source_root, "models")),
    ("%python", sys.executable),
    ("%root", os.path.dirname(config.test_source_root)),
]
if params["sanitize"]:
    config.available_features.add("sanitizers")
    # A sweep of one pass over every export, or over the corpus, would take minutes.
    config.excludes.append("exports.test")
elif os.path.isdir(params["corpus"]):
    config.available_features.add("corpus")

# An archive of the sources, or a shallow clone, lacks the released commits.
released = ["git", "-C", config.test_source_root, "cat-file", "-e", "9790cdc"]
if (
    shutil.which("git")
    and not subprocess.run(released, capture_output=True, check=False).returncode
):
    config.available_features.add("history")

# The unit tests skip without this folder of the corpus, so the one check speaks for them too.
if os.environ.get("ANF_REQUIRE_CORPUS") and not (
    "corpus" in config.available_features
    and os.path.isdir(os.path.join(params["corpus"], "control-flow"))
):
    lit_config.fatal(
        f"ANF_REQUIRE_CORPUS is set, but the tests that need {params['corpus']} would be skipped"
    )
