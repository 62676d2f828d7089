"""Time the speed peer, rlberry-scool's UCBVI, inside its own environment.

Reads lines of "S A H episodes" and answers each with the seconds that an episode took. The peer
runs at its best: its backward induction is compiled, and its writer is off.
"""

import sys
import time

import numba
import numpy as np
from rlberry.envs.finite_mdp import FiniteMDP
from rlberry_scool.agents.ucbvi import ucbvi

ucbvi.backward_induction_reward_sd = numba.njit(ucbvi.backward_induction_reward_sd)


def seconds_per_episode(n_states: int, n_actions: int, horizon: int, episodes: int) -> float:
    rng = np.random.default_rng(0)
    transitions = rng.dirichlet(np.full(n_states, 0.5), (n_states, n_actions))
    env = FiniteMDP(rng.random((n_states, n_actions)), transitions)
    agent = ucbvi.UCBVIAgent(env, horizon=horizon, gamma=1.0, stage_dependent=False)
    agent.set_writer(None)
    agent._run_episode()
    began = time.thread_time()
    for _ in range(episodes):
        agent._run_episode()
    return (time.thread_time() - began) / episodes


if __name__ == "__main__":
    for line in sys.stdin:
        print(seconds_per_episode(*map(int, line.split())), flush=True)
