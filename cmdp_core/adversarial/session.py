"""One run on a linear MDP, while it plays."""

from typing import Any

import numpy as np

from cmdp_core.adversarial.environment import LinearMDP
from cmdp_core.adversarial.episodes import Accounts, Agent, play, price
from cmdp_core.adversarial.learners import start_agent
from cmdp_core.adversarial.linexp3 import LinExp3
from cmdp_core.adversarial.policies import LinearPolicy, suited_to, tabulate
from cmdp_core.adversarial.run import LinearFrame, LinearRun
from cmdp_core.adversarial.tuning import Parameters
from cmdp_core.inputs import validation
from cmdp_core.runs.simulate import spawn_streams

FLOATS_A_CHUNK = 2**17
"""A chunk's policies should stay in the processor's cache until they are priced."""


class Session:
    def __init__(
        self, env: LinearMDP, learner: Any, *, episodes: int, seed: int, frames: int
    ) -> None:
        self.env, self.learner, self.seed, self.episodes = env, learner, seed, episodes
        self.table = env.probabilities()
        needed = 3 * episodes + 5 * frames * self.table.size
        validation.fits_in_memory("This run", needed, "Ask for fewer episodes or frames.")
        streams = spawn_streams(seed)
        # MGR spends much of its time on random numbers, and SFC64 is NumPy's fastest generator.
        self.rng = np.random.Generator(np.random.SFC64(streams.learner.integers(2**63, size=4)))
        self.noise, self.path = streams.noise, env.empty_paths(1)
        self.parameters: Parameters | None = None
        if isinstance(learner, LinExp3):
            self.parameters = learner.parameters(env, episodes=episodes)
            self.agent: Agent = learner.start(env, self.parameters)
        else:
            self.agent = start_agent(learner, env, episodes, self.rng)
        suited_to(self.agent.policy, tabulate)(self.agent.policy, env.nodes.features, self.table)
        today, uniform = env.model(), env.probabilities()
        today.reward_weights[:] = env.reward_weights(episodes=episodes)
        sums = np.zeros(env.shape), np.zeros_like(today.plan.values)
        self.accounts = Accounts(today, env.model(), uniform, uniform.copy(), *sums)
        self.values, self.best_totals = np.empty(episodes), np.empty(episodes)
        self.frames: list[LinearFrame] = []
        self.max_batch = max(1, FLOATS_A_CHUNK // self.table.size)

    def advance(self, first: int, stop: int) -> None:
        env, agent, chunk = self.env, self.agent, slice(first, stop)
        rewards = env.ask_adversary(np.arange(first, stop), self.episodes)
        tables = np.empty((stop - first + 1, *self.table.shape))
        tables[0] = self.table
        loop, features = suited_to(agent.policy, play), env.nodes.features
        scratch = self.path, np.zeros((env.horizon, env.dim)), np.zeros((2, env.horizon + 1))
        loop(env.simulator, agent, features, *scratch, rewards, tables, self.noise, self.rng)
        coin = agent.policy.episode_coin
        price(self.accounts, rewards, tables, coin, self.values[chunk], self.best_totals[chunk])
        self.table = tables[-1].copy()

    def snapshot(self, played: int) -> None:
        self.frames.append(self._frame(played))

    def finish(self) -> LinearRun:
        policy: Any = self.agent.policy
        self.best_totals -= np.cumsum(self.values)
        return LinearRun(
            env=self.env,
            learner=self.learner,
            seed=self.seed,
            regret=self.best_totals,
            values=self.values,
            local_regret=self._frame(self.episodes).local_regret,
            policy=policy if isinstance(policy, LinearPolicy) else policy.choose,
            parameters=self.parameters,
            frames=tuple(self.frames),
        )

    def _frame(self, played: int) -> LinearFrame:
        policy, accounts, kept = self.agent.policy, self.accounts, None
        if isinstance(policy, LinearPolicy):
            kept = policy._replace(weights=policy.weights.copy())
        return LinearFrame(
            env=self.env,
            episode=played,
            parameters=self.parameters,
            policy=kept,
            probabilities=self.table,
            best=accounts.best.copy(),
            reward_weights=accounts.today.reward_weights.copy(),
            q_weights=accounts.q_weights.copy(),
            state_values=accounts.state_values[:-1].copy(),
        )
