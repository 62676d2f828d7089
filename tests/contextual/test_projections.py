import numpy as np
import pytest
from contextual import plain
from scipy.optimize import minimize

import cmdp_core as cc


def random_case(rng, link, n_states, dim, spread):
    ons = cc.ONS(link, n_states=n_states, dim=dim, norm_bound=1)
    xs = 1 / dim + spread * (rng.dirichlet(np.full(dim, 0.3), rng.integers(1, 3000)) - 1 / dim)
    point = rng.normal(0, rng.choice([0.1, 1, 30]), ons.center.shape)
    return ons, point, 0.1 * np.eye(dim) + xs.T @ xs


def test_the_known_projection_on_the_ball():
    nearest = cc.ONS("logit", n_states=2, dim=2, norm_bound=1).project([[2, 2]], np.diag([10, 1]))
    assert nearest[0] == pytest.approx([0.9842677146, 0.1766835190], abs=1e-10)


@pytest.mark.parametrize("link", ["linear", "logit"])
@pytest.mark.parametrize(("n_states", "dim"), [(2, 1), (3, 2), (5, 4), (20, 10)])
@pytest.mark.parametrize("spread", [1, 0.01], ids=["spread out", "nearly collinear"])
def test_projections_agree_with_scipy(link, n_states, dim, spread):
    rng = np.random.default_rng(n_states)
    for _ in range(20):
        ons, point, matrix = random_case(rng, link, n_states, dim, spread)
        expected = plain.project(link, point, matrix, 1.0)
        assert ons.project(point, matrix) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("link", ["linear", "logit"])
def test_projections_agree_with_a_general_constrained_solver(link):
    rng = np.random.default_rng(1)
    for _ in range(10):
        ons, _, matrix = random_case(rng, link, 3, 3, 1)
        point, matrix = rng.normal(size=ons.center.shape), matrix / matrix.max()

        def distance(w, point=point, matrix=matrix):
            offset = w.reshape(point.shape) - point
            return np.trace(offset @ matrix @ offset.T)

        if link == "linear":
            sums = {"type": "eq", "fun": lambda w: w.reshape(-1, 3).sum(0) - 1}
            feasible = {"constraints": sums, "bounds": [(0, 1)] * 9}
        else:
            balls = {"type": "ineq", "fun": lambda w: 1 - (w.reshape(-1, 3) ** 2).sum(1)}
            feasible = {"constraints": balls}
        best = minimize(distance, ons.center.ravel(), method="SLSQP", tol=1e-13, **feasible)
        assert ons.project(point, matrix).ravel() == pytest.approx(best.x, abs=1e-4)
