"""The sections of compare.py that run on what MindSpore exported."""

import statistics
from pathlib import Path

from harness import Failure, format_bytes, format_ratio, print_table
from prepare import ROOT, TRAINING_STEPS, WRITES, ZOO
from scorecard import MAIN_JOB, Bench, Target

SIMPLIFIERS = ["onnxoptimizer", "onnxslim", "onnxsim"]


def real(bench: Bench) -> None:
    """the main job and -O on training steps, and on writes in place, against libprotobuf"""
    tools, rows = bench.tools, []
    for path in [*TRAINING_STEPS.values(), WRITES]:
        if not (model := bench.prepared(path)):
            continue
        jobs = [tools.anf_opt(model, MAIN_JOB), tools.anf_opt(model, ["-O"], must_change=True)]
        *ours, peer = bench.stopwatch.race([*jobs, tools.protobuf(model)])
        row = [
            model.stem,
            f"{tools.size(model)[1]:,}",
            format_bytes(model.stat().st_size),
            peer.time(),
        ]
        for target, result in zip([Target.REAL_MAIN_JOB, Target.REAL_PIPELINE], ours, strict=True):
            row += [result.time(), format_ratio(result.over(peer))]
            if path == TRAINING_STEPS[max(TRAINING_STEPS)]:
                bench.record(target, result.over(peer))
        rows.append(row)
    header = ["export", "nodes", "file", "libprotobuf", "main job", "ratio", "-O", "ratio"]
    if rows:
        print_table("Real exports", header, rows)


def _zoo(bench: Bench, peers: list[str], names: list[str]) -> dict[str, Path]:
    """The folders of those models that are in the cache, if the peers are there too."""
    if missing := [peer for peer in peers if not bench.tools.has_module(peer)]:
        print(f"\nLeft out: {', '.join(missing)}, which --python does not have.")
        return {}
    folders = {name: bench.prepared(ZOO / name) for name in names}
    return {name: folder for name, folder in folders.items() if folder}


def deploy(bench: Bench) -> None:
    """--deploy on the zoo, against ONNX's simplifiers on the same models"""
    tools, rows, ratios = bench.tools, [], []
    for name, folder in _zoo(bench, SIMPLIFIERS, bench.options.zoo).items():
        model = folder / "model.mindir"
        converted = tools.optimised(model, "--onnx-state", suffix=".onnx")
        peers = [
            tools.onnx_peer(peer, converted, tools.scratch / "out.onnx") for peer in SIMPLIFIERS
        ]
        results = bench.stopwatch.race([tools.anf_opt(model, ["--deploy"]), *peers])
        ratios.append(results[0].over(min(results[1:], key=lambda result: result.seconds)))
        rows.append([name, *[result.time() for result in results], format_ratio(ratios[-1])])
    if rows:
        print_table("The zoo", ["model", "--deploy", *SIMPLIFIERS, "ours / the fastest"], rows)
        bench.record(Target.DEPLOY, statistics.median(ratios), f"the median of {len(rows)}")


def interpreter(bench: Bench) -> None:
    """one inference by anf-run, against onnxruntime"""
    tools, rows, ratios = bench.tools, [], {}
    for name, folder in _zoo(bench, ["onnxruntime"], ["resnet50", "gpt2"]).items():
        converted = tools.optimised(folder / "model.mindir", suffix=".onnx")
        contenders = [tools.anf_run(folder), tools.onnx_peer("onnxruntime", converted, folder)]
        ours, peer = bench.stopwatch.race(contenders)
        ratios[name] = ours.over(peer)
        rows.append([name, ours.time(), peer.time(), format_ratio(ratios[name])])
    if rows:
        print_table("One inference", ["model", "anf-run", "onnxruntime", "ratio"], rows)
    bench.record_worst(Target.RUN, ratios)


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
