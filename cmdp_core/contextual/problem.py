"""What a learner is told about a contextual MDP: sizes, link and bounds, never the truth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cmdp_core.contextual.assumptions import check_claims
from cmdp_core.contextual.links import Link, LinkKernel, link_kernel, logit_alpha
from cmdp_core.numerics.arrays import Floats
from cmdp_core.runs import validation


@dataclass(frozen=True, kw_only=True)
class Family:
    """The generalised linear model of one state and action (Assumptions 2.1 to 2.3)."""

    link: str | Link
    n_states: int
    dim: int
    norm_bound: float  # B ≥ the norm of each row of W*
    context_bound: float  # R ≥ the norm of each context
    distance_squared: float  # D² ≥ ‖W* − W₁‖²

    def __post_init__(self) -> None:
        validation.number("norm_bound", self.norm_bound, 1e-12, 1e12)
        if self.link == "linear":  # the corners of the simplex have norm 1
            validation.number("context_bound, for the linear link,", self.context_bound, 1, 1e12)
        n_floats = 6.0 * self.dim * (self.dim + self.n_states)
        validation.fits_in_memory("One confidence set", n_floats, "Lower dim or n_states.")
        if isinstance(self.link, Link):
            check_claims(self.link, self.n_rows, self.norm_bound * self.context_bound)
        if self.link == "logit" and self.norm_bound * self.context_bound > 50:
            raise ValueError(
                "For the logit link norm_bound × context_bound must be at most 50, not "
                f"{self.norm_bound:g} × {self.context_bound:g}: α falls exponentially with it. "
                "Centre and scale the contexts."
            )

    @property
    def n_rows(self) -> int:
        """m, the number of rows of W."""
        return self.n_states - (self.link != "linear")

    @property
    def initial_weights(self) -> Floats:
        """W₁. The paper starts from 0, which is no distribution under the linear link."""
        return np.full((self.n_rows, self.dim), (self.link == "linear") / self.n_states)

    @cached_property
    def alpha(self) -> float:
        """The link's strong convexity."""
        if isinstance(self.link, Link):
            return float(self.link.alpha)
        if self.link == "linear":
            return 1.0
        return logit_alpha(self.n_states, self.norm_bound * self.context_bound)

    @property
    def beta(self) -> float:
        """The link's smoothness."""
        return float(self.link.beta) if isinstance(self.link, Link) else 1.0

    @property
    def link_kernel(self) -> LinkKernel:
        return link_kernel(self.link, self.norm_bound)


@dataclass(frozen=True, kw_only=True)
class Problem(Family):
    """One such model for each state and action, with linear rewards and a horizon."""

    n_actions: int
    horizon: int
    reward_bound: float  # B_r ≥ ‖θ*‖
    reward_distance_squared: float  # ≥ ‖θ* − ½‖²

    @property
    def n_pairs(self) -> int:
        return self.n_states * self.n_actions


def for_each_pair(value: Floats | float, n_pairs: int) -> Floats:
    """Copies of ``value`` along a new last axis."""
    return np.repeat(np.asarray(value, dtype=np.float64)[..., None], n_pairs, axis=-1)


def pairs_last(table: Floats) -> Floats:
    """A copy of an (S, A, …) table, laid out as compiled code wants it: (…, S·A)."""
    return np.moveaxis(table.reshape(-1, *table.shape[2:]), 0, -1).copy()
