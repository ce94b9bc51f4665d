"""Operators whose kernels are NumPy functions."""

import inspect
from collections.abc import Callable
from typing import Any

from . import _core

_Function = Callable[..., Any]

_declared: dict[str, "Operator"] = {}


class Operator:
    """What `operator` makes. Calling it calls the kernel."""

    def __init__(self, name: str, kernel: _Function, infer: _Function | None, pure: bool) -> None:
        self.name = name
        self._kernel = kernel
        self._infer = infer
        parameters = inspect.signature(kernel).parameters.values()
        if any(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in parameters):
            raise TypeError("a kernel names each of its inputs and options")
        options = [each for each in parameters if each.kind == each.KEYWORD_ONLY]
        self._declaration = (
            len(parameters) - len(options),
            [each.name for each in options],
            {each.name: each.default for each in options if each.default is not each.empty},
            pure,
        )

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        return self._kernel(*inputs, **options)

    def __repr__(self) -> str:
        return f"<operator {self.name}>"

    # The library calls these two.

    def _run(self, inputs: list[Any], options: dict[str, Any]) -> Any:
        import numpy as np

        # NumPy turns an array of rank 0 into a number, which in MindIR is no tensor.
        def as_tensor(value: Any) -> Any:
            return np.asarray(value) if isinstance(value, np.generic) else value

        result = self._kernel(*inputs, **options)
        return tuple(map(as_tensor, result)) if isinstance(result, tuple) else as_tensor(result)

    def _type_for(self, types: list[_core.Type], options: dict[str, Any]) -> Any:
        return self._infer(*types, **options) if self._infer else None


def operator(
    name: str, *, infer: _Function | None = None, pure: bool = True
) -> Callable[[_Function], Operator]:
    """Declares an operator to every pass and to the interpreter, for the rest of the process.

    The kernel takes its inputs as read-only arrays, and its options as keyword-only parameters.
    `infer` takes the inputs' types and the options, and gives the result's type, or None. An
    operator that is not `pure` is never removed, merged or folded.

    It may be declared again, with other functions but the same signature.
    """

    if not isinstance(name, str):
        raise TypeError('an operator needs its name, as in @anf.operator("MyScale")')

    def declare(kernel: _Function) -> Operator:
        made = Operator(name, kernel, infer, pure)
        earlier = _declared.get(name)
        if earlier is None:
            _core.declare_operator(made, name, *made._declaration)
            return _declared.setdefault(name, made)
        if earlier._declaration != made._declaration:
            raise ValueError(f"the operator '{name}' was declared with another signature")
        earlier._kernel, earlier._infer = kernel, infer
        return earlier

    return declare
