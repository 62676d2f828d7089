"""The Online Newton Step in plain NumPy: the baseline for the speed of ``ONS.update``.

It keeps Z⁻¹ by Sherman–Morrison, and projects only when a step leaves the feasible set.
"""

import math

import numpy as np
from scipy.optimize import nnls

from cmdp_core.contextual.problem import Family
from cmdp_core.numerics.arrays import Floats


class PlainONS:
    def __init__(self, family: Family, delta: float = 0.1) -> None:
        self.family, self.delta, self.center = family, delta, family.initial_weights
        self.matrix, self.inverse = np.eye(family.dim), np.eye(family.dim)
        self.t, self.log_det, self.radius_squared = 0, 0.0, math.inf

    def update(self, x: Floats, next_state: int) -> None:
        family, error = self.family, self.center @ x
        if family.link == "logit":
            odds = np.exp(error)
            error = odds / (1 + odds.sum())
        if next_state < len(error):
            error[next_state] -= 1
        gain = self.inverse @ x
        growth = 1 + x @ gain
        self.matrix += np.outer(x, x)
        self.inverse -= np.outer(gain, gain / growth)
        eta, bound = 2 / family.alpha, family.norm_bound * family.context_bound
        self.center -= np.outer(error, eta / growth * gain)
        self._onto_simplices() if family.link == "linear" else self._onto_balls()
        self.t, self.log_det = self.t + 1, self.log_det + math.log(growth)
        tau = math.log(2 * max(1, math.ceil(2 * math.log(self.t))) * self.t**2 / self.delta)
        noise = (2 * eta + 8 * bound / 3) * tau + 2 * eta * self.log_det
        self.radius_squared = family.distance_squared + 8 * eta * bound + 2 * eta * noise

    def _onto_balls(self) -> None:
        bound = self.family.norm_bound
        outside = (self.center**2).sum(1) > bound**2
        if outside.any():
            sizes, axes = np.linalg.eigh(self.matrix)
            pull, mu = self.center[outside] @ axes * sizes, np.zeros((outside.sum(), 1))
            while True:
                w = pull / (sizes + mu)
                squared = (w**2).sum(1, keepdims=True)
                if squared.max() <= bound**2 * (1 + 1e-12):
                    break
                slope = (w**2 / (sizes + mu)).sum(1, keepdims=True)
                mu += squared / slope * (np.sqrt(squared) / bound - 1)
            self.center[outside] = w @ axes.T

    def _onto_simplices(self) -> None:
        if self.center.min() < 0:
            rows, dim = self.center.shape
            root = np.kron(np.eye(rows), np.linalg.cholesky(self.matrix).T)
            sums = 1e6 * root.max() * np.tile(np.eye(dim), rows)  # a penalty that all but binds
            wanted = np.append(root @ self.center.ravel(), np.full(dim, sums.max()))
            self.center = nnls(np.vstack([root, sums]), wanted)[0].reshape(rows, dim)
