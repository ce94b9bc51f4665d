"""What the sections of compare.py share: the tools, the clock and the targets."""

import argparse
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from contenders import Tools
from harness import (
    Contender,
    Measurement,
    Stopwatch,
    format_bytes,
    format_ratio,
    format_seconds,
    print_table,
)
from prepare import RELEASE, RELEASE_TOOLS

MAIN_JOB = ["--inline-partials", "--dce"]


class Target(Enum):
    """Ratios that we mean to stay under."""

    REAL_MAIN_JOB = "Main job on the real training step, against libprotobuf", 0.15
    REAL_PIPELINE = "`-O` on it", 0.33
    WORST_SHAPE = "`-O` on the worst shape, against libprotobuf", 0.5
    PIPELINE_GROWTH = "`-O` on `--random`: growth in time for ten times the nodes", 13
    DIFF_GROWTH = "`anf-diff` on `--random`: likewise", 13
    MAIN_JOB = f"Main job on `closures`, against {RELEASE}", 0.6
    MAIN_JOB_MEMORY = "Its peak memory, against the file", 1.5
    CHECK = "`--check-equivalence`, against libprotobuf's time", 1
    CHECK_MEMORY = "Its peak memory, against libprotobuf's", 0.5
    GRADIENT = f"`--grad`, against {RELEASE}", 0.33
    DEPLOY = "`--deploy` on the zoo, against the fastest ONNX simplifier", 0.2
    RUN = "`anf-run` on resnet50 and GPT-2, against onnxruntime", 2

    def __init__(self, work: str, most: float) -> None:
        self.work, self.most = work, most


@dataclass
class Bench:
    options: argparse.Namespace
    tools: Tools
    stopwatch: Stopwatch
    figures: dict[Target, str] = field(default_factory=dict)

    def record(self, target: Target, ratio: float, where: str = "") -> None:
        """A NaN stands for a run that did not finish."""
        verdict = "met" if ratio <= target.most else "not reached"
        figure = format_ratio(ratio) or "a run did not finish"
        self.figures[target] = f"{figure}{f' ({where})' * bool(where)}: {verdict}"

    def record_worst(self, target: Target, ratios: dict[str, float]) -> None:
        if ratios:
            worst = max(ratios, key=lambda key: (math.isnan(ratios[key]), ratios[key]))
            self.record(target, ratios[worst], worst)

    def print_targets(self) -> None:
        rows = [[each.work, f"{each.most:g}", self.figures.get(each, "not run")] for each in Target]
        title = "Targets, which are meant for the default sizes and shapes"
        print_table(title, ["work", "at most", "this run"], rows)

    def prepared(self, path: Path) -> Path | None:
        """Something in the cache, if prepare.py has made it."""
        found: Path = self.options.cache / path
        if found.exists():
            return found
        print(f"\nLeft out: {found}, which bench/prepare.py makes.")
        return None

    def released(self, ours: Contender) -> list[Contender]:
        folder = self.prepared(RELEASE_TOOLS) if self.wants("release") else None
        return [self.tools.released(folder, ours)] if folder else []

    def wants(self, peer: str) -> bool:
        return peer in self.options.peers

    def shapes(self) -> list[str]:
        # The size of `weights` is in its data, and it has a section of its own.
        every = [shape for shape in self.tools.listed("shape") if shape != "weights"]
        return list(self.options.shapes or every)

    def file_peers(self, model: Path) -> list[Contender]:
        return [
            *([self.tools.protobuf(model)] if self.wants("protobuf") else []),
            *([self.tools.cp(model)] if self.wants("cp") else []),
            *(self.tools.mindspore_load(model) if self.wants("mindspore") else []),
        ]

    def file_to_file(
        self, title: str, model: Path, contenders: Sequence[Contender]
    ) -> list[Measurement]:
        """A table in which the first contender is ours."""
        results = self.stopwatch.race(contenders)
        size = model.stat().st_size
        rows = [
            [
                contender.name,
                format_seconds(result.seconds),
                format_ratio(results[0].over(result)),
                format_bytes(result.peak_bytes),
                f"{result.peak_bytes / size:.2f}",
                result.work,
            ]
            if result.finished
            else [contender.name, "", "", "", "", result.work]
            for contender, result in zip(contenders, results, strict=True)
        ]
        header = ["command", "time", "ours / this", "peak memory", "peak / file", "checked"]
        print_table(f"{title} ({format_bytes(size)})", header, rows)
        return results
