#!/usr/bin/env python3
"""Exports the cases of a table with MindSpore, and compares anf-run and --infer-shapes with it.

A case is a Python expression, or `LAYER <- ARGUMENTS` for a layer or a primitive that is made first.
A name such as f2x3 is an input, of the kind in KINDS and that shape; a last letter makes another.
In a case with X, or X and Y, those stand for each pair in VARIANTS, less those whose X follows
`# but`: there MindSpore's CPU goes its own way, mostly with NaN, infinities or negative zero.
"""

import argparse
import hashlib
import importlib.util
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from functools import partial
from pathlib import Path

import mindspore as ms
import numpy as np

import judge
import onnx_judge

EDGES = np.float32([0, -0.0, 1, -1, 3, -3, 6, 0.5, -0.5, 1e-20, 1e20, np.inf, -np.inf, np.nan])
KINDS = {
    "f": lambda random, shape: random.uniform(-2, 2, shape).astype(np.float32),
    "u": lambda random, shape: random.uniform(0.1, 0.9, shape).astype(np.float32),
    "h": lambda random, shape: random.uniform(0.1, 0.9, shape).astype(np.float16),
    "d": lambda random, shape: random.uniform(0.1, 0.9, shape),
    "e": lambda random, shape: np.resize(random.permutation(EDGES), shape),
    # Whole numbers, which tie and fall on the kinks of activations.
    "k": lambda random, shape: np.resize(random.permutation(11), shape).astype(np.float32) - 4,
    "i": lambda random, shape: random.integers(0, 3, shape, np.int32),
    "l": lambda random, shape: random.integers(0, 3, shape, np.int64),
    "n": lambda random, shape: (
        random.integers(1, 9, shape, np.int32) * random.choice(np.int32([-1, 1]), shape)
    ),
    "p": lambda random, shape: random.integers(0, 2, shape).astype(bool),
    # A weight.
    "w": lambda random, shape: random.uniform(0.1, 0.9, shape).astype(np.float32),
}
NAME = re.compile(rf"\b([{''.join(KINDS)}])(_|\d+(?:x\d+)*)([a-e]?)\b")
# The first is what CI tries. An underscore is the shape of rank 0.
VARIANTS = [
    ("u2x3", "u2x3b"),
    ("f2x1x4", "f3x1"),
    ("f_", "f_b"),
    ("f0x3", "f1x3"),
    ("h2x3", "h3"),
    ("d2x3", "d2x3b"),
    ("n2x3", "n3"),
    ("e14x1", "e14"),
    ("f64x520", "f520"),
]
PREAMBLE = """import mindspore as ms
import numpy as np
from mindspore import Tensor as T, mint, nn, ops
from mindspore.mint.nn import functional as F
from mindspore.ops import auto_generate as A, operations as P
from mindspore.ops.operations import _grad_ops as G, _inner_ops as I, _scalar_ops as C, _sequence_ops as S
from mindspore.ops.operations import array_ops, image_ops, linalg_ops, math_ops, nn_ops, spectral_ops
"""


def read_table(path):
    """The cases of each [section]."""
    text = re.sub(r"^#.*\n", "", Path(path).read_text(), flags=re.MULTILINE)
    sections = re.findall(r"^\[(\w+)\]\n((?:.+\n)+)", text, re.MULTILINE)
    return {name: body.splitlines() for name, body in sections}


def variants(case):
    case, _, exceptions = case.partition("  # but ")
    if not re.search(r"\bX\b", case):
        return [case]
    pairs = [(x, y) for x, y in VARIANTS if x not in exceptions.split()]
    return [re.sub(r"\bY\b", y, re.sub(r"\bX\b", x, case)) for x, y in pairs]


def value_of(name):
    kind, shape, _ = NAME.fullmatch(name).groups()
    sizes = [] if shape == "_" else [int(size) for size in shape.split("x")]
    return np.asarray(KINDS[kind](np.random.default_rng(zlib.crc32(name.encode())), sizes))


def source_of(cases):
    """A module with a cell that returns the value of each case, and the names of its inputs."""
    members, results, inputs = [], [], {}
    for index, case in enumerate(cases):

        def place(match, index=index):
            if match[1] != "w":
                return inputs.setdefault(match[0], match[0])
            name = f"{match[0]}_{index}"
            members.append(f"self.{name} = ms.Parameter(value_of('{match[0]}'), '{name}')")
            return f"self.{name}"

        layer, _, expression = case.rpartition(" <-")
        expression = NAME.sub(place, expression)
        if layer:
            members.append(f"self.layer{index} = {layer}")
        results.append(f"self.layer{index}({expression})" if layer else expression)
    lines = ["class Cases(nn.Cell):", "  def __init__(self, value_of):", "    super().__init__()"]
    lines += [f"    {member}" for member in members]
    lines += [
        f"  def construct(self, {', '.join(inputs)}):",
        f"    return ({'), ('.join(results)}),",
    ]
    return PREAMBLE + "\n".join(lines) + "\n", list(inputs)


def _export(cases, folder):
    source, names = source_of(cases)
    # Graph mode compiles from the source file.
    (folder / "cases.py").write_text(source)
    specification = importlib.util.spec_from_file_location("cases", folder / "cases.py")
    module = sys.modules["cases"] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    ms.set_seed(0)
    inputs = [ms.Tensor(value_of(name)) for name in names]
    ms.export(
        module.Cases(value_of), *inputs, file_name=str(folder / "model"), file_format="MINDIR"
    )


def types_in(text):
    """The type of each operator's node in brief text, less the keys of references."""
    return dict(
        re.findall(r"^ +(\S+) = \w+\(.* : (.+)$", re.sub(r' ref ".*?"', "", text), re.MULTILINE)
    )


class Trial:
    """Some cases as one model, with what MindSpore makes of it."""

    def __init__(self, cases, folder):
        self.folder, self.model = folder, folder / "model.mindir"
        self.inputs = [value_of(name) for name in source_of(cases)[1]]
        saved = folder / "outcome.pickle"
        if not saved.exists():
            folder.mkdir(parents=True, exist_ok=True)
            try:
                judge.isolated(partial(_export, cases, folder))
                outcome = judge.run(self.model, [self.inputs])
            except judge.Failure as failure:
                outcome = judge.Outcome(error=str(failure))
            saved.write_bytes(pickle.dumps(outcome))
        self.expected = pickle.loads(saved.read_bytes())

    def operators(self, tools):
        return set(re.findall(r"= (\w+)\(", self.text(tools)))

    def text(self, tools, *flags):
        command = [tools / "anf-opt", self.model, "--emit=brief", *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        return done.stdout if done.returncode == 0 else done.stderr

    def onnx_difference(self, tools, *flags):
        """How onnxruntime departs from MindSpore, or from anf-run where that has no kernel."""
        expected = self.expected
        if expected.error:
            expected = judge.run_ours(tools, self.model, self.inputs, self.folder)
        return onnx_judge.difference(
            self.model, [self.inputs], expected.results, self.folder, *flags
        )

    def difference(self, tools):
        """The first way in which our results or types depart from MindSpore's, or None."""
        try:
            ours = judge.run_ours(tools, self.model, self.inputs, self.folder)
        except judge.Failure as failure:
            return str(failure)
        # Where MindSpore has no kernel, the types are still to be compared.
        if not self.expected.error and (found := judge.difference(ours, self.expected.results)):
            return found
        inferred = self.text(tools, "--strip-types", "--infer-shapes")
        if "error:" in inferred:
            return inferred.strip()
        recorded, found = types_in(self.text(tools)), types_in(inferred)
        for name, type_ in recorded.items():
            if not re.search(r"[?*]", type_) and found.get(name) != type_:
                return f"the type of {name} is {found.get(name)}, not {type_}"
        return None


def onnx_verdict(trial, tools, opset):
    try:
        difference = trial.onnx_difference(tools, f"--onnx-opset={opset}")
    except onnx_judge.Refused as refusal:
        return "not in ONNX", "; ".join(refusal.reasons)
    return ("DIFFERS", f"in ONNX: {difference}") if difference else ("agrees", "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--only", default="", help="a regular expression over sections and cases")
    parser.add_argument("--variants", action="store_true", help="try all, and not just the first")
    parser.add_argument("--onnx", type=int, metavar="OPSET", help="also try it in onnxruntime")
    parser.add_argument("--show", action="store_true", help="print each export")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the exports for later runs")
    options = parser.parse_args()
    tools = judge.tools_folder()
    scratch = options.keep or Path(tempfile.mkdtemp(prefix="operators-"))

    totals = Counter()
    for section, cases in read_table(options.table).items():
        for written in cases:
            if not re.search(options.only, f"[{section}] {written}"):
                continue
            for case in variants(written)[: None if options.variants else 1]:
                trial = Trial([case], scratch / hashlib.sha1(case.encode()).hexdigest()[:12])
                refusal = " ".join((trial.expected.error or "").split())[:160]
                if not trial.model.exists():
                    verdict, detail = "not exported", refusal
                elif difference := trial.difference(tools):
                    verdict, detail = ("runs in neither" if refusal else "DIFFERS"), difference
                else:
                    verdict, detail = ("only we run it" if refusal else "agrees"), refusal
                if options.onnx and verdict in ("agrees", "only we run it"):
                    verdict, detail = onnx_verdict(trial, tools, options.onnx)
                totals[verdict] += 1
                if verdict != "agrees":
                    print(f"{verdict}: {case}: {detail}", flush=True)
                if options.show and trial.model.exists():
                    print(trial.text(tools))
    if not options.keep:
        shutil.rmtree(scratch)
    print(", ".join(f"{verdict}: {count}" for verdict, count in totals.items()))
    return 1 if totals["DIFFERS"] else 0


if __name__ == "__main__":
    sys.exit(main())
