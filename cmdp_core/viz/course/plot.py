"""One-call pictures. Each returns a scene, which draws itself at the end of a notebook cell.

Series come as ``{name: values}``. A name that holds a word of the palette, such as "tight",
"truth" or "bound", takes that role's look, so a thing has the same colour as on the pages.
So do the names in ``actions``, which lists all of a model's actions in their order.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from cmdp_core.inputs import validation
from cmdp_core.studies.averages import mean_band
from cmdp_core.viz import draw
from cmdp_core.viz.palette import ROLES, Style, series
from cmdp_core.viz.panel import Axis, Panel
from cmdp_core.viz.pictures.regret import Curve, regret_panel
from cmdp_core.viz.pictures.words import counted, legend_of, literal, role_of
from cmdp_core.viz.scene import Scene

_SPARE = [  # the strongest hues first
    series(index)._replace(dash=dash)
    for index, dash in zip((7, 6, 5, 1, 2, 0, 3, 4), cycle(("solid", "dash", "dot", "dashdot")))
]


def lines(
    title: str,
    curves: Mapping[str, Any],
    *,
    x: Any = None,
    labels: tuple[str, str] = ("", ""),
    log: str = "",
    actions: Iterable[str] = (),
) -> Scene:
    """Curves over ``x``, by default 1, 2, …. One number is a level. ``log`` is "x", "y" or "xy"."""
    log = validation.choice("log", log, ("", "x", "y", "xy"))
    if x is None:
        x = np.arange(1, max(map(np.size, curves.values())) + 1)
    x = validation.array("x", x, ("n",))
    kept, traces = draw.thin(len(x), log="x" in log), []
    for (name, y), look in zip(curves.items(), _looks(curves, actions), strict=True):
        y = np.broadcast_to(validation.array(name, y, x.shape, ()), x.shape)
        traces += draw.line(x[kept], y[kept], look, literal(name))
    return _scene(title, traces, labels, log)


def bars(
    title: str,
    heights: Mapping[str, Any],
    *,
    x: Sequence[str],
    labels: tuple[str, str] = ("", ""),
    actions: Iterable[str] = (),
) -> Scene:
    """A group of bars for each name in ``x``."""
    groups = [literal(str(name)) for name in x]
    traces = [
        draw.bars(groups, validation.array(name, y, (len(x),)), look, literal(name))
        for (name, y), look in zip(heights.items(), _looks(heights, actions), strict=True)
    ]
    return _scene(title, traces, labels)


def grid(
    title: str,
    matrix: Any,
    *,
    rows: Iterable[Any] | None = None,
    columns: Iterable[Any] | None = None,
    labels: tuple[str, str] = ("", ""),
) -> Scene:
    """A matrix in colour, with its numbers written in."""
    matrix = validation.array("matrix", matrix, ("rows", "columns"))
    y, x = (None if side is None else [literal(str(n)) for n in side] for side in (rows, columns))
    text = [[f"{value:.2f}" for value in row] for row in matrix]
    return _scene(title, draw.heatmap(matrix, literal(title), x=x, y=y, text=text), labels)


def ellipses(
    title: str,
    sets: Mapping[str, tuple[Any, Any]],
    *,
    points: Mapping[str, Any] | None = None,
    labels: tuple[str, str] = ("", ""),
) -> Scene:
    """Each set is (center, shape), for (w − center)ᵀ shape⁻¹ (w − center) ≤ 1 in the plane."""
    points, traces = points or {}, []
    looks = iter(_looks([*sets, *points]))
    for name, (center, shape) in sets.items():
        center = validation.array(f"the center of {name}", center, (2,))
        shape = validation.array(f"the shape of {name}", shape, (2, 2))
        traces += draw.ellipse(center, shape, next(looks), literal(name), fill=0.08, dash="solid")
    for name, point in points.items():
        x, y = validation.array(name, point, (2,))
        traces += draw.markers([x], [y], next(looks), literal(name))
    return _scene(title, traces, labels, equal=True)


def regret(title: str, learners: Sequence[Any], regrets: Any, *, log: bool = False) -> Scene:
    """What ``cc.race`` returns, (learners, seeds, episodes), as means with 95% bands."""
    regrets = validation.array("regrets", regrets, (len(learners), "seeds", "episodes"))
    kept, curves = draw.thin(regrets.shape[2], log=log, points=150), []
    for learner, runs, look in zip(learners, regrets, _looks(map(role_of, learners)), strict=True):
        mean, low, high = mean_band(runs[:, kept])
        curves.append(Curve(mean, look, legend_of(learner), (low, high)))
    about = f"The mean of {counted(regrets.shape[1], 'run')}."
    panel = regret_panel(
        curves, kept + 1, kept[-1:] + 1, log=log, title=literal(title), about=about
    )
    return Scene([panel])


def beside(*scenes: Scene) -> Scene:
    """Several of these pictures in one row."""
    return Scene([panel for scene in scenes for panel in scene.panels])


def _scene(
    title: str, traces: list[Any], labels: tuple[str, str], log: str = "", equal: bool = False
) -> Scene:
    x, y = (Axis(literal(text), log=axis in log) for axis, text in zip("xy", labels, strict=True))
    return Scene([Panel(literal(title), traces, x=x, y=y, equal=equal)])


def _looks(names: Iterable[str], actions: Iterable[str] = ()) -> list[Style]:
    """An action's look; or the role that a name is the first to mention; or else a free hue."""
    of_action = {name: series(index) for index, name in enumerate(actions)}
    claimed: list[Style | None] = []
    for name in names:
        roles = [ROLES[word] for word in re.findall(r"[a-z0-9-]+", name.lower()) if word in ROLES]
        roles = [of_action[name]] if name in of_action else roles
        claimed.append(next((role for role in roles if role not in claimed), None))
    taken = {role.hue for role in claimed if role}
    free = [look for look in _SPARE if look.hue not in taken] or _SPARE
    spare = cycle(free)
    return [role or next(spare) for role in claimed]
