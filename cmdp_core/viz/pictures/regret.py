"""Regret accumulating."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.viz import draw
from cmdp_core.viz.palette import Role
from cmdp_core.viz.panel import Axis, Panel

ROUNDING = 1e-9
"""A regret below this is the rounding error of two equal values."""


class Curve(NamedTuple):
    """Values at a panel's ``episodes``, or at the first of them, and any band's two edges."""

    values: Floats
    role: Role
    name: str
    band: tuple[Floats, Floats] | None = None


def episodes_to_draw(episodes: int, marks: Ints, *, log: bool = True) -> Ints:
    """The few hundred episodes worth keeping from a long curve. All ``marks`` ≥ 1 are there."""
    return draw.thin(episodes, log=log, points=150, keep=marks - 1) + 1


def regret_panel(
    curves: Sequence[Curve],
    episodes: Ints,
    marks: Ints,
    *,
    log: bool = True,
    band_name: str = "95% band",
    title: str = "Regret adds up",
    y_title: str = "regret",
    **words: Any,
) -> Panel:
    """Frame f shows each curve up to episode ``marks[f]``. Both axes are ``log``, or neither.

    A log axis has no 0, so curves that never leave it get a linear one.
    """
    traces = []
    for values, role, name, band in curves:
        traces += draw.line(episodes[: len(values)], values, role, name, until=marks)
        traces += draw.band(episodes, *band, role, band_name, until=marks, of=name) if band else []
    values = np.concatenate([curve.values for curve in curves])
    if np.abs(values).max() <= ROUNDING:
        y = Axis(y_title, range=(-0.05, 1))
    elif log:  # a band's edge may come near zero, which would stretch the axis without end
        y = Axis(y_title, log=True, range=(0.7 * values[values > ROUNDING].min(initial=1.0), None))
    else:
        y = Axis(y_title)
    return Panel(title, traces, x=Axis("episode", log=log), y=y, **words)
