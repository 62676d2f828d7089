"""One run on a linear MDP: fetch each batch's rewards, play it, evaluate it, keep frames."""

from typing import Any

import numpy as np
from numpy.random import Generator

from cmdp_core.adversarial.agents import AdversarialLearner, AgentSpec, Batch, Trajectory
from cmdp_core.adversarial.baselines import EpsilonGreedy
from cmdp_core.adversarial.evaluation import Totals, evaluate_batch
from cmdp_core.adversarial.linexp3 import play_episodes
from cmdp_core.adversarial.policies import LinearPolicy, PythonPolicy, compiled_for
from cmdp_core.adversarial.problem import Environment, Problem
from cmdp_core.adversarial.python_learner import PythonAgent
from cmdp_core.adversarial.run import LinearFrame, LinearRun
from cmdp_core.inputs import validation
from cmdp_core.runs.learners import Greedy, Uniform
from cmdp_core.runs.simulate import spawn_streams

BATCH_FLOATS = 2**17
"""A batch's policies stay in the processor's cache between playing and evaluating."""


def start(learner: Any, problem: Problem, rng: Generator) -> AgentSpec:
    """Fresh state for one run of any learner."""
    if isinstance(learner, Uniform):
        return EpsilonGreedy(exploration_rate=1).start(problem)
    if isinstance(learner, Greedy):
        return EpsilonGreedy(exploration_rate=0).start(problem)
    if isinstance(learner, AdversarialLearner):
        return learner.start(problem)
    return AgentSpec(PythonAgent(learner, problem, rng))


class Runner:
    def __init__(self, env: Environment, learner: Any, episodes: int, seed: int, frames: int):
        self.env, self.learner, self.seed, self.episodes = env, learner, seed, episodes
        problem = env.problem(episodes)
        self.dynamics = dynamics = problem.dynamics
        uniform = dynamics.probabilities()
        needed = 3 * episodes + 5 * frames * uniform.size
        validation.fits_in_memory("This run", needed, "Ask for fewer episodes or frames.")
        streams = spawn_streams(seed)
        self.noise = streams.noise
        # MGR spends much of its time on random numbers, and SFC64 is NumPy's fastest generator.
        self.rng = Generator(np.random.SFC64(streams.learner.integers(2**63, size=4)))
        self.agent, self.parameters = start(learner, problem, self.rng)
        self.table = dynamics.probabilities(self.agent.policy)
        self.steps = Trajectory(
            path=dynamics.empty_paths(1),
            features=np.zeros((dynamics.horizon, dynamics.dim)),
            rewards=np.zeros(dynamics.horizon),
            returns=np.zeros(dynamics.horizon + 1),
        )
        self.totals = Totals(
            current=dynamics.model(),
            hindsight=dynamics.model(),
            uniform=uniform,
            best=uniform.copy(),
            q_weights=np.zeros(dynamics.shape),
            state_values=np.zeros((dynamics.horizon + 1, len(dynamics.nodes.groups))),
        )
        self.totals.current.reward_weights[:] = env.reward_sequence(np.arange(1), episodes)[0]
        self.values, self.best_totals = np.empty(episodes), np.empty(episodes)
        self.frames: list[LinearFrame] = []
        self.max_batch = max(1, BATCH_FLOATS // uniform.size)

    def advance(self, first: int, stop: int) -> None:
        batch = Batch(
            reward_weights=self.env.reward_sequence(np.arange(first, stop), self.episodes),
            tables=np.empty((stop - first + 1, *self.table.shape)),
            node_features=self.dynamics.nodes.features,
        )
        batch.tables[0] = self.table
        play = compiled_for(self.agent.policy, play_episodes)
        play(self.dynamics.simulator, self.agent, batch, self.steps, self.noise, self.rng)
        self.table = batch.tables[-1].copy()
        coin = self.agent.policy.episode_coin
        values, best_totals = self.values[first:stop], self.best_totals[first:stop]
        evaluate_batch(self.totals, batch.reward_weights, batch.tables, coin, values, best_totals)

    def snapshot(self, played: int) -> None:
        self.frames.append(self._frame(played))

    def finish(self) -> LinearRun:
        policy: Any = self.agent.policy
        if isinstance(policy, PythonPolicy) and not policy.episode_coin:
            policy = policy.choose
        self.best_totals -= np.cumsum(self.values)
        return LinearRun(
            env=self.env,
            learner=self.learner,
            seed=self.seed,
            regret=self.best_totals,
            values=self.values,
            local_regret=self._frame(self.episodes).local_regret,
            policy=policy,
            parameters=self.parameters,
            frames=tuple(self.frames),
        )

    def _frame(self, played: int) -> LinearFrame:
        policy, totals, kept = self.agent.policy, self.totals, None
        if isinstance(policy, LinearPolicy):
            kept = policy._replace(weights=policy.weights.copy())
        return LinearFrame(
            env=self.dynamics,
            episode=played,
            parameters=self.parameters,
            policy=kept,
            probabilities=self.table,
            best=totals.best.copy(),
            reward_weights=totals.current.reward_weights.copy(),
            q_weights=totals.q_weights.copy(),
            state_values=totals.state_values[:-1].copy(),
        )
