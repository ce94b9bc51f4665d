"""Reads and writes .npy files with the standard library alone, independently of anf-run."""

import ast
import math
import struct
from dataclasses import dataclass
from pathlib import Path

FORMATS = {"f2": "e", "f4": "f", "f8": "d", "i4": "i", "i8": "q", "u1": "B", "b1": "?"}


@dataclass
class Array:
    code: str
    shape: tuple[int, ...]
    values: tuple[float, ...]


def read(path: Path) -> Array:
    data = path.read_bytes()
    assert data[:6] == b"\x93NUMPY", path
    start = 10 if data[6] == 1 else 12
    end = start + int.from_bytes(data[8:start], "little")
    header = ast.literal_eval(data[start:end].decode())
    assert not header["fortran_order"], path
    code, shape = header["descr"][1:], header["shape"]
    return Array(code, shape, struct.unpack(f"<{math.prod(shape)}{FORMATS[code]}", data[end:]))


def write(path: Path, array: Array, order: str = "<", fortran: bool = False) -> None:
    fields = {"descr": order + array.code, "fortran_order": fortran, "shape": array.shape}
    header = f"{fields}\n".encode()
    data = struct.pack(f"{order}{len(array.values)}{FORMATS[array.code]}", *array.values)
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data)
