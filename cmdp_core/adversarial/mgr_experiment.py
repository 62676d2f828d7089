"""MGR on one layer and action of an environment: real draws beside their exact moments."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.adversarial.env import LinearMDP, checked_linear_mdp
from cmdp_core.adversarial.mgr import Samples, check_step_size, estimates_times
from cmdp_core.adversarial.policies import as_policy
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.progress import task

BATCH_PATHS = 20_000


class Moments(NamedTuple):
    """Entry M of each curve is exact for an estimate from M paths. Norms are Frobenius norms."""

    covariance: Floats  # (d, d)
    mean: Floats  # (M + 1, d, d)
    variance: Floats  # (M + 1,), E‖estimate − mean‖²

    @property
    def inverse(self) -> Floats:
        if np.linalg.eigvalsh(self.covariance)[0] <= 1e-14:
            raise ValueError("covariance has no inverse: this policy never tries some direction.")
        return np.linalg.inv(self.covariance).astype(float)

    @property
    def bias(self) -> Floats:
        """(M + 1,): ‖mean − Σ⁻¹‖."""
        return np.linalg.norm(self.mean - self.inverse, axis=(1, 2))

    def error(self, n_draws: Any) -> Floats:
        """The root mean square distance from Σ⁻¹ of the mean of ``n_draws``, at the last M."""
        return np.sqrt(self.bias[-1] ** 2 + self.variance[-1] / np.asarray(n_draws))


@dataclass(frozen=True, eq=False)
class MGRExperiment:
    """Estimates of the inverse of Σ[layer, action] under ``policy``, uniform play by default.

    ``n_paths`` defaults to ⌈6K/(βλ)⌉, which leaves a bias below e⁻⁶ under uniform play.
    Any positive ``step_size`` is allowed, to show what goes wrong; the paper needs β ≤ ½.
    """

    env: LinearMDP
    policy: Any = None
    _: KW_ONLY
    layer: int = 0
    action: int = 0
    step_size: float = 0.5
    n_paths: Any = None

    def __post_init__(self) -> None:
        env, step_size = checked_linear_mdp(self.env), check_step_size(self.step_size)
        n_paths = self.n_paths
        if n_paths is None:
            n_paths = math.ceil(6 * env.n_actions / (step_size * env.positive_eigenvalue()) - 1e-9)
        as_policy(self.policy, env.shape)
        vars(self).update(
            layer=validation.integer("layer", self.layer, 0, env.horizon - 1),
            action=validation.integer("action", self.action, 0, env.n_actions - 1),
            step_size=step_size,
            n_paths=validation.integer("n_paths", n_paths),
        )

    def features(self, *, seed: int = 0) -> Floats:
        """(M, d): the paths of one draw, as ``mgr``, ``fast_mgr`` and ``mgr_steps`` take them."""
        paths = self.env.sample_paths(self.policy, n_paths=self.n_paths, seed=seed)
        return paths.for_action(self.layer, self.action)

    def draws(self, n_draws: int = 2000, *, seed: int = 0) -> Floats:
        """(n_draws, d, d): independent estimates, each from M fresh paths of the simulator."""
        env, n_draws = self.env, validation.integer("n_draws", n_draws)
        validation.fits_in_memory(f"n_draws={n_draws:,}", n_draws * env.dim**2, "Draw fewer.")
        rng = np.random.default_rng(validation.integer("seed", seed, 0))
        chunk = min(n_draws, max(1, BATCH_PATHS // self.n_paths))
        batches = env.batches(self.policy, chunk * self.n_paths, rng, layers=self.layer + 1)
        draws = np.empty((n_draws, env.dim, env.dim))
        with task("MGR draws") as report:
            for first in range(0, n_draws, chunk):
                paths, out = next(batches), draws[first : first + chunk]
                samples = Samples(
                    features=paths.features,
                    rows=paths.rows[-1].reshape(chunk, -1)[: len(out)],
                    actions=paths.actions[-1].reshape(chunk, -1),
                    n_paths=self.n_paths,
                )
                for i, unit in enumerate(np.eye(env.dim)):
                    out[..., i] = estimates_times(samples, self.action, self.step_size, unit)
                report((first + len(out)) / n_draws)
        return draws

    def moments(self) -> Moments:
        """The exact mean and variance for every number of paths up to ``n_paths``."""
        env, size = self.env, self.n_paths + 1
        validation.fits_in_memory(f"n_paths={size - 1:,}", 2 * size * env.dim**2, "Use fewer.")
        chances = env.occupancy(self.policy)[self.layer, :, self.action]
        covariance = env.covariances(self.policy)[self.layer, self.action]
        moments = Moments(covariance, np.empty((size, env.dim, env.dim)), np.empty(size))
        _find_moments(env.nodes.features, chances, self.step_size, moments)
        return moments


def _find_moments(features: Floats, chances: Floats, step_size: float, out: Moments) -> None:
    """An estimate from k paths is βI + E(I − βffᵀ), with E an independent one from k − 1.

    So with A = I − βΣ, its mean m and its second moment N = E[EᵀE] follow

        m ← βI + A m,    N ← β²I + 2β A m + N − β(ΣN + NΣ) + β² E[(fᵀNf) ffᵀ].
    """
    beta, identity = step_size, np.eye(features.shape[1])
    mean, second = beta * identity, beta**2 * identity
    for k in range(len(out.mean)):
        out.mean[k], out.variance[k] = mean, second.trace() - np.vdot(mean, mean)
        shrunk, cross = mean - beta * out.covariance @ mean, out.covariance @ second
        fourth = features.T * (chances * (features @ second * features).sum(axis=1)) @ features
        second = second + beta * (2 * shrunk - cross - cross.T) + beta**2 * (identity + fourth)
        mean = beta * identity + shrunk
