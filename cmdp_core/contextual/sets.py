"""What all confidence sets share: their interface, and one step of ridge regression."""

from typing import Protocol

from cmdp_core.contextual.design import Design
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.jit import kernel


class Sets(Protocol):
    """One ellipsoid for each pair: the weights whose squared distance is at most γ."""

    @property
    def center(self) -> Floats:
        """(m, d, pairs)."""

    @property
    def gamma(self) -> Floats:
        """(pairs,)."""

    def update(self, design: Design, pair: int, x: Floats, outcome: int, /) -> None:
        """Learn from one sample whose context ``design`` has just added."""

    def distance_squared(self, design: Design, weights: Floats, pair: int) -> float:
        """From the centre, in this set's own norm."""


@kernel
def ridge_step(center: Floats, design: Design, pair: int, x: Floats, i: int, y: float) -> float:
    """Recursive least squares for row i: w −= (wᵀx − y) Z⁻¹x. Returns the squared error."""
    error = -y
    for j in range(len(x)):
        error += center[i, j, pair] * x[j]
    for j in range(len(x)):
        center[i, j, pair] -= error * design.gain[j]
    return error * error
