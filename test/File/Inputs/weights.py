"""Makes and inspects models with weights in each layout, without anf-opt's code for them.

    weights.py make inline|external|old MODEL SIZE...   weights w0, w1... of so many bytes
    weights.py list MODEL                               checks the layout, and lists the weights
    weights.py set MODEL location|offset|length VALUE   changes where the last weight is
    weights.py same MODEL MODEL                         compares the weights' data

A weight is a hole but for marks at its start, middle and end, so large ones take no disk space.
"""

import mmap
import subprocess
import sys
from pathlib import Path

from wire import decode, encode, header

GRAPH, PARAMETER = 7, 3
DIMS, DATA_TYPE, NAME, RAW_DATA, EXTERNAL_DATA = 1, 2, 7, 9, 12
PLACE = {"location": 1, "offset": 2, "length": 3}
UINT8 = 2


def mapped(path):
    with open(path, "rb") as file:
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def marks(size):
    return {0, size // 2, size - 1} if size else set()


def append_weight(file, index, size):
    start = file.tell()
    for mark in marks(size):
        file.seek(start + mark)
        file.write(bytes([1 + (index + mark) % 255]))
    file.truncate(file.seek(start + size))


def skeleton(count):
    """The fields of a model, and of its graph, which loads every weight and has a dead node."""
    lines = [f"weight %w{i}: u8[1] = [0]\n%v{i} = Load(%w{i}, U)" for i in range(count)]
    result = ", ".join(f"%v{i}" for i in range(count))
    text = "\n".join(
        ["graph @main(%x: f32) {", *lines, "%dead = Neg(%x)", f"%r = MakeTuple({result})"]
    )
    made = subprocess.check_output(
        ["anf-opt", "--emit=mindir"], input=f"{text}\nreturn %r }}".encode()
    )
    model = list(decode(made))
    return [f for f in model if f[0] != GRAPH], list(decode(dict(model)[GRAPH]))


def make(layout, path, *sizes):
    path, sizes = Path(path), [int(size) for size in sizes]
    model, graph = skeleton(len(sizes))
    names = [dict(decode(value))[NAME] for number, value in graph if number == PARAMETER]
    graph = encode(field for field in graph if field[0] != PARAMETER)
    tensors = [
        encode([(DIMS, size), (DATA_TYPE, UINT8), (NAME, name)])
        for size, name in zip(sizes, names, strict=True)
    ]
    # What comes before the data of each weight, where that is inside the message.
    leads = [t + header(RAW_DATA, size) for t, size in zip(tensors, sizes, strict=True)]
    leads = [header(PARAMETER, len(t) + size) + t for t, size in zip(leads, sizes, strict=True)]
    folder = path.with_name(path.name.removesuffix("_graph.mindir") + "_variables")
    (path.parent if layout == "inline" else folder).mkdir(parents=True, exist_ok=True)

    if layout == "old":
        for index, size in enumerate(sizes):
            with open(folder / f"data_{index}", "wb") as file:
                file.write(leads[index])
                append_weight(file, index, size)
    elif layout == "external":
        with open(folder / "data_0", "wb") as file:
            file.write(b"\1".ljust(64, b"\0"))
            for index, size in enumerate(sizes):
                place = [(1, f"{folder.name}/data_0".encode()), (2, file.tell()), (3, size)]
                tensor = tensors[index] + encode([(EXTERNAL_DATA, encode(place))])
                graph += encode([(PARAMETER, tensor)])
                append_weight(file, index, size)
                file.write(bytes(-size % 64))
    inside = list(zip(leads, sizes, strict=True)) if layout == "inline" else []
    with open(path, "wb") as file:
        file.write(encode(model))
        file.write(
            header(GRAPH, len(graph) + sum(len(lead) + size for lead, size in inside)) + graph
        )
        for index, (lead, size) in enumerate(inside):
            file.write(lead)
            append_weight(file, index, size)


def read_weights(path):
    """Yields the name, place and data of each weight, and checks that they tile the data file."""
    graph = decode(dict(decode(mapped(path)))[GRAPH])
    spans, data = [], None
    for tensor in (dict(decode(value)) for number, value in graph if number == PARAMETER):
        name = bytes(tensor[NAME]).decode().partition(":")[2]
        if RAW_DATA in tensor:
            assert EXTERNAL_DATA not in tensor
            yield name, "inline", tensor[RAW_DATA]
            continue
        location, offset, length = (value for _, value in decode(tensor[EXTERNAL_DATA]))
        location = bytes(location).decode()
        data = data or mapped(Path(path).parent / location)
        spans.append((offset, length))
        yield name, f"{location}@{offset}", data[offset : offset + length]
    if data:
        assert data[:64] == b"\1".ljust(64, b"\0")
        end = 64
        for offset, length in sorted(spans):
            assert offset == end
            end += length + -length % 64
            assert not any(data[offset + length : end])
        assert end == len(data)


def list_weights(path):
    for name, place, data in read_weights(path):
        print(name, len(data), place, *(data[mark] for mark in sorted(marks(len(data)))))


def same(*paths):
    first, second = ({name: data for name, _, data in read_weights(path)} for path in paths)
    assert first and first == second


def set_place(path, key, value):
    def replace_last(message, number, change):
        fields = list(decode(message))
        index = max(i for i, field in enumerate(fields) if field[0] == number)
        fields[index] = number, change(fields[index][1])
        return encode(fields)

    def edit(message, number, *inner):
        new = value.encode() if key == "location" else int(value)
        return replace_last(message, number, lambda old: edit(old, *inner) if inner else new)

    model = Path(path).read_bytes()
    Path(path).write_bytes(edit(model, GRAPH, PARAMETER, EXTERNAL_DATA, PLACE[key]))


if __name__ == "__main__":
    {"make": make, "list": list_weights, "set": set_place, "same": same}[sys.argv[1]](*sys.argv[2:])
