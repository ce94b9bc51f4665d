"""The options of a pass, as its function's signature gives them."""

import inspect
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

REQUIRED = inspect.Parameter.empty
_FLAG_WORDS = {"true": True, "1": True, "false": False, "0": False}
_NEEDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Option:
    keyword: str
    kind: type
    repeats: bool
    default: Any
    help: str

    @property
    def name(self) -> str:
        return self.keyword.replace("_", "-")

    def describe(self) -> tuple[str, str, str, str]:
        """Its row in `anf-opt --help`."""
        value = {bool: "", str: "text"}.get(self.kind, "number")
        default = "" if self.default in (REQUIRED, None) or self.repeats else str(self.default)
        return self.name, value, default.lower() if self.kind is bool else default, self.help

    def parse(self, texts: Sequence[str]) -> Any:
        try:
            values = [_FLAG_WORDS[text] if self.kind is bool else self.kind(text) for text in texts]
        except (KeyError, ValueError):
            needs = _NEEDS[self.kind]
            raise ValueError(f"option '{self.name}' needs {needs}, not {texts[-1]!r}") from None
        return values if self.repeats else values[-1]


def _option(parameter: inspect.Parameter, function: Callable[..., Any]) -> Option:
    hint, text = parameter.annotation, ""
    if isinstance(hint, str):
        hint = eval(hint, getattr(function, "__globals__", {}))
    if typing.get_origin(hint) is typing.Annotated:
        hint, text = typing.get_args(hint)[:2]
    if hint is REQUIRED:
        hint = str if parameter.default in (REQUIRED, None) else type(parameter.default)
    if type(None) in typing.get_args(hint):
        hint = next(arm for arm in typing.get_args(hint) if arm is not type(None))
    repeats = (typing.get_origin(hint) or hint) in (list, tuple, Sequence)
    examples = parameter.default if isinstance(parameter.default, list | tuple) else ()
    kind = (*typing.get_args(hint), *map(type, examples), str)[0] if repeats else hint
    is_named = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    if kind not in _NEEDS or not is_named:
        raise TypeError(
            f"the option '{parameter.name}' must be a bool, an int, a float, a str or a list of one"
        )
    return Option(parameter.name, kind, repeats, parameter.default, str(text))


def options_of(function: Callable[..., Any]) -> dict[str, Option]:
    """Every parameter after the first two, by the name that a pipeline gives it."""
    parameters = list(inspect.signature(function).parameters.values())
    if len(parameters) < 2:
        raise TypeError("a pass takes a model or a node, and then the rewriter")
    options = [_option(parameter, function) for parameter in parameters[2:]]
    return {option.name: option for option in options}
