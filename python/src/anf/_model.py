"""A whole model: reading, optimising, running, comparing and saving it."""

import contextlib
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, cast

from . import _core, _picture
from ._passes import Pass, check_operators, plan
from ._reports import PassRun, Remark, Report, Verdict

_Path = str | os.PathLike[str]


class Model:
    """A MindIR model. `Model()` has no inputs and returns None, until `edit` builds it.

    It is valid whenever no edit is under way, and an edit that fails is undone.
    """

    _module: _core.Module
    report = Report()
    """What the last `optimize` did."""

    def __init__(self) -> None:
        self._module = _core.parse(b"graph @main() { return none }", "<new>")

    @classmethod
    def _holding(cls, module: _core.Module) -> "Model":
        model = cls.__new__(cls)
        model._module = module
        return model

    @property
    def main(self) -> _core.Graph:
        """The graph whose parameters and output are the model's."""
        return self._module.main

    @property
    def graphs(self) -> tuple[_core.Graph, ...]:
        """The main graph comes first."""
        return self._module.graphs

    @property
    def inputs(self) -> tuple[_core.Parameter, ...]:
        """The parameters that `run` takes values for."""
        return self._module.inputs

    @property
    def output(self) -> _core.Value:
        """What the main graph returns."""
        return self.main.output

    @property
    def weights(self) -> dict[str, _core.Weight]:
        """By their names in checkpoints. To replace one, assign to its `data`."""
        return {weight.key: weight for weight in self._module.weights}

    @property
    def node_count(self) -> int:
        """In all graphs."""
        return self._module.node_count

    def nodes(self, *ops: str) -> Iterator[_core.Node]:
        """The nodes of all graphs, or only those that apply one of these operators.

        Edits during the iteration are safe: it gives the nodes that were there when it began, and
        skips those that have been erased since.
        """
        check_operators(ops)
        found = [node for graph in self.graphs for node in graph.nodes]
        main = self.main

        def remains(node: _core.Node) -> bool:
            if main.erased:
                raise _core.StaleError("an edit was undone during the iteration; start it again")
            return not node.erased

        return (node for node in found if remains(node) and (not ops or node.op in ops))

    def optimize(
        self,
        *steps: str | Pass,
        check: bool = False,
        allow_undecided: bool = False,
        verify_each: bool = False,
        remarks: bool = False,
        limit: int | None = None,
    ) -> "Model":
        """Runs passes on this model, in place, and returns it. `report` then says what they did.

        A step is flags as for anf-opt ("-O", "--inline=budget=50 --dce"), a pipeline
        ("fixpoint(cse,dce)"), or a Pass. With no steps it is "-O".

        `check` fails a pass that changes what the model means, or where that is undecided, unless
        `allow_undecided`. `verify_each` verifies after the built-in passes too. `remarks` records
        each rewrite that was made or declined. `limit` allows only so many rewrites, for bisection.

        After any exception the model is as it was, and the values taken from it are stale.
        """
        runs, said, limits, rewrites, equivalence, printed = self._module.optimize(
            *plan(steps or ["-O"]), check, allow_undecided, verify_each, remarks, limit
        )
        self.report = Report(
            tuple(PassRun(*run[:-1], dict(run[-1])) for run in runs),
            tuple(Remark(*cast(Any, remark)) for remark in said),
            rewrites,
            equivalence,
        )
        sys.stdout.write(printed)
        for message in limits:
            warnings.warn(message, stacklevel=2)
        return self

    @contextlib.contextmanager
    def edit(self) -> Iterator[_core.Rewriter]:
        """Gives a rewriter for the length of a `with` block, and then verifies the model.

        If that fails or the block raises, all of its edits are undone. A block takes time linear
        in the model, so put many edits in one.
        """
        block = self._module.edit()
        try:
            yield block.rewriter
            block.commit()
        finally:
            block.undo()

    def run(self, *inputs: Any, seed: int = 0, max_steps: int = 100_000_000) -> Any:
        """Runs the model in our interpreter, and gives arrays, numbers or tuples of them.

        Inputs are converted to the parameters' types, but never from floats to integers. Neither
        they nor the weights change, whatever the model writes. `seed` is for random operators.
        """
        result, printed = self._module.run(inputs, seed, max_steps)
        sys.stdout.write(printed)
        return _writable(result)

    def check_runnable(self) -> None:
        """Raises Error if the model has a form that MindSpore refuses, or runs wrongly."""
        self._module.check_runnable()

    def save(
        self,
        path: _Path,
        *,
        format: Literal["mindir", "text", "brief", "dot", "onnx"] | None = None,
        weights: Literal["keep", "inline", "external"] = "keep",
        opset: int | None = None,
        state: bool = False,
        rules: str | None = None,
    ) -> None:
        """Writes the model, whole or not at all. By default the suffix gives the format.

        `mindspore.load` accepts only a name that ends in `.mindir`.

        The last three are for ONNX. `state` makes each weight that the model writes an input and an
        output, and `rules` is the text of rules that lower operators.
        """
        name = _encode(path)
        if format == "onnx" or (format is None and name.lower().endswith(b".onnx")):
            texts = [] if rules is None else [rules]
            opset = 17 if opset is None else opset
            for warning in self._module.save_onnx(name, weights, opset, state, texts):
                warnings.warn(warning, stacklevel=2)
        elif opset is not None or state or rules is not None:
            raise ValueError("`opset`, `state` and `rules` are for ONNX")
        else:
            self._module.save(name, format, weights)

    def copy(self) -> "Model":
        """An independent model. The data of the weights is shared, since it never changes."""
        return Model._holding(self._module.copy())

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> "Model":
        return self.copy()

    def text(self, *, brief: bool = False) -> str:
        """The text form. Unless it is `brief`, `anf.parse` gets the whole model back from it."""
        return self._module.text(brief)

    def to_cell(self) -> Any:
        """A `mindspore.nn.GraphCell` that runs the model as it is now."""
        import tempfile

        import mindspore

        with tempfile.TemporaryDirectory() as folder:
            self.save(path := Path(folder, "model.mindir"))
            return mindspore.nn.GraphCell(mindspore.load(str(path)))

    def __str__(self) -> str:
        return self.text(brief=True)

    def __repr__(self) -> str:
        inputs = ", ".join(str(each.type) for each in self.inputs)
        sizes = f"graphs={len(self.graphs)} nodes={self.node_count} weights={len(self.weights)}"
        return f"<Model ({inputs}) -> {self.output.type}; {sizes}>"

    def _repr_svg_(self) -> str:
        return _picture.draw(self.graphs)


def _writable(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return type(value)(map(_writable, value))
    return value.copy() if hasattr(value, "flags") else value


def _encode(path: _Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded or not encoded:
        raise ValueError(f"{path!r} cannot name a file")
    # To the tools, a dash is standard input or output.
    return b"./-" if encoded == b"-" else encoded


def load(path: _Path) -> Model:
    """Reads MindIR of any release, `.anf` text, or one of MindSpore's Graphviz dumps.

    Large weights stay in the file, which is mapped.
    """
    os.stat(path)
    return Model._holding(_core.load(_encode(path)))


def parse(source: str | bytes) -> Model:
    """Reads a model from `.anf` text, or from the bytes of a file."""
    data = source.encode(errors="surrogateescape") if isinstance(source, str) else source
    return Model._holding(_core.parse(data, "<text>"))


def from_cell(cell: Any, *inputs: Any) -> Model:
    """Exports a `mindspore.nn.Cell` for these inputs, which may be NumPy arrays."""
    import tempfile

    import mindspore
    import numpy as np

    args = [mindspore.Tensor(each) if isinstance(each, np.ndarray) else each for each in inputs]
    with tempfile.TemporaryDirectory() as folder:
        mindspore.export(cell, *args, file_name=str(Path(folder, "model")), file_format="MINDIR")
        # A large model is named otherwise. Its files stay mapped once the folder has gone.
        return load(next(Path(folder).glob("*.mindir")))


def diff(
    before: Model | _Path,
    after: Model | _Path,
    *,
    seed: int = 0,
    max_paths: int = 32,
    numeric: bool = True,
    frozen_weights: bool = True,
) -> Verdict:
    """Whether `after` may stand in for `before`. It is a test on some paths, not a proof.

    `numeric` lets results differ by rounding, and `frozen_weights` lets a weight that is never
    written count as a constant.
    """
    first, second = (each if isinstance(each, Model) else load(each) for each in (before, after))
    found = _core.compare(first._module, second._module, seed, max_paths, numeric, frozen_weights)
    return Verdict(*cast(Any, found))
