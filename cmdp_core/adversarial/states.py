"""The states of a layer and their features.

A state is a group j and a position u in [0, 1]. An action decides only the next group. The
position is then uniform: on the midpoints (i + ½)/n of a group of n states, or on all of [0, 1].
"""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from cmdp_core.compiling.jit import compiled
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats, Ints

MAX_EXACT_STATES = 4096
"""Up to this many states a layer, expectations are by default sums over all of them."""

GAUSS_NODES = 32
"""Past that, each group is summarised by a Gauss rule with this many nodes."""


class FeatureMap(Protocol):
    def fill(self, group: int, position: float, out: Floats) -> None:
        """Write φ(group, position) to ``out``."""


@compiled
class AffineFeatures(NamedTuple):
    """φ(j, u) = level[j] + u · slope[j]."""

    level: Floats  # (G, d)
    slope: Floats  # (G, d)

    def fill(self, group: int, position: float, out: Floats) -> None:
        for i in range(len(out)):
            out[i] = self.level[group, i] + position * self.slope[group, i]


@compiled
class FourierFeatures(NamedTuple):
    """φ = (1, √2 cos x, √2 sin x, √2 cos 2x, …)/√d at the angle x = (j + u) · arc."""

    arc: float

    def fill(self, group: int, position: float, out: Floats) -> None:
        angle, scale = (group + position) * self.arc, math.sqrt(2 / len(out))
        out[0] = math.sqrt(1 / len(out))
        for k in range(1, len(out) // 2 + 1):
            out[2 * k - 1] = scale * math.cos(k * angle)
            out[2 * k] = scale * math.sin(k * angle)


class Nodes(NamedTuple):
    """The N states at which policies are evaluated: all of them, or a Gauss rule's."""

    features: Floats  # (N, d)
    groups: Ints  # (N,)
    positions: Floats  # (N,)
    shares: Floats  # (N,), each node's probability within its group


def read_only(array: Any) -> Any:
    """Compiled code checks no index, so what it is given must stay as it was when checked."""
    array.flags.writeable = False
    return array


def checked_sizes(group_sizes: Any) -> Floats:
    """A private copy: each group has a whole number of states, or infinitely many."""
    sizes = np.array(group_sizes, dtype=np.float64)
    validation.array("group_sizes", np.nan_to_num(sizes), ("G",))
    whole = (sizes >= 1) & (sizes == np.floor(sizes))
    validation.require("group_sizes", sizes, whole, "must be whole numbers of at least 1")
    return read_only(sizes)


def checked_features(feature_map: Any, n_groups: int, dim: int) -> FeatureMap:
    """A private copy, which fills ``dim`` features for each of the groups."""
    if isinstance(feature_map, AffineFeatures):
        parts = (validation.array("feature_map", part, (n_groups, dim)) for part in feature_map)
        return AffineFeatures(*map(read_only, parts))
    if isinstance(feature_map, FourierFeatures) and dim % 2:
        return FourierFeatures(validation.number("feature_map.arc", feature_map.arc))
    raise ValueError(
        f"feature_map must come from an instance with {dim} features, not be {feature_map!r}. "
        "For features of your own, use linear_mdp."
    )


def place_nodes(feature_map: FeatureMap, group_sizes: Floats, dim: int, max_exact: int) -> Nodes:
    limit = max_exact if group_sizes.sum() <= max_exact else GAUSS_NODES
    rules = [gauss_rule(size, int(min(size, limit))) for size in group_sizes]
    groups = np.repeat(np.arange(len(rules)), [len(positions) for positions, _ in rules])
    positions, shares = (np.concatenate(part) for part in zip(*rules, strict=True))
    features = np.empty((len(groups), dim))
    for group, position, row in zip(groups, positions, features, strict=True):
        feature_map.fill(int(group), position, row)
    return Nodes(*map(read_only, (features, groups, positions, shares)))


def gauss_rule(size: float, n_nodes: int) -> tuple[Floats, Floats]:
    """Positions and weights for the mean over ``size`` midpoints, which may be infinitely many.

    The rule is exact for polynomials of degree below 2 · n_nodes. Its nodes are the eigenvalues
    of the recurrence matrix of the discrete Chebyshev polynomials (Golub & Welsch, 1969).
    """
    if n_nodes == size:
        return (np.arange(size) + 0.5) / size, np.full(n_nodes, 1 / size)
    k = np.arange(1, n_nodes)
    coupling = k / 2 * np.sqrt((1 - (k / size) ** 2) / (4 * k**2 - 1))
    offsets, vectors = np.linalg.eigh(np.diag(coupling, -1), "L")
    return 0.5 + offsets, vectors[0] ** 2
