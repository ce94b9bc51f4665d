"""At the edges of each operator's domain, --fold gives what MindSpore gives, or declines.

The probes are in fold_edges.txt. Each edge value is folded alone, since one doubtful element makes
--fold decline a whole node, and MindSpore then computes those that were folded in one batch.
A sample of the probes runs by default, and all of them with ANF_FULL_SWEEP=1.
"""

import itertools
import os
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import judge
from judge import ms

# With MindSpore's number for each.
TYPES = {
    "bool": 30,
    "i8": 32,
    "i16": 33,
    "i32": 34,
    "i64": 35,
    "u8": 37,
    "u16": 38,
    "u32": 39,
    "u64": 40,
    "f16": 42,
    "f32": 43,
    "f64": 44,
}
FLOATS = [
    np.nan,
    np.inf,
    -np.inf,
    0.0,
    -0.0,
    1,
    -1,
    0.1,
    0.3,
    0.5,
    -0.5,
    2.5,
    -2.5,
    3,
    -3.5,
    -7,
    -12,
    0.02,
    1e-3,
    -1e-3,
    1e-5,
    1e-8,
    1e-20,
    1e-40,
    20,
    -20,
    100,
    -100,
    300,
    6e4,
    2**24 + 2,
    3e9,
    -3e9,
    1e20,
    -3e38,
    1e300,
]
INTEGERS = [0, 1, -1, 2, 3, -7, 20, 100, 4097, 2**24 + 1, -(2**24) - 1, 2**31 + 1, 2**53 + 1]
IS_FULL = bool(os.environ.get("ANF_FULL_SWEEP"))
QUICK_TYPES = ["i64", "f32"]
# One or two of each family whose kernels have quirks.
QUICK_OPERATORS = re.compile(
    r"\b(Abs|Exp|HSwish|Div|DivNoNan|FloorDiv|TruncateDiv|Pow|Maximum|ReduceSum|Softmax|Argmax|TopK"
    r"|ScalarFloorDiv|Range)\("
)


def read_probes():
    for line in Path(__file__).with_name("fold_edges.txt").read_text().splitlines():
        if line and not line.startswith("//"):
            names, star, rest = line.partition("*")
            yield from [name + rest for name in names.split()] if star else [line]


def numpy_type(name):
    return np.dtype(name if name == "bool" else f"{name[0]}{int(name[1:]) // 8}")


def edge_values(name):
    """As they are spelled in the text form."""
    dtype = numpy_type(name)
    if name == "bool":
        return ["false", "true"]
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return list(dict.fromkeys(repr(float(x)) for x in np.array(FLOATS).astype(dtype)))
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    return list(dict.fromkeys(str(x) for x in [*INTEGERS, least, most] if least <= x <= most))


def samples_for(probe, name):
    """Each is a list of elements for each placeholder."""
    values = edge_values(name)
    slots = sorted(set(re.findall(r"\$[abrsmniv]", probe)))
    runs = [values[start : start + 4] for start in range(len(values) - 3)]
    if "$v" in slots:
        return [{"$v": run} for run in runs]
    if "$i" in slots:
        return [{"$i": [str(index)]} for index in range(-5, 6)] if name == "f32" else []
    if "$r" in slots:
        pairs = list(itertools.product(values, repeat=2))
        rows = [[a, b, a, values[3 % len(values)]] for a, b in pairs] + [[a] * 4 for a in values]
        rows += [[a, b, a.removeprefix("-"), b] for a, b in pairs if a[0] == "-" and name[0] == "f"]
        rows += runs
        return [{"$r": row, "$s": row[::-1]} for row in rows]
    if "$m" in slots and name not in ("bool", "i64", "f32"):
        return []
    choices = itertools.product(values, repeat=len(slots))
    return [{slot: [x] for slot, x in zip(slots, choice, strict=True)} for choice in choices]


def is_unbatched(probe):
    return bool(re.search(r"\$[miv]", probe))


def spell(probe, name, samples):
    """The probe on these samples, which tensors hold along their first axis."""

    def operand(match):
        slot = match.group()
        if slot == "$t":
            return str(TYPES[name])
        elements = ", ".join(x for sample in samples for x in sample[slot])
        if slot in ("$m", "$n", "$i"):
            return elements
        return f"{name}[{len(samples)}{',4' if slot in ('$r', '$s', '$v') else ''}]({elements})"

    return re.sub(r"\$\w", operand, probe)


def model_of(expressions):
    return f"graph @main(%x: f32) {{ return MakeTuple(%x, {', '.join(expressions)}) }}"


def parse_constant(text):
    """None for the name of a node."""
    if text.startswith("%"):
        return None
    if number := re.fullmatch(r"(.*)_([iuf]\d+)", text):
        return parse_constant(f"{number[2]}({number[1]})")
    tensor = re.fullmatch(r"(\w+)(?:\[(.*)\])?\((.*)\)", text)
    if not tensor:
        is_integer = re.fullmatch(r"-?\d+", text)
        name = "bool" if text in ("true", "false") else "i64" if is_integer else "f32"
        return parse_constant(f"{name}({text})")
    dtype = numpy_type(tensor[1])
    read = {"b": lambda x: x == "true", "f": float}.get(dtype.kind, int)
    if tensor[3].startswith('x"'):
        elements = np.frombuffer(bytes.fromhex(tensor[3][2:-1]), dtype)
    else:
        elements = np.array([read(word) for word in tensor[3].split(", ") if word], dtype)
    shape = [int(dim) for dim in tensor[2].split(",")] if tensor[2] else []
    # One element may stand for all.
    return np.full(shape, elements[0]) if len(elements) == 1 else elements.reshape(shape)


def is_number(probe):
    return bool(re.match(r"Scalar(?!To)|Sequence|TensorToScalar|shape_mul|BoolNot", probe))


def agrees(ours, theirs, ignores_width):
    if ignores_width and ours.dtype.kind == theirs.dtype.kind:
        with np.errstate(over="ignore"):
            theirs = theirs.astype(ours.dtype)
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return False
    if ours.dtype.kind != "f":
        return np.array_equal(ours, theirs)
    # The sign of a zero shows in a later division.
    zeros = (ours == 0) & (theirs == 0)
    relative = 4e-3 if ours.itemsize == 2 else 1e-4
    # The elements of a row are rounded at the scale of the largest.
    absolute = 1e-6 * float(np.abs(theirs[np.isfinite(theirs)]).max(initial=0))
    with np.errstate(all="ignore"):
        is_close = np.allclose(ours, theirs, relative, absolute, equal_nan=True)
    return is_close and np.array_equal(np.signbit(ours[zeros]), np.signbit(theirs[zeros]))


@dataclass
class Batch:
    """The samples of one element type that were folded, and the model that computes them."""

    name: str
    samples: list
    folded: list
    model: Path


def run_models(paths):
    """A list of outputs for each model, or MindSpore's complaint."""
    outcomes = []
    for path in paths:
        try:
            outcomes.append(judge.flatten(ms.nn.GraphCell(ms.load(str(path)))(ms.Tensor(0.0)))[1:])
        except (RuntimeError, TypeError, ValueError) as error:
            outcomes.append(" ".join(str(error).split())[:150])
    return outcomes


def run_despite_crashes(paths):
    try:
        return judge.isolated(partial(run_models, paths)).value
    except judge.Failure as failure:
        if len(paths) == 1:
            return [str(failure)[:150]]
        return [run_despite_crashes([path])[0] for path in paths]


def fold_batches(probe, anf_opt, run_tool, source):
    for name in TYPES if IS_FULL else QUICK_TYPES:
        samples = samples_for(probe, name)
        if not samples:
            continue
        source.write_text(model_of(spell(probe, name, [sample]) for sample in samples))
        text = run_tool("anf-opt", source, "--fold=max-elements=64")
        results = re.findall(r"MakeTuple\(%x, (.*)\)", text)[0]
        values = map(parse_constant, re.findall(r"\w+(?:\[[^]]*\])?\(.*?\)(?=,|$)|[^, ]+", results))
        folded = [pair for pair in zip(samples, values, strict=True) if pair[1] is not None]
        if not folded:
            continue
        kept = [sample for sample, _ in folded]
        groups = [[sample] for sample in kept] if is_unbatched(probe) else [kept]
        source.write_text(model_of(spell(probe, name, group) for group in groups))
        yield Batch(name, kept, [value for _, value in folded], anf_opt(source, []))


@pytest.mark.parametrize(
    "probe", [p for p in read_probes() if IS_FULL or QUICK_OPERATORS.search(p)]
)
def test_folds_like_mindspore(probe, anf_opt, run_tool, tmp_path):
    batches = list(fold_batches(probe, anf_opt, run_tool, tmp_path / "probe.anf"))
    faults, num_judged = [], 0
    for batch, outputs in zip(
        batches, run_despite_crashes([b.model for b in batches]), strict=True
    ):
        # A model that the CPU cannot run has no result to keep.
        if isinstance(outputs, str):
            print(f"MindSpore rejects {batch.name}: {outputs}")
            continue
        num_judged += len(batch.samples)
        expected = outputs if is_unbatched(probe) else np.split(outputs[0], len(batch.samples))
        faults += [
            f"{spell(probe, batch.name, [sample])} is {theirs!r}, and folds to {ours!r}"
            for sample, ours, theirs in zip(batch.samples, batch.folded, expected, strict=True)
            if not agrees(ours, theirs, is_number(probe))
        ]
    assert not faults, "\n".join(faults)
    # A probe that is always declined, or that MindSpore always rejects, would show nothing.
    assert num_judged or "sorted = false" in probe
