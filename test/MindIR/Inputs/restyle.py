"""restyle.py FOLDER MODEL...: writes each model as other protobuf writers might.

Protobuf's encoding guide makes each style the same message as the original.
"""

import random
import re
import sys
from pathlib import Path

from wire import Fixed, decode, encode, varint

PROTO = Path(__file__).resolve().parents[3] / "lib/Formats/MindIR/MindIR.proto"


def read_schema():
    """For each message, by field number: whether the field repeats, and its type."""
    schema, scopes = {}, []
    for line in PROTO.read_text().splitlines():
        if opened := re.match(r" *(?:message|enum) (\w+)", line):
            scopes.append(schema.setdefault(opened[1], {}))
        elif line.strip() == "}":
            scopes.pop()
        elif field := re.match(r" *(optional|required|repeated) (\w+) \w+ = (\d+)", line):
            scopes[-1][int(field[3])] = field[1] == "repeated", field[2]
    return schema


SCHEMA = read_schema()


def is_single(kinds, number):
    return number in kinds and not kinds[number][0]


def backwards(fields, _):
    return sorted(fields, key=lambda field: -field[0])


def interleaved(fields, _):
    """Only fields of one number keep their order."""
    queues = {}
    for number, value in reversed(fields):
        queues.setdefault(number, []).append(value)
    return [(number, queues[number].pop()) for number, _ in random.sample(fields, len(fields))]


def packed(fields, kinds):
    """Two numbers a field, since several packed fields are joined."""
    result, is_open = [], False
    for number, value in fields:
        if is_single(kinds, number) or not isinstance(value, int | Fixed):
            result.append((number, value))
            is_open = False
            continue
        content = varint(value) if isinstance(value, int) else bytes(value)
        is_open = not (is_open and result[-1][0] == number)
        result.append((number, content if is_open else result.pop()[1] + content))
    return result


def twice(fields, kinds):
    """The last of a scalar wins, and the parts of a message are merged."""
    earlier, later = [], []
    for number, value in fields:
        if is_single(kinds, number) and isinstance(value, list):
            earlier.append((number, value[: len(value) // 2]))
            value = value[len(value) // 2 :]
        elif is_single(kinds, number) and not isinstance(value, Fixed):
            earlier.append((number, 1 if isinstance(value, int) else "stale"))
        later.append((number, value))
    return earlier + later


def unknown(fields, kinds):
    """Fields of each wire type. A known number with another wire type is unknown too."""
    mistyped = [(n, Fixed(bytes(4))) for n, (_, kind) in kinds.items() if kind == "string"]
    return [(1000, 7), (1001, "text"), *fields, (2**25 - 1, Fixed(bytes(8))), *mistyped]


def restyle(message, name, styles):
    kinds = SCHEMA[name]
    fields = []
    for number, value in decode(message):
        kind = kinds.get(number, (False, None))[1]
        fields.append((number, restyle(value, kind, styles) if SCHEMA.get(kind) else value))
    for style in styles:
        fields = style(fields, kinds)
    return fields


def main(folder, *models):
    random.seed(0)
    everything = [packed, twice, unknown, interleaved]
    for model in map(Path, models):
        original = model.read_bytes()
        files = {
            style.__name__: encode(restyle(original, "ModelProto", [style]))
            for style in [backwards, *everything]
        }
        files["padded"] = encode(restyle(original, "ModelProto", []), padding=2)
        files["all"] = encode(restyle(original, "ModelProto", everything), padding=1)
        for style, content in files.items():
            Path(folder, f"{model.stem}-{style}.mindir").write_bytes(content)


if __name__ == "__main__":
    main(*sys.argv[1:])
