"""What MindSpore does with writes in place (docs/memory.md), before and after our passes."""

import functools
import json
import re
import sys

import mindspore as ms
import numpy as np
import pytest

import judge
from conftest import ROOT

sys.path.append(str(ROOT / "test" / "Inputs"))
from memory_programs import CURING, KEEPING, PROGRAMS

DTYPES = {"f32": np.float32, "i32": np.int32, "bool": np.bool_}
each_program = pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.path.stem)


@functools.cache
def behaviour(model_bytes, path):
    """One of the values of MINDSPORE."""
    program = next(program for program in PROGRAMS if program.path == path)
    text = path.read_text()
    types = re.findall(r": (f32|i32|bool)", re.search(r"@main\((.*)\)", text)[1])

    def call_twice():
        with open("model.mindir", "wb") as file:
            file.write(model_bytes)
        cell = ms.nn.GraphCell(ms.load("model.mindir"))
        calls = []
        for _ in range(2):
            args = [
                ms.Tensor(np.array(json.loads(arg), DTYPES[name]))
                for arg, name in zip(program.args, types, strict=True)
            ]
            values = judge.flatten(cell(*args)), judge.flatten(args)
            calls.append([[leaf.ravel().tolist() for leaf in leaves] for leaves in values])
        return calls

    try:
        (first, inputs), (second, _) = judge.isolated(call_twice).value
    except judge.Failure:
        return "refuses"
    if first != program.result:
        return "wrong"
    if second != program.result and "weight %" not in text:
        return "wrong again"
    return "wrong inputs" if program.inputs not in (None, inputs) else "right"


@pytest.fixture
def after(anf_opt):
    def run(program, pipeline):
        return behaviour(anf_opt(program.path, pipeline.split()).read_bytes(), program.path)

    return run


@each_program
def test_as_it_stands(program, after):
    assert after(program, "") == program.mindspore


@each_program
def test_no_pass_makes_it_worse(program, after):
    if program.mindspore in ("wrong", "refuses"):
        pytest.skip("it cannot get worse")
    assert {p: after(program, p) for p in KEEPING} == dict.fromkeys(KEEPING, program.mindspore)


@each_program
def test_functionalize_cures_it(program, after):
    assert {p: after(program, p) for p in CURING} == dict.fromkeys(CURING, "right")
