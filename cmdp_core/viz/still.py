"""A scene's last frame as a small SVG, for a saved notebook that is read without a kernel."""

import html
import math
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from cmdp_core.numerics.arrays import Floats
from cmdp_core.viz.palette import HUES
from cmdp_core.viz.panel import plain

WIDTH, HEIGHT = 420, 375  # of one panel
LEFT, RIGHT, TOP, BOTTOM = 60, 405, 30, 240  # of its plot, unless words need the room
LETTER = 6.2  # about the width of one
DASHES = {"solid": "none", "dot": "2 3", "dash": "7 5", "longdash": "12 5"}

Scale = Callable[[Any], Floats]


def still(last: dict[str, Any], css_class: str = "") -> str:
    """``last`` is ``scene.frame()``. Two panels a row. A 3-D panel is seen from above."""
    panels = [panel for panel in last["panels"] if panel.get("shown", True)]
    columns = min(2, len(panels))
    width, height = columns * WIDTH, -(-len(panels) // columns) * HEIGHT
    parts = [
        f'<svg x="{i % columns * WIDTH}" y="{i // columns * HEIGHT}" width="{WIDTH}" '
        f'height="{HEIGHT}">{"".join(_panel(panel))}</svg>'
        for i, panel in enumerate(panels)
    ]
    settings = "".join(f"{chosen['label']}: {chosen['value']}. " for chosen in last["settings"])
    footer = f"{last['says']} {settings}A still picture: run the cell to play it."
    lines = textwrap.wrap(plain(footer).strip(), 66 * columns)
    parts += [_text(8, height + 16 * i + 10, line) for i, line in enumerate(lines)]
    height += 16 * len(lines) + 4
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Arial, sans-serif" font-size="12" '
        f'class="{css_class}" style="max-width: 100%; height: auto">'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
    )


def _panel(panel: dict[str, Any]) -> Iterator[str]:
    yield _text(8, 20, panel["title"], 'font-weight="bold" font-size="15"')
    if "table" in panel:
        for i, row in enumerate(panel["table"]["rows"]):
            yield _text(8, 40 + 16 * i, " · ".join(row))
        return
    if "listing" in panel:
        yield from _listing(**panel["listing"])
        return
    traces = [trace for trace in panel["data"] if trace.get("visible", True)]
    axes = panel["layout"].get("scene", panel["layout"])
    left, right = _sides(axes["yaxis"], traces)
    if "scaleanchor" in axes["yaxis"] and axes["xaxis"]["type"] == "linear":
        _equalise(axes["xaxis"], axes["yaxis"], right - left)
    x, x_ticks = _scale(axes["xaxis"], [t["x"] for t in traces], left, right)
    y, y_ticks = _scale(axes["yaxis"], [t["y"] for t in traces], BOTTOM, TOP)
    box = f'x="{left}" y="{TOP}" width="{right - left}" height="{BOTTOM - TOP}"'
    yield f'<svg {box} viewBox="{left} {TOP} {right - left} {BOTTOM - TOP}">'
    yield from _marks(traces, x, y)
    yield f'</svg><rect {box} fill="none" stroke="#bbb"/><g text-anchor="middle">'
    for trace in traces:
        yield from _labels(trace, x, y, left, right)
    yield from (_text(place, BOTTOM + 14, label) for place, label in x_ticks)
    yield _text((left + right) / 2, BOTTOM + 29, axes["xaxis"]["title"]["text"])
    yield _text(-(TOP + BOTTOM) / 2, 14, axes["yaxis"]["title"]["text"], 'transform="rotate(-90)"')
    yield '</g><g text-anchor="end">'
    yield from (_text(left - 4, place + 4, label) for place, label in y_ticks)
    yield "</g>"
    yield from _words(traces, panel["says"])


def _sides(y_axis: dict[str, Any], traces: list[dict[str, Any]]) -> tuple[int, int]:
    """The plot's left and right, with room for the ticks' names and for labels beside points."""

    def room(texts: Any) -> int:
        return min(round(LETTER * max((len(plain(text)) for text in texts), default=0)), 150)

    beside = [t.get("text", "") for t in traces if "right" in t.get("textposition", "")]
    left = max(LEFT, 20 + room(y_axis.get("ticktext", [])))
    return left, RIGHT - room(text for texts in beside for text in np.ravel(texts))


def _labels(trace: dict[str, Any], x: Scale, y: Scale, left: int, right: int) -> Iterator[str]:
    """The words at the points in view. The plot's edge does not cut them: 196 would read 19."""
    if "text" not in trace.get("mode", ""):
        return
    position = trace.get("textposition", "")
    down = -6 if "top" in position else 16 if "bottom" in position else 4
    look = 'text-anchor="start" dx="4"' if "right" in position else ""
    texts = np.resize(trace.get("text", ""), len(trace["x"]))
    for across, top, text in zip(x(trace["x"]), y(trace["y"]), texts, strict=True):
        if left - 1 <= across <= right + 1 and TOP - 1 <= top <= BOTTOM + 1:
            for i, line in enumerate(str(text).split("<br>")):
                yield _text(across, top + down + 13 * i, line, look)


def _listing(functions: list[Any], function: int, lit: list[int], formula: str) -> Iterator[str]:
    """The lit lines alone, as the whole function would not fit."""
    running = functions[function]
    parts = [running["name"], *running["lines"][slice(*lit)], formula]
    lines = [line for part in parts for line in [*textwrap.wrap(plain(part).strip(), 56), ""]]
    for i, line in enumerate(lines):
        yield _text(8, 44 + 16 * i, line, 'font-family="monospace"')


def _equalise(x: dict[str, Any], y: dict[str, Any], width: int) -> None:
    """Widen one axis until a unit is as long on both."""
    lengths = (width, BOTTOM - TOP)
    unit = max(np.ptp(axis["range"]) / n for axis, n in zip((x, y), lengths, strict=True))
    for axis, length in zip((x, y), lengths, strict=True):
        axis["range"] = np.mean(axis["range"]) + unit * length * np.array([-0.5, 0.5])


def _scale(
    axis: dict[str, Any], drawn: list[Any], start: float, stop: float
) -> tuple[Scale, list[tuple[float, str]]]:
    """The map from data to pixels, and where the ticks go."""
    ticks: dict[Any, str]
    if axis["type"] == "category":
        names = list(dict.fromkeys(name for values in drawn for name in values))
        low, high = (-0.5, len(names) - 0.5)[:: -1 if axis.get("autorange") else 1]
        ticks = {name: name for name in names[:: 1 + len(names) // 10]}
    else:
        low, high = axis["range"]
        ticks = {value: f"{value:.6g}" for value in _round_numbers(low, high, axis["type"])}
    if "tickvals" in axis:
        ticks = dict(zip(axis["tickvals"], axis["ticktext"], strict=True))

    def scale(values: Any) -> Floats:
        if axis["type"] == "category":  # a tick may be given by its position
            values = [names.index(name) if name in names else name for name in values]
        values = np.ma.log10(values) if axis["type"] == "log" else np.ma.asarray(values, float)
        return np.ma.filled(start + (values - low) / (high - low) * (stop - start), np.nan)

    places = list(zip(scale(list(ticks)), ticks.values(), strict=True))
    return scale, places if axis["visible"] else []


def _round_numbers(low: float, high: float, kind: str) -> Floats:
    if kind == "log":
        return 10.0 ** np.arange(np.ceil(low), high + 1e-9, 1 + (high - low) // 7)
    steps = 10.0 ** np.floor(np.log10(abs(high - low) / 5)) * np.array([1, 2, 5, 10])
    step = steps[np.argmax(steps >= abs(high - low) / 5)]
    return step * np.arange(np.ceil(min(low, high) / step), max(low, high) / step + 1e-9) + 0.0


def _marks(traces: list[dict[str, Any]], x: Scale, y: Scale) -> Iterator[str]:
    previous = np.empty((0, 2))
    bars = [id(trace) for trace in traces if trace["type"] == "bar"]
    for trace in traces:
        yield f'<g opacity="{trace.get("opacity", 1)}">'
        if trace["type"] == "heatmap":
            yield from _cells(trace, x(trace["x"]), y(trace["y"]))
        elif trace["type"] == "bar":
            yield from _bars(trace, x, y, bars.index(id(trace)), len(bars))
        else:
            points = np.stack([x(trace["x"]), y(trace["y"])], axis=-1)
            yield from _scatter(trace, points, previous)
            previous = points
        yield "</g>"


def _scatter(trace: dict[str, Any], points: Floats, previous: Floats) -> Iterator[str]:
    mode, paint = trace.get("mode", "lines"), _colour(trace)
    if trace.get("fill"):
        area = np.concatenate([points, previous[::-1]]) if trace["fill"] == "tonexty" else points
        yield f'<path d="{_path(area)}" fill="{_paint(trace["fillcolor"])}"/>'
    stroke = trace.get("line", {})
    if "lines" in mode and stroke.get("width", 1):
        dashes = DASHES.get(stroke.get("dash", "solid"), "9 3 2 3")
        look = f'stroke-width="{stroke.get("width", 1)}" stroke-dasharray="{dashes}"'
        yield f'<path d="{_path(points)}" fill="none" stroke="{paint}" {look}/>'
    colours = np.resize(trace.get("marker", {}).get("color", "@ink"), len(points))
    for i in np.flatnonzero(np.isfinite(points).all(axis=1) & mode.startswith("markers")):
        left, top = points[i]
        yield f'<circle cx="{left:.0f}" cy="{top:.0f}" r="4" fill="{_paint(colours[i])}"/>'


def _bars(trace: dict[str, Any], x: Scale, y: Scale, index: int, count: int) -> Iterator[str]:
    if trace.get("orientation") == "h":
        return
    xs = x(trace["x"])
    base = np.broadcast_to(trace.get("base", 0.0), len(xs))
    ends = np.nan_to_num(np.sort([y(base), y(base + trace["y"])], axis=0), nan=BOTTOM)
    width = 0.8 * _spacing(xs, RIGHT - LEFT) / count
    if "width" in trace:  # such bars stand where they are put
        width, index, count = np.ptp(x([0, np.max(trace["width"])])), 0, 1
    for left, top, bottom in zip(xs + width * (index - count / 2), *ends, strict=True):
        yield _rectangle(left, top, width, bottom - top, _colour(trace))


def _cells(trace: dict[str, Any], xs: Floats, ys: Floats) -> Iterator[str]:
    skip_x, skip_y = 1 + len(xs) // 25, 1 + len(ys) // 25
    xs, ys, z = xs[::skip_x], ys[::skip_y], np.ma.filled(trace["z"], 0)[::skip_y, ::skip_x]
    width, height = _spacing(xs, RIGHT - LEFT), _spacing(ys, BOTTOM - TOP)
    floor = max(trace["zmin"], 0)
    lefts, tops = (xs - width / 2).tolist(), (ys - height / 2).tolist()
    for (row, column), value in np.ndenumerate((z - floor) / (trace["zmax"] - floor)):
        paint = _paint(f"@{'blue' if value > 0 else 'orange'}/{min(abs(value), 1):.2f}")
        yield _rectangle(lefts[column], tops[row], width, height, paint)
        if "text" in trace and np.size(trace["z"]) < 25:
            middle = lefts[column] + width / 2, tops[row] + height / 2 + 4
            yield _text(*middle, trace["text"][row][column], 'text-anchor="middle"')


def _words(traces: list[dict[str, Any]], says: str) -> Iterator[str]:
    """The legend, and then the sentence."""
    left, top = 8.0, BOTTOM + 48
    listed = [t for t in traces if t.get("showlegend", t["type"] != "heatmap") and t.get("name")]
    named = {trace["name"]: trace for trace in reversed(listed)}
    for name, trace in reversed(named.items()):
        length = 24 + LETTER * len(plain(name))
        left, top = (left, top) if left + length < WIDTH else (8, top + 15)
        yield _text(left, top, f"■ {name}", f'fill="{_colour(trace)}"')
        left += length
    for i, line in enumerate(textwrap.wrap(plain(says), 66)):
        yield _text(8, top + 20 + 15 * i, line)


def _path(points: Floats) -> str:
    """Points within two pixels of the last are left out. A gap lifts the pen."""
    steps, last = [], None
    for here in np.clip(points, -9999, 9999).tolist():
        if math.isnan(sum(here)):
            last = None
        elif last is None or math.dist(here, last) > 2:
            steps.append(f"{'L' if last else 'M'}{here[0]:.1f} {here[1]:.1f}")
            last = here
    return "".join(steps)


def _spacing(places: Floats, whole: float) -> float:
    return float(np.abs(np.diff(places)).min(initial=whole))


def _rectangle(left: float, top: float, width: float, height: float, paint: str) -> str:
    return f'<path d="M{left:.1f} {top:.1f}h{width:.1f}v{height:.1f}H{left:.1f}" fill="{paint}"/>'


def _colour(trace: dict[str, Any]) -> str:
    return _paint(np.ravel(trace.get("line", trace.get("marker", trace)).get("color", "@ink"))[0])


def _paint(colour: Any) -> str:
    hue, _, opacity = str(colour).removeprefix("@").partition("/")
    return HUES.get(hue, HUES["grey"])[0] + (
        f"{round(255 * float(opacity)):02x}" if opacity else ""
    )


def _text(left: float, top: float, text: str, look: str = "") -> str:
    return f'<text x="{left:.0f}" y="{top:.0f}" {look}>{html.escape(plain(text))}</text>'
