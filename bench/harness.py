"""Runs whole processes, measures them, and prints tables."""

import contextlib
import math
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

# A short command is repeated until it has run for this long, to get past the noise.
ENOUGH_SECONDS = 0.25
# A long one is not repeated once it has run for this long.
PLENTY_SECONDS = 3.0
# How often a command is checked against its caps.
WATCH_SECONDS = 0.1


class Failure(Exception):
    """A command failed, or did not do the work that it was timed on."""


class PastCap(Failure):
    """A command was stopped, for its time or its memory."""


@dataclass
class Caps:
    seconds: float
    # Resident, and of the command's children too. A limit on address space would stop MindSpore
    # and onnxruntime, which reserve far more than they use.
    peak_bytes: float


def half_of_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2


@dataclass
class Contender:
    name: str
    command: Command
    # Raises Failure unless the work was done. Otherwise says what it found.
    check: Callable[[], str]
    # Removed before each run, so that no run pays for freeing an earlier one's pages.
    output: Path | None = None
    # For a command that measures its own time, in seconds, from what it printed.
    own_time: Callable[[str], float] | None = None
    # Its failure is a result to report, and does not end the race.
    may_fail: bool = False


@dataclass
class Measurement:
    """The best time of several runs, and the peak resident memory of the first."""

    seconds: float = math.inf
    peak_bytes: int = 0
    work: str = ""
    finished: bool = True

    def time(self) -> str:
        return format_seconds(self.seconds) if self.finished else self.work

    def peak(self) -> str:
        return format_bytes(self.peak_bytes) if self.finished else ""

    def over(self, other: "Measurement") -> float:
        """The ratio of the times; NaN unless both finished."""
        return self.seconds / other.seconds if self.finished and other.finished else math.nan


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Failure(f"{what}: found {found}, but expected {wanted}")


def _resident_bytes(pid: int | str) -> int:
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") + sum(map(_resident_bytes, children))


def run(command: Command, caps: Caps | None = None, prefix: Command = ()) -> str:
    """Returns what the command printed, on either stream. `prefix` is a command that starts it."""
    words = [str(word) for word in command]
    most = caps or Caps(math.inf, half_of_memory())
    start = time.perf_counter()

    def watch(_signal: int, _frame: object) -> None:
        if time.perf_counter() - start > most.seconds:
            raise PastCap(f"past the cap of {most.seconds:g} s\n  in: {shlex.join(words)}")
        if _resident_bytes(process.pid) > most.peak_bytes:
            size = format_bytes(most.peak_bytes)
            raise PastCap(f"past the cap of {size}\n  in: {shlex.join(words)}")

    # A group of its own, so that a cap also ends the child of GNU time.
    with subprocess.Popen(
        [*prefix, *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            # Without a timeout, communicate() blocks rather than polls, which would blur the time.
            signal.signal(signal.SIGALRM, watch)
            signal.setitimer(signal.ITIMER_REAL, WATCH_SECONDS, WATCH_SECONDS)
            printed = process.communicate()[0]
        except (PastCap, KeyboardInterrupt):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    if process.returncode != 0:
        cause = printed.strip()[-500:] or f"ended with {process.returncode}"
        raise Failure(f"{cause}\n  in: {shlex.join(words)}")
    return printed


@dataclass
class Stopwatch:
    scratch: Path
    repeats: int
    caps: Caps

    def _once(self, contender: Contender, result: Measurement, prefix: Command = ()) -> float:
        if contender.output:
            contender.output.unlink(missing_ok=True)
        start = time.perf_counter()
        printed = run(contender.command, self.caps, prefix)
        elapsed = time.perf_counter() - start
        # A short run may end between two looks at it.
        if elapsed > self.caps.seconds:
            raise PastCap(f"past the cap of {self.caps.seconds:g} s")
        seconds = contender.own_time(printed) if contender.own_time else elapsed
        result.seconds = min(result.seconds, seconds)
        return elapsed

    def race(self, contenders: Sequence[Contender]) -> list[Measurement]:
        """Measures the contenders in turns, so that a busy spell falls on all of them."""
        results = [Measurement() for _ in contenders]
        spent = []
        # Our own wait4 would count this interpreter's memory as the child's.
        peak = self.scratch / "peak"
        for contender, result in zip(contenders, results, strict=True):
            try:
                elapsed = self._once(contender, result, ["time", "-f", "%M", "-o", peak])
                if 1024 * int(peak.read_text()) > self.caps.peak_bytes:
                    raise PastCap(f"past the cap of {format_bytes(self.caps.peak_bytes)}")
            except Failure as failure:
                if not contender.may_fail and not isinstance(failure, PastCap):
                    raise
                cause = str(failure).split("\n  in: ")[0].splitlines()[-1]
                result.work = cause if isinstance(failure, PastCap) else f"failed: {cause}"
                result.finished = False
                spent.append(math.inf)
                continue
            spent.append(elapsed)
            result.peak_bytes = 1024 * int(peak.read_text())
            result.work = contender.check()
        turn = 1
        while turn < self.repeats or min(spent) < ENOUGH_SECONDS:
            for k, contender in enumerate(contenders):
                if spent[k] < (PLENTY_SECONDS if turn < self.repeats else ENOUGH_SECONDS):
                    try:
                        spent[k] += self._once(contender, results[k])
                    except PastCap:
                        spent[k] = math.inf
            turn += 1
        for contender in contenders:
            if contender.output:
                contender.output.unlink(missing_ok=True)
        return results


def format_seconds(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


def format_bytes(size: float) -> str:
    return f"{size / 1e6:.0f} MB" if size >= 1e7 else f"{size / 1e6:.2g} MB"


def format_ratio(ratio: float) -> str:
    return "" if math.isnan(ratio) else f"{ratio:.2f}" if ratio >= 0.1 else f"{ratio:.2g}"


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """As Markdown, lined up for a terminal."""
    widths = [max(len(row[k]) for row in [header, *rows]) for k in range(len(header))]
    print(f"\n### {title}\n")
    for row in [header, ["-" * width for width in widths], *rows]:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        print(f"| {' | '.join(cells)} |", flush=True)
