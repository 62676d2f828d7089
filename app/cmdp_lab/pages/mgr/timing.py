"""The measured cost of MGR's naive and fast forms."""

from typing import Any

import numpy as np

from cmdp_core.studies.timings import mgr_costs
from cmdp_core.viz import draw
from cmdp_core.viz.panel import Axis, Panel
from cmdp_core.viz.pictures.words import rounded
from cmdp_core.viz.scene import Scene, clock

DIMS = np.array([2, 4, 8, 16, 32, 64, 128])
N_PATHS = 1000


def cost_scene(seed: int) -> Scene:
    costs = mgr_costs(DIMS.tolist(), n_paths=N_PATHS, seed=seed)
    naive, fast = 1e6 * costs.naive, 1e6 * costs.fast
    x = Axis("dimension d", log=True, ticks={int(dim): str(dim) for dim in DIMS})
    last = DIMS[-4:] / DIMS[-1]
    slope: dict[str, Any] = {"width": 1.5, "meta": {"ornament": True}}
    digits = np.floor(-np.log10(np.maximum(costs.difference, 1e-16)))
    times = Panel(
        "The time of one estimate",
        [
            draw.line(DIMS[-4:], naive[-1] * last**2, "guide", "slopes of d² and d", **slope),
            draw.line(DIMS[-4:], fast[-1] * last, "guide", **slope),
            draw.line(DIMS, naive, "bonus", "naive: the whole matrix", until=DIMS),
            draw.line(DIMS, fast, "estimate", "fast: the matrix times φ", until=DIMS),
        ],
        x=x,
        y=Axis("microseconds", log=True),
        about=f"M = {N_PATHS:,} random unit features. These are real timings, with the input "
        "checks included, and they vary between computers and runs.",
        says=[
            f"At d = {dim} the naive form takes {rounded(slow)} µs and the fast one "
            f"<b>{rounded(quick)} µs</b>."
            for dim, slow, quick in zip(DIMS, naive, fast, strict=True)
        ],
    )
    ratio = Panel(
        "The ratio of the times",
        draw.line(DIMS, naive / fast, "estimate", "naive time ÷ fast time", until=DIMS),
        x=x,
        y=Axis("times as fast", log=True),
        about="The learner needs only the estimate times one vector φ, so it never forms a matrix.",
        says=[
            f"The naive form takes <b>{rounded(gain)} times</b> as long. The answers agree to "
            f"{agreed:.0f} digits."
            for gain, agreed in zip(naive / fast, digits, strict=True)
        ],
    )
    return Scene([times, ratio], clock("d =", DIMS), frames_per_second=2)
