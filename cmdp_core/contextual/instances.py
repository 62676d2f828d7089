"""Contextual MDPs to learn on. Each passes further options, such as ``contexts``, to the model."""

from typing import Any

import numpy as np

from cmdp_core.contextual.env import ContextualMDP
from cmdp_core.contextual.links import LINKS, LinkFunction, checked_link
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats


def checked_sizes(
    n_states: int, n_actions: int, dim: int, *, least_states: int = 2, least_actions: int = 2
) -> tuple[int, int, int]:
    n_states = validation.integer("n_states", n_states, least_states)
    n_actions = validation.integer("n_actions", n_actions, least_actions)
    dim = validation.integer("dim", dim)
    tables, one_set = 8 * dim * n_actions * n_states**2, 6 * dim * (dim + n_states)
    n_floats = tables + one_set + n_actions**2  # a run turns actions into rows of an identity
    validation.fits_in_memory("This model", n_floats, "Lower n_states, n_actions or dim.")
    return n_states, n_actions, dim


def river(
    link: str = "linear",
    *,
    n_states: int = 3,
    n_actions: int = 3,
    dim: int = 2,
    horizon: int = 5,
    **options: Any,
) -> ContextualMDP:
    """Drift left for a small reward, or find the strokes that cross to a large one.

    One stroke works 9 times in 10, and the others once: for type j in state s it is stroke
    1 + (j + s) mod (A − 1). The logit link needs every move to be possible, so it mixes in
    20% of the uniform law.
    """
    link = LINKS[validation.choice("link", link, LINKS)]
    n_states, n_actions, dim = checked_sizes(n_states, n_actions, dim)
    j, s, a = np.indices((dim, n_states, n_actions))
    right = np.where(a == 1 + (j + s) % (n_actions - 1), 0.9, 0.1) * (a > 0)
    transitions = _on_a_line(1 - right, right)
    if not link.reaches_zero:
        transitions = 0.8 * transitions + 0.2 / n_states
    rewards = 0.1 * ((s == 0) & (a == 0)) + 1.0 * ((s == n_states - 1) & (a > 0))
    actions = ["drift", *(f"stroke {stroke}" for stroke in range(1, n_actions))]
    options = {"name": "River", "contexts": "dirichlet", "action_names": actions} | options
    return ContextualMDP.from_tables(transitions, rewards, horizon=horizon, link=link, **options)


def river_swim(*, horizon: int = 20, **options: Any) -> ContextualMDP:
    """The six-state RiverSwim benchmark, which has no context."""
    left = np.column_stack([np.ones(6), [0, 0.05, 0.05, 0.05, 0.05, 0.4]])
    right = np.column_stack([np.zeros(6), [0.6, 0.35, 0.35, 0.35, 0.35, 0]])
    rewards = np.zeros((6, 2))
    rewards[0, 0], rewards[5, 1] = 0.005, 1.0
    options = {"name": "RiverSwim", "action_names": ["left", "right"]} | options
    return ContextualMDP.from_tables(_on_a_line(left, right), rewards, horizon=horizon, **options)


def random_cmdp(
    link: str | LinkFunction = "linear",
    *,
    n_states: int = 4,
    n_actions: int = 3,
    dim: int = 2,
    horizon: int = 5,
    seed: int = 0,
    **options: Any,
) -> ContextualMDP:
    """Each corner has P = 0.8 Dirichlet(0.5) + 0.2/S and uniform mean rewards.

    With your own link, each row of W is a random direction of length ``norm_bound`` (default 1).
    """
    link = checked_link(link)
    n_states, n_actions, dim = checked_sizes(n_states, n_actions, dim, least_actions=1)
    rng = np.random.default_rng(validation.integer("seed", seed, 0))
    transitions = rng.dirichlet(np.full(n_states, 0.5), (dim, n_states, n_actions))
    rewards = rng.random((dim, n_states, n_actions))
    options = {"name": "Random", "contexts": "dirichlet", "horizon": horizon, **options}
    if isinstance(link, str):
        transitions = 0.8 * transitions + 0.2 / n_states
        return ContextualMDP.from_tables(transitions, rewards, link=link, **options)
    rows = rng.standard_normal((n_states, n_actions, n_states - 1, dim))
    length = validation.number("norm_bound", options.get("norm_bound", 1.0), 0, ends="()")
    rows *= length / np.linalg.norm(rows, axis=-1, keepdims=True)
    return ContextualMDP(link, rows, np.moveaxis(rewards, 0, -1), **options)


def clinic(
    link: str = "linear", *, dim: int = 3, horizon: int = 5, **options: Any
) -> ContextualMDP:
    """A week-by-week course of treatment. All of its numbers are invented.

    The reward is the week's comfort. The painkiller gives the most comfort now, and lets the
    illness advance. Drug A heals a young patient, and drug B an older one. A frail patient
    needs drug A while sick, and then the gentler drug B. ``dim`` takes the first types.
    """
    dim = validation.integer("dim", dim, 1, 3)
    # The chances of getting (worse, better).
    painkiller, helps, fails, harms = (0.5, 0.05), (0.05, 0.75), (0.35, 0.15), (0.7, 0.1)
    young = [[painkiller, helps, fails]] * 3
    older = [[painkiller, fails, helps]] * 3
    frail = [[painkiller, (0.1, 0.6), fails], *[[painkiller, harms, (0.1, 0.55)]] * 2]
    chances = np.array([young, older, frail][:dim])
    transitions = 0.94 * _on_a_line(chances[..., 0], chances[..., 1]) + 0.02
    rewards = np.add.outer([0.05, 0.4, 0.85], [0.15, 0.0, 0.0])
    defaults: dict[str, Any] = {
        "name": "Clinic",
        "contexts": "dirichlet",
        "state_names": ["sick", "recovering", "well"],
        "action_names": ["painkiller", "drug A", "drug B"],
        "context_names": ["young", "older", "frail"][:dim],
    }
    return ContextualMDP.from_tables(
        transitions, rewards, horizon=horizon, link=link, **defaults | options
    )


def _on_a_line(left: Floats, right: Floats) -> Floats:
    """(…, S, A, S) from the (…, S, A) chances of a step each way. The ends hold."""
    n_states = left.shape[-2]
    states = np.arange(n_states)
    moves = (left, states - 1), (1 - left - right, states), (right, states + 1)
    arrive = np.eye(n_states)
    parts = [chance[..., None] * arrive[to.clip(0, n_states - 1), None] for chance, to in moves]
    return np.sum(parts, axis=0).clip(0)
