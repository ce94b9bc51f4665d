"""What a pipeline, a comparison and the check of a rule have to say."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class PassRun:
    """One run of one pass."""

    name: str
    seconds: float
    changed: bool
    nodes_before: int
    nodes_after: int
    counters: dict[str, int]


@dataclass(frozen=True)
class Remark:
    """A rewrite that was made or declined, or a limit that was hit."""

    pass_name: str
    kind: Literal["applied", "declined", "limit"]
    where: str
    message: str
    number: int
    """Of a rewrite that was made: its place in the pipeline, from 1, as `limit` counts."""

    def __str__(self) -> str:
        what = f"rewrite {self.number}" if self.kind == "applied" else self.kind
        return f"{self.pass_name}: {what} at {self.where}: {self.message}"


@dataclass(frozen=True, repr=False)
class Report:
    """What the passes of one `Model.optimize` did."""

    runs: tuple[PassRun, ...] = ()
    remarks: tuple[Remark, ...] = ()
    rewrites: int = 0
    equivalence: str = ""
    """What `check=True` showed."""

    def __repr__(self) -> str:
        lines = [f"{'ms':>9} {'nodes':>9}  pass"]
        for run in self.runs:
            counters = ", ".join(f"{count} {name}" for name, count in run.counters.items())
            row = f"{run.seconds * 1000:9.2f} {run.nodes_after:9,}  {run.name}"
            lines.append(f"{row}: {counters}" if counters else row)
        return "\n".join(filter(None, [*lines, *map(str, self.remarks), self.equivalence]))


@dataclass(frozen=True, repr=False)
class Verdict:
    """Whether one model may stand in for another. It is true only if they are equivalent."""

    kind: Literal["equivalent", "different", "undecided"]
    summary: str
    explanation: str
    """Where the models part, why the check is undecided, or any caveat."""
    exhaustive: bool
    """Whether every path was tried."""
    numeric: bool
    """Whether it rests on random tensors that agreed within rounding."""

    def __bool__(self) -> bool:
        return self.kind == "equivalent"

    def __repr__(self) -> str:
        return f"{self.summary}\n{self.explanation}".strip()


@dataclass(frozen=True, repr=False)
class RuleVerdict:
    """What testing one rule showed. It is true only if the rule held."""

    rule: str
    kind: Literal["holds", "refuted", "untested"]
    exact: bool
    instances: int
    explanation: str
    """The smallest counterexample, as text that `anf.parse` reads, or why none was tested."""

    def __bool__(self) -> bool:
        return self.kind == "holds"

    def __repr__(self) -> str:
        if self:
            how = "exact" if self.exact else "right but for rounding"
            return f"{self.rule}: {how} on {self.instances} instances"
        return f"{self.rule}: {self.kind}\n{self.explanation}".strip()


class RulesVerdict(tuple[RuleVerdict, ...]):
    """The verdict on each of some rules. It is true only if all of them held."""

    def __bool__(self) -> bool:
        return all(self)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self))
