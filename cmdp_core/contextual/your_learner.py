"""Let a learner written in plain Python play in the episode loop."""

from typing import Any

import numpy as np
from numpy.random import Generator

from cmdp_core.contextual.problem import Problem
from cmdp_core.numerics.arrays import Floats
from cmdp_core.runs import validation
from cmdp_core.runs.learners import label_of


class YourAgent:
    """Wraps ``learner(problem, rng)``. It is handed copies, so it can spoil nothing."""

    def __init__(self, learner: Any, problem: Problem, rng: Generator) -> None:
        if not callable(learner):
            raise ValueError(
                "learner must be one for contextual MDPs, such as GLORL(), or your own class "
                f"(the class itself, not an instance of it), not {learner!r}."
            )
        if hasattr(learner, "standing") and not hasattr(learner, "plan"):
            raise ValueError(f"Call this learner first: pass {learner.__name__}(), with brackets.")
        self.learner = learner(problem, rng)
        self.name = f"{label_of(learner)}.plan(context)"
        self.one_hot = np.eye(problem.n_actions)
        for method in ("plan", "update"):
            if not hasattr(self.learner, method):
                raise ValueError(f"{label_of(learner)} needs a method named {method}.")

    def plan(self, x: Floats, noise: Floats, policy: Floats, claims: Floats) -> None:
        plan = self.learner.plan(x.copy())
        plan = validation.array(self.name, plan, policy.shape[:2], policy.shape)
        if plan.ndim == 3:
            policy[:] = validation.distributions(self.name, plan)
            return
        last = len(self.one_hot) - 1
        actions = plan.astype(np.int64)
        allowed = (actions == plan) & (actions >= 0) & (actions <= last)
        validation.require(self.name, plan, allowed, f"must hold actions from 0 to {last}")
        policy[:] = self.one_hot[actions]

    def update(self, x: Floats, pair: int, reward: float, next_state: int) -> None:
        state, action = divmod(int(pair), len(self.one_hot))
        self.learner.update(x.copy(), state, action, reward, int(next_state))
