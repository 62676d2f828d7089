"""A proof ladder, climbed one rung a frame."""

from typing import TYPE_CHECKING, Any

import numpy as np

from cmdp_core.numerics.arrays import Bools, Floats
from cmdp_core.studies.proofs.ladder import Holds, Ladder, Rung, crossings
from cmdp_core.viz import draw
from cmdp_core.viz.palette import color
from cmdp_core.viz.panel import Axis, Panel
from cmdp_core.viz.pictures.words import counted, literal, rounded
from cmdp_core.viz.scene import Scene
from cmdp_core.viz.tracks import each

if TYPE_CHECKING:
    import pandas as pd

_WHEN = {
    Holds.ALWAYS: "<b>always</b>",
    Holds.COVERED: "<b>if covered</b>, that is, while every confidence set holds the truth",
    Holds.OPTIMISTIC: "<b>if optimistic</b>, that is, while Q̃ ≥ Q*",
    Holds.MEAN: "<b>in the mean</b> over runs, and not on each",
}


def ladder_plot(table: "pd.DataFrame", *, log: bool = True) -> Scene:
    """The table of ``proof_ladder``, on log axes or linear ones. It shows in a notebook."""
    ladder = getattr(table, "attrs", {}).get("ladder")
    if ladder is None or list(table) != [rung.name for rung in ladder.rungs] or not len(table):
        raise ValueError("table must come from proof_ladder, with all its columns.")
    values, crossed = table.to_numpy(), crossings(table)
    notices = ["A log axis leaves out values of 0 or less."] * bool(log and (values <= 0).any())
    return Scene(
        [_curves(ladder, table, crossed, log), _rungs(ladder, table, crossed, log)],
        [f"Rung {i}: {rung.name}" for i, rung in enumerate(ladder.rungs)],
        says=[
            f"<b>Rung {i}.</b> {rung.words} {_factor(values[-1], i)}"
            for i, rung in enumerate(ladder.rungs)
        ],
        narrated=True,
        notices=[*ladder.notices, *notices],
        frames_per_second=0.2,
    )


def _colors(rung: int, n_rungs: int) -> list[str]:
    """In each frame: the regret keeps its colour, and the newest rung is lit."""
    if rung == 0:
        return [color("estimate")] * n_rungs
    return [color("bonus" if frame == rung else "guide") for frame in range(n_rungs)]


def _curves(ladder: Ladder, table: "pd.DataFrame", crossed: Bools, log: bool) -> Panel:
    n_rungs = len(ladder.rungs)
    kept = draw.thin(len(table), log=log, points=200, keep=crossed.argmax(axis=0))
    x, values = table.index.to_numpy()[kept], table.to_numpy()[kept]
    shown = np.ma.array(values, mask=log & (values <= 0))
    traces: list[Any] = []
    about = f"{literal(ladder.title, 90)}."
    if ladder.trivial:
        name = f"trivial bound {ladder.trivial}"
        traces += draw.line(x, ladder.horizon * x, "truth", name, width=2)
        about += " No episode can lose more than H, the trivial bound."
    traces += [draw.key("estimate", "exact regret"), draw.key("bonus", "this rung", dash="solid")]
    traces += draw.key("guide", "lower rungs", dash="solid")
    for i, rung in enumerate(ladder.rungs):
        frames = np.arange(n_rungs)
        look: dict[str, Any] = {"visible": each(frames >= i), "meta": {"series": rung.name}}
        width = each(np.where((frames == i) | (i == 0), 3.5, 1.5))
        (curve,) = draw.line(x, shown[:, i], "guide", width=width, dash="solid", **look)
        curve["line"]["color"] = each(_colors(i, n_rungs))
        traces.append(curve)
    first = [np.flatnonzero(column)[:1] for column in crossed[kept].T & ~shown.mask.T]
    if any(map(len, first)):
        places = each(x[rows] for rows in first), each(values[r, i] for i, r in enumerate(first))
        traces += draw.markers(*places, "miss", "first below the rung before", size=15)
    return Panel(
        "Each rung along the run",
        traces,
        about=about,
        x=Axis("episodes", log=log),
        y=Axis("total so far", log=log),
        says=[
            f"Regret = {rung.formula}" if i == 0 else f"Rung {i - 1} ≤ <b>{rung.formula}</b>"
            for i, rung in enumerate(ladder.rungs)
        ],
        width=1.25,
    )


def _rungs(ladder: Ladder, table: "pd.DataFrame", crossed: Bools, log: bool) -> Panel:
    """A dot for each rung's last value, joined like a staircase."""
    last, n_rungs, episodes = table.to_numpy()[-1], len(ladder.rungs), int(table.index[-1])
    rungs, trivial = np.arange(n_rungs), ladder.horizon * episodes
    x = np.ma.array([last] * n_rungs, mask=np.less.outer(rungs, rungs) | (log & (last <= 0)))
    colors = each(
        list(row) for row in zip(*(_colors(i, n_rungs) for i in range(n_rungs)), strict=True)
    )
    drawn = np.append(last[last > 0] if log else last, trivial)
    edge = drawn.max() * (1.6 if log else 1.05)
    texts = each([f" {_short(last[i])}" * bool(i <= frame) for i in rungs] for frame in rungs)
    limit = draw.line([trivial] * 2, [-0.5, n_rungs - 0.5], "truth", ladder.trivial, width=2)
    traces = [
        limit if ladder.trivial else [],
        draw.line(each(x), rungs, "guide", width=1.5, dash="solid", meta={"ornament": True}),
        draw.markers(each(x), rungs, "estimate", colors=colors, meta={"series": "last value"}),
        draw.labels(np.full(n_rungs, edge), rungs, texts, textposition="middle right"),
    ]
    reasons = [
        f"Tool: {rung.tool}. It holds {_when(rung)}. {_outcome(ladder, rung, table, column)}"
        for rung, column in zip(ladder.rungs, crossed.T, strict=True)
    ]
    return Panel(
        f"The ladder after {counted(episodes, 'episode')}",
        traces,
        about="A long step to the right is where the proof gives much away.",
        x=Axis("total", log=log, range=(None, 1.001 * edge)),  # or rounding can hide the values
        y=Axis(
            range=(-0.5, n_rungs - 0.5),
            ticks={i: f"{rung.name}  {i}" for i, rung in enumerate(ladder.rungs)},
        ),
        says=["It is computed exactly, from the true model.", *reasons[1:]],
        layout={"margin": {"l": 0, "r": 100, "t": 4, "b": 56}},  # room for the values
    )


def _short(value: float) -> str:
    power = int(np.log10(max(value, 1)))
    return rounded(value) if power < 7 else f"{value / 10**power:.2f}×10<sup>{power}</sup>"


def _when(rung: Rung) -> str:
    if rung.holds == Holds.CHANCE:
        return f"with a <b>chance of at least {np.floor(1000 * (rung.chance or 0)) / 1000:g}</b>"
    return _WHEN[rung.holds]


def _outcome(ladder: Ladder, rung: Rung, table: "pd.DataFrame", crossed: Bools) -> str:
    lost = ladder.lost_at and rung.holds in (Holds.COVERED, Holds.OPTIMISTIC)
    condition = f"Here that condition failed in episode {ladder.lost_at:,}" if lost else ""
    if crossed.any():
        fell = f"the rung first <b>fell below</b> the last in episode {table.index[crossed][0]:,}."
        return f"{condition}, and {fell}" if lost else f"Here {fell}"
    return f"{condition}, but the rung held." if lost else "Here it held throughout."


def _factor(last: Floats, i: int) -> str:
    """What rung i gives away, at the end of the run."""
    if i == 0:
        return f"Here it is <b>{rounded(last[0])}</b>."
    if min(last[i], last[i - 1]) <= 0:
        return f"It moves the total from {rounded(last[i - 1])} to <b>{rounded(last[i])}</b>."
    return f"This rung ends at <b>{rounded(last[i] / last[i - 1])} times</b> rung {i - 1}."
