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


def phi(v):
    return np.expm1(v) - v


def jacobian(x, n_states):
    """J, which maps the flat weights to all S scores."""
    return np.kron(np.eye(n_states, n_states - 1), x)


def spread(q):
    return np.diag(q) - np.outer(q, q) / q.sum()


def lower_curvature(p, floors):
    """G of the lemma in the docs."""
    fall = np.maximum(np.log(p / floors), math.log(1.0001))
    return 2 * spread(p * phi(-fall) / fall**2)


def root_bound(p, shape, values):
    """The root c, by a general solver. ``shape`` is C."""
    slope, offsets = p * (values - p @ values), np.eye(len(p)) - p
    start = p @ values + math.sqrt(max(slope @ shape @ slope, 0))
    bends = p * phi(np.sqrt(np.maximum(np.einsum("ij,jk,ik->i", offsets, shape, offsets), 0)))

    def excess(c):
        return start + bends @ np.maximum(values - c, 0) - c

    return brentq(excess, start - 1, max(start, values.max()) + 1, xtol=1e-14)


class Newton:
    def __init__(self, problem, regularizer, share=1.0):
        self.problem, self.regularizer, self.share = problem, regularizer, share
        self.center = problem.initial_weights
        self.hessian = regularizer * np.eye(self.center.size)

    def step(self, samples, gradient=0.0):
        for x, y in samples:
            J, p = jacobian(x, self.problem.n_states), mean("logit", self.center, x)
            self.hessian = self.hessian + self.share * J.T @ spread(p) @ J
            gradient = gradient + J.T @ p - J[y]
        step = np.linalg.solve(self.hessian, gradient).reshape(self.center.shape)
        self.center = self.center - step / max(1, np.abs(step).max())

    def update(self, x, y):
        self.step([(x, y)])

    def replay(self, samples):
        self.hessian = self.regularizer * np.eye(self.center.size)
        self.step(samples, self.regularizer * self.center.ravel())


class TightLogit:
    """The set is wᵀAw + 2bᵀw + c ≤ budget, and its square is completed afresh each time."""

    def __init__(self, problem, delta, regularizer=1.0):
        self.problem, self.samples, size = problem, [], problem.n_rows * problem.dim
        lam = regularizer * size / problem.distance_squared
        self.forecaster, self.prior = Newton(problem, lam), (lam * np.eye(size), np.zeros(size), 0)
        self.budget = lam * problem.distance_squared + 2 * math.log(1 / delta)
        self.complete_square(*self.prior)

    def complete_square(self, A, b, c):
        self.form, w = (A, b, c), -np.linalg.solve(A, b)
        self.matrix, self.radius_squared = A, self.budget - c - b @ w
        self.center = w.reshape(-1, self.problem.dim)

    def limits(self, x):
        return np.append([self.problem.norm_bound * np.linalg.norm(x)] * self.problem.n_rows, 0)

    def box(self, x):
        """C, and the least and the most that each true probability can be."""
        J, L = jacobian(x, self.problem.n_states), self.limits(x)
        C = max(self.radius_squared, 0) * J @ np.linalg.solve(self.matrix, J.T)
        widths = np.sqrt(np.maximum(np.add.outer(np.diag(C), np.diag(C)) - 2 * C, 0))
        z = J @ self.center.ravel()
        odds = np.exp(np.minimum(z - z[:, None] + widths, L + L[:, None]))  # of j against i
        return C, 1 / odds.sum(1), 1 / (1 / odds).sum(0)

    def quadratic(self, x, y):
        """A, b and c of a lower bound on twice this sample's loss; and the forecast's loss."""
        J, L = jacobian(x, self.problem.n_states), self.limits(x)
        z = np.clip(J @ self.forecaster.center.ravel(), -L, L)
        p = softmax(z)
        g, G, loss = p - np.eye(len(p))[y], lower_curvature(p, self.box(x)[1]), -math.log(p[y])
        return (J.T @ G @ J, J.T @ (g - G @ z), 2 * loss - 2 * g @ z + z @ G @ z), loss

    def update(self, x, y):
        parts, loss = self.quadratic(x, y)
        self.budget += 2 * loss
        self.complete_square(*map(sum, zip(self.form, parts, strict=True)))
        self.forecaster.update(x, y)
        self.samples.append((x, y))
        n = len(self.samples)
        if n.bit_count() == 1 and self.center.size / 2 <= n <= 1024:
            self.forecaster.replay(self.samples)
            parts = [self.quadratic(*sample)[0] for sample in self.samples]
            self.complete_square(*map(sum, zip(self.prior, *parts, strict=True)))

    def upper(self, x, values):
        C, q, high = self.box(x)
        for i in np.argsort(-values):
            q[i] += min(high[i] - q[i], 1 - q.sum())
        root = root_bound(mean("logit", self.center, x), C, values)
        return values[0] if np.ptp(values) == 0 else min(root, q @ values)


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
