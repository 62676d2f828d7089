"""A check as a scene."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from cmdp_core.runs.learners import label_of
from cmdp_core.studies.checks.check import Result
from cmdp_core.studies.checks.evidence import Comparison, Verdict
from cmdp_core.studies.checks.measures import CONFIDENCE
from cmdp_core.viz import draw
from cmdp_core.viz.panel import Axis, Panel
from cmdp_core.viz.scene import Scene


def check_plot(result: Result) -> Scene:
    """Each claim as stated, with any corrected form beside it. The statement stands below."""
    evidence, about = result.evidence, _settings(result)
    stated = "As printed" if evidence.corrected else "The claim"
    named = [(stated, claim) for claim in evidence.claims]
    named += [("Corrected", claim) for claim in evidence.corrected]
    miss = "not seen here" if evidence.asymptotic or evidence.unmet else "✗ does not pass"
    outcomes = {True: "✓ passes", False: miss, None: "? cannot tell"}
    panels = [
        _panel(f"{name}: {outcomes[claim.outcome]}", claim, about * (i == 0))
        for i, (name, claim) in enumerate(named)
    ]
    quoted = "As printed: " * (result.check.expected == Verdict.MISPRINT)
    unmet = f" It {result.finding}." if evidence.unmet else ""
    if result.settings.get("radius_scale", 1) < 1:
        unmet += " Nothing is promised for a shrunken radius."
    says = f"{panels[0].says} <b>Verdict: {result.verdict}.</b>{unmet} {evidence.note}"
    panels[0] = replace(panels[0], says=says.strip())
    return Scene(panels, says=f"<b>{result.check.title}.</b> {quoted}{result.check.statement}")


def _settings(result: Result) -> str:
    """What the check ran on. A user's own instance or learner overrules some settings."""
    shown = {name: value for name, value in result.settings.items() if value is not None}
    hidden = {"estimator", *("link", "dim", "horizon", "n_states", "n_actions") * ("env" in shown)}
    hidden |= {"confidence_set", "radius_scale"} if "learner" in shown else set()
    return ", ".join(f"{name} {_word(name, shown[name])}" for name in shown if name not in hidden)


def _word(name: str, value: Any) -> str:
    if name == "learner" or callable(value):
        return label_of(value)
    return f"{value:,.10g}" if isinstance(value, int | float) else str(value)


def _panel(title: str, claim: Comparison, about: str) -> Panel:
    kept = draw.thin(len(claim.limits), log="x" in claim.log, keep=[claim.tightest])
    x, limits = np.asarray(claim.x.values)[kept], claim.limits[kept]
    mean, low, high = (values[kept] for values in claim.band)
    few = len(x) <= 10
    dots: Any = {"mode": "lines+markers", "marker": {"size": 8}} if few else {}
    point = claim.x.values[claim.tightest], claim.band.mean[claim.tightest]
    traces = [
        [] if claim.exact else draw.band(x, low, high, "estimate", f"{CONFIDENCE:.0%} interval"),
        draw.line(x, mean, "estimate", claim.measured.name, **dots),
        draw.line(x, limits, "guide" if claim.rate else "bound", claim.limit.name, **dots),
        draw.markers(*point, "truth", "judged here" if claim.at_end else "tightest point", size=14),
    ]
    whole = few and np.issubdtype(x.dtype, np.integer)
    return Panel(
        title,
        traces,
        about=about,
        says=f"{str(claim).capitalize()}.",
        x=Axis(claim.x.name, log="x" in claim.log, ticks={n: str(n) for n in x} if whole else None),
        y=_vertical(claim, mean, limits),
    )


def _vertical(claim: Comparison, mean: Any, limits: Any) -> Axis:
    """A linear axis includes 0, so that rounding errors are not blown up to fill it."""
    title = re.split(", (?=[a-z])", claim.measured.name)[0]
    if "y" in claim.log:
        return Axis(title, log=True)
    drawn = np.concatenate([[0], mean, limits, *claim.band])
    margin = 0.06 * np.ptp(drawn) if np.ptp(drawn) > 1e-7 else 1.0
    return Axis(title, range=(drawn.min() - margin, drawn.max() + margin))
