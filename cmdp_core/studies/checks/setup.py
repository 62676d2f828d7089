"""Every setting that a check can take, and the instances and runs that follow from them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cmdp_core.adversarial.env import LinearMDP, checked_linear_mdp
from cmdp_core.adversarial.instances import invest
from cmdp_core.adversarial.linexp3 import COINS
from cmdp_core.contextual.ellipsoids import checked_delta
from cmdp_core.contextual.env import ContextualMDP
from cmdp_core.contextual.instances import random_cmdp, river
from cmdp_core.contextual.links import Link, LinkFunction, checked_link
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.studies.averages import race, seeds_from
from cmdp_core.studies.parallel import parallel_array, require_room

_RULES: dict[str, Callable[[str, Any], Any]] = {
    "link": lambda _, link: checked_link(link),
    "score_bound": lambda name, b: b if b is None else validation.number(name, b, 0, 6, ends="(]"),
    "delta": lambda _, delta: checked_delta(delta),
    "data_weight": partial(validation.number, low=0, ends="()"),
    "exploration": partial(validation.choice, options=COINS),
    "exploration_rate": partial(validation.number, low=1e-6, high=1),
    "samples": partial(validation.integer, low=2),
    "episodes": partial(validation.integer, low=8),
    "runs": partial(validation.integer, low=2),
    "seed": partial(validation.integer, low=0),
}


@dataclass(eq=False, kw_only=True)
class Setup:
    """A check says which of these it ``takes``, and may change their defaults."""

    link: Any = "linear"
    dim: int = 2
    horizon: int = 3
    n_states: Any = None  # None leaves it to the instance
    n_actions: Any = None
    score_bound: Any = None  # BR
    confidence_set: str = "paper"
    delta: float = 0.1
    radius_scale: float = 1.0
    data_weight: float = 1.0  # ηα/2, the weight of each xxᵀ in Z
    epsilon: float = 0.1  # the size of a mistake
    exploration: str = "episode"
    exploration_rate: float = 0.2
    learning_rate: float = 0.02
    n_paths: int = 50
    samples: int = 1000
    episodes: int = 1000
    runs: int = 4
    env: Any = None  # the user's own, in place of the default instance and its sizes
    learner: Any = None
    estimator: Any = None
    seed: int = 0

    def __post_init__(self) -> None:
        """The instances and learners check the settings that have no rule here."""
        vars(self).update({name: rule(name, vars(self)[name]) for name, rule in _RULES.items()})
        require_room(self.runs, 100)  # about as many points as a check's curve has

    def contextual_mdp(self) -> ContextualMDP:
        """The user's own; or else the river, or for the user's own link a random model."""
        if self.env is None:
            build: Any = random_cmdp if isinstance(self.link, Link) else river
            n_states = self._n_states(4 if build is random_cmdp else 3)
            sizes = {
                "n_states": n_states,
                "n_actions": 3 if self.n_actions is None else self.n_actions,
            }
            return build(self.link, dim=self.dim, horizon=self.horizon, **sizes)
        if not isinstance(self.env, ContextualMDP):
            raise ValueError(f"env must be a contextual MDP, such as river(), not {self.env!r}.")
        return self.env

    def link_and_scores(self) -> tuple[LinkFunction, int, float]:
        """A link, its number of states and the bound BR on its scores: the model's, if given.

        For the user's own link the bound defaults to 1, as in the random model of other checks.
        """
        if self.env is not None:
            problem = self.contextual_mdp().problem
            bound = self.score_bound or problem.norm_bound * problem.context_bound
            return problem.link, problem.n_states, bound
        usual = 1.0 if isinstance(self.link, Link) else 3.0
        return self.link, self._n_states(3), self.score_bound or usual

    def _n_states(self, usual: int) -> int:
        """A link made for two states, such as the probit, says so by what it returns."""
        if self.n_states is None and isinstance(self.link, Link):
            return np.size(self.link.mean(np.zeros(usual - 1)))
        return usual if self.n_states is None else self.n_states

    def linear_mdp(self, **options: Any) -> LinearMDP:
        """The user's own, or else invest."""
        if self.env is None:
            return invest(dim=self.dim, horizon=self.horizon, **options)
        return checked_linear_mdp(self.env)

    def repeat(self, measure: Callable[[int], Any], *, workers: int = -1) -> Floats:
        """(runs, …): ``measure(seed)`` for each run."""
        return parallel_array(measure, seeds_from(self.seed, self.runs), workers=workers)

    def race(self, env: Any, learner: Any, measure: Callable[[Any], Any]) -> Floats:
        """(runs, …): ``measure(run)`` for each run of ``learner``."""
        seeds = seeds_from(self.seed, self.runs)
        return race(env, [learner], episodes=self.episodes, seeds=seeds, measure=measure)[0]
