"""A sweep on log–log axes, with its fitted power laws."""

from typing import TYPE_CHECKING

import numpy as np

from cmdp_core.studies.exponents import columns_of, curves, sweep_exponents
from cmdp_core.viz import draw, palette
from cmdp_core.viz.panel import Axis, Panel
from cmdp_core.viz.pictures.checks import NAMES
from cmdp_core.viz.pictures.words import counted
from cmdp_core.viz.scene import Scene

if TYPE_CHECKING:
    import pandas as pd


def sweep_plot(table: "pd.DataFrame", y: str | None = None, *, about: str = "") -> Scene:
    """A panel for each numeric setting that ``sweep`` varied. It shows in a notebook."""
    _, numeric, y = columns_of(table, y)
    if not numeric:
        raise ValueError("table must vary a setting over positive numbers, for a log axis.")
    fits, failed = sweep_exponents(table, y), table.error[table.error != ""]
    notices = [f"{counted(n, 'cell')} failed. {why}" for why, n in failed.value_counts().items()]
    if hidden := int((table[y] <= 0).sum()):
        notices.append(f"A log axis cannot show {counted(hidden, 'cell')} with {y} of 0 or less.")
    panels = [_panel(table, x, y, fits[fits.setting == x], about) for x in numeric]
    return Scene(panels, notices=notices[-5:], columns=2)


def _panel(table: "pd.DataFrame", x: str, y: str, fits: "pd.DataFrame", about: str) -> Panel:
    traces, says = [], []
    for index, ((label, samples), fit) in enumerate(
        zip(curves(table, x, y).items(), fits.to_dict("records"), strict=True)
    ):
        values, role = samples.columns.to_numpy(float), palette.series(index + 1)
        points = np.tile(values, len(samples)), samples.to_numpy().ravel()
        traces.append(draw.markers(*points, role, f"{label or y}, by seed", size=7, opacity=0.6))
        if fit["error"]:
            says.append(f"{label} No fit: {fit['error']}")
            continue
        law = fit["scale"] * values ** fit["exponent"]
        slope = f"{fit['exponent']:z.2f}".replace("-", "−")
        traces.append(draw.line(values, law, role, f"fit to the mean, slope {slope}"))
        interval = f"95%: {fit['low']:z.2f} to {fit['high']:z.2f}".replace("-", "−")
        start = f"{label}: the" if label else "The"
        says.append(f"{start} exponent is <b>{slope}</b> ({interval}).")
    ticks = {value: f"{value:,.10g}" for value in table[x].unique()}
    return Panel(
        f"How {y} scales with {NAMES.get(x, x)}",
        traces,
        about=about,
        says=" ".join(says),
        x=Axis(NAMES.get(x, x), log=True, ticks=ticks if len(ticks) <= 8 else None),
        y=Axis(y, log=True),
    )
