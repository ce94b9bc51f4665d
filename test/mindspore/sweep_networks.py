#!/usr/bin/env python3
"""Has MindSpore judge anf-opt on random Python networks that write tensors in place.

Wherever the export gave the Python program's result, so must the output of each pipeline. After
--functionalize it must also do so wherever anf-run does on the export, and on a second call. No
first call may take three times as long as the export's, and --check-equivalence must accept.
"""

import argparse
import multiprocessing
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import judge
from network_trial import Census, Faults, Report, Tools, Trial
from random_networks import State, generate

PIPELINES = ["-O", "--functionalize -O"]


def one_line(text: str) -> str:
    return " ".join(text.split())[:200]


def is_right(faults: Faults | None) -> bool:
    return faults is not None and faults.first is None


def examine(options: argparse.Namespace, seed: int) -> Report:
    trial = Trial(generate(seed), options.cache, options.timeout)
    if not options.fill:
        return trial.report(Tools(options.bin), options.pipeline)
    if (error := trial.export()) is not None:
        return Report(seed, error)
    return Report(seed, faults=trial.faults(trial.run(trial.model)))


def sweep(options: argparse.Namespace) -> Iterator[Report]:
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    if options.jobs == 1:
        yield from map(partial(examine, options), seeds)
        return
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork")) as pool:
        yield from pool.map(partial(examine, options), seeds)


def print_failures(report: Report) -> None:
    for pipeline, verdict in report.verdicts.items():
        for kind, text in verdict.failures.items():
            print(f"seed {report.seed}: {pipeline}: {kind}: {one_line(text)}", flush=True)


def print_summary(reports: Sequence[Report], pipelines: Sequence[str]) -> None:
    exported = [report for report in reports if report.faults is not None]

    def count(label: str, holds: Callable[[Report], object], name_seeds: bool = False) -> None:
        seeds = [str(report.seed) for report in exported if holds(report)]
        examples = f"  seeds {' '.join(seeds[:12])}" if name_seeds and seeds else ""
        print(f"{label:48}{len(seeds):6}{examples}")

    print(f"\n{'networks':48}{len(reports):6}")
    count("exported", lambda r: True)
    count("MindSpore right before", lambda r: is_right(r.faults))
    if not pipelines:
        return
    count("keep a view", lambda r: r.census and r.census.views)
    count("anf-run right", lambda r: not r.anf_run_fault)
    for refuses, wrong in (False, False), (True, True), (False, True), (True, False):
        verb, outcome = "refuses" if refuses else "accepts", "wrong" if wrong else "right"
        count(
            f"--verify-runnable {verb}, MindSpore {outcome}",
            lambda r, pair=(refuses, wrong): (bool(r.refusal), not is_right(r.faults)) == pair,
            name_seeds=refuses != wrong,
        )

    width = max(len(name) for name in ["pipeline", *pipelines]) + 2
    columns = ["right", "twice", "inputs", "in-place", "views", "slowdown"]
    print(f"\n{'pipeline':{width}}{''.join(f'{name:>10}' for name in columns)}  failures")

    def row(name: str, faults: list[Faults | None], sizes: list[Census | None], rest: str) -> None:
        right = [each for each in faults if is_right(each)]
        cells = [
            len(right),
            sum(each.second is None for each in right),
            sum(each.inputs is None for each in right),
            sum(size.in_place for size in sizes if size),
            sum(size.views for size in sizes if size),
        ]
        print(f"{name:{width}}{''.join(f'{cell:10}' for cell in cells)}{rest}")

    row("(none)", [r.faults for r in exported], [r.census for r in exported], "")
    for pipeline in pipelines:
        verdicts = [report.verdicts[pipeline] for report in exported]
        worst = max((verdict.slowdown or 0 for verdict in verdicts), default=0)
        kinds = Counter(kind for verdict in verdicts for kind in verdict.failures)
        failures = ", ".join(f"{kind} {number}" for kind, number in sorted(kinds.items()))
        rest = f"{worst:10.1f}  {failures or 'none'}"
        row(pipeline, [v.faults for v in verdicts], [v.census for v in verdicts], rest)
    print("\ntwice: right, and so is a second call if there is no weight")
    print("inputs: right, and so is what the call leaves in its arguments")


def print_state(label: str, state: State) -> None:
    print(f"{label}:")
    arrays = [(f"output {k}", x) for k, x in enumerate(state.outputs)]
    arrays += [(f"weight {name}", x) for name, x in state.weights.items()]
    arrays += [(f"input {k}", x) for k, x in enumerate(state.inputs)]
    for name, array in arrays:
        print(f"  {name} = {array.astype(float).round(4).tolist()}")


def show(options: argparse.Namespace) -> Report:
    network = generate(options.show)
    trial = Trial(network, options.cache, options.timeout)
    print(f"# {trial.folder}\n{network.source}")
    print_state("before the call", State([], network.initial_weights, network.inputs))
    print_state("NumPy", network.expected)
    report = trial.report(Tools(options.bin), options.pipeline)
    if report.export_error is not None:
        print(f"not exported: {report.export_error}")
        return report
    for k, state in enumerate(trial.run(trial.model).calls):
        print_state(f"MindSpore on the export, call {k + 1}", state)
    print(f"anf-run: {one_line(report.anf_run_fault or 'right')}")
    print(f"--verify-runnable: {one_line(report.refusal or 'accepts')}")
    rows = {"export": report.faults} | {name: v.faults for name, v in report.verdicts.items()}
    for name, faults in rows.items():
        for aspect, text in vars(faults).items() if faults else ():
            print(f"{name}: {aspect}: {one_line(text or 'right')}")
    print_failures(report)
    return report


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seeds", type=int, default=1000, help="how many networks")
    add("--first-seed", type=int, default=0)
    add("--cache", type=Path, help="a folder that keeps exports and runs; by default, none is kept")
    add("--bin", type=Path, default=Path(__file__).resolve().parents[2] / "build" / "bin")
    add("--jobs", type=int, default=1)
    add("--timeout", type=float, default=judge.TIMEOUT_SECONDS, help="for each run, in seconds")
    add("--pipeline", action="append", help=f"as in --pipeline=-O; by default, {PIPELINES}")
    add("--every-pass", action="store_true", help="also each pass that keeps the interface, alone")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--show", type=int, metavar="SEED", help="print one network and its results")
    mode.add_argument("--fill", action="store_true", help="only export and run, to fill the cache")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    if options.fill:
        if options.cache is None:
            parser.error("--fill needs --cache")
        options.pipeline = []
        return options
    options.bin = options.bin.resolve()
    for tool in "anf-opt", "anf-run":
        if not (options.bin / tool).is_file():
            parser.error(f"{options.bin / tool} is missing: build it, or set --bin")
    singles = Tools(options.bin).single_passes() if options.every_pass else []
    options.pipeline = list(dict.fromkeys((options.pipeline or PIPELINES) + singles))
    return options


def main() -> int:
    options = parse_options()
    reports = []
    with tempfile.TemporaryDirectory(prefix="sweep-") as scratch:
        options.cache = options.cache or Path(scratch)
        if options.show is not None:
            reports.append(show(options))
        else:
            for report in sweep(options):
                print_failures(report)
                reports.append(report)
            print_summary(reports, options.pipeline)
    return int(any(v.failures for report in reports for v in report.verdicts.values()))


if __name__ == "__main__":
    sys.exit(main())
