"""Our table of operators against the installed MindSpore: values, types, gradients and effects."""

import re
from functools import cache
from pathlib import Path

import pytest

import judge
import onnx_judge
import test_kernels
from definitions import definitions
from operator_trial import Trial, read_table, variants

TOOLS = judge.tools_folder()
SECTIONS = read_table(Path(__file__).with_name("operator_cases.txt"))
LACKING = SECTIONS.pop("lacking")

# These draw other numbers than MindSpore does.
SAMPLERS = {"Dropout", "StandardLaplace", "StandardNormal", "UniformInt", "UniformReal"}
# It needs the scratch space of its LSTM, so test_gradients.py runs it.
IN_GRADIENTS = {"LSTMGrad"}
# No case's export has these, or MindSpore cannot run them in a loaded model on the CPU.
UNSUPPORTED = {
    "Arange", "Conv1DPadding", "Conv2DPadding", "Conv3DPadding", "ExpandAs", "GroupNormGrad",
    "IndexFillScalar", "IndexFillTensor", "InplaceFillScalar", "InplaceFillTensor", "InplaceReLU",
    "InplaceZero", "LayerNormGrad", "LerpScalar", "ListToTensor", "NLLLoss2d", "NeScalar",
    "PixelShuffle", "SliceExt", "SplitTensor", "StopGradient", "Swiglu", "TensorToList", "TypeAs",
    "UpsampleBicubic2DGrad", "UpsampleBilinear2DGrad", "UpsampleLinear1DGrad", "Vdot", "View",
    "add", "bool_and", "bool_or", "greater", "greater_equal", "less", "less_equal", "mul", "sub",
}  # fmt: skip


@pytest.fixture(scope="module")
def trial_of(tmp_path_factory):
    @cache
    def make(section):
        cases = [variants(case)[0] for case in SECTIONS[section]]
        return Trial(cases, tmp_path_factory.mktemp(section))

    return make


@pytest.fixture(scope="module")
def table(run_tool):
    """The cells of each operator's row in --list-operators, under each of its spellings."""
    lines = run_tool("anf-opt", "--list-operators").splitlines()[2:]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    columns = ["names", "inputs", "options", "has", "effects"]
    return {name: dict(zip(columns, row)) for row in rows for name in row[0].split(", ")}


@pytest.mark.parametrize("section", SECTIONS)
def test_section(trial_of, section):
    trial = trial_of(section)
    assert trial.model.exists(), trial.expected.error
    assert section == "types_only" or trial.expected.error is None
    assert trial.difference(TOOLS) is None


@pytest.mark.parametrize("section", sorted(SECTIONS.keys() - {"not_in_onnx"}))
def test_section_in_onnx(trial_of, section):
    assert trial_of(section).onnx_difference(TOOLS, "--onnx-opset=20") is None
    try:
        assert trial_of(section).onnx_difference(TOOLS) is None
    except onnx_judge.Refused as refusal:
        assert all("it needs --onnx-opset" in reason for reason in refusal.reasons)


def test_what_onnx_lacks_is_named_together(trial_of):
    with pytest.raises(onnx_judge.Refused) as refusal:
        trial_of("not_in_onnx").onnx_difference(TOOLS)
    assert len(refusal.value.reasons) >= len(SECTIONS["not_in_onnx"])
    listed = (Path(__file__).parents[2] / "docs" / "onnx.md").read_text()
    names = {re.match(r"Bessel|\w+", reason)[0] for reason in refusal.value.reasons}
    assert [name for name in names if name not in listed] == []


def test_every_kernel_has_a_case(trial_of, table):
    def named(spellings):
        return {table[name]["names"].split(",")[0] for name in spellings if name in table}

    kernels = named(name for name, row in table.items() if "kernel" in row["has"])
    compared = named(re.findall(r"(\w+)\(", test_kernels.CASES)) | IN_GRADIENTS
    for section in SECTIONS.keys() - {"types_only"}:
        compared |= named(trial_of(section).operators(TOOLS))
    typed = named(trial_of("types_only").operators(TOOLS))
    print(f"{len(kernels)} kernels; by values: {len(kernels & compared)}")
    print(f"by types alone: {len((kernels & typed) - compared)}")
    assert kernels - compared - typed - SAMPLERS == UNSUPPORTED
    assert len(kernels & compared) >= 500


def test_lacking_layers_are_named_together(tmp_path):
    found = Trial(LACKING, tmp_path).difference(TOOLS)
    listed = (
        (Path(__file__).parents[2] / "docs" / "operators.md").read_text().split("## The table")[0]
    )
    names = re.findall(r"'(\w+)'", found[found.index("operator '") :])
    assert len(names) >= 6
    assert [name for name in names if name not in listed] == []


def test_gradients_at_kinks(run_tool, tmp_path):
    unary = ["ops.abs", "ops.relu", "ops.relu6", "ops.hardsigmoid", "ops.hardswish", "ops.elu"]
    # MindSpore's gradient of SeLU is wrong below zero, where it even has the wrong sign.
    unary += ["ops.amax", "ops.amin", "nn.MaxPool2d(2, 2)"]
    binary = ["ops.maximum", "ops.minimum"]
    # Each case has inputs of its own, told apart by their shapes.
    calls = [(op, f"k1x{size}x4x6", 0) for size, op in enumerate(unary, 1)]
    calls += [(op, f"k{n}x11x1, k{n}x1x11", (0, 1)) for n, op in enumerate(binary, 1)]
    forward = Trial([f"{op} <- {args}" for op, args, _ in calls], tmp_path / "forward")
    backward = Trial(
        [f"ms.grad({op}, {by}) <- {args}" for op, args, by in calls], tmp_path / "back"
    )
    assert backward.expected.error is None
    run_tool("anf-opt", forward.model, "--grad", "-o", tmp_path / "ours.mindir")
    ours = judge.run_ours(TOOLS, tmp_path / "ours.mindir", forward.inputs, tmp_path)
    assert judge.difference(ours, backward.expected.results) is None


def test_effects_match_mindspore(table):
    checked, wrong = 0, []
    for definition in definitions():
        checked += 1
        effects = table.get(definition.name, {"effects": "absent"})["effects"]
        listed = re.search(r"writes((?: \d+)*)", effects)
        written = set(map(int, listed[1].split())) if listed else set()
        # Without a list, every operand counts as written.
        covers = "unknown" in effects or (listed and (not written or definition.written <= written))
        if (
            effects == "absent"
            or (definition.written and not covers)
            or (definition.is_view and not re.search("view|may alias", effects))
            or ("side_effect_io" in definition.effects and not re.search("I/O|coll|unk", effects))
            or (definition.effects and not effects)
        ):
            wrong.append((definition, effects))
    assert checked > 800
    assert wrong == []


def test_operands_match_mindspore(table):
    """--upgrade gives each operator that it knows the operands that the table lists."""
    stuck = (Path(__file__).parents[2] / "passes" / "Upgrade.cpp").read_text()
    wrong = []
    for definition in definitions():
        row = table[definition.name]
        options = re.sub(r"\{.*?\}|\(.*?\)", "", row["options"]).replace(",", " ").split()
        if not definition.had_attributes:
            continue
        if not row["inputs"]:
            wrong += [definition.name] * (f'"{definition.name}"' not in stuck)
        elif int(row["inputs"]) + len(options) != len(definition.arguments):
            wrong.append(definition.name)
    assert wrong == []
