"""Independent answers: general solvers, textbook recursions, and the tight logit set written out.

The other sets, and Algorithm 1, are in ``cmdp_core.listings``.
"""

import math

import numpy as np
from scipy.optimize import brentq, nnls
from scipy.special import softmax

from cmdp_core import listings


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


class TightLogit:
    def __init__(self, problem, delta, regularizer=1.0):
        self.problem, self.center = problem, problem.initial_weights
        self.matrix = regularizer * np.eye(self.center.size)
        self.radius_squared = regularizer * problem.distance_squared + 2 * math.log(1 / delta)

    def widths(self, x):
        J = np.vstack([np.kron(np.eye(len(self.center)), x), np.zeros(self.center.size)])
        differences = J[:, None] - J
        squares = np.einsum("ija,ab,ijb->ij", differences, np.linalg.inv(self.matrix), differences)
        return J, np.sqrt(max(self.radius_squared, 0) * squares)

    def update(self, x, y):
        (J, width), n, w = self.widths(x), self.problem.n_states, self.center.ravel()
        L = np.append(np.full(n - 1, self.problem.norm_bound * np.linalg.norm(x)), 0)
        z = np.clip(J @ w, -L, L)
        e, p = J @ w - z, softmax(z)
        g = p - np.eye(n)[y]
        spans = np.minimum(e[:, None] - e + width, (L - z)[:, None] + L + z)
        s = spans[~np.eye(n, dtype=bool)].max()
        G = (1 if s < 1e-6 else 2 * (math.expm1(-s) + s) / s**2) * (np.diag(p) - np.outer(p, p))
        self.matrix, v = self.matrix + J.T @ G @ J, J.T @ (g + G @ e)
        self.center = self.center - np.linalg.solve(self.matrix, v).reshape(self.center.shape)
        self.radius_squared += norm(v, self.matrix) ** 2 - 2 * g @ e - e @ G @ e

    def upper(self, x, values):
        (J, width), p = self.widths(x), mean("logit", self.center, x)
        slope = norm(J.T @ (p * (values - p @ values)), self.matrix)
        taylor = p @ values + math.sqrt(max(self.radius_squared, 0)) * slope
        taylor += np.ptp(values) * width.max() ** 2 / 8
        q, high = p / (np.exp(width) @ p), p / (np.exp(-width) @ p)
        for i in np.argsort(-values):
            q[i] += min(high[i] - q[i], 1 - q.sum())
        return min(taylor, q @ values)


class TightLogitGLORL(listings.TightGLORL):
    transition_set = TightLogit

    def measure(self, sets, x):
        if sets is self.reward_sets:
            return super().measure(sets, x)
        self.x = x
        return np.reshape([one.center @ x for one in sets.values()], (*self.visits.shape, -1)), None

    def bonus(self, estimate, values, width, visits):
        upper = [one.upper(self.x, values) for one in self.sets.values()]
        return np.reshape(upper, visits.shape) - estimate @ values


class ConvertedGLORL(listings.GLORL):
    transition_set = listings.Conversion


def glorl(link, kind):
    """The class that plays as ``cc.GLORL(confidence_set=kind)`` does."""
    tight = listings.TightGLORL if link == "linear" else TightLogitGLORL
    return {"tight": tight, "paper": listings.GLORL, "conversion": ConvertedGLORL}[kind]


def lower_values(learner, actions):
    """(S,): the certificate's lower bound on the value of the plan that ``learner`` just made."""
    values = np.zeros(actions.shape[1])
    for steps_left, chosen in enumerate(actions[::-1], 1):
        bonus = learner.bonus(learner.estimate, -values, learner.width, learner.visits)
        reward, future = learner.reward - learner.reward_bonus, learner.estimate @ values - bonus
        q = np.clip(reward + future, 0, steps_left)
        if isinstance(learner, listings.TightGLORL):
            q = np.clip(reward, 0, 1) + np.clip(future, values.min(), values.max())
        values = q[range(len(values)), chosen]
    return values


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
