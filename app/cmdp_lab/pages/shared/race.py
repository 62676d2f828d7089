"""Learners side by side: their regret, their ε-mistakes and whether their sets held."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.runs.learners import distinct, label_of
from cmdp_core.studies.averages import mean_band
from cmdp_core.viz import draw
from cmdp_core.viz.panel import Axis, Panel
from cmdp_core.viz.pictures.regret import ROUNDING, Curve, regret_panel
from cmdp_core.viz.pictures.words import legend_of, literal, role_of, rounded, styles_of

_SHORT_NAMES = {
    "tight": "tight set",
    "paper": "paper's set",
    "conversion": "conversion",
    "sampling": "sampling",
    "blind": "blind",
}


class Race(NamedTuple):
    """Arrays are (learners, runs, episodes). Frame f ends at episode ``marks[f]``."""

    learners: Sequence[Any]
    link: Any
    episodes: Ints
    marks: Ints
    regret: Floats
    mistakes: Floats
    held: Floats  # 1 while every set has held the truth at every episode


def short_names(learners: Sequence[Any]) -> list[str]:
    """For sentences. A user's learner, or one of two of a kind, goes by its whole label."""
    roles = list(map(role_of, learners))
    return distinct(
        [
            literal(label_of(learner))
            if role == "yours" or roles.count(role) > 1
            else _SHORT_NAMES.get(role, label_of(learner).lower())
            for learner, role in zip(learners, roles, strict=True)
        ]
    )


def curves_of(
    learners: Sequence[Any], link: Any, samples: Floats, band: str = "mean"
) -> list[Curve]:
    """Each learner's mean, with the "range" of its samples or a 95% interval for the "mean"."""

    def edges(runs: Floats) -> tuple[Floats, Floats] | None:
        if len(runs) == 1:
            return None
        if band == "range":
            return runs.min(0), runs.max(0)
        _, low, high = np.reshape(mean_band(runs.reshape(len(runs), -1)), (3, *runs.shape[1:]))
        return low, high

    legends = distinct([legend_of(learner, link) for learner in learners])
    return [
        Curve(runs.mean(0), look, legend, edges(runs))
        for look, legend, runs in zip(styles_of(learners), legends, samples, strict=True)
    ]


def ranking(names: Sequence[str], values: Floats) -> str:
    """Such as "sampling <b>85.8</b>, tight set <b>184</b>", from the least to the most."""
    values = np.where(np.abs(values) <= ROUNDING, 0.0, values)
    order = np.argsort(values, kind="stable")
    return ", ".join(f"{names[i]} <b>{rounded(values[i])}</b>" for i in order)


def race_panels(race: Race, *, log: bool, band: str, epsilon: float, about: str) -> list[Panel]:
    """Regret and ε-mistakes, under one legend."""
    n_runs, names = race.regret.shape[1], short_names(race.learners)
    band_name = f"range of {n_runs} runs" if band == "range" else "95% interval for the mean"

    def panel(samples: Floats, opening: str, **words: Any) -> Panel:
        means = samples.mean(1)[:, np.searchsorted(race.episodes, race.marks[1:])]
        says = ["No episode has been played yet."]
        says += [f"{opening}: {ranking(names, values)}." for values in means.T]
        curves = curves_of(race.learners, race.link, samples, band)
        return regret_panel(
            curves, race.episodes, race.marks, log=log, band_name=band_name, says=says, **words
        )

    regret = panel(
        race.regret,
        "Regret so far",
        title="Regret: reward lost so far",
        about=about + _off_the_axis(race.regret, log),
        width=1.6,
    )
    mistakes = panel(
        race.mistakes,
        "Mistakes",
        title="Episodes with a mistake",
        y_title="episodes",
        about=f"A mistake is a policy that earns at least ε = {epsilon:g} less than the best."
        + _off_the_axis(race.mistakes, log),
    )
    return [regret, without_legend(mistakes)]


def _off_the_axis(samples: Floats, log: bool) -> str:
    """Why a learner is in the legend, and has no curve."""
    at_zero = samples[..., -1].mean(1) <= ROUNDING
    return (
        " A curve at 0 is off the log axis." if log and at_zero.any() and not at_zero.all() else ""
    )


def without_legend(panel: Panel) -> Panel:
    """For a panel that draws the same curves as its neighbour."""
    for trace in panel.flat_traces():
        trace["showlegend"] = False
    return panel


def coverage_panel(race: Race, scaled: Sequence[int], *, log: bool) -> Panel:
    """The share of runs in which no set has yet missed the truth, for the ``scaled`` GL-ORLs."""
    names = short_names(race.learners)
    first, n_runs = race.learners[scaled[0]], race.held.shape[1]
    promise = [100 * (1 - first.delta)] * 2
    traces = draw.line(race.episodes[[0, -1]], promise, "guide", "1 − δ, promised at full radius")
    for j in scaled:
        role, share = role_of(race.learners[j]), 100 * race.held[j].mean(0)
        traces += draw.line(race.episodes, share, role, names[j], until=race.marks)

    def sentence(i: int) -> str:
        counts = (f"{names[j]} <b>{race.held[j, :, i].sum():.0f}</b>" for j in scaled)
        return f"Runs that never lost the truth, of {n_runs}: {', '.join(counts)}."

    return Panel(
        "Do the sets hold the truth?",
        traces,
        x=Axis("episode", log=log),
        y=Axis("% of runs", range=(-4, 104)),
        about=f"Each confidence set has its radius × {first.radius_scale:g}.",
        says=list(map(sentence, np.searchsorted(race.episodes, race.marks))),
    )
