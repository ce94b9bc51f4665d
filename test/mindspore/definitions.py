"""Reads the installed MindSpore's own table of operators, which its Python API does not show.

The structures follow `ops/op_def.h` and `ir/signature.h` in the package's `include` folder. Its
strings are those of libstdc++'s old ABI: one pointer to the characters.
"""

import ctypes
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import mindspore as ms

LIBRARIES = Path(ms.__file__).parent / "lib"


class Vector(ctypes.Structure):
    _fields_ = [("first", ctypes.c_size_t), ("end", ctypes.c_size_t), ("limit", ctypes.c_size_t)]

    def of(self, element):
        step = ctypes.sizeof(element)
        return [element.from_address(place) for place in range(self.first, self.end, step)]


class Argument(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_int64),
        ("is_init", ctypes.c_bool),
        ("handler", ctypes.c_char_p),
        ("casts", Vector),
        ("is_optional", ctypes.c_bool),
    ]


class Output(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char_p), ("type", ctypes.c_int64), ("operand", ctypes.c_int64)]


class Signature(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char_p), ("access", ctypes.c_int), ("rest", ctypes.c_byte * 28)]


class OpDef(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char_p),
        ("arguments", Vector),
        ("outputs", Vector),
        ("signatures", Vector),
        ("indexes_and_functions", ctypes.c_byte * 64),
        ("dispatches", ctypes.c_bool),
        ("is_eager_view", ctypes.c_bool),
        ("is_graph_view", ctypes.c_bool),
    ]


@dataclass
class Definition:
    name: str
    arguments: list[str]
    # The operands that it declares written, or that it returns as its results.
    written: set[int]
    is_view: bool
    # Whether some operands are settings of its Python class, which old releases saved as attributes.
    had_attributes: bool
    # Which of side_effect_mem, side_effect_io and side_effect_hidden it sets.
    effects: set[str]


def raw_definitions():
    path = LIBRARIES / "libmindspore_ops.so"
    listing = ["nm", "--dynamic", "--print-size", path]
    symbols = subprocess.run(listing, capture_output=True, text=True, check=True).stdout
    library = ctypes.CDLL(str(path))
    for size, symbol in re.findall(
        r" (\w+) [BD] (_ZN9mindspore3ops\d+g[A-Z]\w*)$", symbols, re.MULTILINE
    ):
        # Old overloads of Tensor's methods are in the table too, and are no operators.
        if int(size, 16) == ctypes.sizeof(OpDef) and "gDeprecated" not in symbol:
            yield OpDef.in_dll(library, symbol)


def definitions():
    source = (LIBRARIES.parent / "ops" / "auto_generate" / "gen_ops_prim.py").read_text()
    classes = dict(
        re.findall(r"^class (\w+)\(Primitive\):(.*?)def __call__", source, re.MULTILINE | re.DOTALL)
    )
    for raw in raw_definitions():
        name = raw.name.decode()
        arguments = [argument.name.decode() for argument in raw.arguments.of(Argument)]
        written = {
            arguments.index(s.name.decode()) for s in raw.signatures.of(Signature) if s.access == 1
        }
        written |= {output.operand for output in raw.outputs.of(Output) if output.operand >= 0}
        effects = set(
            re.findall(r'add_prim_attr\("(side_effect_\w+)", True', classes.get(name, ""))
        )
        had_attributes = any(argument.is_init for argument in raw.arguments.of(Argument))
        yield Definition(name, arguments, written, raw.is_graph_view, had_attributes, effects)
