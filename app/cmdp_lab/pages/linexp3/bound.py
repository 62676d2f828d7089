"""A theorem's bound beside real regret, with its standing and its conditions."""

import math

import numpy as np

from cmdp_core.adversarial.bounds import TheoremBound, linexp3_bound
from cmdp_core.adversarial.env import LinearMDP
from cmdp_core.adversarial.linexp3 import LinExp3
from cmdp_core.numerics.arrays import Ints
from cmdp_core.runs.learners import Uniform
from cmdp_core.runs.simulate import simulate
from cmdp_core.studies.averages import mean_band, race, seeds_from
from cmdp_core.viz.panel import Table
from cmdp_core.viz.pictures.adversarial_run import describe, regret_title
from cmdp_core.viz.pictures.regret import Curve, episodes_to_draw, regret_panel
from cmdp_core.viz.pictures.words import legend_of, rounded
from cmdp_core.viz.scene import Scene, clock
from cmdp_lab.pages.linexp3.race import BAND, SEEDS


def bound_scene(env: LinearMDP, learner: LinExp3, theorem: int, marks: Ints, seed: int) -> Scene:
    total, episodes = int(marks[-1]), episodes_to_draw(marks[-1], marks)
    bound = linexp3_bound(env, learner, episodes=total, theorem=theorem)
    runs = race(env, [learner], episodes=total, seeds=seeds_from(seed, SEEDS))[0]
    mean, low, high = mean_band(runs[:, episodes - 1])
    uniform = simulate(env, Uniform(), episodes=total, frames=0).regret[episodes - 1]
    formula, trivial = bound.at(episodes), np.float64(env.horizon) * episodes
    name, role = f"Theorem {theorem}'s bound, {bound.standing}", "bound"
    if not bound.applies:
        name, role = f"Theorem {theorem}'s formula: no bound here", "bonus"
    curves = [
        Curve(formula, role, name),
        Curve(trivial, "truth", "trivial bound HT"),
        Curve(uniform, "uniform", "Uniform"),
        Curve(mean, "linexp3", legend_of(learner), (low, high)),
    ]
    panel = regret_panel(
        curves,
        episodes,
        marks,
        log=bool(min(mean.min(), uniform.min()) > 0),  # negative regret needs a linear axis
        band_name=BAND,
        title="The promise and the run",
        y_title=regret_title(env),
        about=f"{describe(env)}. The parameters{' and ρ' * (theorem == 2)} are the whole run's.",
        says=[
            f"Regret is <b>{rounded(mean[i])}</b>, and uniform play's {rounded(uniform[i])}. "
            f"The formula gives {rounded(formula[i])}, and HT is {trivial[i]:,.0f}."
            for i in np.searchsorted(episodes, marks)
        ],
    )
    return Scene(
        [panel, _conditions(bound, env.min_eigenvalue, env.horizon)], clock("Episode", marks)
    )


def _conditions(bound: TheoremBound, least: float, horizon: int) -> Table:
    eta, gamma, n_paths, beta, *_ = bound.parameters
    values = [
        f"λ = {least:.3g}",
        f"γ = {gamma:.3g}",
        f"β = {beta:g}",
        f"η = {eta:.3g}, against {2 / ((n_paths + 1) * horizon):.3g} at M = {n_paths:,}",
        f"ρ = {bound.likelihood_ratio or math.nan:.3g}",
    ]
    rows = [
        [condition, value, _verdict(holds)]
        for (condition, holds), value in zip(bound.conditions.items(), values, strict=False)
    ]
    changes = f"This one {'; '.join(bound.departures)}" if bound.departures else "It is"
    rows.append(["The learner is Algorithm 1", changes, _verdict(not bound.departures)])
    ratio = f"<b>{rounded(bound.value / bound.trivial)} times</b> the trivial bound"
    verdict = "The conditions hold" if bound.applies else "The theorem makes no claim here"
    return Table(
        f"Does Theorem {bound.theorem} apply?",
        ["It needs", "Here", ""],
        rows,
        about=bound.caveat,
        says=f"{verdict}. After {bound.episodes:,} episodes its formula is {ratio}"
        + (", and so says nothing." if bound.vacuous else "."),
    )


def _verdict(holds: bool) -> str:
    return "✓" if holds else "<b>✗\N{NO-BREAK SPACE}fails</b>"
