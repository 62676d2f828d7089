"""A contextual MDP: the truth that learners are run against."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.random import Generator

from cmdp_core.contextual import contexts as streams
from cmdp_core.contextual.episode import World
from cmdp_core.contextual.gym import gymnasium_tables
from cmdp_core.contextual.links import Link, checked_link
from cmdp_core.contextual.pricing import Oracle, new_oracle, solve_context
from cmdp_core.contextual.problem import Problem, pairs_last
from cmdp_core.contextual.session import ContextualSession
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.runs import validation
from cmdp_core.runs.simulate import spawn_streams
from cmdp_core.runs.tables import Axes

NAMED_AXES = {"S": "state_names", "A": "action_names", "d": "context_names"}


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
        if isinstance(contexts, Iterator):
            raise ValueError(
                "contexts must be the same in every run, and an iterator is used up. Pass its "
                "rows as a list, or a function of (rng) that draws one context."
            )
        self._arguments = {  # for ``replace``; data are copied, so later edits do not reach them
            key: value if callable(value) or isinstance(value, Link) else copy.deepcopy(value)
            for key, value in locals().items()
            if key != "self"
        }
        self.link, self.name = checked_link(link), name
        self.horizon = validation.integer("horizon", horizon)
        self._axes = axes = _labelled(state_names, action_names, context_names)
        self.weights = _checked_weights(self.link, weights, axes)
        self.n_states, self.n_actions, _, self.dim = self.weights.shape
        self.reward_weights = axes.read("reward_weights", reward_weights, ("S", "A", "d"))
        if self.link == "linear" or contexts is None or isinstance(contexts, str):
            self.reward_weights = validation.unit_interval("reward_weights", self.reward_weights)
        self.weights.flags.writeable = self.reward_weights.flags.writeable = False
        n_floats = 6.0 * self.horizon * self.n_states * self.n_actions
        validation.fits_in_memory("One plan", n_floats, "Lower horizon.")
        self.state_names = _names(axes, "S")
        self.action_names = _names(axes, "A")
        self.starts = _checked_starts(start, self.state_names)
        self.stream = self._open_stream(contexts, context_bound)
        self.problem = self._what_learners_know(norm_bound)
        self.probe = self._context(self._usual_context(contexts) if probe is None else probe)
        self.context_names = _names(axes, "d")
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
        axes = _labelled(*(options.pop(argument, None) for argument in NAMED_AXES.values()))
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
        return self.reward_weights @ self._context(x)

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
        solve_context(oracle, self.world(), self._context(x))
        return oracle

    def _context(self, x: Any) -> Floats:
        x = [x] if np.ndim(x) == 0 else x
        return self._allowed("context", Axes(self._axes).read("context", x, ("d",)))

    def _allowed(self, name: str, contexts: Floats) -> Floats:
        """Contexts within the model's bounds, whose mean rewards are probabilities."""
        on_simplex = self.link == "linear"
        contexts = streams.checked_contexts(name, contexts, on_simplex, self.context_bound)
        if not on_simplex:
            means = np.tensordot(contexts, self.reward_weights, (-1, -1))
            validation.unit_interval(f"({name} · reward_weights)", means)
        return contexts

    def _open_stream(self, contexts: Any, bound: float | None) -> streams.Stream:
        self.context_bound = 1.0
        if bound is not None:
            self.context_bound = validation.number("context_bound", bound, 0, ends="()")
        if contexts is None or isinstance(contexts, str):
            validation.number("context_bound, with a named stream,", self.context_bound, 1)
            return streams.named_stream("dirichlet" if contexts is None else contexts, self.dim)
        if callable(contexts):
            self._sampler: Callable[[Generator], Any] = contexts
            return streams.Stream(self._sample)
        if _is_flat(contexts):  # a number for each episode, or one context for all of them
            contexts = np.asarray(contexts)[:, None] if self.dim == 1 else [contexts]
        rows = self._axes.read("contexts", contexts, ("n", "d"))
        if bound is None and self.link != "linear":
            self.context_bound = max(1.0, float(np.linalg.norm(rows, axis=1).max()))
        return streams.rows_in_turn(self._allowed("contexts", rows))

    def _sample(self, rng: Generator, episodes: Ints) -> Floats:
        try:
            rows = [self._one_row(self._sampler(rng)) for _ in episodes]
        except (TypeError, IndexError) as error:
            raise ValueError(
                "contexts, as a function, must take (rng), a NumPy Generator, and return one "
                f"context, but raised {error!r}."
            ) from error
        return self._allowed("contexts", validation.array("contexts", rows, ("n", self.dim)))

    def _one_row(self, drawn: Any) -> Any:
        """A sampler's answer: a number, a vector or a Series, or a table with one row."""
        if hasattr(drawn, "reindex"):
            drawn = self._axes.read("contexts", drawn, ("d",) if drawn.ndim == 1 else ("n", "d"))
        row = np.array(drawn, ndmin=1)
        return row[0] if row.shape == (1, self.dim) else row

    def _usual_context(self, contexts: Any) -> Floats:
        if isinstance(contexts, str) and contexts == "dirichlet" and self.dim > 1:
            return np.pad([0.8, 0.2], (0, self.dim - 2))
        return self.stream.draw(spawn_streams(0).contexts, np.arange(1))[0]

    def _what_learners_know(self, norm_bound: float | None) -> Problem:
        n_rows, row_norms = self.weights.shape[2], np.linalg.norm(self.weights, axis=-1)
        if norm_bound is None:
            bound = math.sqrt(self.dim) if self.link == "linear" else max(row_norms.max(), 1e-6)
            distance_squared = (row_norms**2).sum(-1).max()
        else:
            bound = validation.number("norm_bound", norm_bound, 0, ends="()")
            within = row_norms <= bound + validation.TOLERANCE
            rule = f"must have rows within norm_bound={bound:g}"
            validation.require("weights", row_norms, within, rule, "has norm")
            distance_squared = n_rows * bound**2
        if self.link == "linear":
            distance_squared = self.dim * (1 - 1 / self.n_states)
        theta = self.reward_weights
        return Problem(
            link=self.link,
            n_states=self.n_states,
            n_actions=self.n_actions,
            dim=self.dim,
            horizon=self.horizon,
            norm_bound=float(bound),
            context_bound=self.context_bound,
            distance_squared=float(distance_squared),
            reward_bound=math.sqrt(max(self.dim, (theta**2).sum(-1).max())),
            reward_distance_squared=float(max(self.dim / 4, ((theta - 0.5) ** 2).sum(-1).max())),
        )


def _checked_weights(link: str | Link, value: Any, axes: Axes) -> Floats:
    if link == "linear":
        weights = axes.read("weights", value, ("S", "A", "S", "d"))
        return np.ascontiguousarray(validation.distributions("weights", weights, axis=2))
    weights = axes.read("weights", value, ("S", "A", "S − 1", "d"))
    if weights.shape[2] != len(weights) - 1:
        raise ValueError(
            f"weights must have shape (S, A, S − 1, d) for the {link} link, whose last score "
            f"is 0, not {weights.shape}."
        )
    return weights


def _is_flat(values: Any) -> bool:
    if isinstance(values, list | tuple):
        return all(isinstance(value, Real) for value in values)
    return getattr(values, "ndim", 0) == 1


def _checked_starts(start: Any, names: tuple[str, ...]) -> Ints:
    states = np.ravel(np.array(start, dtype=object)).tolist() or [start]
    numeric = len(states) == len(names) and all(isinstance(state, Real) for state in states)
    is_law = numeric and abs(sum(states) - 1) < validation.TOLERANCE
    if is_law and (len(names) > 2 or isinstance(states[0], float)):
        raise ValueError(
            f"start must be a state, or states to take in turn, but {states} looks like a "
            "distribution. If those are states, list them twice."
        )
    states = [names.index(state) if state in names else state for state in states]
    return np.array([validation.integer("start", state, 0, len(names) - 1) for state in states])


def _labelled(*names: Sequence[str] | None) -> Axes:
    """Axes on which DataFrames are matched with the names that were given."""
    axes = Axes()
    for (axis, argument), labels in zip(NAMED_AXES.items(), names, strict=True):
        if isinstance(labels, str | Real):
            raise ValueError(f"{argument} must be a list of names, not {labels!r}.")
        if labels is not None:
            axes.labels[axis] = (list(labels),)
    return axes


def _names(axes: Axes, axis: str) -> tuple[str, ...]:
    argument, count = NAMED_AXES[axis], axes.sizes[axis]
    noun = {"context_names": "type"}.get(argument, argument.removesuffix("_names"))
    names = axes.names(axis) or [f"{noun} {index}" for index in range(count)]
    if len(names) != count:
        raise ValueError(f"{argument} must have {count} entries, not {len(names)}.")
    return tuple(names)
