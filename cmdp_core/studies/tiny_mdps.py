"""Two constructions so small that the papers' checks simulate them directly.

They are in the library because the compile cache keeps no code from elsewhere.
"""

import math

import numpy as np
from numpy.random import Generator

from cmdp_core.compiling.jit import allocating_entry, entry
from cmdp_core.numerics.arrays import Floats


@allocating_entry
def two_state_regret(switch: float, gap: float, horizon: int, draws: Floats) -> float:
    """The mean regret of playing, in each episode, the likelier of two actions to be the best.

    State 1 pays 1. Both states are left with probability ``switch``, except that the best action
    leaves state 1 less often, by ``gap``. ``odds`` is the log likelihood ratio for the truth.
    ``draws`` are uniform, (episodes, steps, plays). The plays advance together, which vectorises.
    """
    stay, leave = math.log1p(gap / (1 - switch)), math.log1p(-gap / switch)
    costs, advantage, plays = np.empty(horizon), 0.0, draws.shape[2]
    for h in range(horizon - 1, -1, -1):  # advantage is V*(1) − V*(0) after step h
        costs[h], advantage = gap * advantage, 1 + (1 - 2 * switch + gap) * advantage
    odds, regret = 1e-9 * (np.arange(plays) % 2 - 0.5), np.zeros(plays)
    for episode in range(len(draws)):
        best, paid = 1.0 * (odds > 0), np.ones(plays)  # 0 or 1
        for h in range(horizon):
            for i in range(plays):
                moves = draws[episode, h, i] < switch - gap * paid[i] * best[i]
                odds[i] += paid[i] * (2 * best[i] - 1) * (leave if moves else stay)
                regret[i] += paid[i] * (1 - best[i]) * costs[h]
                paid[i] = 1 - paid[i] if moves else paid[i]
    return regret.mean()


@entry
def play_single_state(
    leads: Floats, rates: Floats, by_episode: bool, late: bool, episodes: int, rng: Generator
) -> float:
    """The learner's total value over some episodes of the trap with a single first state.

    Only action 1 leads on to the state with φ = 1; the other has φ = 0, and pays nothing.
    ``leads[h]`` is action 1's summed estimates less action 0's, and ``rates`` is (η, γ).
    """
    eta, gamma, total = rates[0], rates[1], 0.0
    now, later = (0.6, 1.0) if late else (1.0, 0.0)
    for _ in range(episodes):
        soft_1, soft_2 = 1 / (1 + math.exp(-eta * leads[0])), 1 / (1 + math.exp(-eta * leads[1]))
        first, second = (1 - gamma) * soft_1 + gamma / 2, (1 - gamma) * soft_2 + gamma / 2
        both = (1 - gamma) * soft_1 * soft_2 + gamma / 4 if by_episode else first * second
        total += (1 - first) * now + both * later
        draw = rng.random()
        if draw < both:
            leads[0] += later / first
            leads[1] += later / both
        elif draw >= first:
            leads[0] -= now / (1 - first)
    return total
