"""One line of the benchmarks' table."""

from typing import NamedTuple

HEADING = "| Work | Ours | Reference | Ratio | Target |\n|---|---|---|---|---|"


class Result(NamedTuple):
    """With ``at_least`` the ratio is a speed-up; otherwise it is our time over the reference's.

    ``at_least=0`` is a speed-up with no target.
    """

    work: str
    ours: float
    reference: float
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        if self.at_least is not None:
            ratio = float(self.reference / self.ours)
            target = f"≥ {self.at_least:g}" * bool(self.at_least)
            target += ", missed" * (ratio < self.at_least)
        else:
            ratio = float(self.ours / self.reference)
            target = (
                f"≤ {self.at_most:g}" + ", missed" * (ratio > self.at_most) if self.at_most else ""
            )
        times = " | ".join(map(_duration, (self.ours, self.reference)))
        return f"| {self.work} | {times} | {ratio:.3g} | {target} |"


def _duration(seconds: float) -> str:
    unit, size = next(unit for unit in [("s", 1), ("ms", 1e-3), ("µs", 0)] if seconds >= unit[1])
    return f"{seconds / (size or 1e-6):.3g} {unit}"
