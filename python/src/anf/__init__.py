"""Optimise, run, compare and rewrite MindSpore's MindIR models.

model = anf.load("in.mindir")
model.optimize("-O", check=True).save("out.mindir")
"""

from pathlib import Path

from ._core import VERSION as __version__
from ._core import (
    Constant,
    EditError,
    Error,
    Graph,
    Node,
    Opaque,
    Parameter,
    Primitive,
    Rewriter,
    StaleError,
    Type,
    Value,
    Weight,
)
from ._model import Model, diff, from_cell, load, parse
from ._operators import Operator, operator
from ._passes import Pass, Rules, available_passes, load_plugin, model_pass, pattern
from ._reports import PassRun, Remark, Report, RulesVerdict, RuleVerdict, Verdict

__all__ = [
    "Constant",
    "EditError",
    "Error",
    "Graph",
    "Model",
    "Node",
    "Opaque",
    "Operator",
    "Parameter",
    "Pass",
    "PassRun",
    "Primitive",
    "Remark",
    "Report",
    "Rewriter",
    "RuleVerdict",
    "Rules",
    "RulesVerdict",
    "StaleError",
    "Type",
    "Value",
    "Verdict",
    "Weight",
    "__version__",
    "available_passes",
    "cmake_dir",
    "diff",
    "from_cell",
    "load",
    "load_plugin",
    "model_pass",
    "operator",
    "parse",
    "pattern",
]


def cmake_dir() -> Path:
    """The CMake package, for building a C++ plugin: pass it as `-Danf_DIR=...`."""
    return Path(__file__).parent / "lib" / "cmake" / "anf"
