"""Three linear MDPs, each of which satisfies Assumption 1 exactly, and their adversaries."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cmdp_core.adversarial.env import Adversary, LinearMDP
from cmdp_core.adversarial.states import AffineFeatures, FeatureMap, FourierFeatures
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats, Ints

RING_GROUPS = 5
ADVERSARIES = ("stationary", "switch", "drift", "alternate")

SCHEDULES: dict[str, Callable[[Ints, int], Any]] = {
    "stationary": lambda t, episodes: 0 * t,
    "switch": lambda t, episodes: t >= episodes / 4,
    "drift": lambda t, episodes: t / episodes,
    "alternate": lambda t, episodes: np.where(t == 0, 0.25, t % 2),
    "trap": lambda t, episodes: t >= episodes / 5,
}
"""The second reward's share c_t in episode t = 0, 1, …"""


@dataclass(frozen=True, eq=False)
class Mixture:
    """The adversary w_t = (1 − c_t) first + c_t second, with c_t from one of the ``SCHEDULES``."""

    schedule: str
    first: Floats  # (H, K, d)
    second: Floats
    repeats = True

    def __call__(self, t: Ints, episodes: int) -> Floats:
        shares = SCHEDULES[self.schedule](t, episodes)
        return self.first + np.multiply.outer(shares, self.second - self.first)


def invest(
    *,
    dim: int = 4,
    horizon: int = 3,
    n_actions: int = 2,
    n_states: float = 20,
    blur: float = 0.25,
    adversary: str = "stationary",
    seed: int = 0,
) -> LinearMDP:
    """Poor and rich groups of states. Investing costs reward now, and leads to the rich ones.

    There are ``dim`` groups; ``blur`` mixes each group's feature with its neighbour's.
    ``n_states`` is for each layer, and ``math.inf`` gives a continuum. The seed decides which
    action invests where.
    """
    dim = validation.integer("dim", dim, 1, 64)
    horizon, n_actions, rng = _check_common(horizon, n_actions, seed)
    blur = validation.number("blur", blur, 0, 1)
    wealth = np.sign(np.arange(dim) - (dim - 1) / 2)
    levels = np.linspace(-1, 1, n_actions)
    shuffled = [[rng.permutation(levels) for _ in range(dim)] for _ in range(horizon)]
    effort = np.ascontiguousarray(np.transpose(shuffled, (0, 2, 1)))  # (H, K, d)
    rewards = 0.35 * (1 + wealth) + 0.15 * (1 - effort)
    own = np.eye(dim)
    return _uniform_start(
        "invest",
        AffineFeatures(own, blur * (np.roll(own, 1, axis=1) - own)),
        _split_states(n_states, dim, fewest=dim),
        (1 + 0.8 * effort[..., None] * wealth) / dim,
        _adversary(adversary, rewards, 1 - rewards, constant=np.ones(dim)),
    )


def ring(
    *,
    dim: int = 5,
    horizon: int = 3,
    n_actions: int = 2,
    n_states: float = 20,
    adversary: str = "stationary",
    seed: int = 0,
) -> LinearMDP:
    """States on a circle, with dense Fourier features. Action a turns by a/K of a circle.

    An even ``dim`` is rounded up, so that every cosine has its sine. The seed draws the rewards.
    """
    dim = validation.integer("dim", dim, 3, 63) // 2 * 2 + 1
    horizon, n_actions, rng = _check_common(horizon, n_actions, seed)
    arc, turns = 2 * np.pi / RING_GROUPS, 2 * np.pi * np.arange(n_actions) / n_actions
    constant = math.sqrt(dim) * np.eye(dim)[0]

    def wave(frequency: int, phases: Any) -> Floats:
        """The weights of cos(frequency · x − phase), on a new last axis."""
        cosine, sine = math.sqrt(dim / 2) * np.eye(dim)[2 * frequency - 1 : 2 * frequency + 1]
        return np.multiply.outer(np.cos(phases), cosine) + np.multiply.outer(np.sin(phases), sine)

    def layer_rewards() -> Floats:
        shared, own = rng.uniform(0, 2 * np.pi, 2)
        frequency = int(rng.integers(1, dim // 2 + 1))
        return 0.5 * constant + 0.15 * wave(1, shared) + 0.35 * wave(frequency, own + turns)

    centres = arc * (np.arange(RING_GROUPS) + 0.5)
    moves = (constant + 0.8 * wave(1, centres - turns[:, None])) / RING_GROUPS  # (K, G, d)
    first, second = (np.array([layer_rewards() for _ in range(horizon)]) for _ in range(2))
    return _uniform_start(
        "ring",
        FourierFeatures(arc),
        _split_states(n_states, RING_GROUPS, fewest=max(dim, RING_GROUPS)),
        np.array([moves.transpose(0, 2, 1)] * horizon, order="C"),
        _adversary(adversary, first, second, constant),
    )


def coin_trap() -> LinearMDP:
    """Two layers in which the episode coin hides the best action. Action a leads to state a.

    For a fifth of the run only the first layer's action 0 pays, 1. Then it pays 0.6, and taking
    action 1 in both layers pays 1: but only ½ if the second action is left to chance.
    """
    early, late = np.zeros((2, 2, 2, 2))
    early[0, 0], late[0, 0], late[1, 1, 1] = 1.0, 0.6, 1.0
    moves = np.zeros((2, 2, 2, 2))
    moves[:, 0, :, 0] = moves[:, 1, :, 1] = 1.0
    features = AffineFeatures(np.eye(2), np.zeros((2, 2)))
    adversary = Mixture("trap", early, late)
    env = _uniform_start("coin trap", features, np.ones(2), moves, adversary)
    return replace(env, probe=(4, 5))  # the late rewards


def _adversary(name: str, first: Floats, second: Floats, constant: Floats) -> Adversary:
    """One of the four ``ADVERSARIES``. ``constant`` is the vector with φᵀconstant = 1."""
    name = validation.choice("adversary", name, ADVERSARIES)
    if name == "alternate":  # only the last layer flips, so that the leader is always wrong
        second = np.concatenate([first[:-1], constant - first[-1:]])
    return Mixture(name, first, second)


def _check_common(horizon: int, n_actions: int, seed: int) -> tuple[int, int, np.random.Generator]:
    return (
        validation.integer("horizon", horizon, 1, 100),
        validation.integer("n_actions", n_actions, 2, 64),
        np.random.default_rng(validation.integer("seed", seed, 0)),
    )


def _split_states(n_states: float, n_groups: int, fewest: int) -> Floats:
    """Equal groups, the first taking any remainder."""
    if n_states == math.inf:
        return np.full(n_groups, math.inf)
    size, remainder = divmod(validation.integer("n_states", n_states, fewest, 1e15), n_groups)
    return np.array([size + remainder] + [size] * (n_groups - 1), dtype=float)


def _uniform_start(
    name: str, features: FeatureMap, sizes: Floats, moves: Floats, adversary: Adversary
) -> LinearMDP:
    horizon, _, dim, n_groups = moves.shape
    return LinearMDP(
        name=name,
        feature_map=features,
        group_sizes=sizes,
        start=np.full(n_groups, 1 / n_groups),
        transition_weights=moves,
        adversary=adversary,
        weight_bound=horizon * math.sqrt(dim),
    )
