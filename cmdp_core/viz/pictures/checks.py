"""A check as a scene."""

import re
from collections.abc import Sequence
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

NAMES = {
    "dim": "dimension d",
    "horizon": "horizon H",
    "n_states": "states",
    "n_actions": "actions",
    "n_paths": "paths M",
    "score_bound": "largest score BR",
    "confidence_set": "confidence set",
    "delta": "failure chance δ",
    "radius_scale": "radius ×",
    "data_weight": "data weight",
    "epsilon": "mistake size ε",
    "exploration": "coin",
    "exploration_rate": "exploration γ",
    "learning_rate": "learning rate η",
    "step_size": "step size",
    "env": "instance",
}
"""Settings as a reader knows them. Any other keeps its own name."""


def check_plot(result: Result) -> Scene:
    """Each claim as stated, with any corrected form beside it. The statement stands below."""
    evidence, about = result.evidence, _settings(result)
    printed = " as printed" * bool(evidence.corrected)
    outcomes = {True: "✓ Passes{}", False: "✗ Does not pass{}", None: "? Cannot tell"}
    if evidence.unmet:  # nothing is claimed, so nothing passes or fails
        outcomes = dict.fromkeys(outcomes, "Measured")
    elif evidence.asymptotic:
        outcomes[False] = "Not seen here"
    panels = [
        _panel(title, claim, outcomes[claim.outcome].format(printed))
        for title, claim in zip(_titles(evidence.claims), evidence.claims, strict=True)
    ]
    panels += [
        _panel(f"Corrected: {claim.measured.name}", claim, outcomes[claim.outcome].format(""))
        for claim in evidence.corrected
    ]
    reason = f"{_sentence_case(evidence.reason)}." * bool(evidence.reason)
    says = [str(panels[0].says), f"<b>Verdict: {result.verdict}.</b>", reason, evidence.note]
    panels[0] = replace(panels[0], about=about, says=" ".join(filter(None, says)))
    quoted = "As printed: " * (result.check.expected == Verdict.MISPRINT)
    return Scene(panels, says=f"<b>{result.check.title}.</b> {quoted}{result.check.statement}")


def in_words(settings: dict[str, Any]) -> str:
    """Such as "Dimension d: 2 · episodes: 1,000"."""
    pairs = (f"{NAMES.get(name, name)}: {_word(name, value)}" for name, value in settings.items())
    return _sentence_case(" · ".join(pairs))


def _sentence_case(text: str) -> str:
    """A first word takes a capital, but a symbol does not."""
    return re.sub("^[a-z](?=[a-z]+)", lambda letter: letter[0].upper(), text)


def _titles(claims: Sequence[Comparison]) -> list[str]:
    """What each claim measures, and its limit too if that alone tells them apart."""
    names = [claim.measured.name for claim in claims]
    return [
        _sentence_case(name if names.count(name) == 1 else f"{name}, limit {claim.limit.name}")
        for name, claim in zip(names, claims, strict=True)
    ]


def _settings(result: Result) -> str:
    """What the check ran on. A user's own instance or learner overrules some settings."""
    shown = {name: value for name, value in result.settings.items() if value is not None}
    hidden = {"estimator", *("link", "dim", "horizon", "n_states", "n_actions") * ("env" in shown)}
    hidden |= {"confidence_set", "radius_scale"} if "learner" in shown else set()
    return in_words({name: value for name, value in shown.items() if name not in hidden})


def _word(name: str, value: Any) -> str:
    if name == "learner" or callable(value):
        return label_of(value)
    return f"{value:,.10g}" if isinstance(value, int | float) else str(value)


def _panel(title: str, claim: Comparison, outcome: str) -> Panel:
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
        says=f"{outcome}: {claim}.",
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
