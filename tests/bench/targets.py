"""The speed that TaskFlow holds itself to."""

import operator
from dataclasses import dataclass

from tests.bench.systems import SYSTEMS

SUBJECT = "TaskFlow"
FASTEST_PEER = "the fastest peer"
COMPARISONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}


@dataclass(frozen=True)
class Ratio:
    figure: str
    comparison: str
    bound: float
    peer: str

    def __str__(self):
        return f"{self.comparison} {self.bound:g}x {self.peer}"

    def measured(self, results):
        """The value to compare with the bound and its text, or None if the run lacks it."""
        ours = results.median(SUBJECT, self.figure)
        theirs = {
            system.name: value
            for system in SYSTEMS.values()
            if system.name != SUBJECT
            and self.peer in (system.name, FASTEST_PEER)
            and (value := results.median(system.name, self.figure))
        }
        if ours is None or not theirs:
            return None
        peer = max(theirs, key=theirs.get)
        ratio = ours / theirs[peer]
        return ratio, f"{ratio:.2f}x {peer}"


@dataclass(frozen=True)
class Limit:
    figure: str
    comparison: str
    bound: float
    unit: str

    def __str__(self):
        return f"{self.comparison} {self.bound:g}{self.unit}"

    def measured(self, results):
        value = results.median(SUBJECT, self.figure)
        return None if value is None else (value, f"{value:.1f}{self.unit}")


TARGETS = (
    Ratio("drain-common", "at least", 2, FASTEST_PEER),
    Ratio("drain", "at least", 2.5, FASTEST_PEER),
    Ratio("bulk", "at least", 2, FASTEST_PEER),
    Ratio("enqueue-1", "at least", 1.5, "PgQueuer"),
    Ratio("enqueue-64", "at least", 10, "PgQueuer"),
    Ratio("p50", "at most", 0.6, "PgQueuer"),
    Ratio("p99", "at most", 0.6, "PgQueuer"),
    Limit("idle-cpu", "under", 1, "%"),
    Limit("idle-memory", "under", 200, " MB"),
)


def verdicts(results):
    """Yield (target, measured text, met) for each target that the run has the figures for."""
    for target in TARGETS:
        if measured := target.measured(results):
            value, text = measured
            yield target, text, COMPARISONS[target.comparison](value, target.bound)


@dataclass(frozen=True)
class Row:
    """A feature's figure. With a `baseline`, the bound applies to the ratio of the two."""

    title: str
    figure: str
    unit: str
    comparison: str | None = None
    bound: float | None = None
    baseline: str | None = None

    def judged(self, medians):
        return medians[self.figure] / (medians[self.baseline] if self.baseline else 1)

    def is_met(self, medians):
        return COMPARISONS[self.comparison](self.judged(medians), self.bound)
