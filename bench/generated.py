"""The sections of compare.py that run on the dumps of anf-gen."""

import math
import shlex
from collections.abc import Sequence
from itertools import pairwise

from harness import Failure, format_bytes, format_ratio, format_seconds, print_table
from plot import Curves, write_plot
from scorecard import MAIN_JOB, Bench, Target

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


def closures(bench: Bench) -> None:
    """the main job, against every peer"""
    tools, nodes = bench.tools, bench.options.nodes
    model = tools.dump("closures", nodes)
    wanted = 1, 6 * (nodes // 10)
    contenders = [tools.anf_opt(model, MAIN_JOB, wanted)]
    released = bench.released(contenders[0])
    contenders += released
    if bench.wants("llvm"):
        contenders.append(tools.llvm(model, "always-inline,dce,globaldce", wanted))
    if bench.wants("mlir"):
        contenders.append(tools.mlir(model, "inline,symbol-dce", wanted))
    contenders += [*bench.file_peers(model), tools.round_trip(model)]
    ours, *others = bench.file_to_file(f"closures, {nodes:,} nodes", model, contenders)
    if released:
        bench.record(Target.MAIN_JOB, ours.over(others[0]))
    bench.record(Target.MAIN_JOB_MEMORY, (ours.peak_bytes or math.nan) / model.stat().st_size)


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
        model = tools.optimised(model, "--dce") if name == "cse" else model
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
            speedup = format_ratio(result.over(results[0]))
            rows.append([shape, contender.name, result.time(), rate, speedup, result.work])
    header = ["shape", "pass", "time", "nodes a second", "our speed / this", "checked"]
    print_table(f"Pass time, {nodes:,} nodes", header, rows)


def pipeline(bench: Bench) -> None:
    """a whole pipeline on every shape, against libprotobuf with no passes"""
    tools, nodes, flags = bench.tools, bench.options.nodes, bench.options.flags or ["-O"]
    rows, ratios = [], {}
    for shape in bench.shapes():
        model = tools.dump(shape, nodes)
        has_work = flags == ["-O"] and "O" in KNOWN_WORK.get(shape, [])
        contenders = [tools.anf_opt(model, flags, must_change=has_work), tools.protobuf(model)]
        ours, peer = bench.stopwatch.race(contenders)
        ratios[shape] = ours.over(peer)
        times = [ours.time(), peer.time(), format_ratio(ratios[shape])]
        rows.append([shape, *times, format_bytes(model.stat().st_size), ours.peak(), ours.work])
        model.unlink()
    header = ["shape", "anf-opt", "libprotobuf", "ratio", "file", "our peak", "result"]
    print_table(f"{shlex.join(flags)}, {nodes:,} nodes", header, rows)
    if flags == ["-O"]:
        bench.record_worst(Target.WORST_SHAPE, ratios)


def _growth(totals: Sequence[int], costs: Sequence[float]) -> float:
    """The worst growth from one size to the next, scaled to ten times the nodes."""
    steps = pairwise(zip(totals, costs, strict=True))
    return max(10 * (b / a) / (m / n) for (n, a), (m, b) in steps)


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
            if not all(result.finished for result in results):
                rows.append([name, *[result.time() for result in results], "", "", "", ""])
                continue
            totals = [a + b for a, b in zip(counts, outputs, strict=True)]
            times = [result.seconds for result in results]
            peaks = [result.peak_bytes for result in results]
            growth = [f"{_growth(totals, costs):.1f}" for costs in (times, peaks)]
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


def tangled(bench: Bench) -> None:
    """-O and anf-diff on random programs of growing size"""
    tools, sizes = bench.tools, bench.options.sizes
    models = [tools.random(nodes, bench.options.seed) for nodes in sizes]
    counts = [tools.size(model)[1] for model in models]
    rows = []
    for target, contenders in [
        (
            Target.PIPELINE_GROWTH,
            [tools.anf_opt(model, ["-O"], must_change=True) for model in models],
        ),
        (
            Target.DIFF_GROWTH,
            [tools.anf_diff(model, tools.optimised(model, *MAIN_JOB)) for model in models],
        ),
    ]:
        results = bench.stopwatch.race(contenders)
        finished = all(result.finished for result in results)
        growth = _growth(counts, [result.seconds for result in results]) if finished else math.nan
        bench.record(target, growth)
        times = [result.time() for result in results]
        rows.append([contenders[0].name, *times, results[-1].peak(), format_ratio(growth)])
    header = ["command", *[f"{count:,} nodes" for count in counts], "last peak", "time x"]
    print_table(f"anf-gen --random --seed={bench.options.seed}", header, rows)


def check(bench: Bench) -> None:
    """the main job with --check-equivalence, against libprotobuf with no passes"""
    tools, nodes = bench.tools, bench.options.nodes
    model = tools.dump("closures", nodes)
    contenders = [tools.anf_opt(model, [*MAIN_JOB, "--check-equivalence"]), tools.protobuf(model)]
    ours, peer = bench.file_to_file(f"closures, {nodes:,} nodes, checked", model, contenders)
    bench.record(Target.CHECK, ours.over(peer))
    finished = ours.finished and peer.finished
    bench.record(Target.CHECK_MEMORY, ours.peak_bytes / peer.peak_bytes if finished else math.nan)


def gradient(bench: Bench) -> None:
    """--grad, against the release"""
    tools, nodes = bench.tools, bench.options.nodes
    ratios = {}
    for shape in bench.options.shapes or ["chain", "closures"]:
        model = tools.dump(shape, nodes, floats=True)
        ours = tools.unread(model, ["--grad"])
        title = f"{shape} of floats, {nodes:,} nodes"
        first, *others = bench.file_to_file(title, model, [ours, *bench.released(ours)])
        if others:
            ratios[shape] = first.over(others[0])
        model.unlink()
    bench.record_worst(Target.GRADIENT, ratios)
