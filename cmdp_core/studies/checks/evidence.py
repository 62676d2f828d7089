"""What an experiment found, and the verdict that follows from it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.studies.averages import Band
from cmdp_core.studies.checks.measures import CONFIDENCE, Interval, means, shares

ROUNDING = 1e-9
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_RELATIONS = {"≤": "≤", "<=": "≤", "≥": "≥", ">=": "≥", "=": "=", "==": "="}


class Verdict(StrEnum):
    HOLDS = "holds"
    VACUOUS = "holds but is vacuous here"
    MISPRINT = "fails as printed"
    FAILS = "fails"
    UNMET = "its conditions are not met"
    UNDECIDED = "undecided"


class Curve(NamedTuple):
    """Exact values. What is measured may be independent samples, (runs, points), instead."""

    name: str
    values: Any


@dataclass(frozen=True)
class Comparison:
    """The claim ``measured relation limit``, along an axis ``x``.

    Of samples it is their mean that is claimed, with 99% intervals that hold together.
    """

    x: Curve
    measured: Curve
    relation: str  # "≤", "≥" or "="
    limit: Curve
    _: KW_ONLY
    tolerance: float = ROUNDING
    at_end: bool = False  # only the last x is claimed; the rest shows how it came about
    rate: bool = False  # the limit shows a rate of growth, and is no bound
    log: str = ""  # the logarithmic axes: "x", "y" or "xy"

    def __post_init__(self) -> None:
        relation = _RELATIONS[validation.choice("relation", self.relation, _RELATIONS)]
        for part in "x", "measured", "limit":
            if not isinstance(getattr(self, part), Curve):
                raise ValueError(f"{part} must be a Curve(name, values).")
        (name, values), n_points = self.measured, len(self.x.values)
        if type(values) is Band:
            raise ValueError("measured must hold the samples themselves, and not their band.")
        if not isinstance(values, Interval) and np.ndim(values) == 2:
            interval = shares if np.asarray(values).dtype == bool else means
            values = interval(values, claimed=1 if self.at_end else n_points)
        vars(self).update(relation=relation, measured=Curve(name, values))
        shapes = self.band.mean.shape, np.shape(self.limit.values)
        if shapes[0] != (n_points,) or shapes[1] not in [(), (n_points,)]:
            raise ValueError(
                f"measured and limit must have one value for each of the {n_points} points of x, "
                f"not the shapes {shapes[0]} and {shapes[1]}. A limit may be one number."
            )

    @property
    def exact(self) -> bool:
        return not isinstance(self.measured.values, Band)

    @property
    def band(self) -> Band:
        values = self.measured.values
        return Band(*[np.asarray(values, dtype=float)] * 3) if self.exact else values

    @property
    def limits(self) -> Floats:
        return np.broadcast_to(self.limit.values, self.band.mean.shape)

    @property
    def outcome(self) -> bool | None:
        """True or False only if the whole interval says so."""
        _, low, high = self.band
        ends = np.array([self._room(low), self._room(high)])[:, self._claimed]
        nearest = self._room(np.clip(self.limits, low, high))[self._claimed]
        if np.all(ends >= -self.tolerance):
            return True
        best = np.maximum(ends.max(axis=0), nearest)
        return False if np.any(best < -self.tolerance) else None

    @property
    def tightest(self) -> int:
        """The claimed point that comes closest to the limit, or goes furthest past it."""
        room = self._room(self.band.mean)
        if self.relation != "=":
            room = room / np.maximum(np.abs(self.limits), ROUNDING)
        return int(np.arange(len(room))[self._claimed][room[self._claimed].argmin()])

    @property
    def slack(self) -> float:
        """How far the tightest point is inside the limit. It is negative outside."""
        return float(self._room(self.band.mean)[self.tightest])

    @property
    def _claimed(self) -> slice:
        return slice(-1 if self.at_end else 0, None)

    def _room(self, values: Floats) -> Floats:
        excess = values - self.limits
        return {"≤": -excess, "≥": excess, "=": -np.abs(excess)}[self.relation]

    def __str__(self) -> str:
        mean, low, high = (number(values[self.tightest]) for values in self.band)
        limit = number(self.limits[self.tightest])
        if self.exact and self.relation == "=" and self.outcome:
            return f"equal to within {number(self.tolerance)}"
        interval = "" if self.exact else f" ({CONFIDENCE:.0%}: {low} to {high})"
        near = f" ± {number(self.tolerance)}" if self.tolerance > 1e-4 else ""
        return f"{mean}{interval}, claimed {self.relation} {limit}{near}"


@dataclass(frozen=True)
class Evidence:
    """``claims`` are as stated. ``corrected`` is what we would state in their place."""

    claims: Sequence[Comparison]
    _: KW_ONLY
    corrected: Sequence[Comparison] = ()
    unmet: Sequence[str] = ()  # the claim's own conditions that these settings break
    vacuous: bool | str = False  # why the limit is no better than one that needs no theorem
    asymptotic: bool = False  # its constants are hidden, so that no finite run can refute it
    note: str = ""

    def __post_init__(self) -> None:
        claims = self.claims
        if not (isinstance(claims, Sequence) and claims and isinstance(claims[0], Comparison)):
            raise ValueError(f"claims must be a list of one or more Comparisons, not {claims!r}.")

    @property
    def verdict(self) -> Verdict:
        if self.unmet:
            return Verdict.UNMET
        outcomes = [claim.outcome for claim in self.claims]
        if all(outcomes):
            return Verdict.VACUOUS if self.vacuous else Verdict.HOLDS
        if False not in outcomes or self.asymptotic:
            return Verdict.UNDECIDED
        repairs = [claim.outcome for claim in self.corrected]
        if not repairs or False in repairs:
            return Verdict.FAILS
        return Verdict.MISPRINT if all(repairs) else Verdict.UNDECIDED

    @property
    def reason(self) -> str:
        """Why the verdict is what it is, where the numbers alone do not say."""
        if self.unmet:
            return f"it needs {' and '.join(self.unmet)}"
        if self.verdict == Verdict.VACUOUS:
            return self.vacuous if isinstance(self.vacuous, str) else ""
        if self.verdict != Verdict.UNDECIDED:
            return ""
        if self.decisive.outcome is None:
            return "the interval is too wide to tell"
        if self.asymptotic:
            return "no finite run can refute a rate"
        return "the printed form does not pass, and the runs are too few to confirm the correction"

    @property
    def decisive(self) -> Comparison:
        """The first claim that fails; or else the first undecided one; or else the first."""
        return min(self.claims, key=lambda claim: [False, None, True].index(claim.outcome))


def number(value: float) -> str:
    """Three or four digits: 0.00224, 8,125, 6.51×10⁻⁹. Less than a rounding error is 0."""
    if abs(value) < ROUNDING:
        return "0"
    text = f"{value:,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value:.{3 + (value > 1)}g}"
    digits, _, power = text.partition("e")
    if power:
        digits = f"{digits}×".removeprefix("1×") + "10" + str(int(power)).translate(_RAISED)
    return digits.replace("-", "−")
