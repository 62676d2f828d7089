"""A panel: one picture with its axes and its words."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from cmdp_core.viz.tracks import Each, compact, each, numbers, whole

Words = str | Sequence[str]
"""One text for all frames, or one a frame. It may hold <sub>, <sup>, <b> and <i>."""


@dataclass(frozen=True)
class Axis:
    """``range`` is (low, high) in the data's units, or ``each`` of them.

    Without it, or for an end that is None, the axis holds all that any frame draws.
    """

    title: str = ""
    _: KW_ONLY
    log: bool = False
    range: Any = (None, None)
    ticks: Mapping[float, str] | None = None
    hidden: bool = False

    def layout(self, drawn: Any) -> dict[str, Any]:
        """Plotly's description of the axis, given everything ``drawn`` along it."""
        axis: dict[str, Any] = {"title": {"text": self.title}, "visible": not self.hidden}
        if self.ticks is not None:
            axis |= {"tickvals": list(self.ticks), "ticktext": list(self.ticks.values())}
        if isinstance(self.range, Each):
            axis["range"] = each(self._scaled(self.range.values))
        elif len(numbers([drawn, self.range])):
            axis["range"] = self._fitted(numbers(drawn))
        else:
            return axis | {"type": "category"}
        return axis | {"type": "log" if self.log else "linear"}

    def _scaled(self, values: Any) -> Any:
        return np.log10(values) if self.log else values

    def _fitted(self, values: Any) -> list[float]:
        values = np.append(values[values > 0] if self.log else values, numbers(self.range))
        scaled = self._scaled(values) if len(values) else np.zeros(1)
        low, high = (
            float(found if given is None else self._scaled(given))
            for given, found in zip(self.range, (scaled.min(), scaled.max()), strict=True)
        )
        if math.isclose(low, high, abs_tol=1e-12 * self.log):  # rounding errors span no axis
            room = 1.0 if self.log else 0.5
            return [low - room * (self.range[0] is None), high + room]
        margin = 0.04 * (high - low)
        return [low - margin * (self.range[0] is None), high + margin * (self.range[1] is None)]


@dataclass(frozen=True, eq=False)
class Panel:
    """``traces`` is a list of what the functions of ``draw`` return, bottom layer first."""

    title: str
    traces: Sequence[Any]
    _: KW_ONLY
    about: str = ""  # what it runs on, and which controls affect it
    says: Words = ""  # what this frame shows, with its numbers
    x: Axis = field(default_factory=Axis)
    y: Axis = field(default_factory=Axis)
    z: Axis | None = None  # makes the panel 3-D
    equal: bool = False  # a unit is as long on every axis
    badge: Words = ""  # a word in the corner, such as the zoom
    width: float = 1.0  # its share of the row
    layout: Mapping[str, Any] = field(default_factory=dict)  # more for Plotly
    numbers: Mapping[str, Any] | None = None  # the CSV's columns, where points are only a drawing
    shown: Sequence[bool] | None = None  # in which frames, where panels take turns in one place
    leads_to: str = ""  # the key of a page that says more
    awaited: bool = False  # in a draft, it keeps the place of the panel with this title

    def flat_traces(self) -> list[dict[str, Any]]:
        return list(_flatten(self.traces))

    def content(self) -> dict[str, Any]:
        """All that the player needs, with tracks still in place."""
        traces = self.flat_traces()
        words = {"says": track_of(self.says), "badge": track_of(self.badge)}
        figure = {"data": traces, "layout": self._axes(traces) | dict(self.layout)}
        shown = True if self.shown is None else each(self.shown)
        place = {"width": self.width, "shown": shown, "leadsTo": self.leads_to}
        heading = {"title": self.title, "about": self.about, "awaited": self.awaited}
        return heading | place | words | figure

    def _axes(self, traces: list[dict[str, Any]]) -> dict[str, Any]:
        given = {"x": self.x, "y": self.y} | ({"z": self.z} if self.z else {})
        axes = {
            f"{name}axis": axis.layout([_extent(trace, name) for trace in traces])
            for name, axis in given.items()
        }
        if self.z:
            return {"scene": axes | _box(axes, self.equal)}
        if any(trace["type"] == "heatmap" for trace in traces):
            for axis in axes.values():
                axis |= dict.fromkeys(("showgrid", "showline", "zeroline"), False)
                axis["constrain"] = "domain"
            if axes["yaxis"]["type"] == "category":
                axes["yaxis"]["autorange"] = "reversed"
        if self.equal:
            axes["yaxis"]["scaleanchor"] = "x"
        return axes


@dataclass(frozen=True, eq=False)
class Table:
    """A panel of text. Choosing row i applies the settings ``opens[i]``, if they are given."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    _: KW_ONLY
    about: str = ""
    says: Words = ""
    opens: Sequence[Mapping[str, Any]] = ()
    invitation: str = ""  # added to ``about`` where rows can be chosen: not in a recording
    width: float = 1.0
    column_shares: Sequence[float] = ()  # of the width, for columns that stay put as cells fill in

    def content(self) -> dict[str, Any]:
        table: dict[str, Any] = {"columns": self.columns, "rows": self.rows, "opens": self.opens}
        table["shares"] = self.column_shares
        words = {"title": self.title, "about": self.about, "says": track_of(self.says)}
        return words | {"invitation": self.invitation, "width": self.width, "table": table}


def plain(text: object) -> str:
    """Text with no markup: w<sub>1</sub> is w_1, and Σ<sup>−1</sup> is Σ^−1."""
    marked = str(text).replace("<sub>", "_").replace("<sup>", "^").replace("<br>", " ")
    return re.sub("</?(sub|sup|b|i)>|\N{WORD JOINER}", "", marked)


def track_of(words: Words) -> str | Each:
    return words if isinstance(words, str | Each) else Each(list(words))


def _flatten(traces: Any) -> Iterator[dict[str, Any]]:
    for item in traces:
        yield from [item] if isinstance(item, dict) else _flatten(item)


def _extent(trace: dict[str, Any], name: str) -> Any:
    """What ``trace`` covers along an axis. Bars and cells reach past their coordinates."""
    values = whole(trace.get(name))
    if trace["type"] not in ("bar", "heatmap") or not len(numbers(values)):
        return values
    if trace["type"] == "bar" and name == ("x" if trace.get("orientation") == "h" else "y"):
        base = whole(compact(trace.get("base", 0.0)))
        return [base, base + values]
    centers = np.unique(numbers(values))
    half = np.diff(centers).min() / 2 if len(centers) > 1 else 0.5
    return [centers - half, centers + half]


def _box(axes: dict[str, Any], equal: bool) -> dict[str, Any]:
    """The proportions of a 3-D panel: a cube, or those of its first frame's ranges."""
    if not equal:
        return {"aspectmode": "cube"}
    spans = np.array([np.ptp(np.atleast_2d(whole(axis["range"]))[0]) for axis in axes.values()])
    ratios = (spans / spans.max()).tolist()
    return {"aspectmode": "manual", "aspectratio": dict(zip("xyz", ratios, strict=True))}
