"""Build a linear MDP from a user's tables, or say why they are not one."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cmdp_core.adversarial.env import Adversary, LinearMDP
from cmdp_core.adversarial.states import AffineFeatures
from cmdp_core.inputs import validation
from cmdp_core.inputs.tables import Axes
from cmdp_core.numerics.arrays import Floats, Ints

REWARD_SHAPES = ("S", "K"), ("H", "S", "K")

Fit = Callable[[str, Floats, int], Floats]
"""``_fit``, given the features."""


def linear_mdp(
    features: Any, transitions: Any, rewards: Any, *, horizon: int, start: Any = None
) -> LinearMDP:
    """A finite linear MDP with the same S states in every layer.

    ``features`` is (S, d), with rows of norm at most 1. ``transitions`` is (S, K, S), or
    (H, S, K, S). ``rewards``, in [0, 1], is (S, K) or (H, S, K); a sequence (T, H, S, K); or a
    function from the episode t = 0, 1, … to one of the first two, which must give the same
    answer whenever it is asked. ``start`` is the first state's law, uniform by default. For each
    action, transitions and rewards must be linear in φ. DataFrames are matched by label.
    """
    horizon = validation.integer("horizon", horizon, 1, 100)
    axes = Axes(H=horizon)
    features = axes.read("features", features, ("S", "d"))
    norms, n_states = np.linalg.norm(features, axis=1), len(features)
    rule = "must have rows of norm at most 1"
    validation.require("features", norms, norms <= 1 + validation.TOLERANCE, rule, "has norm")
    if np.linalg.matrix_rank(features) < features.shape[1]:
        raise ValueError("features must have independent columns: drop the redundant ones.")
    transitions = axes.read("transitions", transitions, ("S", "K", "S"), ("H", "S", "K", "S"))
    validation.integer("The number of actions", transitions.shape[-2], 2)
    fit = partial(_fit, features, np.linalg.pinv(features))
    moves = fit("transitions", validation.distributions("transitions", transitions), -3)
    start = np.full(n_states, 1 / n_states) if start is None else start
    env = LinearMDP(
        name="from tables",
        feature_map=AffineFeatures(features, np.zeros_like(features)),
        group_sizes=np.ones(n_states),
        start=validation.distributions("start", axes.read("start", start, ("S",))),
        transition_weights=np.broadcast_to(moves, (horizon, *moves.shape[-3:])).copy(),
        adversary=_adversary(rewards, fit, axes),
        weight_bound=math.inf,
        from_tables=True,
    )
    env.reward_weights()  # refuse a bad function now, not in a run
    # Q is at most H, and E[Q²] = θᵀE[φφᵀ]θ ≥ λ‖θ‖² under any law of the states.
    least = max(env.min_eigenvalue, np.linalg.eigvalsh(features.T @ features / n_states)[0])
    return replace(env, weight_bound=horizon / math.sqrt(least))


def _adversary(rewards: Any, fit: Fit, axes: Axes) -> Adversary:
    if callable(rewards):
        validation.function("rewards, as a function,", rewards, "episode")
        return partial(_computed, rewards, fit, Axes(axes))
    table = axes.read("rewards", rewards, *REWARD_SHAPES, ("T", "H", "S", "K"))
    weights = _reward_weights("rewards", fit, table, axes.sizes["H"])
    weights = np.array(weights, order="C", ndmin=4)
    return partial(_listed, weights, len(weights) if table.ndim == 4 else math.inf)


def _listed(weights: Floats, longest: float, t: Ints, episodes: int) -> Floats:
    if episodes > longest:
        raise ValueError(
            f"episodes must be at most {longest:,}, the length of the reward sequence, not "
            f"{episodes:,}."
        )
    return weights[t % len(weights)]


def _computed(
    rewards: Callable[[int], Any], fit: Fit, axes: Axes, t: Ints, episodes: int
) -> Floats:
    def weights(time: int) -> Floats:
        name = f"rewards({time})"
        table = axes.read(name, rewards(time), *REWARD_SHAPES)
        return _reward_weights(name, fit, table, axes.sizes["H"])

    return np.array([weights(time) for time in t.tolist()], order="C")


def _reward_weights(name: str, fit: Fit, table: Floats, horizon: int) -> Floats:
    weights = fit(name, validation.unit_interval(name, table), -2)
    return np.broadcast_to(weights, (horizon, *weights.shape)) if table.ndim == 2 else weights


def _fit(features: Floats, pseudoinverse: Floats, name: str, table: Floats, axis: int) -> Floats:
    """The weights of ``table``, whose states lie on ``axis``. They follow the action's axis."""
    columns = np.moveaxis(table, axis, -1)
    weights = columns @ pseudoinverse.T
    misfit = np.abs(np.moveaxis(weights @ features.T, -1, axis) - table)
    rule, verb = "must be linear in the features", "is off the best linear fit by"
    validation.require(name, misfit, misfit <= validation.TOLERANCE, rule, verb)
    return np.moveaxis(weights, -1, axis + 1)
