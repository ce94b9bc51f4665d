#!/usr/bin/env python3
"""Compares anf-opt with its peers, process against process (see docs/benchmarks.md)."""

import argparse
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import exported
import generated
from contenders import Tools
from harness import Caps, Failure, Stopwatch, half_of_memory
from prepare import CACHE, ROOT, ZOO_MODELS
from scorecard import Bench

COMPILER_PACKAGES = {"llvm": "llvm-19", "mlir": "mlir-19-tools"}
PEERS = ["release", "llvm", "mlir", "protobuf", "cp", "mindspore"]
SECTIONS: dict[str, Callable[[Bench], None]] = {
    section.__name__: section
    for section in (
        generated.closures, generated.check, generated.pipeline, generated.tangled,
        generated.gradient, generated.weights, exported.real, exported.deploy,
        exported.interpreter, exported.models, generated.passes, generated.scaling,
    )
}  # fmt: skip
# These run only when they are named.
LONG_SECTIONS = ["passes", "scaling"]


def install_peers(options: argparse.Namespace) -> None:
    packages = ["time"]
    if {"closures", "passes"} & set(options.sections):
        packages += [COMPILER_PACKAGES[peer] for peer in options.peers if peer in COMPILER_PACKAGES]
    subprocess.run(
        [ROOT / "tools" / "install-packages.sh", *packages], check=True, stdout=sys.stderr
    )


def build() -> Path:
    targets = [
        "anf-opt",
        "anf-gen",
        "anf-diff",
        "anf-run",
        "anf-bench",
        "anf-bench-protobuf",
        "anf-bench-translate",
    ]
    subprocess.run([ROOT / "tools" / "build.sh", *targets], check=True, stdout=sys.stderr)
    return ROOT / "build" / "bin"


def parse_options() -> argparse.Namespace:
    def names(text: str) -> list[str]:
        return [name for name in text.split(",") if name]

    def sizes(text: str) -> list[int]:
        return sorted({int(size) for size in names(text)})

    listing = "".join(f"\n  {name:13}{section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        description=f"{__doc__}\n\nsections:{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", help="default: all but passes and scaling; --model selects `models`")
    add("--nodes", type=int, default=1_000_000, help="the size of a dump (default: %(default)s)")
    add(
        "--sizes",
        type=sizes,
        default="10000,100000,1000000",
        help="for tangled and scaling: %(default)s",
    )
    add("--shapes", type=names, help="for pipeline, gradient and scaling")
    add("--passes", type=names, help="for scaling (default: all)")
    add(
        "--peers",
        type=names,
        default="release,llvm,protobuf,cp",
        help="default: %(default)s; also mlir, mindspore",
    )
    add("--seed", type=int, default=1, help="for tangled (default: %(default)s)")
    add(
        "--zoo",
        type=names,
        default=ZOO_MODELS,
        help=f"for deploy (default: {','.join(ZOO_MODELS)})",
    )
    add("--model", type=Path, action="append", help="a MindIR file of your own; may be repeated")
    add("--flags", type=shlex.split, help="for pipeline and models, as in --flags='--cse --dce'")
    add("--weights-mib", type=int, default=1024, help="default: %(default)s")
    add("--repeats", type=int, default=3, help="runs to take the best of (default: %(default)s)")
    add("--timeout", type=float, default=90, help="seconds for one run (default: %(default)s)")
    add(
        "--memory",
        type=float,
        default=half_of_memory() / 1e9,
        help="GB for one run (default: half of all)",
    )
    add("--cache", type=Path, default=CACHE, help="of prepare.py (default: %(default)s)")
    add("--plot", type=Path, default="scaling.svg", help="default: %(default)s")
    add("--bin", type=Path, help="the folder of our tools (default: build them in build/)")
    add(
        "--python",
        default=sys.executable,
        help="an interpreter that has MindSpore and the ONNX peers",
    )
    options = parser.parse_intermixed_args()
    for given, known in (options.sections, SECTIONS), (options.peers, PEERS):
        if unknown := [name for name in given if name not in known]:
            parser.error(f"{unknown[0]!r} is not one of {', '.join(known)}")
    if len(options.sizes) < 2 or min(options.nodes, *options.sizes) < 100:
        parser.error("--sizes needs at least two sizes, and no size may be below 100")
    if min(options.timeout, options.memory, options.repeats) <= 0:
        parser.error("--timeout, --memory and --repeats must be above 0")
    if options.model and "models" not in options.sections:
        options.sections.append("models")
    options.sections = options.sections or [name for name in SECTIONS if name not in LONG_SECTIONS]
    return options


def main() -> int:
    options = parse_options()
    try:
        install_peers(options)
        tools_folder = options.bin.resolve() if options.bin else build()
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"compare.py: {error}", file=sys.stderr)
        return 1
    status = 0
    with tempfile.TemporaryDirectory(prefix="anf-bench-") as name:
        tools = Tools(tools_folder, Path(name), options.python)
        caps = Caps(options.timeout, options.memory * 1e9)
        bench = Bench(options, tools, Stopwatch(Path(name), options.repeats, caps))
        for section in options.sections:
            try:
                tools.check_names("shape", options.shapes or [])
                tools.check_names("pass", options.passes or [])
                SECTIONS[section](bench)
            except (Failure, OSError) as failure:
                print(f"compare.py: {section}: {failure}", file=sys.stderr)
                status = 1
    if bench.figures:
        bench.print_targets()
    return status


if __name__ == "__main__":
    sys.exit(main())
