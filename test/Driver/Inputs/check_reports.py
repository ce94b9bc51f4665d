"""Checks the JSON reports of `--swap --dce --swap --inline-partials` on chain.anf."""

import json
import math
import sys
from itertools import pairwise
from pathlib import Path

stats, times, trace = (json.loads(Path(name).read_text()) for name in sys.argv[1:])

swap, _, idle = stats["passes"]
assert swap == {"name": "swap", "runs": 2, "changing_runs": 2, "counters": {"swaps": 8}}
assert idle == {"name": "inline-partials", "runs": 1, "changing_runs": 0, "counters": {}}

steps = times["steps"]
assert [(step["name"], step["kind"], step["runs"], step["nodes"]) for step in steps] == [
    ("read", "stage", 1, 6),
    ("swap", "pass", 2, 6 + 5),
    ("dce", "pass", 1, 6),
    ("inline-partials", "pass", 1, 5),
    ("verify", "stage", 1, 5),
    ("write", "stage", 1, 5),
]
assert sum(step["seconds"] for step in steps) <= times["total"]["seconds"]
for step in steps:
    assert math.isclose(step["nodes_per_second"], step["nodes"] / step["seconds"], abs_tol=1)

events = [event for event in trace["traceEvents"] if event["ph"] == "X"]
events = [event for event in events if not event["name"].startswith("Total ")]
names = ["read", "swap", "dce", "swap", "inline-partials", "verify", "write"]
assert [event["name"] for event in events] == names
assert events[1]["args"]["detail"] == "swap on 6 nodes"
assert all(first["ts"] + first["dur"] <= second["ts"] for first, second in pairwise(events))
