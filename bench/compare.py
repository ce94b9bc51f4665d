#!/usr/bin/env python3
"""Compares anf-opt with its peers, process against process (see docs/benchmarks.md)."""

import argparse
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from contenders import Tools
from harness import Contender, Failure, Stopwatch, format_bytes, format_seconds, print_table
from plot import Curves, write_plot

ROOT = Path(__file__).resolve().parents[1]
COMPILER_PACKAGES = {"llvm": "llvm-19", "mlir": "mlir-19-tools"}
PEERS = ["llvm", "mlir", "protobuf", "cp", "mindspore"]
MAIN_JOB = ["--inline-partials", "--dce"]
# Some of the passes that have work to do on each shape. A run of these that changes nothing fails.
KNOWN_WORK = {
    "closures": ["O", "dce", "inline-partials", "lower-switch-calls", "merge-graphs"],
    "chain": ["grad", "strip-types"],
    "nested-calls": ["O", "inline"],
    "if-chain": ["O", "flatten-switch", "inline-partials"],
    "nested-ifs": ["O", "flatten-switch"],
    "shared-callee": ["O", "inline-partials"],
    "captures": ["O", "inline", "lift-closures"],
    "redundant": ["O", "cse", "dce"],
    "loops": ["O", "dead-args", "flatten-tuples", "fold", "simplify-tuples", "specialize"],
}


@dataclass
class Bench:
    options: argparse.Namespace
    tools: Tools
    stopwatch: Stopwatch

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

    def file_to_file(self, title: str, model: Path, contenders: Sequence[Contender]) -> None:
        """A table in which the first contender is ours."""
        results = self.stopwatch.race(contenders)
        size = model.stat().st_size
        rows = [
            [
                contender.name,
                format_seconds(result.seconds),
                f"{results[0].seconds / result.seconds:.3g}",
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


def closures(bench: Bench) -> None:
    """the main job, against every peer"""
    tools, nodes = bench.tools, bench.options.nodes
    model = tools.dump("closures", nodes)
    wanted = 1, 6 * (nodes // 10)
    contenders = [tools.anf_opt(model, MAIN_JOB, wanted)]
    if bench.wants("llvm"):
        contenders.append(tools.llvm(model, "always-inline,dce,globaldce", wanted))
    if bench.wants("mlir"):
        contenders.append(tools.mlir(model, "inline,symbol-dce", wanted))
    contenders += [*bench.file_peers(model), tools.round_trip(model)]
    bench.file_to_file(f"closures, {nodes:,} nodes", model, contenders)


def passes(bench: Bench) -> None:
    """--dce and --cse in pass time, against LLVM's and MLIR's"""
    tools, nodes = bench.tools, bench.options.nodes
    links, groups = nodes // 10, nodes // 5
    # What ours and theirs must leave. They have no Partials.
    cases = [
        ("closures", "dce", 8 * links, (links + 1, 7 * links)),
        ("closures", "cse", 8 * links, (links + 1, 7 * links)),
        ("redundant", "dce", 4 * groups, (1, 4 * groups)),
        ("redundant", "cse", 3 * groups, (1, 3 * groups)),
    ]
    rows = []
    for shape, name, ours, theirs in cases:
        model = tools.dump(shape, nodes)
        # Their CSE also removes dead nodes, which would be more work than ours does.
        model = tools.without_dead_code(model) if name == "cse" else model
        given = tools.size(model)[1]
        contenders = [tools.anf_pass(model, name, ours)]
        if bench.wants("llvm"):
            their_name, timer = (
                ("dce", "DCEPass") if name == "dce" else ("early-cse", "EarlyCSEPass")
            )
            contenders.append(tools.llvm(model, their_name, theirs, timer))
        if bench.wants("mlir") and name == "cse":
            contenders.append(tools.mlir(model, "cse", theirs, "CSE"))
        results = bench.stopwatch.race(contenders)
        for contender, result in zip(contenders, results, strict=True):
            # The peers print their times to a tenth of a millisecond, so they can be zero.
            rate = f"{given / result.seconds / 1e6:.1f} M" if result.seconds else "-"
            speedup = f"{result.seconds / results[0].seconds:.2f}"
            time = format_seconds(result.seconds)
            rows.append([shape, contender.name, time, rate, speedup, result.work])
    header = ["shape", "pass", "time", "nodes a second", "our speed / this", "checked"]
    print_table(f"Pass time, {nodes:,} nodes", header, rows)


def pipeline(bench: Bench) -> None:
    """a whole pipeline on every shape, against libprotobuf with no passes"""
    tools, nodes, flags = bench.tools, bench.options.nodes, bench.options.flags or ["-O"]
    rows = []
    for shape in bench.shapes():
        model = tools.dump(shape, nodes)
        has_work = flags == ["-O"] and "O" in KNOWN_WORK.get(shape, [])
        contenders = [tools.anf_opt(model, flags, must_change=has_work), tools.protobuf(model)]
        ours, peer = bench.stopwatch.race(contenders)
        times = [format_seconds(ours.seconds), format_seconds(peer.seconds)]
        sizes = [format_bytes(model.stat().st_size), format_bytes(ours.peak_bytes)]
        rows.append([shape, *times, f"{ours.seconds / peer.seconds:.2f}", *sizes, ours.work])
        model.unlink()
    header = ["shape", "anf-opt", "libprotobuf", "ratio", "file", "our peak", "result"]
    print_table(f"{shlex.join(flags)}, {nodes:,} nodes", header, rows)


def _growth(totals: Sequence[int], costs: Sequence[float]) -> str:
    """The worst growth from one size to the next, scaled to ten times the nodes."""
    steps = pairwise(zip(totals, costs, strict=True))
    return f"{max(10 * (b / a) / (m / n) for (n, a), (m, b) in steps):.1f}"


def scaling(bench: Bench) -> None:
    """every pass on every shape, at growing sizes, with a plot"""
    tools, sizes = bench.tools, bench.options.sizes
    names = bench.options.passes or tools.listed("pass")
    curves: Curves = {}
    failures = []
    header = ["pass", *[f"{n:,}" for n in sizes], "last peak", "time x", "memory x", "last result"]
    for shape in bench.shapes():
        rows = []
        models = [tools.dump(shape, nodes, floats=True) for nodes in sizes]
        counts = [tools.size(model)[1] for model in models]
        for name in names:
            # A training step stores into its weights, and so has no gradient.
            if (shape, name) == ("transformer", "grad"):
                rows.append([name, *[""] * (len(sizes) + 3), "not run: it has no gradient"])
                continue
            outputs: list[int] = []
            has_work = name in KNOWN_WORK.get(shape, [])
            contenders = [
                tools.counted(model, [f"--{name}"], count, outputs, has_work)
                for model, count in zip(models, counts, strict=True)
            ]
            try:
                results = bench.stopwatch.race(contenders)
            except Failure as failure:
                failures.append(str(failure))
                rows.append([name, *["failed"] * len(sizes), "", "", "", ""])
                continue
            totals = [a + b for a, b in zip(counts, outputs, strict=True)]
            times = [result.seconds for result in results]
            peaks = [result.peak_bytes for result in results]
            growth = [_growth(totals, times), _growth(totals, peaks)]
            costs = [*map(format_seconds, times), format_bytes(peaks[-1])]
            rows.append([name, *costs, *growth, results[-1].work])
            curves.setdefault(shape, {})[name] = list(zip(sizes, times, strict=True))
        for model in models:
            model.unlink()
        print_table(f"{shape}: the cost of ten times the nodes, input plus output", header, rows)
    if curves:
        write_plot(curves, bench.options.plot)
        print(f"\nThe plot is in {bench.options.plot}.")
    if failures:
        raise Failure("\n".join(failures))


def weights(bench: Bench) -> None:
    """a model that is nearly all weights, against cp"""
    model = bench.tools.dump("weights", 2 * bench.options.weights_mib)
    # It has no Partial and nothing dead, so every byte must come out.
    ours = bench.tools.round_trip(model, MAIN_JOB)
    title = f"{bench.options.weights_mib:,} MiB of weights"
    bench.file_to_file(title, model, [ours, *bench.file_peers(model)])
    model.unlink()


def models(bench: Bench) -> None:
    """the files given by --model, or else a small export"""
    for model in bench.options.model or [ROOT / "test" / "models" / "nested_if.mindir"]:
        if model.with_name(model.name.removesuffix("_graph.mindir") + "_variables").is_dir():
            raise Failure(
                f"{model} is split, and the peers would leave out its weights. "
                "Join it first with `anf-opt --weights=inline`."
            )
        # This refuses any format that the peers cannot read.
        bench.tools.size(model)
        ours = bench.tools.anf_opt(model, bench.options.flags or MAIN_JOB)
        bench.file_to_file(model.name, model, [ours, *bench.file_peers(model)])


SECTIONS: dict[str, Callable[[Bench], None]] = {
    section.__name__: section for section in (closures, passes, pipeline, scaling, weights, models)
}


def install_peers(options: argparse.Namespace) -> None:
    packages = ["time"]
    if {"closures", "passes"} & set(options.sections):
        packages += [COMPILER_PACKAGES[peer] for peer in options.peers if peer in COMPILER_PACKAGES]
    subprocess.run(
        [ROOT / "test" / "install-packages.sh", *packages], check=True, stdout=sys.stderr
    )


def build() -> Path:
    targets = ["anf-opt", "anf-gen", "anf-bench", "anf-bench-protobuf", "anf-bench-translate"]
    subprocess.run([ROOT / "test" / "build.sh", *targets], check=True, stdout=sys.stderr)
    return ROOT / "build" / "bin"


def find_mindspore(python: str) -> str | None:
    probe = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('mindspore'))"
    return python if subprocess.run([python, "-c", probe], check=False).returncode == 0 else None


def parse_options() -> argparse.Namespace:
    def names(text: str) -> list[str]:
        return [name for name in text.split(",") if name]

    def sizes(text: str) -> list[int]:
        return sorted({int(size) for size in names(text)})

    listing = "".join(f"\n  {name:10}{section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        description=f"{__doc__}\n\nsections:{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", help="default: all; --model selects `models`")
    add("--nodes", type=int, default=1_000_000, help="the size of a dump (default: %(default)s)")
    add("--sizes", type=sizes, default="10000,100000,1000000", help="for scaling: %(default)s")
    add("--shapes", type=names, help="for pipeline and scaling (default: all)")
    add("--passes", type=names, help="for scaling (default: all)")
    add("--peers", type=names, default=PEERS, help=f"default: {','.join(PEERS)}")
    add("--model", type=Path, action="append", help="a MindIR file of your own; may be repeated")
    add("--flags", type=shlex.split, help="for pipeline and models, as in --flags='--cse --dce'")
    add("--weights-mib", type=int, default=1024, help="default: %(default)s")
    add("--repeats", type=int, default=3, help="runs to take the best of (default: %(default)s)")
    add("--timeout", type=float, default=300, help="seconds for one run (default: %(default)s)")
    add("--plot", type=Path, default="scaling.svg", help="default: %(default)s")
    add("--bin", type=Path, help="the folder of our tools (default: build them in build/)")
    add("--python", default=sys.executable, help="an interpreter that may have MindSpore")
    options = parser.parse_intermixed_args()
    for given, known in (options.sections, SECTIONS), (options.peers, PEERS):
        if unknown := [name for name in given if name not in known]:
            parser.error(f"{unknown[0]!r} is not one of {', '.join(known)}")
    if len(options.sizes) < 2 or min(options.nodes, *options.sizes) < 100:
        parser.error("--sizes needs at least two sizes, and no size may be below 100")
    if options.model and "models" not in options.sections:
        options.sections.append("models")
    options.sections = options.sections or list(SECTIONS)
    return options


def main() -> int:
    options = parse_options()
    try:
        install_peers(options)
        tools_folder = options.bin.resolve() if options.bin else build()
        mindspore = find_mindspore(options.python)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"compare.py: {error}", file=sys.stderr)
        return 1
    status = 0
    with tempfile.TemporaryDirectory(prefix="anf-bench-") as name:
        tools = Tools(tools_folder, Path(name), mindspore)
        bench = Bench(options, tools, Stopwatch(Path(name), options.repeats, options.timeout))
        for section in options.sections:
            try:
                tools.check_names("shape", options.shapes or [])
                tools.check_names("pass", options.passes or [])
                SECTIONS[section](bench)
            except (Failure, OSError) as failure:
                print(f"compare.py: {section}: {failure}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
