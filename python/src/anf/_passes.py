"""Passes that are Python functions or the text of rules, and pipelines of all kinds of pass."""

import contextlib
import copy
import dataclasses
import functools
import inspect
import os
import re
import runpy
import shlex
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, cast, overload

from . import _core
from ._options import REQUIRED, Option, options_of
from ._reports import RulesVerdict, RuleVerdict

_Function = Callable[..., Any]

# By name. A later pass replaces an earlier one, so that a notebook's cell can run again.
_declared: dict[str, "Pass"] = {}


class Pass:
    """What `model_pass` and `pattern` make. Give it, or its name, to `Model.optimize`."""

    def __init__(
        self,
        function: _Function | None,
        name: str,
        *,
        roots: list[str] | None = None,
        changes_interface: bool = False,
        freezes_weights: bool = False,
        lowers: bool = False,
    ) -> None:
        self.function = function
        self.name = name
        self.summary = (inspect.getdoc(function) or "").partition("\n")[0] if function else ""
        self.changes_interface = changes_interface
        self.freezes_weights = freezes_weights
        self.lowers = lowers
        self._roots = roots
        self._rules: _core.RulesText | None = None
        self._options: dict[str, Option] = options_of(function) if function else {}

    def __call__(self, **options: Any) -> "Pass":
        """The same pass with these options, as in `model.optimize(my_pass(budget=3))`."""
        chosen = copy.copy(self)
        chosen._options = dict(self._options)
        for keyword, value in options.items():
            option = self._options.get(keyword.replace("_", "-"))
            if option is None:
                raise TypeError(f"{self.name} has no option '{keyword}'")
            if isinstance(value, str) and option.kind is not str:
                raise TypeError(f"the option '{keyword}' is of type {option.kind.__name__}, not text")
            chosen._options[option.name] = dataclasses.replace(option, default=value)
        return chosen

    def __repr__(self) -> str:
        return f"<pass {self.name}>"

    def _declare(self) -> "Pass":
        _core.check_passes([self])
        _declared[self.name] = self
        return self

    # The library calls these three.

    def _describe_options(self) -> list[tuple[str, str, str, str]]:
        return [option.describe() for option in self._options.values()]

    def _fault_in(self, name: str, text: str) -> str | None:
        try:
            self._options[name].parse([text])
        except ValueError as error:
            return str(error)
        return None

    def _bind(self, texts: dict[str, tuple[str, ...]]) -> _Function:
        from ._model import Model

        assert self.function
        values = {}
        for name, option in self._options.items():
            if name not in texts and option.default is REQUIRED:
                raise _core.Error(f"{self.name} needs the option '{name}'")
            values[option.keyword] = option.parse(texts[name]) if name in texts else option.default
        bound = functools.partial(self.function, **values)
        if self._roots is not None:
            return bound
        return lambda module, rewriter: bound(Model._holding(module), rewriter)


def check_operators(names: Iterable[str]) -> None:
    """Warns the caller's caller of a name that looks like a slip."""
    for name in names:
        if hint := _core.suggest_operator(name):
            warnings.warn(f"the operator '{name}' is unknown{hint}", stacklevel=3)


def _name_of(function: _Function) -> str:
    return function.__name__.strip("_<>").replace("_", "-")


@overload
def model_pass(function: _Function, /) -> Pass: ...
@overload
def model_pass(
    *,
    name: str | None = None,
    changes_interface: bool = False,
    freezes_weights: bool = False,
    lowers: bool = False,
) -> Callable[[_Function], Pass]: ...
def model_pass(
    function: _Function | None = None, /, *, name: str | None = None, **traits: Any
) -> Pass | Callable[[_Function], Pass]:
    """Makes a pass of `function(model, rewriter, option=default, ...)`.

    Its name is the function's, with dashes. The equivalence check skips a pass that
    `changes_interface`, and lets one that `freezes_weights` take weights for constants. One that
    `lowers` may leave a form that MindSpore does not run.
    """

    def declare(function: _Function) -> Pass:
        return Pass(function, name or _name_of(function), **traits)._declare()

    if function is not None and not callable(function):
        raise TypeError("give a pass's name by keyword, as in @anf.model_pass(name=...)")
    return declare(function) if function else declare


def pattern(
    *roots: str, name: str | None = None, freezes_weights: bool = False, lowers: bool = False
) -> Callable[[_Function], Pass]:
    """Makes a pass of `function(node, rewriter, option=default, ...)`.

    It is offered each used node that applies one of the operators in `roots`, and again whenever
    a rewrite touches that node. The root "()" stands for calls, and "*" for all nodes. It returns
    the node's replacement, or edits through the rewriter and returns None.
    """
    if not roots or not all(isinstance(root, str) and root for root in roots):
        raise TypeError('a pattern needs its operators, as in @anf.pattern("MatMul")')

    def declare(function: _Function) -> Pass:
        return Pass(
            function,
            name or _name_of(function),
            roots=list(roots),
            freezes_weights=freezes_weights,
            lowers=lowers,
        )._declare()

    check_operators(root for root in roots if root not in ("*", "()"))
    return declare


class Rules(Pass):
    """A pass that applies rewrite rules. With a `name`, pipelines and tools can ask for it."""

    def __init__(self, text: str, *, name: str | None = None) -> None:
        super().__init__(None, name or "text-rules")
        self.summary = "Apply rewrite rules"
        self._text = self._rules = _core.RulesText(text, f"<{self.name}>")
        if name:
            self._declare()

    def check(self, *, instances: int = 5000, seed: int = 0) -> RulesVerdict:
        """Tests each rule on random instances of its pattern. The result is true if all hold."""
        rows = self._text.check(seed, instances)
        return RulesVerdict(RuleVerdict(*cast(Any, row)) for row in rows)


@contextlib.contextmanager
def grouped(rewriter: _core.Rewriter, where: _core.Value) -> Iterator[None]:
    rewriter._begin_group()
    try:
        yield
    finally:
        rewriter._end_group(where)


def available_passes() -> dict[str, str]:
    """The summary of each pass that a pipeline can name."""
    return _core.native_passes() | {name: each.summary for name, each in _declared.items()}


def run_plugin(path: str) -> list[Pass]:
    """Runs a file, which may import its neighbours, and gives the passes that it declared."""
    earlier = list(_declared.values())
    if (folder := os.path.dirname(os.path.abspath(path))) not in sys.path:
        sys.path.append(folder)
    runpy.run_path(path)
    return [each for each in _declared.values() if each not in earlier]


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Adds the passes and operators of a `.py` file, or of a plugin in C++."""
    if os.fspath(path).endswith(".py"):
        run_plugin(os.fspath(path))
    else:
        _core.load_plugin(os.fsencode(path))


def _steps_in(text: str) -> list[tuple[str, str]]:
    if not text.lstrip().startswith("-"):
        return [("", text)]
    steps = []
    for flag in shlex.split(text):
        if not (match := re.fullmatch(r"--?([\w-]+)(?:=(.*))?", flag, re.DOTALL)):
            raise ValueError(f"{flag!r} is no flag of a pass; options follow an equals sign")
        steps.append(("" if match[1] == "passes" else match[1], match[2] or ""))
    return steps


def plan(given: Iterable[str | Pass]) -> tuple[list[tuple[str, str]], list[Pass]]:
    """Each step as a name and options, or as a pipeline; and the Python passes to offer."""
    given = list(given)
    texts = " ".join(step for step in given if isinstance(step, str))
    offered = {name: each for name, each in _declared.items() if name in texts}
    steps = []
    for step in given:
        if isinstance(step, str):
            steps += _steps_in(step)
            continue
        if not isinstance(step, Pass):
            raise TypeError(f"a step is text or an anf.Pass, not {step!r}")
        name, serial = step.name, 1
        while offered.get(name, step) is not step:
            name = f"{step.name}-{(serial := serial + 1)}"
        offered[name] = step
        steps.append((name, ""))
    renamed = {name: copy.copy(each) for name, each in offered.items()}
    for name, each in renamed.items():
        each.name = name
    return steps, list(renamed.values())
