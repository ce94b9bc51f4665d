"""Runs whole processes, measures them, and prints tables."""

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


class Failure(Exception):
    """A command failed, or did not do the work that it was timed on."""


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


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Failure(f"{what}: found {found}, but expected {wanted}")


def run(command: Command, timeout: float | None = None, prefix: Command = ()) -> str:
    """Returns what the command printed, on either stream. `prefix` is a command that starts it."""
    words = [str(word) for word in command]
    # A group of its own, so that a timeout also ends the child of GNU time.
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
            signal.signal(signal.SIGALRM, _raise_timeout)
            signal.setitimer(signal.ITIMER_REAL, timeout or 0)
            printed = process.communicate()[0]
        except (TimeoutError, KeyboardInterrupt) as stop:
            os.killpg(process.pid, signal.SIGKILL)
            if isinstance(stop, KeyboardInterrupt):
                raise
            raise Failure(f"ran for over {timeout:g} s\n  in: {shlex.join(words)}") from None
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    if process.returncode != 0:
        cause = printed.strip()[-500:] or f"ended with {process.returncode}"
        raise Failure(f"{cause}\n  in: {shlex.join(words)}")
    return printed


def _raise_timeout(_signal: int, _frame: object) -> None:
    raise TimeoutError


@dataclass
class Stopwatch:
    scratch: Path
    repeats: int
    timeout: float

    def _once(self, contender: Contender, result: Measurement, prefix: Command = ()) -> float:
        if contender.output:
            contender.output.unlink(missing_ok=True)
        start = time.perf_counter()
        printed = run(contender.command, self.timeout, prefix)
        elapsed = time.perf_counter() - start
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
                spent.append(self._once(contender, result, ["time", "-f", "%M", "-o", peak]))
            except Failure as failure:
                if not contender.may_fail:
                    raise
                cause = str(failure).split("\n  in: ")[0].splitlines()[-1]
                result.work, result.finished = f"failed: {cause}", False
                spent.append(math.inf)
                continue
            result.peak_bytes = 1024 * int(peak.read_text())
            result.work = contender.check()
        turn = 1
        while turn < self.repeats or min(spent) < ENOUGH_SECONDS:
            for k, contender in enumerate(contenders):
                if results[k].finished and (turn < self.repeats or spent[k] < ENOUGH_SECONDS):
                    spent[k] += self._once(contender, results[k])
            turn += 1
        for contender in contenders:
            if contender.output:
                contender.output.unlink(missing_ok=True)
        return results


def format_seconds(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


def format_bytes(size: float) -> str:
    return f"{size / 1e6:.0f} MB" if size >= 1e7 else f"{size / 1e6:.2g} MB"


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """As Markdown, lined up for a terminal."""
    widths = [max(len(row[k]) for row in [header, *rows]) for k in range(len(header))]
    print(f"\n### {title}\n")
    for row in [header, ["-" * width for width in widths], *rows]:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        print(f"| {' | '.join(cells)} |", flush=True)
