"""Reads the programs in test/Memory/Inputs, each of which shows one thing about writes in place.

ARGS:       the arguments, as JSON
RESULT:     what the program means: the leaves of its result, each flattened
INPUTS:     what it leaves in its arguments, if it writes any
MINDSPORE:  what MindSpore does with it as it stands. `right`; `wrong`; `refuses`;
            `wrong again`, on the second call; or `wrong inputs`, in what the caller sees
STAYS IN PLACE, if --functionalize cannot make it pure
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "Memory" / "Inputs"
KEEPING = [
    "-O",
    "--inline-partials",
    "--inline",
    "--flatten-switch",
    "--specialize",
    "--cse",
    "--simplify-monads",
    "--simplify-tuples --simplify-monads --dead-args",
]
CURING = ["--functionalize", "--functionalize -O"]


@dataclass
class Program:
    path: Path
    args: list[str]
    result: list[list[float]]
    inputs: list[list[float]] | None
    mindspore: str
    is_pure: bool


def read(path):
    text = path.read_text()
    fields = dict(re.findall(r"^// ([A-Z]+): (.*)$", text, re.MULTILINE))
    return Program(
        path,
        fields["ARGS"].split(),
        json.loads(fields["RESULT"]),
        json.loads(fields.get("INPUTS", "null")),
        fields["MINDSPORE"],
        "STAYS IN PLACE" not in text,
    )


PROGRAMS = [read(path) for path in sorted(FOLDER.glob("*.anf"))]
