"""One run on a contextual MDP: draw each chunk's randomness, play it, price it, keep frames."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np

from cmdp_core.contextual.episode import Audit, Chunk, play_episodes
from cmdp_core.contextual.learners import player_for
from cmdp_core.contextual.links import Link
from cmdp_core.contextual.optimist import Optimist
from cmdp_core.contextual.pricing import new_oracle, price_policies
from cmdp_core.contextual.problem import Problem
from cmdp_core.contextual.run import ContextualRun, Frames
from cmdp_core.contextual.set_options import row_shadows
from cmdp_core.contextual.your_learner import YourAgent
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.numerics.jit import uncompiled
from cmdp_core.runs import validation
from cmdp_core.runs.interrupts import interrupts_held
from cmdp_core.runs.simulate import spawn_streams

if TYPE_CHECKING:
    from cmdp_core.contextual.env import ContextualMDP

CHUNK_FLOATS = 200_000
"""A chunk's policies and claims stay in the processor's cache between playing and pricing."""


class ContextualSession:
    def __init__(
        self, env: "ContextualMDP", learner: Any, episodes: int, seed: int, frames: int
    ) -> None:
        self.env, self.learner, self.seed = env, learner, seed
        problem, n_pairs = env.problem, env.problem.n_pairs
        _check_memory(problem, episodes, frames)
        self.streams = spawn_streams(seed)
        player = player_for(learner, problem, self.streams.learner)
        self.agent, self.sides, self.noise_rows, mixes = player
        self.world, self.oracle = env.world(), new_oracle(problem)
        self.play = uncompiled(play_episodes) if self.in_python else play_episodes
        self.calls_back = isinstance(env.link, Link)
        self.audit = None
        if isinstance(self.agent, Optimist):
            self.audit = Audit(np.zeros(n_pairs, bool), np.full(n_pairs, -1))
        per_episode = n_pairs * (env.horizon * (1 + self.sides) + self.noise_rows)
        self.max_chunk = min(episodes, max(16, CHUNK_FLOATS // per_episode))
        shape = self.max_chunk, env.horizon, env.n_states
        self.policies = np.zeros((*shape, env.n_actions)) if mixes else np.zeros(shape, np.int64)
        self.claims = np.zeros((self.max_chunk, self.sides, env.horizon, n_pairs))
        self.curves = np.empty((episodes, 2 + self.sides))
        self.covered, self.optimistic = np.zeros((2, episodes), bool)
        self.frames: dict[str, list[Any]] = defaultdict(list)

    @property
    def in_python(self) -> bool:
        return isinstance(self.agent, YourAgent)

    def advance(self, first: int, stop: int) -> None:
        env, episodes, n = self.env, np.arange(first, stop), stop - first
        chunk = Chunk(
            env.stream.draw(self.streams.contexts, episodes),
            self._starts(episodes),
            self.streams.noise.random((n, env.horizon, 3)),
            self.streams.learner.standard_normal((n, self.noise_rows, env.problem.n_pairs)),
            self.policies[:n],
            self.claims[:n],
            self.covered[first:stop],
        )
        results = self.curves[first:stop], self.optimistic[first:stop]
        with interrupts_held(self.calls_back):
            self.play(self.world, self.agent, chunk, self.audit)
            price_policies(self.world, self.oracle, chunk, env.stream.period, *results)

    def _starts(self, episodes: Ints) -> Ints:
        env = self.env
        if env.start_distribution is None:
            return env.starts[episodes % len(env.starts)]
        return self.streams.starts.choice(env.n_states, len(episodes), p=env.start_distribution)

    def snapshot(self, played: int) -> None:
        frame: dict[str, Any] = {"episodes": played, "visits": self.world.visits}
        if not self.in_python:  # a user's plan() may have side effects, so it is not asked
            self._rehearse()
            frame["policy"] = self.policies[0]
            frame.update(zip(("q", "lower_q"), self.claims[0], strict=False))
        if isinstance(self.agent, Optimist):
            frame.update(_inside(self.agent))
        for name, value in frame.items():
            self.frames[name].append(np.array(value))

    def _rehearse(self) -> None:
        """Plan for the probe context: an episode of no steps, with no noise and no adversary."""
        chunk = Chunk(
            self.env.probe[None].copy(),
            self.env.starts[:1].copy(),
            np.zeros((1, 0, 3)),
            np.zeros((1, self.noise_rows, self.env.problem.n_pairs)),
            self.policies,
            self.claims,
            np.zeros(1, bool),
        )
        world = self.world._replace(corner_visits=self.world.corner_visits[:0])
        with interrupts_held(self.calls_back):
            self.play(world, self.agent, chunk, self.audit)

    def finish(self) -> ContextualRun:
        regret, optimal, *claimed = self.curves.T
        upper, lower = [*claimed, None, None][:2]
        return ContextualRun(
            env=self.env,
            learner=self.learner,
            seed=self.seed,
            regret=np.cumsum(regret),
            episode_regret=regret,
            optimal_value=optimal,
            upper_value=upper,
            lower_value=lower,
            covered=None if self.audit is None else self.covered,
            optimistic=self.optimistic if self.sides else None,
            frames=self._stacked_frames() if self.frames else None,
        )

    def _stacked_frames(self) -> Frames:
        """Stack the frames, and split each axis of pairs into states and actions."""
        fields = {name: np.array(values) for name, values in self.frames.items()}
        split = self.env.n_states, self.env.n_actions
        if "policy" in fields and self.policies.ndim == 3:
            fields["policy"] = np.eye(self.env.n_actions)[fields["policy"]]
        for name, table in fields.items():
            if name in ("visits", "center", "shape", "radius_squared"):
                fields[name] = table.reshape(len(table), *split, *table.shape[2:])
            elif name != "episodes":
                fields[name] = table.reshape(len(table), self.env.horizon, *split)
        if "shape" in fields:
            for_each_row = (*fields["center"].shape, self.env.dim)
            fields["shape"] = np.broadcast_to(fields["shape"], for_each_row)
        return Frames(**fields)


def _inside(agent: Optimist) -> dict[str, Floats]:
    """GL-ORL's sets, and the parts of the plan that it has just made."""
    sets, scale = agent.transitions, agent.radius_scale**2
    return {
        "unclipped_q": agent.unclipped[0],
        "estimate": agent.reward[0] + agent.values[0, 1:] @ agent.bonus.predicted,
        "center": sets.center.transpose(2, 0, 1),
        "shape": scale * row_shadows(sets, agent.design),
        "radius_squared": scale * sets.gamma,
    }


def _check_memory(problem: Problem, episodes: int, frames: int) -> None:
    rows, dim = problem.n_rows, problem.dim
    coupled = rows if problem.link == "logit" else 1  # the tight logit set couples the rows of W
    state = 4 * (coupled * dim) ** 2 + 4 * rows * dim + 60 * problem.horizon
    frame = coupled * dim**2 + rows * dim + 5 * problem.horizon
    n_floats = 6 * episodes + problem.n_pairs * (state + 2 * frames * frame)
    validation.fits_in_memory("This run", n_floats, "Lower episodes, frames or the model's sizes.")
