"""Fails unless stripping each model's types and inferring them gives back what it recorded."""

import difflib
import re
import subprocess
import sys

# MindSpore names a closure by its Partial or by its graph, and some names are stale.
CLOSURES = re.compile(r'fn\((?:"[^"]*"|[^()"])*\)')
# It gives a graph that several weights are passed to the key of one of them.
SHARED_KEY = re.compile(r'(%CR_[^ ]+ [^ ]+) ref "[^"]*"')


def text(model, *flags):
    command = ["anf-opt", model, *flags, "--emit=text"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not done.stderr, done.stderr
    return SHARED_KEY.sub(r"\1", CLOSURES.sub("fn", done.stdout)).splitlines()


for path in sys.argv[1:]:
    recorded = text(path)
    assert text(path, "--strip-types") != recorded, f"{path} has no types"
    for flags in ["--strip-types", "--infer-shapes"], ["--infer-shapes"]:
        if changes := list(difflib.unified_diff(recorded, text(path, *flags), n=0)):
            sys.exit("\n".join([path, *changes[:20]]))
print(f"{len(sys.argv) - 1} models regain their types")
