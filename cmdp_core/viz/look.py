"""The player's look, for traces and axes that Python hands to Plotly.

The constants are read from ``plotting.js``. Its two rules, for ticks and for crowded marks, have
twins here, since a figure is made without a browser.
"""

import json
import math
from typing import Any

import numpy as np

from cmdp_core.viz import player
from cmdp_core.viz.palette import on_paper

LOOK, _ = json.JSONDecoder().raw_decode(player.source("plotting.js").split("const LOOK = ")[1])
PLAYER_EM = 15
"""Lines and markers are given their sizes beside text of this many pixels."""
SMALLEST_TEXT = 6

Plotly = dict[str, Any]


def resolved(node: Any) -> Any:
    """A copy of one frame's ``node``, with colours for its hues and NaN for its gaps."""
    match node:
        case str():
            return on_paper(node)
        case np.ndarray():
            return np.ma.filled(node, np.nan).copy()
        case np.generic():
            return node.item()
        case dict():
            return {key: resolved(value) for key, value in node.items()}
        case list() | tuple():
            return [resolved(value) for value in node]
    return node


def dressed_axis(axis: Plotly, em: float, *, in_3d: bool = False) -> Plotly:
    """The twin of ``dressAxis``."""
    low, high = axis.get("range", (0, 1))
    decades = high - low if axis.get("type") == "log" else 0
    size = LOOK["tickSize"]["in3d" if in_3d else "powers" if decades > 1.5 else "plain"]
    ticks = {
        "tickfont": {"size": size * em},
        "tickangle": 0,
        "ticks": "",
        "exponentformat": "SI" if not decades and max(-low, high) >= 1000 else "power",
    }
    if decades > 0.7 and "tickvals" not in axis:
        ticks |= _log_ticks(decades, high)
    title = {"title": {"font": {"size": em}} | axis["title"]}
    return resolved(LOOK["axis"] | (LOOK["axisIn3d"] if in_3d else {})) | ticks | axis | title


def _log_ticks(decades: float, high: float) -> Plotly:
    if decades > 1.5:
        return {"dtick": math.ceil(decades / 6.5)}
    return {"dtick": "D2", "tickformat": "~s" if high >= 3 else "~g"}


def scale_marks(trace: Plotly, factor: float) -> None:
    marker = trace.get("marker", {})
    for part, key in [
        (trace.get("line"), "width"),
        (marker.get("line"), "width"),
        (marker, "size"),
    ]:
        if part and key in part:
            part[key] = (factor * np.asarray(part[key])).tolist()


def shrink_to_fit(trace: Plotly, layout: Plotly, plot: tuple[float, float], em: float) -> None:
    """The twin of ``shrinkToFit``: for a ``plot`` of so many pixels across and up."""
    if "needs" not in trace.get("meta", {}):
        return
    axes = {name: layout[f"{name}axis"] for name in "xy"}
    units = [np.ptp(a["range"]) if "range" in a else len(trace[name]) for name, a in axes.items()]
    pixels = np.divide(plot, units)
    if "scaleanchor" in axes["y"]:
        pixels[:] = pixels.min()
    factor = 1 / max(1.0, float(np.max(em * np.array(trace["meta"]["needs"]) / pixels)))
    scale_marks(trace, factor)
    trace["textfont"] = trace.get("textfont", {}) | {"size": max(1.0, factor * em)}
    if factor * em < SMALLEST_TEXT:
        trace["texttemplate"] = " "
