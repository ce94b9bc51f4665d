#!/usr/bin/env python3
"""Makes every single change of some kinds to the built-in rules, and checks each changed rule.

A change that survives is checked again, with three times the instances and another seed. If that
refutes it, the first check missed it. Otherwise it is printed, to be read: it should mean the same.
"""

import argparse
import re
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SWAPS = [
    ("==", "!="),
    (" > ", " >= "),
    (" + ", " - "),
    ("true", "false"),
    ("take(", "drop("),
    ("is_float", "is_integer"),
    ("Add(", "Sub("),
    ("Mul(", "Add("),
    (" and ", " or "),
    ("%x", "%y"),
    ("%a", "%b"),
    ("$p", "$q"),
    ("$ta", "$tb"),
]


def changes(rule):
    for old, new in SWAPS + [(new, old) for old, new in SWAPS]:
        for found in re.finditer(re.escape(old) + (r"\b" if old[-1].isalpha() else ""), rule):
            yield rule[: found.start()] + new + rule[found.end() :]
    for found in re.finditer(r"(?<![\w.$-])-?\d+(?![\w.])", rule):
        yield rule[: found.start()] + str(int(found[0]) + 1) + rule[found.end() :]
    # A whole line of conditions, one of them, a negation, or the word that allows rounding.
    for part in [r"\s+if .*", r"(?<=if ).*? and ", r" and (?:(?! and ).)*", "not ", " inexact"]:
        for found in re.finditer(part, rule):
            yield rule[: found.start()] + rule[found.end() :]


def mutants(files):
    for path in files:
        text = re.sub(r" *//.*\n", "", path.read_text())
        # These are no part of what a rule means.
        text = re.sub(r"  worth .*\n(?: {8}.*\n)*", "", text)
        for rule in re.findall(r"^rule .*?^}\n", text, re.MULTILINE | re.DOTALL):
            for changed in dict.fromkeys(changes(rule)):
                yield ("\n" + text).split("\nrule ")[0], changed


def verdict(tool, mutant):
    with tempfile.NamedTemporaryFile("w", suffix=".rules") as file:
        file.write("\n".join(mutant))
        file.flush()

        def check(*flags):
            command = [tool, f"--check-rules={file.name}", *flags]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            assert done.returncode in (0, 1), mutant[1] + done.stderr
            return done.stdout.partition("\n")[0]

        first = check()
        if not first:
            return "malformed"
        if "WRONG" in first or "UNTESTED" in first:
            return "refuted" if "WRONG" in first else "untested"
        return (
            "missed" if "WRONG" in check("--rule-instances=15000", "--rule-seed=1") else "survived"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", nargs="*", type=Path, default=sorted(ROOT.glob("passes/*/*.rules"))
    )
    parser.add_argument("--tool", default=ROOT / "build" / "bin" / "anf-opt")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    every = list(mutants(options.files))
    counts = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        for (_, rule), found in zip(every, pool.map(partial(verdict, options.tool), every)):
            counts[found] += 1
            if found in ("missed", "survived"):
                print(f"// {found}\n{rule}", flush=True)
    print("//", ", ".join(f"{count} {name}" for name, count in counts.most_common()))


if __name__ == "__main__":
    main()
