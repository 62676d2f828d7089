"""Geometry for drawing: the boundaries of ellipsoids, and a view that zooms in on them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.viz.tracks import Each, each

CIRCLE_POINTS = 65
PARALLELS, MERIDIANS = 13, 21


def unit_sphere(dim: int) -> Floats:
    """Points of norm 1, (n, dim): two ends, a closed circle, or a grid on the sphere."""
    if dim == 1:
        return np.array([[-1.0], [1.0]])
    if dim == 2:
        angle = np.linspace(0, 2 * np.pi, CIRCLE_POINTS)
        return np.stack([np.cos(angle), np.sin(angle)], axis=-1)
    if dim != 3:
        raise ValueError(f"dim must be 1, 2 or 3 to draw a set, not {dim}. Draw a shadow.")
    down, around = np.mgrid[0 : np.pi : PARALLELS * 1j, 0 : 2 * np.pi : MERIDIANS * 1j]
    grid = [np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)]
    return np.stack(grid, axis=-1).reshape(-1, 3)


def sphere_triangles() -> Ints:
    """The corners of the triangles that cover ``unit_sphere(3)``."""
    first = np.arange(PARALLELS * MERIDIANS).reshape(PARALLELS, MERIDIANS)[:-1, :-1]
    pair = np.array([[0, 1, MERIDIANS], [1, MERIDIANS + 1, MERIDIANS]])
    return (first.reshape(-1, 1, 1) + pair).reshape(-1, 3)


def boundary(center: ArrayLike, shape: ArrayLike) -> Floats:
    """Points w with (w − center)ᵀ shape⁻¹ (w − center) = 1.

    ``center`` is (…, d) and ``shape`` is (…, d, d); the result is (…, n, d).
    """
    squares, axes = np.linalg.eigh(np.asarray(shape, dtype=np.float64))
    root = (axes * np.sqrt(np.maximum(squares, 0.0))[..., None, :]) @ np.swapaxes(axes, -1, -2)
    return np.asarray(center)[..., None, :] + unit_sphere(root.shape[-1]) @ root


class Zoom(NamedTuple):
    ranges: list[Each]  # for each coordinate, an ``Axis`` range
    labels: list[str]  # for each frame, a ``Panel`` badge


def zoom(focus: ArrayLike, points: ArrayLike, *, factor: int = 3) -> Zoom:
    """A view centred on ``focus``, (d,), that holds each frame's ``points``, (F, n, d).

    It closes in by whole powers of ``factor``, so that shrinking is seen between its steps.
    """
    focus = np.asarray(focus, dtype=np.float64)
    reach = np.maximum(np.abs(np.asarray(points) - focus).max(axis=(1, 2)), 1e-9)
    reach = np.maximum.accumulate(reach[::-1])[::-1]  # never has to step back out
    powers = factor ** np.floor(np.log(reach[0] / reach) / np.log(factor))
    half = 1.06 * reach[0] / powers
    ranges = [each(np.stack([middle - half, middle + half], axis=1)) for middle in focus]
    return Zoom(ranges, [f"zoom ×{power:,.0f}" for power in powers])
