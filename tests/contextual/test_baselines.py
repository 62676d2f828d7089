"""The heuristic learners against plain versions of themselves."""

import numpy as np
import pytest
from contextual import plain

import cmdp_core as cc


def first_best(q, preference):
    preference = np.where(q >= q.max(1, keepdims=True) - 1e-12, preference, -np.inf)
    return np.argmax(preference >= preference.max(1, keepdims=True) - 1e-12, axis=1)


class Greedy:
    first_guess = 0.0

    def __init__(self, problem, rng):
        self.p, self.rng = problem, rng
        self.shape = problem.horizon, problem.n_states, problem.n_actions
        self.glorl = plain.glorl(problem.link, "tight")(problem, rng)
        self.update = self.glorl.update
        for rewards in self.glorl.reward_sets.values():
            rewards.center[:] = self.first_guess
        if problem.link == "logit":
            self.glorl.sets = {pair: self.newton() for pair in self.glorl.sets}

    def newton(self):
        return plain.Newton(self.p, 1.0, share=0.15)

    def model(self, x):
        P = [plain.mean(self.p.link, each.center, x) for each in self.glorl.sets.values()]
        r = [each.center @ x for each in self.glorl.reward_sets.values()]
        return np.array(P), np.array(r), self.rng.standard_normal(self.shape)

    def plan(self, x):
        (P, r, ties), values, actions = self.model(x), np.zeros(self.p.n_states), []
        for h in reversed(range(self.p.horizon)):
            q = (r + P @ values).reshape(self.shape[1:])
            values, actions = q.max(1), [first_best(q, ties[h]), *actions]
        return actions


class Sampling(Greedy):
    first_guess = 0.5

    def newton(self):
        return plain.Newton(self.p, self.p.n_rows * self.p.dim / self.p.distance_squared)

    def model(self, x):
        S, P, r = self.p.n_states, [], []
        noise = self.rng.standard_normal((S + 1, self.p.n_pairs)).T
        for pair, z in zip(self.glorl.sets, noise, strict=True):
            sets, rewards = self.glorl.sets[pair], self.glorl.reward_sets[pair]
            if self.p.link == "linear":
                P.append(
                    sets.center @ x + plain.norm(x, sets.matrix) / S**0.5 * (z[:S] - z[:S].mean())
                )
            else:
                J = plain.jacobian(x, S)[:-1]
                shake = np.linalg.cholesky(J @ np.linalg.solve(sets.hessian, J.T)) @ z[: S - 1]
                P.append(plain.softmax(np.append(sets.center @ x + shake, 0)))
            r.append(rewards.center @ x + plain.norm(x, rewards.matrix) / 2 * z[S])
        return np.array(P), np.clip(r, 0, 1), np.zeros(self.shape)


class Blind:
    def __init__(self, problem, rng):
        self.H, S, A = problem.horizon, problem.n_states, problem.n_actions
        self.moves, self.paid = np.zeros((S, A, S)), np.zeros((S, A))

    def plan(self, x):
        tried, values, actions = self.moves.sum(-1) > 0, np.zeros(len(self.paid)), []
        n = np.maximum(self.moves.sum(-1), 1)
        width = np.where(tried, np.sqrt(np.log(2 * n.size * n / 0.1) / (2 * n)), 1000)
        for _ in range(self.H):
            mean = np.where(tried, self.moves @ values / n, values.mean())
            reward, future = self.paid / n + width, mean + width * np.ptp(values)
            q = np.clip(reward, 0, 1) + np.clip(future, values.min(), values.max())
            values, actions = q.max(1), [first_best(q, reward + future), *actions]
        return actions

    def update(self, x, state, action, reward, next_state):
        self.moves[state, action, next_state] += 1
        self.paid[state, action] += reward


class Informed:
    """Bayes' rule on the whole history, for S = 4, H = 5 and a gap of 0.1."""

    def __init__(self, problem, rng):
        self.belief = np.ones((2, 4, 3))

    def plan(self, x):
        belief = np.log(self.belief[x.argmax()])
        return [first_best(belief, belief)] * 5

    def update(self, x, state, action, reward, next_state):
        if next_state >= 2:
            chance = 0.6 if next_state == 2 else 0.4
            self.belief[x.argmax(), state, action] *= (0.8 * chance + 0.05) / (0.8 * 0.5 + 0.05)


@pytest.mark.parametrize("link", ["linear", "logit"])
@pytest.mark.parametrize(
    ("learner", "twin"),
    [
        (cc.Greedy(), Greedy),
        (cc.PosteriorSampling(), Sampling),
        (cc.BlindUCBVI(), Blind),
        (cc.Informed(gap=0.1), Informed),
    ],
    ids=["greedy", "sampling", "blind", "informed"],
)
def test_a_baseline_gives_the_run_of_its_plain_version(link, learner, twin):
    env = cc.hard_instance(link) if twin is Informed else cc.random_cmdp(link, n_states=3, seed=2)
    run, copy = (cc.simulate(env, each, episodes=120, seed=5) for each in (learner, twin))
    assert run.regret == pytest.approx(copy.regret)
    assert np.array_equal(run.frames.visits, copy.frames.visits)
