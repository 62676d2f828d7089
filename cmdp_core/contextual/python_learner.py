"""Let a learner written in plain Python play in the episode loop, and read what it shows."""

import copy
from typing import Any

import numpy as np
from numpy.random import Generator

from cmdp_core.contextual.agents import AgentSpec, Decision
from cmdp_core.contextual.ellipsoids import row_shadows
from cmdp_core.contextual.problem import Problem
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.runs.learners import build_python_learner, label_of

METHODS = {"plan": ("context",), "update": ("context", "state", "action", "reward", "next_state")}
SET_ATTRIBUTES = "center", "matrix", "radius_squared"


class PythonAgent:
    """Wraps ``learner(problem, rng)``. It is handed copies, so it can spoil nothing.

    The learner may show ``q``, (H, S, A), after each plan. It may show ``sets[state, action]`` and
    ``reward_sets[state, action]``, each with the ``SET_ATTRIBUTES``.
    """

    def __init__(self, learner: Any, problem: Problem, rng: Generator) -> None:
        kind = "contextual MDPs, such as GLORL()"
        self.learner = build_python_learner(learner, problem, rng, METHODS, kind)
        self.name, self.problem = label_of(learner), problem
        self.q_shape = problem.horizon, problem.n_states, problem.n_actions
        self.shows_q: bool | None = None  # until its first plan
        self.shows_sets = self._shows("sets", problem.n_rows)
        self.shows_reward_sets = self._shows("reward_sets", 1)

    def spec(self) -> AgentSpec:
        return AgentSpec(self, has_upper_q=True, has_sets=self.shows_sets, randomizes=True)

    def plan(self, x: Floats, normals: Floats, decision: Decision) -> None:
        plan, (*states, n_actions) = self.learner.plan(x.copy()), self.q_shape
        name = f"{self.name}.plan(context)"
        decision.policy[:] = validation.action_probabilities(name, plan, tuple(states), n_actions)
        q: Any = getattr(self.learner, "q", None)
        with_last_row = (self.problem.horizon + 1, *self.q_shape[1:])  # of zeros, after the end
        has_q = isinstance(q, np.ndarray) and q.shape in (self.q_shape, with_last_row)
        if self.shows_q is None:
            self.shows_q = has_q
        if self.shows_q:
            if not has_q:
                raise ValueError(f"{self.name}.q must stay an array of shape {self.q_shape}.")
            decision.upper_q[:] = q[: self.problem.horizon].reshape(decision.upper_q.shape)

    def update(self, x: Floats, pair: int, reward: float, next_state: int) -> None:
        state, action = divmod(int(pair), self.problem.n_actions)
        self.learner.update(x.copy(), state, action, float(reward), int(next_state))

    def covers(self, pair: int, weights: Floats, reward_weights: Floats) -> bool:
        return _holds(self._set("sets", pair), weights[..., pair]) and (
            not self.shows_reward_sets
            or _holds(self._set("reward_sets", pair), reward_weights[..., pair])
        )

    def set_frame(self) -> dict[str, Floats]:
        """The transitions' sets as they stand."""
        sets = [self._set("sets", pair) for pair in range(self.problem.n_pairs)]
        center, matrix, gamma = (np.array([getattr(s, a) for s in sets]) for a in SET_ATTRIBUTES)
        shape = row_shadows(np.linalg.inv(matrix), gamma, self.problem.dim)
        return {"center": center, "shape": shape, "radius_squared": gamma}

    def double(self) -> "PythonAgent | None":
        """A copy whose plans cannot disturb the run, if this learner can be copied."""
        try:
            return copy.deepcopy(self, {id(self.problem): self.problem})
        except Exception:  # whatever a user's object holds may object
            return None

    def _set(self, attribute: str, pair: int) -> Any:
        sets = getattr(self.learner, attribute)
        state, action = divmod(pair, self.problem.n_actions)
        return sets[state][action] if isinstance(sets, list) else sets[state, action]

    def _shows(self, attribute: str, n_rows: int) -> bool:
        """An attribute of that name that holds something else is the learner's own business."""
        try:
            sets = [self._set(attribute, pair) for pair in range(self.problem.n_pairs)]
            center, matrix, _ = (np.shape(getattr(sets[0], name)) for name in SET_ATTRIBUTES)
        except (AttributeError, LookupError, TypeError):
            return False
        dim = self.problem.dim
        fits = center == (n_rows, dim) or (attribute == "reward_sets" and center == (dim,))
        return fits and matrix in [(dim, dim), (n_rows * dim, n_rows * dim)]


def _holds(ellipsoid: Any, truth: Floats) -> bool:
    matrix = ellipsoid.matrix
    offset = (truth - ellipsoid.center).reshape(-1, len(matrix))
    return bool(np.vdot(offset.dot(matrix), offset) <= ellipsoid.radius_squared)
