"""Slow, plain NumPy versions of every recursion, written from the formulas in the docs.

They share no code with the library, keep whole histories, and invert matrices afresh.
"""

import math

import numpy as np
from scipy.optimize import brentq, nnls
from scipy.special import softmax


def mean(link, weights, x):
    scores = weights @ x
    if link == "linear":
        return scores
    return softmax(np.append(scores, 0)) if link == "logit" else np.asarray(link.mean(scores))


def project(link, point, matrix, bound):
    """In the matrix's norm, by SciPy's general solvers."""
    rows, dim = point.shape
    if link == "linear":
        root = np.kron(np.eye(rows), np.linalg.cholesky(matrix).T)
        sums = 1e6 * np.abs(root).max() * np.tile(np.eye(dim), rows)
        wanted = np.append(root @ point.ravel(), np.full(dim, sums.max()))
        return nnls(np.vstack([root, sums]), wanted, maxiter=10_000)[0].reshape(rows, dim)

    def on_ball(u):
        def at(mu):
            return np.linalg.solve(matrix + mu * np.eye(dim), matrix @ u)

        if np.linalg.norm(u) <= bound:
            return u
        top = np.linalg.norm(matrix @ u) / bound
        return at(brentq(lambda mu: np.linalg.norm(at(mu)) - bound, 0, top, xtol=1e-15))

    return np.array([on_ball(u) for u in point])


def norm(x, matrix):
    """‖x‖ in the inverse of the matrix."""
    return math.sqrt(x @ np.linalg.solve(matrix, x))


class Set:
    def __init__(self, family, delta, lam=1.0):
        self.f, self.delta, self.lam = family, delta, lam
        self.W, self.Z, self.t = family.initial_weights, lam * np.eye(family.dim), 0

    def error(self, x, y):
        return (mean(self.f.link, self.W, x) - np.eye(self.f.n_states)[y])[: len(self.W)]

    def distance_squared(self, weights):
        return np.trace((weights - self.W) @ self.Z @ (weights - self.W).T)

    def upper(self, x, values):
        width = self.f.beta * math.sqrt(self.f.n_states * self.gamma) * norm(x, self.Z)
        return mean(self.f.link, self.W, x) @ values + np.abs(values).max() * width


class Newton(Set):
    def __init__(self, family, delta, lam=1.0, eta=None, support=None):
        super().__init__(family, delta, lam)
        self.eta = eta or 2 / family.alpha
        self.mask = 1.0 if support is None else np.isin(np.arange(family.dim), support)
        self.regret_bound = lam * family.distance_squared / (2 * self.eta)

    def update(self, x, y):
        g, x, self.t = self.error(x, y), x * self.mask, self.t + 1
        self.Z = self.Z + self.eta * self.f.alpha / 2 * np.outer(x, x)
        step = self.W - self.eta * np.outer(g, np.linalg.solve(self.Z, x))
        self.W = project(self.f.link, step, self.Z, self.f.norm_bound)
        self.regret_bound += self.eta / 2 * (g @ g) * norm(x, self.Z) ** 2

    @property
    def gamma(self):
        t, alpha, bound = max(self.t, 1), self.f.alpha, self.f.norm_bound * self.f.context_bound
        tau = math.log(2 * max(1, math.ceil(2 * math.log(t))) * t**2 / self.delta)
        log_det = np.linalg.slogdet(self.Z / self.lam)[1]
        bracket = (4 / alpha + 8 * bound / 3) * tau + 4 / alpha * log_det
        return self.lam * self.f.distance_squared + 8 * self.eta * bound + 2 * self.eta * bracket


class Gradient(Set):
    paid = 0.0

    def update(self, x, y):
        f, g, self.t = self.f, self.error(x, y), self.t + 1
        diameter = math.sqrt(2 * f.dim if f.link == "linear" else 4 * f.n_rows * f.norm_bound**2)
        eta = diameter / (2 * f.context_bound * math.sqrt(self.t))
        self.W = project(f.link, self.W - eta * np.outer(g, x), np.eye(f.dim), f.norm_bound)
        self.paid += eta / 2 * (g @ g) * (x @ x)
        self.regret_bound = diameter**2 / (2 * eta) + self.paid


class Conversion(Set):
    def __init__(self, family, delta, lam=1.0, learner=None):
        super().__init__(family, delta, lam)
        self.learner = learner or Newton(family, delta, lam)
        self.X, self.C, self.W = np.zeros((0, family.dim)), np.zeros((0, family.n_rows)), 0 * self.W

    def update(self, x, y):
        self.X, self.C = np.vstack([self.X, x]), np.vstack([self.C, self.learner.W @ x])
        self.learner.update(x, y)
        self.Z = self.lam * np.eye(len(x)) + self.X.T @ self.X
        self.W = self.C.T @ self.X @ np.linalg.inv(self.Z)

    @property
    def gamma(self):
        f, delta, b = self.f, self.delta, self.learner.regret_bound if len(self.X) else 0
        root = math.sqrt(4 + 8 * b / f.alpha + 16 / (f.alpha**4 * delta**2))
        prime = 1 + 4 * b / f.alpha + 8 / f.alpha**2 * math.log(root / delta)
        prior = self.lam * (f.dim if f.link == "linear" else f.distance_squared)
        return prime + prior - ((self.C**2).sum() - (self.W * (self.C.T @ self.X)).sum())


class TightLinear(Set):
    def __init__(self, family, delta, lam=1.0):
        super().__init__(family, delta, lam)
        self.gamma = lam * family.distance_squared + math.log(1 / delta)

    def update(self, x, y):
        g, self.Z = self.error(x, y), self.Z + np.outer(x, x)
        self.W = self.W - np.outer(g, np.linalg.solve(self.Z, x))
        self.gamma += (g @ g) * norm(x, self.Z) ** 2

    def upper(self, x, values):
        width = math.sqrt(self.gamma) * norm(x, self.Z)
        return values @ self.W @ x + width * np.linalg.norm(values - values.mean())


class TightLogit(Set):
    def __init__(self, family, delta, lam=1.0):
        super().__init__(family, delta, lam)
        self.Z = lam * np.eye(self.W.size)
        self.gamma = lam * family.distance_squared + 2 * math.log(1 / delta)

    def widths(self, x):
        J = np.vstack([np.kron(np.eye(len(self.W)), x), np.zeros(self.W.size)])
        differences = J[:, None] - J
        squares = np.einsum("ija,ab,ijb->ij", differences, np.linalg.inv(self.Z), differences)
        return J, np.sqrt(max(self.gamma, 0) * squares)

    def update(self, x, y):
        (J, width), n = self.widths(x), self.f.n_states
        L = np.append(np.full(n - 1, self.f.norm_bound * np.linalg.norm(x)), 0)
        z = np.clip(J @ self.W.ravel(), -L, L)
        e, p = J @ self.W.ravel() - z, softmax(z)
        g = p - np.eye(n)[y]
        spans = np.minimum(e[:, None] - e + width, (L - z)[:, None] + L + z)
        s = spans[~np.eye(n, dtype=bool)].max()
        G = (1 if s < 1e-6 else 2 * (math.expm1(-s) + s) / s**2) * (np.diag(p) - np.outer(p, p))
        self.Z, v = self.Z + J.T @ G @ J, J.T @ (g + G @ e)
        self.W = self.W - np.linalg.solve(self.Z, v).reshape(self.W.shape)
        self.gamma += norm(v, self.Z) ** 2 - 2 * g @ e - e @ G @ e

    def distance_squared(self, weights):
        return (weights - self.W).ravel() @ self.Z @ (weights - self.W).ravel()

    def upper(self, x, values):
        (J, width), p = self.widths(x), mean("logit", self.W, x)
        slope = math.sqrt(max(self.gamma, 0)) * norm(J.T @ (p * (values - p @ values)), self.Z)
        taylor = p @ values + slope + np.ptp(values) * width.max() ** 2 / 8
        q, high = p / (np.exp(width) @ p), p / (np.exp(-width) @ p)
        for i in np.argsort(-values):
            q[i] += min(high[i] - q[i], 1 - q.sum())
        return min(taylor, q @ values)


class Rewards:
    def __init__(self, problem, delta, tight):
        self.problem, self.delta, self.tight = problem, delta, tight
        self.V, self.total = np.eye(problem.dim), np.full(problem.dim, 0.5 * tight)
        self.gamma = problem.reward_distance_squared + math.log(1 / delta) / 2

    def update(self, x, reward):
        error = self.at(x)[0] - reward
        self.V, self.total = self.V + np.outer(x, x), self.total + reward * x
        self.gamma += error**2 * norm(x, self.V) ** 2

    def at(self, x):
        noise = math.log(1 / self.delta) / 2 + np.linalg.slogdet(self.V)[1] / 4
        radius = math.sqrt(self.gamma) if self.tight else self.problem.reward_bound + noise**0.5
        return x @ np.linalg.solve(self.V, self.total), radius * norm(x, self.V)


class GLORL:
    """Algorithm 1 as a user would write it. ``log`` gathers (Q̃, V_low) of each plan."""

    def __init__(self, problem, rng, *, kind, log):
        self.p, self.tight, self.log = problem, kind == "tight", log
        S, A, H = problem.n_states, problem.n_actions, problem.horizon
        delta = 0.1 / (2 * S * A + (0 if self.tight else S * H))
        tight = TightLinear if problem.link == "linear" else TightLogit
        make = {"tight": tight, "paper": Newton, "conversion": Conversion}[kind]
        self.sets = {pair: make(problem, delta) for pair in np.ndindex(S, A)}
        self.rewards = {pair: Rewards(problem, delta, self.tight) for pair in np.ndindex(S, A)}

    def backup(self, pair, x, values, sign, steps_left):
        estimate, width = self.rewards[pair].at(x)
        reward, future = estimate + sign * width, sign * self.sets[pair].upper(x, sign * values)
        if self.tight:
            return np.clip(reward, 0, 1) + np.clip(
                future, min(values), max(values)
            ), reward + future
        return np.clip(reward + future, 0, steps_left), reward + future

    def plan(self, x):
        S, A, H = self.p.n_states, self.p.n_actions, self.p.horizon
        q, actions, upper, lower = np.zeros((H, S, A)), np.zeros((H, S), int), *np.zeros((2, S))
        for h in reversed(range(H)):
            both = np.array([self.backup(pair, x, upper, 1, H - h) for pair in self.sets])
            q[h], raw = both.T.reshape(2, S, A)
            raw = np.where(q[h] >= q[h].max(1, keepdims=True) - 1e-12, raw, -np.inf)
            actions[h] = np.argmax(raw >= raw.max(1, keepdims=True) - 1e-12, axis=1)
            upper = q[h].max(1)
            pairs = enumerate(actions[h])
            lower = np.array([self.backup(pair, x, lower, -1, H - h)[0] for pair in pairs])
        self.log.append((q, lower))
        return actions

    def update(self, x, state, action, reward, next_state):
        self.sets[state, action].update(x, next_state)
        self.rewards[state, action].update(x, reward)


def values(env, x, policy=None):
    """(H + 1, S) by the textbook recursion: of a (H, S, A) policy, or optimal."""
    P = np.array([[mean(env.link, w, x) for w in row] for row in env.weights])
    v = np.zeros((env.horizon + 1, env.n_states))
    for h in reversed(range(env.horizon)):
        q = env.reward_weights @ x + P @ v[h + 1]
        v[h] = q.max(1) if policy is None else (policy[h] * q).sum(1)
    return v


def samples(env, n, seed, state=0, action=1):
    """Contexts of the environment, and next states drawn from one state and action."""
    xs = env.draw_contexts(n, seed=seed)
    scores = xs @ env.weights[state, action].T
    p = scores if env.link == "linear" else softmax(np.pad(scores, ((0, 0), (0, 1))), axis=1)
    return xs, np.random.default_rng(seed).multinomial(1, p).argmax(1)
