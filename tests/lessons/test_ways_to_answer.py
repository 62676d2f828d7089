"""A checker accepts every way that its exercise allows, and none that it forbids."""

import numpy as np
import pytest
import scipy.linalg
from numpy.linalg import inv
from scipy.optimize import minimize
from scipy.special import softmax

import cmdp_core as cc
from cmdp_core.viz.course import check_answer


def resampled(step):
    def answer(features, vector, beta):
        ys = [vector]
        for f in features:
            ys.append(step(ys[-1], f, beta))
        return beta * np.sum(ys, axis=0)

    return answer


def by_solver(u, Z):
    ball = {"type": "ineq", "fun": lambda w: 1 - w @ w}
    return minimize(lambda w: (w - u) @ Z @ (w - u), 0 * u, constraints=ball).x


def link(bend):
    return lambda z: softmax(np.append(bend(z), 0))


def learner(plan):
    methods = {"__init__": lambda *_: None, "plan": plan, "update": lambda *_: None}
    return type("Mine", (), methods)


ALLOWED = [
    ("rank-one", lambda m, x: m - np.outer(m @ x, x @ m) / (1 + x @ m @ x)),
    ("rank-one", lambda m, x: m - (m @ x[:, None]) @ (x[None] @ m) / (1 + x @ m @ x)),
    ("rank-one", lambda m, x: m - np.outer(m @ x, m @ x) * inv([[1 + x @ m @ x]])),
    ("fast-mgr", resampled(lambda y, f, beta: y - beta * np.dot(f, y) * f)),
    ("project", by_solver),
    ("no-alpha", link(np.abs)),
    ("no-alpha", link(lambda z: z**3)),
]

REFUSED = [
    ("rank-one", lambda m, x: inv(inv(m) + np.outer(x, x)), "inverts"),
    ("rank-one", lambda m, x: scipy.linalg.pinv(scipy.linalg.pinv(m) + np.outer(x, x)), "inverts"),
    ("rank-one", lambda m, x: np.linalg.solve(np.eye(len(x)) + np.outer(m @ x, x), m), "solves"),
    ("rank-one", lambda m, x: m - m @ np.outer(x, x) @ m / (1 + x @ m @ x), "two matrices"),
    ("fast-mgr", lambda f, v, beta: cc.mgr(f, step_size=beta) @ v, "d × d matrix"),
    ("fast-mgr", resampled(lambda y, f, beta: y - beta * np.outer(f, f) @ y), "d × d matrix"),
    ("fast-mgr", resampled(lambda y, f, beta: y - beta * np.einsum("i,j,j", f, f, y)), "Md²"),
    ("paths-needed", lambda mu, beta, target: 0, "≤ target"),
    ("exponential-weights", lambda totals, rate: softmax(rate * totals), "SciPy"),
    ("fools-the-leader", np.tile([[0, 1], [1, 0.01]], (50, 1)), "0 and 1"),
    ("wrong-projection", [[0.1, 0], [0, 0]], "outside"),
    ("no-alpha", link(lambda z: z / 100), "Its α looks like"),
    ("no-alpha", link(lambda z: 5 * z), "Its α looks like"),
    ("own-learner", learner(lambda self, x: None), "return"),
    ("own-learner", cc.GLORL(), "your own"),
]


@pytest.mark.parametrize(("key", "answer"), ALLOWED)
def test_an_allowed_way_is_right(key, answer):
    assert check_answer(key, answer)


@pytest.mark.parametrize(("key", "answer", "hint"), REFUSED)
def test_a_forbidden_way_gets_its_hint(key, answer, hint):
    feedback = check_answer(key, answer)
    assert feedback.status == "Not quite"
    assert hint in feedback.message
