"""MDP-LinExp3, Algorithm 1 of Neu & Olkhovskaya (2020)."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from cmdp_core.adversarial.environment import LinearMDP, check_n_paths
from cmdp_core.adversarial.episodes import Episode
from cmdp_core.adversarial.evaluation import LinearModel, blend, occupy
from cmdp_core.adversarial.policies import LinearPolicy
from cmdp_core.adversarial.resampling import resample
from cmdp_core.adversarial.simulator import Paths, Simulator
from cmdp_core.adversarial.tuning import BASELINES, Parameters, tune
from cmdp_core.compiling.jit import compiled
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.numerics.linalg import add_scaled, dot, factorize, fill, solve_factorized
from cmdp_core.runs.learners import Standing

COINS = ("step", "episode")

PATHS_A_BATCH = 64
"""A sum that may end early is fed this many paths at a time."""


class Inverse(Protocol):
    def apply(self, policy: LinearPolicy, episode: Episode, rng: Generator, out: Floats) -> None:
        """out[h] = Σ[h, A_h]⁻¹ φ(X_h) under this episode's policy, or an estimate of it."""


@compiled
class ResampledInverse(NamedTuple):
    """Fast MGR: β (y_0 + … + y_M), with y_0 = φ. The same simulated paths serve every layer.

    They are drawn in batches. After each, a layer's sum ends if ‖y‖ ≤ ``tolerance`` · ‖φ‖: the
    terms left out of Σ⁻¹φ have the mean Σ⁻¹y − βy. Once all have ended, no more paths are drawn.
    """

    simulator: Simulator
    paths: Paths  # one batch
    n_paths: int  # M
    step_size: float
    tolerance: float
    hits: Ints  # (H, batch + 2), scratch
    y: Floats  # (H, d), scratch

    def apply(self, policy: LinearPolicy, episode: Episode, rng: Generator, out: Floats) -> None:
        (features, rows, actions), beta, y = self.paths[:3], self.step_size, self.y
        blend(y, 0.0, 1.0, episode.features)
        blend(out, 0.0, 1.0, episode.features)
        for drawn in range(0, self.n_paths, rows.shape[1]):
            self.simulator.sample(policy, episode.table, self.paths, rng)
            count = min(rows.shape[1], self.n_paths - drawn)
            resample(features, rows, actions, episode.actions, count, beta, self.hits, y, out)
            for h, phi in enumerate(episode.features):
                if dot(y[h], y[h]) <= self.tolerance**2 * dot(phi, phi):
                    fill(y[h], 0.0)
            if not y.any():
                break
        for i in range(out.size):
            out.flat[i] *= beta


@compiled
class ExactInverse(NamedTuple):
    """The oracle of eq 2, which knows the dynamics."""

    model: LinearModel
    uniform_covariances: Floats  # (H, K, d, d)
    covariances: Floats  # this episode's
    occupancy: Floats  # (H, N), scratch

    def apply(self, policy: LinearPolicy, episode: Episode, rng: Generator, out: Floats) -> None:
        occupy(self.model, episode.table, self.occupancy, self.covariances)
        coin = policy.episode_coin
        blend(self.covariances, 1 - coin, coin, self.uniform_covariances)
        blend(out, 0.0, 1.0, episode.features)
        for h, action in enumerate(episode.actions):
            factorize(self.covariances[h, action])
            solve_factorized(self.covariances[h, action], out[h])


@compiled
class LinExp3Agent(NamedTuple):
    policy: LinearPolicy  # its weights are the sums of all estimates so far
    inverse: Inverse
    baseline: float
    directions: Floats  # (H, d), scratch

    def update(self, episode: Episode, rng: Generator) -> None:
        """For the action played in each layer, θ̂ = Σ⁻¹ φ(X_h) G_h. For the others θ̂ = 0."""
        self.inverse.apply(self.policy, episode, rng, self.directions)
        for h, action in enumerate(episode.actions):
            gain = episode.returns[h] - self.baseline * (len(episode.actions) - h)
            add_scaled(self.policy.weights[h, action], gain, self.directions[h])


@dataclass(frozen=True, kw_only=True)
class LinExp3:
    """Exponential weights in every state, fed by linear estimates of Q.

    ``tuning`` is "practical", "loss", "theorem1" or "theorem2"; any parameter given by hand
    replaces its choice. "practical" stops drawing paths once MGR's sum has converged, but an
    ``n_paths`` given by hand is drawn in full. ``exploration`` tosses the coin at each "step", or
    once an "episode" as the paper does. ``inverse`` is "mgr", or "exact" for an oracle that knows
    the covariances.
    """

    tuning: str = "practical"
    exploration: str = "step"
    inverse: str = "mgr"
    learning_rate: float | None = None  # η
    exploration_rate: float | None = None  # γ
    n_paths: int | None = None  # M
    step_size: float = 0.5  # β
    baseline: float | None = None  # the share of the largest return that is subtracted from G_h

    def __post_init__(self) -> None:
        fields = vars(self)
        fields["tuning"] = validation.choice("tuning", self.tuning, BASELINES)
        fields["exploration"] = validation.choice("exploration", self.exploration, COINS)
        fields["inverse"] = validation.choice("inverse", self.inverse, ("mgr", "exact"))
        fields["step_size"] = validation.number("step_size", self.step_size, 0, 2, ends="(]")
        ranges = {
            "learning_rate": (0, 1e6, "(]"),
            "exploration_rate": (1e-6, 1, "[]"),
            "baseline": (0, 1, "[]"),
        }
        for name, (low, high, ends) in ranges.items():
            if fields[name] is not None:
                fields[name] = validation.number(name, fields[name], low, high, ends=ends)
        if self.n_paths is not None:
            fields["n_paths"] = validation.integer("n_paths", self.n_paths)

    @property
    def label(self) -> str:
        tunings = {"loss": "loss tuning", "theorem1": "Theorem 1", "theorem2": "Theorem 2"}
        notes = [
            tunings.get(self.tuning),
            "episode coin" if self.exploration == "episode" else None,
            "exact inverse" if self.inverse == "exact" else None,
        ]
        return f"LinExp3 ({', '.join(filter(None, notes))})" if any(notes) else "LinExp3"

    @property
    def departures(self) -> tuple[str, ...]:
        """How this learner differs from Algorithm 1, whose parameters are free."""
        changes = {
            "explores step by step, not by the episode": self.exploration == "step",
            "uses the exact inverse, not MGR": self.inverse == "exact",
            "ends MGR's sum early": self._ends_early,
            "subtracts a baseline from the returns": self._baseline > 0,
        }
        return tuple(change for change, made in changes.items() if made)

    @property
    def standing(self) -> Standing:
        return Standing.HEURISTIC if self.departures else Standing.PAPER

    @property
    def _baseline(self) -> float:
        return BASELINES[self.tuning] if self.baseline is None else self.baseline

    @property
    def _ends_early(self) -> bool:
        return self.tuning == "practical" and self.inverse == "mgr" and self.n_paths is None

    def parameters(self, env: LinearMDP, *, episodes: int) -> Parameters:
        """What a run would use. A theorem's γ above 1 becomes 1, which is uniform play."""
        episodes = validation.integer("episodes", episodes)
        eta, gamma, n_paths = self.learning_rate, self.exploration_rate, self.n_paths
        if eta is None or gamma is None or n_paths is None:
            tuned_eta, tuned_gamma, paths_factor = tune(self.tuning, env, episodes)
            eta, gamma = eta or tuned_eta, gamma or min(1.0, tuned_gamma)
            scale = env.n_actions / (gamma * env.min_eigenvalue)
            n_paths = n_paths or max(1, math.ceil(paths_factor * scale - 1e-9))
        tolerance = 1 / math.sqrt(episodes) if self._ends_early else 0.0
        return Parameters(eta, gamma, n_paths, self.step_size, self._baseline, tolerance)

    def start(self, env: LinearMDP, tuned: Parameters) -> LinExp3Agent:
        """Fresh state for one run."""
        gamma = tuned.exploration_rate
        coins = (gamma, 0.0) if self.exploration == "step" else (0.0, gamma)
        policy = LinearPolicy(np.zeros(env.shape), tuned.learning_rate, *coins)
        directions = np.zeros((env.horizon, env.dim))
        inverse: Inverse
        if self.inverse == "exact":
            env.positive_eigenvalue()  # refuses a Σ that has no inverse
            uniform, occupancy = env.covariances(), np.zeros((env.horizon, len(env.nodes.groups)))
            inverse = ExactInverse(env.model(), uniform, uniform.copy(), occupancy)
        else:
            inverse = _resampled_inverse(env, tuned)
        return LinExp3Agent(policy, inverse, tuned.baseline, directions)


def _resampled_inverse(env: LinearMDP, tuned: Parameters) -> ResampledInverse:
    check_n_paths(env, tuned.n_paths)  # batches would hold any M, but an episode might never end
    batch = min(tuned.n_paths, PATHS_A_BATCH) if tuned.tolerance else tuned.n_paths
    series = tuned.n_paths, tuned.step_size, tuned.tolerance
    scratch = np.zeros((env.horizon, batch + 2), np.int64), np.zeros((env.horizon, env.dim))
    return ResampledInverse(env.simulator, env.empty_paths(batch), *series, *scratch)
