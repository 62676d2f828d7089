"""The drawing vocabulary. Each function returns plain Plotly traces for a ``Panel``.

Any coordinate or option may be a track (``each`` or ``upto``). A trace with a ``name`` is in the
legend. Further keywords go to Plotly as they are, such as ``visible=each(flags)``.
"""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.viz import shapes
from cmdp_core.viz.palette import DIVERGING, SEQUENTIAL, Role, color, style
from cmdp_core.viz.tracks import Each, compact, each, join, numbers, upto, whole

Trace = dict[str, Any]

_ORNAMENT = {"hoverinfo": "skip", "cliponaxis": False, "meta": {"ornament": True}}


def thin(length: int, *, log: bool = False, points: int = 300, keep: ArrayLike = ()) -> Ints:
    """Indices of about ``points`` of a long curve, evenly spread on its axis, and ``keep``."""
    spread = (np.geomspace if log else np.linspace)(1, length, points).round() - 1
    return np.unique(np.clip(np.append(spread, keep), 0, length - 1)).astype(np.int64)


def line(
    x: Any,
    y: Any,
    role: Role,
    name: str = "",
    *,
    z: Any = None,
    until: ArrayLike | None = None,
    width: Any = 2.5,
    dash: str | None = None,
    fill: float = 0.0,
    **plotly: Any,
) -> list[Trace]:
    """A line. With ``until``, frame f shows it as far as x = until[f], with a marker at its tip.

    ``fill`` is the opacity of the area that a closed line surrounds.
    """
    stroke = {"color": color(role), "width": width, "dash": dash or style(role).dash}
    trace = _scatter(x, y, z, name) | {"mode": "lines", "line": stroke}
    if fill and z is None:
        trace |= {"fill": "toself", "fillcolor": color(role, fill), "hoveron": "points"}
    if until is None:
        return [trace | plotly]
    counts = np.searchsorted(x, until, side="right")
    tips = [compact(values)[np.maximum(counts - 1, 0), None] for values in (x, y)]
    tip = markers(each(tips[0]), each(tips[1]), role, size=9, visible=each(counts > 0))[0]
    tip |= {key: plotly[key] for key in ("opacity", "visible") if key in plotly}
    trace |= {"x": upto(x, counts), "y": upto(y, counts)}
    trace["meta"] = {"symbol": style(role).symbol}
    return [trace | plotly, tip | _ORNAMENT]


def key(role: Role, name: str, *, dash: str | None = None) -> list[Trace]:
    """An entry in the legend alone, for a dash that several lines share."""
    return line([], [], role, name, width=2, dash=dash, meta={"ornament": True})


def curve(
    y: ArrayLike,
    role: Role,
    name: str = "",
    *,
    log: bool = False,
    until: ArrayLike | None = None,
    **options: Any,
) -> list[Trace]:
    """A long curve with one value an episode, against 1, 2, …, thinned for its x axis."""
    y = np.asanyarray(y)
    kept = thin(len(y), log=log, keep=() if until is None else np.asarray(until) - 1)
    return line(kept + 1, y[kept], role, name, until=until, **options)


def band(
    x: Any,
    low: Any,
    high: Any,
    role: Role,
    name: str = "",
    *,
    until: ArrayLike | None = None,
    opacity: float = 0.2,
    of: str = "",
) -> list[Trace]:
    """The area between two curves. Say in ``name`` what it is, such as "95% band".

    ``of`` names its curve in the CSV, where several bands share one entry in the legend.
    """
    if until is not None:
        counts = np.searchsorted(x, until, side="right")
        x, low, high = (upto(values, counts) for values in (x, low, high))
    edge = {"mode": "lines", "line": {"width": 0, "color": color(role)}, "hoverinfo": "skip"}
    area = {"fill": "tonexty", "fillcolor": color(role, opacity)}
    label = f"{of}: " * bool(of) + (name or "band")
    return [
        _scatter(x, low, None, "") | edge | {"meta": {"series": f"{label}, low"}},
        _scatter(x, high, None, name) | edge | area | {"meta": {"series": f"{label}, high"}},
    ]


def markers(
    x: Any,
    y: Any,
    role: Role,
    name: str = "",
    *,
    z: Any = None,
    size: Any = 12,
    symbol: Any = None,
    colors: Any = None,
    **plotly: Any,
) -> list[Trace]:
    """Points. One moving point is ``each`` of an (F, 1) array. ``text=`` labels them."""
    marker = {"color": colors or color(role), "size": size, "symbol": symbol or style(role).symbol}
    if z is not None:  # Plotly's 3-D markers are larger, and have fewer shapes
        marker |= {"size": 5, "symbol": symbol or ("diamond" if role == "truth" else "circle")}
    mode = "markers+text" if "text" in plotly else "markers"
    look = {"mode": mode, "marker": marker, "textposition": "top center"}
    return [_scatter(x, y, z, name) | look | plotly]


def labels(x: Any, y: Any, text: Any, role: Role = "text", **plotly: Any) -> list[Trace]:
    """Text at points. It may hold Unicode, <sub>, <sup>, <b> and <i>, but no LaTeX."""
    look = {"mode": "text", "text": compact(text), "textfont": {"color": color(role)}}
    return [_scatter(x, y, None, "") | look | _ORNAMENT | plotly]


def arrows(
    tails: Any, heads: Any, role: Role, name: str = "", *, width: Any = 2.5, **plotly: Any
) -> list[Trace]:
    """Arrows between points, (n, 2) or ``each`` of (F, n, 2)."""
    ends = np.ma.stack(np.broadcast_arrays(whole(tails), whole(heads), subok=True), axis=-1)
    x, y = (_like(join(ends[..., axis, :]), tails, heads) for axis in (0, 1))
    sizes = [0, 14, 0] * ends.shape[-3]
    head = {"symbol": "arrow", "angleref": "previous", "size": sizes, "color": color(role)}
    look: Trace = {"mode": "lines+markers", "marker": head | {"opacity": 1, "line": {"width": 0}}}
    return line(x, y, role, name, width=width, dash="solid", **(look | plotly))


def ellipse(
    center: Any,
    shape: Any,
    role: Role,
    name: str = "",
    *,
    fill: float = 0.15,
    level: float = 0.0,
    **options: Any,
) -> list[Trace]:
    """The set (w − center)ᵀ shape⁻¹ (w − center) ≤ 1, fixed or as ``each`` of many.

    In one dimension it is an interval at height ``level``, in three an ellipsoid.
    """
    points = shapes.boundary(whole(center), whole(shape))
    x, *others = (_like(values, center, shape) for values in np.moveaxis(points, -1, 0))
    if len(others) == 0:
        ends = {"symbol": "line-ns-open", "size": 18, "color": color(role), "line": {"width": 3}}
        look: Trace = {"mode": "lines+markers", "marker": ends, "width": 5}
        return line(x, [level, level], role, name, **(look | options))
    if len(others) == 1:
        return line(x, others[0], role, name, fill=fill, **options)
    i, j, k = shapes.sphere_triangles().T
    mesh = {"type": "mesh3d", "i": i, "j": j, "k": k, "color": color(role), "hoverinfo": "skip"}
    return [_scatter(x, others[0], others[1], name) | mesh | {"opacity": 0.15 + fill} | options]


def bars(x: Any, y: Any, role: Role, name: str = "", **plotly: Any) -> list[Trace]:
    """Bars at numbers or names. Several stand side by side; ``base=`` lifts them."""
    look = {"type": "bar", "marker": {"color": color(role)}}
    return [_scatter(x, y, None, name) | look | plotly]


def heatmap(
    z: Any,
    name: str = "",
    *,
    x: Any = None,
    y: Any = None,
    limits: tuple[float, float] | None = None,
    text: Any = None,
    **plotly: Any,
) -> list[Trace]:
    """A matrix, row 0 on top, on one colour scale for all frames.

    ``limits`` of opposite signs give a diverging scale. ``text`` is written in the cells.
    """
    z = compact(z)
    low, high = limits or _colour_limits(numbers(z))
    rows, columns = np.shape(whole(z))[-2:]
    trace = {
        "type": "heatmap",
        "name": name,
        "x": compact([str(i + 1) for i in range(columns)] if x is None else x),
        "y": compact([str(i + 1) for i in range(rows)] if y is None else y),
        "z": z,
        "zmin": low,
        "zmax": high,
        "colorscale": DIVERGING if low < 0 < high else SEQUENTIAL,
        "colorbar": {"thickness": 10, "outlinewidth": 0, "xpad": 4},
        "xgap": int(columns <= 30),
        "ygap": int(rows <= 30),
    }
    if text is not None:
        room = needs(np.ravel(whole(text)), lines=1)
        trace |= {"text": compact(text), "texttemplate": "%{text}", "meta": room}
    return [trace | plotly]


def needs(texts: Iterable[Any], lines: int) -> dict[str, Any]:
    """A trace's ``meta``, by which the player shrinks its text until it fits one unit of each axis.

    ``needs`` is the length of those units, in ems, at which the trace has its full size.
    """
    longest = max(len(re.sub("<[^>]*>", "", str(text))) for text in {*texts})
    return {"needs": [0.52 * longest + 0.3, 1.15 * lines]}


def _colour_limits(values: Floats) -> tuple[float, float]:
    reach = float(np.abs(values).max(initial=0.0)) or 1.0
    return (-reach if values.min(initial=0.0) < 0 else 0.0), reach


def _scatter(x: Any, y: Any, z: Any, name: str) -> Trace:
    trace = {"type": "scatter", "name": name, "x": _points(x), "y": _points(y)}
    return trace if z is None else trace | {"type": "scatter3d", "z": _points(z)}


def _points(values: Any) -> Any:
    return compact([values] if np.isscalar(values) else values)


def _like(values: Floats, *sources: Any) -> Any:
    """``values`` as a track if any of the things that they were made from is one."""
    return each(values) if any(isinstance(source, Each) for source in sources) else values
