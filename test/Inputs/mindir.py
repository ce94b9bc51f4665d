"""MindIR's messages as wire.py takes them, for files that no exporter would write."""

import struct
from pathlib import Path

from wire import encode

F32, I8, I64, TENSORS, TUPLE = 1, 3, 7, 19, 20


def tensor(dims, data=None, dtype=F32):
    return [*((1, dim) for dim in dims), (2, dtype), *([] if data is None else [(9, data)])]


def floats(*values, order="<"):
    return struct.pack(f"{order}{len(values)}f", *values)


def tensor_attribute(name, *args):
    return [(1, name), (12, tensor(*args)), (16, TENSORS)]


def nested_tuple(name, depth):
    """An attribute with `depth` messages below it, built without recursion."""
    content = encode([(16, TUPLE)])
    for _ in range(depth):
        content = encode([(16, TUPLE), (17, content)])
    return encode([(1, name)]) + content


# These give fields of a graph.


def node(name, op, *operands, attributes=()):
    fields = [*((1, each) for each in operands), (2, name), (3, name), (4, op)]
    return 1, fields + [(5, each) for each in attributes]


def constant(name, value):
    return node(name, "Constant", attributes=[value])


def weight(name, *args):
    return 3, [(7, name), *tensor(*args)]


def parameter(name):
    return 5, [(1, name), (2, tensor([]))]


def output(name):
    return 6, [(1, name)]


# These give fields of a model.


def main(*fields):
    """A graph that takes x and returns r."""
    return 7, [*fields, (2, "main"), parameter("x"), output("r")]


def function(name, *fields):
    return 8, [(2, name), *fields]


def model(*fields, version=3):
    return encode([(1, "0.1.1"), (2, "MindSpore"), (5, "2.10.0"), *fields, (13, version)])


def save(**files):
    for name, content in files.items():
        Path(f"{name}.pb").write_bytes(content)
