"""Judges pipelines of anf-opt on one random network, and caches what MindSpore did.

A network's folder in the cache holds `network.py`, `in0.npy` and so on, `expected.npz`,
`export.mindir` (or `export.error`), and a record of each run, named by the hash of the model.
"""

import contextlib
import hashlib
import importlib.util
import io
import os
import pickle
import re
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import judge
from judge import ms
from random_networks import Network, State

MAX_SLOWDOWN = 3.0
# A first call that is quicker than this counts as this long.
FLOOR_SECONDS = 0.25
MAX_CPU_SECONDS = 20
MAX_BYTES = 6 << 30
# How many times a first call is timed before it is reported as slow.
MEASUREMENTS = 3


@dataclass
class Run:
    """The calls of one cell, up to an error: two if the network has no weight, or else one."""

    calls: list[State] = field(default_factory=list)
    error: str | None = None
    # The first call's CPU time, each time that it was measured.
    seconds: list[float] = field(default_factory=list)


@dataclass
class Faults:
    """How a run departs from the Python result. None is right."""

    # In outputs and weights.
    first: str | None
    second: str | None
    # In what the first call leaves in its arguments.
    inputs: str | None


@dataclass
class Census:
    in_place: int
    views: int


@dataclass
class Verdict:
    """What one pipeline did. `faults` is None if anf-opt wrote nothing."""

    # By kind: "anf-opt", "check", "result", "second call", "inputs" or "time".
    failures: dict[str, str] = field(default_factory=dict)
    faults: Faults | None = None
    census: Census | None = None
    slowdown: float | None = None


@dataclass
class Report:
    """What became of one network. `faults` is None if MindSpore could not export it."""

    seed: int
    export_error: str | None = None
    faults: Faults | None = None
    census: Census | None = None
    anf_run_fault: str | None = None
    # Why --verify-runnable refuses the export.
    refusal: str | None = None
    verdicts: dict[str, Verdict] = field(default_factory=dict)


class ToolError(Exception):
    """A tool failed, crashed or hung."""


@dataclass
class Tools:
    folder: Path

    def run(self, name: str, *args: str | Path) -> str:
        command = [self.folder / name, *args]
        try:
            done = subprocess.run(
                command, capture_output=True, errors="replace", timeout=60, check=False
            )
        except subprocess.TimeoutExpired as error:
            raise ToolError(f"{name} hung") from error
        if done.returncode != 0:
            raise ToolError(done.stderr.strip() or f"{name}: exit status {done.returncode}")
        return done.stdout

    def complaint(self, model: Path, *flags: str) -> str | None:
        """Why anf-opt fails with these flags, if it does."""
        try:
            self.run("anf-opt", model, *flags, "--disable-output")
        except ToolError as error:
            return str(error).replace(f"{model}: ", "")
        return None

    def census(self, model: Path) -> Census:
        text = self.run("anf-opt", model, "--emit=brief")
        return Census(len(re.findall(r"= Inplace\w+\(", text)), len(re.findall(r"View\(", text)))

    def single_passes(self) -> list[str]:
        """The flag of each pass that keeps the interface and that MindSpore can run after."""
        listing = self.run("anf-opt", "--list-passes").partition("Pipelines:")[0]
        entries = [" ".join(entry.split()) for entry in re.split(r"\n  (?=\w)", listing)[1:]]
        # MindSpore need not run what a pass marked [lowers] leaves.
        unfit = re.compile(r"^(verify-form|rules) |\[changes the interface\]|\[lowers\]")
        return [f"--{entry.split()[0]}" for entry in entries if not unfit.search(entry)]


def _store(path: Path, data: bytes) -> None:
    """Writes all or nothing, since sweeps may share a cache and may be interrupted."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    partial.write_bytes(data)
    partial.replace(path)


def _is_starved(error: str | None) -> bool:
    """Whether a busy machine may be to blame for the error, which must then not be cached."""
    return bool(error and error.startswith("hung")) and os.getloadavg()[0] > (os.cpu_count() or 1)


def _difference(actual: judge.Result, expected: judge.Result) -> str | None:
    text = judge.difference(judge.Outcome([actual]), [expected])
    return text and text.removeprefix("case 0: ")


class Trial:
    def __init__(
        self, network: Network, cache: Path, timeout: float = judge.TIMEOUT_SECONDS
    ) -> None:
        self.network = network
        self.timeout = timeout
        key = (ms.__version__, network.source, [x.tolist() for x in network.inputs])
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:12]
        self.folder = cache.resolve() / f"{network.seed}-{digest}"
        self.model = self.folder / "export.mindir"
        self.input_files = [self.folder / f"in{k}.npy" for k in range(len(network.inputs))]

    def _isolated(self, work: Callable[[], object]) -> str | None:
        """Calls `work` in a child with bounded memory and time, and returns its error."""

        def bounded() -> None:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
            resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS + 5))
            work()

        try:
            judge.isolated(bounded, self.timeout)
        except judge.Failure as failure:
            return str(failure)
        return None

    def _store_network(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        _store(self.folder / "network.py", self.network.source.encode())
        for path, array in zip(self.input_files, self.network.inputs, strict=True):
            np.save(data := io.BytesIO(), array)
            _store(path, data.getvalue())
        expected = self.network.expected
        arrays = {f"out{k}": x for k, x in enumerate(expected.outputs)}
        arrays |= {f"in{k}": x for k, x in enumerate(expected.inputs)}
        np.savez(data := io.BytesIO(), **arrays, **expected.weights)
        _store(self.folder / "expected.npz", data.getvalue())

    def export(self) -> str | None:
        """Has MindSpore write `self.model`, or returns why it cannot."""
        error_file = self.folder / "export.error"
        if self.model.exists():
            return None
        if error_file.exists():
            return error_file.read_text()
        self._store_network()

        def work() -> None:
            spec = importlib.util.spec_from_file_location("network", self.folder / "network.py")
            # MindSpore finds a cell's source through its module.
            module = sys.modules["network"] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            arguments = [ms.Tensor(x.copy()) for x in self.network.inputs]
            ms.export(module.Net(), *arguments, file_name="export", file_format="MINDIR")
            _store(self.model, Path("export.mindir").read_bytes())

        error = self._isolated(work)
        if error is not None and not _is_starved(error):
            _store(error_file, error.encode())
        return error

    def _measure(self, model: Path) -> Run:
        with tempfile.TemporaryDirectory(prefix="trial-") as scratch:
            # A file, so that the first call's result outlives a crash in the second.
            progress = Path(scratch) / "run"

            def work() -> None:
                cell = ms.nn.GraphCell(ms.load(str(model)))
                run = Run()
                for _ in range(1 if self.network.initial_weights else 2):
                    arguments = [ms.Tensor(x.copy()) for x in self.network.inputs]
                    start = time.process_time()
                    outputs = judge.flatten(cell(*arguments))
                    run.seconds = run.seconds or [time.process_time() - start]
                    weights = judge.weights_of(cell)
                    run.calls.append(State(outputs, weights, judge.flatten(arguments)))
                    _store(progress, pickle.dumps(run))

            error = self._isolated(work)
            run = pickle.loads(progress.read_bytes()) if progress.exists() else Run()
        run.error = error
        if error == "crashed: SIGXCPU":
            run.error = f"no result after {MAX_CPU_SECONDS} s of CPU time"
            run.seconds = run.seconds or [MAX_CPU_SECONDS] * MEASUREMENTS
        return run

    def run(self, model: Path, measurements: int = 1) -> Run:
        """What MindSpore does with a file. The same bytes run again only to be timed again."""
        record = self.folder / f"{hashlib.sha256(model.read_bytes()).hexdigest()[:24]}.run"
        cached = record.exists()
        run = pickle.loads(record.read_bytes()) if cached else self._measure(model)
        missing = measurements - len(run.seconds) if run.seconds else 0
        for _ in range(missing):
            run.seconds += self._measure(model).seconds[:1]
        if (missing > 0 or not cached) and not _is_starved(run.error):
            _store(record, pickle.dumps(run))
        return run

    def _fault(self, state: State) -> str | None:
        expected = self.network.expected
        # A model may drop a weight, which is right if the program leaves it as it was.
        weights = self.network.initial_weights | state.weights
        return _difference(
            judge.Result(state.outputs, weights), judge.Result(expected.outputs, expected.weights)
        )

    def faults(self, run: Run) -> Faults:
        if not run.calls:
            return Faults(run.error, run.error, run.error)
        first = self._fault(run.calls[0])
        second = self._fault(run.calls[1]) if len(run.calls) > 1 else run.error
        inputs = _difference(
            judge.Result(run.calls[0].inputs, {}), judge.Result(self.network.expected.inputs, {})
        )
        return Faults(first, second, inputs and inputs.replace("output", "input", 1))

    def _interpret(self, tools: Tools, scratch: Path) -> str | None:
        """How anf-run's result on the export departs from the Python result."""
        arguments = [f"--arg={path}" for path in self.input_files]
        try:
            tools.run("anf-run", self.model, *arguments, "--weights", "-o", scratch / "run")
        except ToolError as error:
            return str(error).replace(f"{self.model}: ", "")
        # There are fewer than ten, so their names sort.
        outputs = [np.load(path) for path in sorted(scratch.glob("run.out*.npy"))]
        weights = {path.name.split(".")[2]: np.load(path) for path in scratch.glob("run.weight.*")}
        return self._fault(State(outputs, weights, []))

    def _slowdown(self, output: Path, measurements: int) -> float | None:
        before, after = (self.run(model, measurements).seconds for model in (self.model, output))
        return min(after) / max(min(before), FLOOR_SECONDS) if before and after else None

    def _verdict(
        self, tools: Tools, pipeline: str, report: Report, output: Path, timed: bool
    ) -> Verdict:
        flags = shlex.split(pipeline)
        verdict = Verdict()
        try:
            tools.run("anf-opt", self.model, *flags, "-o", output)
            verdict.census = tools.census(output)
        except ToolError as error:
            verdict.failures["anf-opt"] = str(error)
            return verdict
        if complaint := tools.complaint(self.model, *flags, "--check-equivalence"):
            verdict.failures["check"] = complaint

        before = report.faults
        after = verdict.faults = self.faults(self.run(output))
        # Where anf-run is right, the export still says enough for --functionalize to cure it.
        cures = "functionalize" in pipeline and not (before.first and report.anf_run_fault)
        if after.first and (cures or not before.first):
            verdict.failures["result"] = after.first
        elif after.second and (cures or not (before.first or before.second)):
            verdict.failures["second call"] = after.second
        # The exporter may drop a write to an input that nothing reads.
        cures = cures and report.census is not None and report.census.in_place > 0
        if after.inputs and "result" not in verdict.failures and (cures or not before.inputs):
            verdict.failures["inputs"] = after.inputs

        if timed:
            verdict.slowdown = self._slowdown(output, 1)
            if (verdict.slowdown or 0) >= MAX_SLOWDOWN:
                verdict.slowdown = self._slowdown(output, MEASUREMENTS)
            if (verdict.slowdown or 0) >= MAX_SLOWDOWN:
                verdict.failures["time"] = f"the first call takes {verdict.slowdown:.1f}x as long"
        return verdict

    def report(self, tools: Tools, pipelines: Sequence[str], timed: bool = True) -> Report:
        report = Report(self.network.seed, self.export())
        if report.export_error is not None:
            return report
        report.faults = self.faults(self.run(self.model))
        report.refusal = tools.complaint(self.model, "--verify-runnable")
        with contextlib.suppress(ToolError):  # Each pipeline reports an unreadable export.
            report.census = tools.census(self.model)
        with tempfile.TemporaryDirectory(prefix="trial-") as name:
            scratch = Path(name)
            report.anf_run_fault = self._interpret(tools, scratch)
            for k, pipeline in enumerate(pipelines):
                output = scratch / f"out{k}.mindir"
                report.verdicts[pipeline] = self._verdict(tools, pipeline, report, output, timed)
        return report
