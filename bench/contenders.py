"""The commands that are compared, each with a check that it did its work."""

import filecmp
import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness import Contender, Failure, expect, format_bytes, run
from prepare import RELEASE

# The numbers of graphs or functions, and of nodes or instructions.
Size = tuple[int, int]

UNCHANGED = "writes the same bytes"

# Importing MindSpore takes seconds, which are not counted.
MINDSPORE_LOAD = """
import sys, time, mindspore
start = time.perf_counter()
assert mindspore.load(sys.argv[1]) is not None
print("seconds", time.perf_counter() - start)
"""


@dataclass
class _Peer:
    """A compiler that takes the same programs."""

    language: str
    # From text to its binary format, and back.
    assembler: list[str]
    printer: str
    # What a line that opens a function starts with.
    function: str
    timing: list[str]


_LLVM = _Peer("llvm", ["llvm-as-19"], "llvm-dis-19", "define", ["-time-passes"])
_MLIR = _Peer(
    "mlir",
    ["mlir-opt-19", "--emit-bytecode"],
    "mlir-opt-19",
    "func.func",
    # Otherwise the verifier's time is counted as the pass's.
    ["--mlir-timing", "--verify-each=false"],
)


def _describe(size: Size) -> str:
    return f"leaves {size[1]:,} nodes in {size[0]:,} graph{'s' * (size[0] != 1)}"


def _checked(name: str, size: Size, wanted: Size | None) -> str:
    if wanted is not None:
        expect(f"the graphs and nodes that {name} leaves", size, wanted)
    return _describe(size)


def _seconds(pattern: str, printed: str) -> float:
    match = re.search(pattern, printed, re.MULTILINE)
    if not match:
        raise Failure(f"no time in: {printed[-500:]}")
    return float(match[1])


def _same_bytes(first: Path, second: Path) -> bool:
    filecmp.clear_cache()
    return filecmp.cmp(first, second, shallow=False)


def _count_lines(path: Path, function: str) -> Size:
    """Both peers print one instruction a line, and each but a return defines a value."""
    functions = instructions = 0
    with path.open() as text:
        for line in map(str.lstrip, text):
            functions += line.startswith(function)
            instructions += line.startswith("%")
    path.unlink()
    return functions, instructions


@dataclass
class Tools:
    bin: Path
    scratch: Path
    # The interpreter of the peers that are Python packages.
    python: str

    def listed(self, kind: str) -> list[str]:
        """The names of each `shape` or each `pass`."""
        lines = [line.split() for line in run([self.bin / "anf-bench", "--list"]).splitlines()]
        return [name for what, name in lines if what == kind]

    def check_names(self, kind: str, names: list[str]) -> None:
        known = self.listed(kind)
        if unknown := [name for name in names if name not in known]:
            raise Failure(f"no {kind} is called {unknown[0]!r}; there are {', '.join(known)}")

    def dump(self, shape: str, nodes: int, floats: bool = False) -> Path:
        path = self.scratch / f"{shape}{'-f32' * floats}-{nodes}.mindir"
        if not path.exists():
            flags = [f"--shape={shape}", f"--nodes={nodes}", *["--floats"] * floats]
            run([self.bin / "anf-gen", *flags, "-o", path])
            # Otherwise the kernel would write it out while something is being timed.
            os.sync()
        return path

    def random(self, nodes: int, seed: int) -> Path:
        path = self.scratch / f"random-{seed}-{nodes}.mindir"
        run([self.bin / "anf-gen", "--random", f"--seed={seed}", f"--nodes={nodes}", "-o", path])
        os.sync()
        return path

    def optimised(self, model: Path, *flags: str, suffix: str = ".mindir") -> Path:
        path = self.scratch / f"{model.stem}-optimised{suffix}"
        run([self.bin / "anf-opt", model, *flags, "-o", path])
        os.sync()
        return path

    def size(self, model: Path) -> Size:
        graphs, nodes = run([self.bin / "anf-bench-protobuf", model]).split()
        return int(graphs), int(nodes)

    def _translated(self, model: Path, peer: _Peer) -> Path:
        """The program in the peer's binary format, which is its fastest."""
        path, text = model.with_suffix(f".{peer.language}"), self.scratch / "text"
        if not path.exists():
            run([self.bin / "anf-bench-translate", model, f"--to={peer.language}", "-o", text])
            run([*peer.assembler, text, "-o", path])
            text.unlink()
        return path

    def _size_if_changed(self, model: Path, out: Path, must_change: bool) -> Size | None:
        if not _same_bytes(model, out):
            return self.size(out)
        if must_change:
            raise Failure(f"anf-opt had work to do on {model.name}, and changed nothing")
        return None

    def anf_opt(
        self, model: Path, flags: list[str], wanted: Size | None = None, must_change: bool = False
    ) -> Contender:
        out = self.scratch / "out.mindir"

        def check() -> str:
            size = self._size_if_changed(model, out, must_change or wanted is not None)
            return _checked("anf-opt", size, wanted) if size else UNCHANGED

        command: list[str | Path] = [self.bin / "anf-opt", model, *flags, "-o", out]
        return Contender(" ".join(["anf-opt", *flags]), command, check, out)

    def counted(
        self, model: Path, flags: list[str], nodes: int, counts: list[int], must_change: bool
    ) -> Contender:
        """anf-opt on a model of `nodes`. Its check adds the number in its output to `counts`."""
        out = self.scratch / "out.mindir"

        def check() -> str:
            size = self._size_if_changed(model, out, must_change)
            counts.append(size[1] if size else nodes)
            return _describe(size) if size else UNCHANGED

        return replace(self.anf_opt(model, flags), check=check)

    def unread(self, model: Path, flags: list[str]) -> Contender:
        """anf-opt, for a result so large that counting its nodes would outlast the work."""
        out = self.scratch / "out.mindir"

        def check() -> str:
            expect("whether the result is larger", out.stat().st_size > model.stat().st_size, True)
            return f"writes {format_bytes(out.stat().st_size)}"

        return replace(self.anf_opt(model, flags), check=check)

    def released(self, folder: Path, ours: Contender) -> Contender:
        """The same command, with the tools in `folder`."""
        command = [folder / Path(ours.command[0]).name, *ours.command[1:]]
        return replace(ours, name=f"{RELEASE}: {ours.name}", command=command)

    def anf_diff(self, first: Path, second: Path) -> Contender:
        # It fails unless the two agree.
        return Contender("anf-diff", [self.bin / "anf-diff", first, second], lambda: "they agree")

    def anf_run(self, folder: Path) -> Contender:
        """Times the run alone, of a model of the zoo."""
        arguments = [f"--arg={path}" for path in sorted(folder.glob("in*.npy"))]
        arguments += [f"--expect={folder / 'expected.npz'}", "--profile"]
        return Contender(
            "anf-run",
            [self.bin / "anf-run", folder / "model.mindir", *arguments],
            lambda: "gives MindSpore's output",
            own_time=lambda printed: _seconds(r"^ *([\d.]+) .*\(the run\)$", printed) / 1000,
        )

    def onnx_peer(self, name: str, model: Path, other: Path) -> Contender:
        """See onnx_peers.py, which checks the work and leaves out the time of its imports."""
        return Contender(
            name,
            [self.python, Path(__file__).with_name("onnx_peers.py"), name, model, other],
            lambda: "",
            own_time=lambda printed: _seconds(r"^seconds (\S+)$", printed),
            may_fail=True,
        )

    def has_module(self, name: str) -> bool:
        probe = f"import importlib.util; print(bool(importlib.util.find_spec({name!r})))"
        return run([self.python, "-c", probe]).strip() == "True"

    def anf_pass(self, model: Path, name: str, wanted: int) -> Contender:
        """Times the pass alone."""
        report = self.scratch / "report.json"

        def result() -> dict[str, float]:
            entry: dict[str, float] = json.loads(report.read_text())["benchmarks"][0]
            return entry

        def check() -> str:
            expect(f"the nodes that --{name} leaves", result()["nodes_left"], wanted)
            return f"leaves {wanted:,} nodes"

        flags = [f"--benchmark_filter=^pass/{name}/", f"--benchmark_out={report}", "--iterations=1"]
        command: list[str | Path] = [self.bin / "anf-bench", model, *flags]
        return Contender(
            f"anf-opt --{name}", command, check, own_time=lambda _: result()["real_time"] / 1000
        )

    def _compiler(
        self, name: str, command: list[str | Path], peer: _Peer, wanted: Size, timer: str | None
    ) -> Contender:
        """With the name of a `timer`, times that pass alone."""
        out, text = self.scratch / "out.peer", self.scratch / "text"

        def check() -> str:
            run([peer.printer, out, "-o", text])
            return _checked(name, _count_lines(text, peer.function), wanted)

        # The last column before the name is the wall time.
        wall = rf"([\d.]+) \( *[\d.]+%\) +(?:\d+ +)?{timer}$"
        own_time = (lambda printed: _seconds(wall, printed)) if timer else None
        timing = peer.timing if timer else []
        return Contender(name, [*command, *timing, "-o", out], check, out, own_time)

    def llvm(self, model: Path, passes: str, wanted: Size, timer: str | None = None) -> Contender:
        command: list[str | Path] = ["opt-19", f"-passes={passes}", self._translated(model, _LLVM)]
        return self._compiler(f"opt-19 -passes={passes}", command, _LLVM, wanted, timer)

    def mlir(self, model: Path, passes: str, wanted: Size, timer: str | None = None) -> Contender:
        flags = [f"--pass-pipeline=builtin.module({passes})", "--emit-bytecode"]
        command: list[str | Path] = ["mlir-opt-19", *flags, self._translated(model, _MLIR)]
        return self._compiler(f"mlir-opt-19 {passes}", command, _MLIR, wanted, timer)

    def copier(self, name: str, model: Path, command: list[str | Path]) -> Contender:
        """A command that must write the model unchanged, to the path that is added to it."""
        out = self.scratch / "copy.mindir"

        def check() -> str:
            if not _same_bytes(model, out):
                raise Failure(f"{name} did not write the bytes of {model}")
            return UNCHANGED

        return Contender(name, [*command, out], check, out)

    def round_trip(self, model: Path, flags: Sequence[str] = ()) -> Contender:
        name = " ".join(["anf-opt", *flags]) if flags else "anf-opt, no passes"
        return self.copier(name, model, [self.bin / "anf-opt", model, *flags, "-o"])

    def protobuf(self, model: Path) -> Contender:
        name, out = "libprotobuf, no passes", self.scratch / "copy.mindir"

        def check() -> str:
            if _same_bytes(model, out):
                return UNCHANGED
            # A file from another writer may come out with its fields in another order.
            return _checked(name, self.size(out), self.size(model))

        return Contender(name, [self.bin / "anf-bench-protobuf", model, out], check, out)

    def cp(self, model: Path) -> Contender:
        return self.copier("cp", model, ["cp", model])

    def mindspore_load(self, model: Path) -> list[Contender]:
        """Empty where MindSpore is not installed, or would refuse the file's name."""
        if model.suffix != ".mindir" or not self.has_module("mindspore"):
            return []
        return [
            Contender(
                "mindspore.load",
                [self.python, "-c", MINDSPORE_LOAD, model],
                lambda: "returns a graph, and writes nothing",
                own_time=lambda printed: _seconds(r"^seconds (\S+)$", printed),
                may_fail=True,
            )
        ]
