"""Let a learner written in plain Python play in the episode loop."""

from typing import Any

from numpy.random import Generator

from cmdp_core.contextual.problem import Problem
from cmdp_core.numerics.arrays import Floats
from cmdp_core.runs import validation
from cmdp_core.runs.learners import build_yours, label_of

METHODS = {"plan": ("context",), "update": ("context", "state", "action", "reward", "next_state")}


class YourAgent:
    """Wraps ``learner(problem, rng)``. It is handed copies, so it can spoil nothing."""

    def __init__(self, learner: Any, problem: Problem, rng: Generator) -> None:
        self.learner = build_yours(
            learner, problem, rng, METHODS, "contextual MDPs, such as GLORL()"
        )
        self.name, self.n_actions = f"{label_of(learner)}.plan(context)", problem.n_actions

    def plan(self, x: Floats, noise: Floats, policy: Floats, claims: Floats) -> None:
        plan, states = self.learner.plan(x.copy()), policy.shape[:2]
        policy[:] = validation.action_probabilities(self.name, plan, states, self.n_actions)

    def update(self, x: Floats, pair: int, reward: float, next_state: int) -> None:
        state, action = divmod(int(pair), self.n_actions)
        self.learner.update(x.copy(), state, action, reward, int(next_state))
