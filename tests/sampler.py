"""A quick topic with every kind of setting and of drawing, for testing what shows topics."""

import numpy as np

from cmdp_core.viz import draw, shapes
from cmdp_core.viz.palette import series
from cmdp_core.viz.panel import Axis, Panel, Table
from cmdp_core.viz.scene import Scene, clock
from cmdp_core.viz.settings import DIM, EPISODES, SEED, Choice, Number, Several, Switch
from cmdp_core.viz.topic import Cost, Preset, Topic
from cmdp_core.viz.tracks import each

FRAMES = 40


def set_panel(dim, marks):
    truth = np.full(dim, 0.5)
    shape = (np.eye(dim) + 0.6) / marks[:, None, None]
    view = shapes.zoom(truth, shapes.boundary(truth, shape))
    axes = [Axis(f"w<sub>{i + 1}</sub>", range=view.ranges[i]) for i in range(dim)]
    point = dict(zip("xyz", truth if dim > 1 else [0.5, 0], strict=False))
    return Panel(
        "A set",
        [
            draw.ellipse(truth, each(shape), "tight", "the set"),
            draw.markers(**point, role="truth", name="the truth"),
        ],
        x=axes[0],
        y=axes[1] if dim > 1 else Axis(hidden=True),
        z=axes[2] if dim == 3 else None,
        equal=dim > 1,
        badge=view.labels,
        about="Follows the dimension.",
        says=[f"After {n:,} samples <img src=x> stays <b>text</b>." for n in marks],
    )


def curve_panel(s, marks):
    x = np.arange(1, s.episodes + 1)
    y = s.slope * np.sqrt(x) + np.random.default_rng(s.seed).random()
    traces = [draw.curve(y * (i + 1), r, r, log=True, until=marks) for i, r in enumerate(s.lines)]
    if s.band:
        kept = draw.thin(s.episodes, log=True, keep=marks - 1)
        traces += draw.band(x[kept], y[kept] / 2, y[kept] * 2, "tight", "band", until=marks)
    return Panel("Curves", traces, x=Axis("episodes", log=True), y=Axis("regret", log=True))


def scene(s):
    if s.view == "table":
        rows = [["Three dimensions", "holds"]]
        return Scene([Table("List", ["Name", "Verdict"], rows, opens=[{"view": "all", "dim": 3}])])
    marks = np.geomspace(1, s.episodes, FRAMES).round().astype(int)
    matrices = np.random.default_rng(s.seed).normal(size=(FRAMES, 3, 3))
    texts = each(np.char.mod("%.1f", matrices))
    mixed = [
        draw.bars([0, 1, 2], each(matrices[:, 0]), series(0), "bars"),
        draw.arrows([[0, 0], [1, 1]], each(matrices[:, :2, :2]), "bound", "arrows"),
        draw.labels([1], [2], ["a label"]),
    ]
    panels = [
        set_panel(s.dim, marks),
        curve_panel(s, marks),
        Panel("A matrix", draw.heatmap(each(matrices), "entries", text=texts), equal=True),
        Panel("Bars and arrows", mixed),
    ]
    return Scene(panels, clock("Episode", marks))


LINES = {"tight": "Tight", "paper": "Paper"}
SAMPLER = Topic(
    key="sampler",
    title="Does everything draw?",
    settings=[
        Choice("view", "View", "all", options={"all": "Pictures", "table": "Table"}, main=True),
        DIM.but(high=3, when={"view": ["all"]}),
        Number("slope", "Slope", 1.0, low=0.1, high=2, step=0.1),
        Several("lines", "Lines", ("tight",), options=LINES, main=True),
        Switch("band", "Band", True, main=True),
        EPISODES,
        SEED,
    ],
    presets=[
        Preset("plain", "Plain", "The defaults."),
        Preset("steep", "Steep", "It rises.", {"slope": 2}, failure=True, question="Will it rise?"),
    ],
    scene=scene,
    cost=lambda s: Cost(s.episodes / 20_000, "the episodes"),
    mathematics="$x^2$",
)
