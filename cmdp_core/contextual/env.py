"""A contextual MDP: the truth that learners are run against."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from cmdp_core.contextual.episode import World
from cmdp_core.contextual.gym import gymnasium_tables
from cmdp_core.contextual.knowledge import problem_of
from cmdp_core.contextual.links import Link, checked_link
from cmdp_core.contextual.pricing import Oracle, new_oracle, solve_context
from cmdp_core.contextual.problem import pairs_last
from cmdp_core.contextual.session import ContextualSession
from cmdp_core.contextual.your_contexts import ContextReader, refuse_iterator
from cmdp_core.contextual.your_model import (
    NAMED_AXES,
    axis_names,
    checked_starts,
    checked_weights,
    labelled_axes,
)
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.runs import validation
from cmdp_core.runs.simulate import spawn_streams


class ContextualMDP:
    """P(·|s, a, x) = link(weights[s, a] x), and Bernoulli rewards of mean reward_weights[s, a] x.

    ``weights`` is (S, A, m, d), with m = S for the linear link and S − 1 for any other.
    ``reward_weights`` is (S, A, d). ``contexts`` is the name of a stream, rows to take in turn, or
    a function that draws one context from a NumPy Generator. ``start`` is a state, or states to
    take in turn, by number or by name. ``probe`` is the context at which a recording shows the
    learner's Q-values.
    Learners are told ``norm_bound`` and ``context_bound``, which default to the truth's own.
    """

    def __init__(
        self,
        link: str | Link,
        weights: Any,
        reward_weights: Any,
        *,
        horizon: int,
        contexts: Any = "dirichlet",
        start: int | str | Sequence[int | str] = 0,
        probe: Any = None,
        norm_bound: float | None = None,
        context_bound: float | None = None,
        name: str = "Your model",
        state_names: Sequence[str] | None = None,
        action_names: Sequence[str] | None = None,
        context_names: Sequence[str] | None = None,
    ) -> None:
        refuse_iterator(contexts)
        self._arguments = {  # for ``replace``; data are copied, so later edits do not reach them
            key: value if callable(value) or isinstance(value, Link) else copy.deepcopy(value)
            for key, value in locals().items()
            if key != "self"
        }
        self.link, self.name = checked_link(link), name
        self.horizon = validation.integer("horizon", horizon)
        axes = labelled_axes(state_names, action_names, context_names)
        self.weights = checked_weights(self.link, weights, axes)
        self.n_states, self.n_actions, _, self.dim = self.weights.shape
        self.reward_weights = axes.read("reward_weights", reward_weights, ("S", "A", "d"))
        if self.link == "linear" or contexts is None or isinstance(contexts, str):
            self.reward_weights = validation.unit_interval("reward_weights", self.reward_weights)
        self.weights.flags.writeable = self.reward_weights.flags.writeable = False
        n_floats = 6.0 * self.horizon * self.n_states * self.n_actions
        validation.fits_in_memory("One plan", n_floats, "Lower horizon.")
        self.state_names = axis_names(axes, "S")
        self.action_names = axis_names(axes, "A")
        self.starts = checked_starts(start, self.state_names)
        linear, truth = self.link == "linear", (self.link, self.weights, self.reward_weights)
        self._contexts = ContextReader(contexts, context_bound, linear, self.reward_weights, axes)
        self.stream, self.context_bound = self._contexts.stream, self._contexts.bound
        self.problem = problem_of(
            *truth, horizon=self.horizon, norm_bound=norm_bound, context_bound=self.context_bound
        )
        self.probe = self._contexts.one(self._usual_context(contexts) if probe is None else probe)
        self.context_names = axis_names(axes, "d")
        self._fixed = {*vars(self), *self._arguments}

    def __setattr__(self, name: str, value: Any) -> None:
        """Compiled code trusts the sizes, so only the words for the pictures may be changed."""
        if name in vars(self).get("_fixed", ()) and not name.endswith(("name", "names")):
            raise AttributeError(f"{name} is fixed. Make a changed copy with env.replace(…).")
        super().__setattr__(name, value)

    @classmethod
    def from_tables(
        cls, transitions: Any, rewards: Any, *, horizon: int, link: str = "linear", **options: Any
    ) -> "ContextualMDP":
        """From P (S, A, S) and mean rewards R (S, A), or from d such MDPs on a first axis.

        Base MDP j is the MDP of the corner context e_j, under either link.
        """
        link = validation.choice("link", link, ("linear", "logit"))
        axes = labelled_axes(*(options.pop(argument, None) for argument in NAMED_AXES.values()))
        p = axes.read("transitions", transitions, ("S", "A", "S"), ("d", "S", "A", "S"))
        r = axes.read("rewards", rewards, ("S", "A"), ("d", "S", "A"))
        p, r = validation.distributions("transitions", p), validation.unit_interval("rewards", r)
        if link == "logit":
            validation.require("transitions", p, p > 0, "must be positive for the logit link")
            p = np.log(p[..., :-1] / p[..., -1:])
        dim = axes.sizes.get("d", 1)
        weights = np.moveaxis(np.broadcast_to(p, (dim, *p.shape[-3:])), 0, -1)
        reward_weights = np.moveaxis(np.broadcast_to(r, (dim, *r.shape[-2:])), 0, -1)
        options |= {argument: axes.names(axis) for axis, argument in NAMED_AXES.items()}
        return cls(link, weights, reward_weights, horizon=horizon, **options)

    @classmethod
    def from_gymnasium(cls, gym_env: Any, *, horizon: int, **options: Any) -> "ContextualMDP":
        """From a Gymnasium environment that publishes its table ``P``, such as FrozenLake."""
        transitions, rewards, starts = gymnasium_tables(gym_env)
        defaults = {"start": starts, "name": type(gym_env.unwrapped).__name__}
        return cls.from_tables(transitions, rewards, horizon=horizon, **{**defaults, **options})

    def replace(self, **changes: Any) -> "ContextualMDP":
        """The same model with some arguments changed, such as ``contexts`` or ``probe``."""
        return ContextualMDP(**{**self._arguments, **changes})

    def transitions(self, x: Any) -> Floats:
        """(S, A, S): P(next state | state, action) at context x."""
        return self._solved(x).moves.reshape(self.n_states, self.n_actions, -1)

    def rewards(self, x: Any) -> Floats:
        """(S, A): the mean rewards at context x."""
        return self.reward_weights @ self._contexts.one(x)

    def optimal_values(self, x: Any) -> Floats:
        """(H + 1, S): V* at context x."""
        return self._solved(x).plan.values

    def optimal_q(self, x: Any) -> Floats:
        """(H, S, A): Q* at context x."""
        return self._solved(x).plan.q.reshape(self.horizon, self.n_states, -1)

    def optimal_policy(self, x: Any) -> Ints:
        """(H, S): the first best action at context x."""
        return self._solved(x).policy

    def draw_contexts(self, episodes: int, *, seed: int = 0) -> Floats:
        """(episodes, d): the contexts that ``simulate`` brings with this seed."""
        if self.stream.adversarial:
            raise ValueError("The adversary picks each context during a run, from its visits.")
        rng = spawn_streams(validation.integer("seed", seed, 0)).contexts
        episodes = validation.integer("episodes", episodes)
        validation.fits_in_memory("These contexts", 4.0 * episodes * self.dim, "Lower episodes.")
        return self.stream.draw(rng, np.arange(episodes))

    def world(self) -> World:
        """Fresh state for the episode loop."""
        n_pairs = self.problem.n_pairs
        return World(
            self.problem.link_kernel,
            pairs_last(self.weights),
            pairs_last(self.reward_weights[:, :, None]),
            np.zeros(n_pairs, np.int64),
            np.zeros((self.dim * self.stream.adversarial, n_pairs)),
            np.zeros(self.n_states),
        )

    def session(self, learner: Any, *, episodes: int, seed: int, frames: int) -> ContextualSession:
        return ContextualSession(self, learner, episodes, seed, frames)

    def __repr__(self) -> str:
        sizes = f"S={self.n_states}, A={self.n_actions}, d={self.dim}, H={self.horizon}"
        return f"<{self.name}: {self.link} link, {sizes}>"

    def _solved(self, x: Any) -> Oracle:
        oracle = new_oracle(self.problem)
        solve_context(oracle, self.world(), self._contexts.one(x))
        return oracle

    def _usual_context(self, contexts: Any) -> Floats:
        if isinstance(contexts, str) and contexts == "dirichlet" and self.dim > 1:
            return np.pad([0.8, 0.2], (0, self.dim - 2))
        return self.stream.draw(spawn_streams(0).contexts, np.arange(1))[0]
