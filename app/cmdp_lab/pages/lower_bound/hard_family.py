"""The hard family: one member drawn, and regret accumulating over its floor."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cmdp_core.contextual.env import ContextualMDP
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.viz import draw
from cmdp_core.viz.panel import Axis, Panel
from cmdp_core.viz.pictures.regret import Curve, regret_panel
from cmdp_core.viz.pictures.words import role_of, rounded
from cmdp_core.viz.tracks import join, upto
from cmdp_lab.pages.shared.race import curves_of, ranking, short_names

BOUND = "Lower bound, proved here"
BAND = "95% interval for the mean"


def member_panel(env: ContextualMDP) -> Panel:
    """The choice states, and the actions of the first one in the first context."""
    n, n_actions = env.n_states - 2, env.n_actions
    to_good = np.array([env.transitions(x)[:n, :, n] for x in np.eye(env.dim)])
    hidden = to_good.argmax(-1)
    best, other = hidden[0, 0], (hidden[0, 0] + 1) % n_actions
    choices = np.column_stack([np.zeros(n), -_column(n, 0.45)])
    actions = np.column_stack([np.full(n_actions, 1.0), -_column(n_actions, 0.7)])
    good, bad = np.array([2.2, 0.55]), np.array([2.2, -0.55])
    others = np.delete(actions, best, axis=0)

    traces = _edges(choices[0], others, "uniform") + _edges(others, bad, "uniform")
    traces += _edges(others, good, "uniform", "other actions: good with chance ½")
    traces += _edges(choices[0], actions[[best]], "hit", width=4)
    traces += _edges(actions[[best]], bad, "hit")
    traces += _edges(actions[[best]], good, "hit", "hidden action: ½ + ε", width=4)
    traces += _nodes(choices, [f"s{s}" for s in range(n)], "text", 30)
    traces += _nodes(actions, [f"a{a}" for a in range(n_actions)], "uniform", 26, "square")
    traces += _nodes(actions[[best]], [f"<b>a{best}</b>"], "hit", 26, "square")
    traces += _nodes(np.array([good, bad]), ["good", "bad"], "text", 50)
    traces += draw.labels([2.2, 2.2], [1.02, -1.02], ["pays 1 a step", "pays 0"])
    secrets = [" ".join(f"a{a}" for a in row[:3]) + " …" * (env.dim > 3) for row in hidden.T]
    headed = np.append(choices[:, 1], choices[0, 1] + 0.26)
    traces += draw.labels([-0.75] * (n + 1), headed, [*secrets, "<i>hidden actions</i>"])
    return Panel(
        "One task of the hard family",
        traces,
        x=Axis(hidden=True, range=(-1.35, 2.7)),
        y=Axis(hidden=True, range=(-1.2, 1.28)),
        about="Each start state hides one best action for each context. You then stay in good or "
        f"bad, but 1 step in {env.horizon} jumps to a random state.",
        says=f"From s0 in the first context, jumps included, a{best} reaches good with chance "
        f"<b>{to_good[0, 0, best]:.3f}</b> and the others with <b>{to_good[0, 0, other]:.3f}</b>.",
        numbers={
            "series": [f"a{a}" for a in range(n_actions)],
            "context": np.array(env.context_names)[:, None, None],
            "state": [[f"s{s}"] for s in range(n)],
            "chance of the good state": to_good,
        },
    )


def floor_panel(
    learners: Sequence[Any],
    blocks: Floats,
    bound: Floats,
    episodes: Ints,
    marks: Ints,
    *,
    link: str,
    singles: Floats,
    log: bool,
    about: str,
) -> Panel:
    """``blocks`` is (learners, blocks, episodes), and ``singles`` the first learner's lone runs."""
    curves = [*curves_of(learners, link, blocks), Curve(bound, "bound", BOUND)]

    def sentence(i: int) -> str:
        start = f"The lower bound is <b>{rounded(bound[i])}</b>"
        if len(singles):
            below = np.sum(singles[:, i] < bound[i])
            start += f", with <b>{below}</b> of {len(singles)} single runs below it"
        return f"{start}. Averages: {ranking(short_names(learners), blocks[:, :, i].mean(1))}."

    says = ["No episode has been played yet.", *map(sentence, np.searchsorted(episodes, marks[1:]))]
    words: dict[str, Any] = {"title": "Regret and its lower bound", "about": about, "says": says}
    panel = regret_panel(curves, episodes, marks, log=log, band_name=BAND, width=1.6, **words)
    counts = np.searchsorted(episodes, marks, side="right")
    role, name = role_of(learners[0]), f"single runs, {short_names(learners)[0]}"
    x = upto(episodes, counts)
    look: dict[str, Any] = {"width": 1, "dash": "solid", "opacity": 0.45}
    faint = [
        draw.line(x, upto(run, counts), role, name, meta={"series": f"run {index}"}, **look)
        for index, run in enumerate(singles)
    ]
    return replace(panel, traces=[faint, panel.traces])


def _column(count: int, step: float) -> Floats:
    """Heights ``step`` apart, or closer if they would leave ±0.9."""
    return (np.arange(count) - (count - 1) / 2) * min(step, 1.8 / max(count - 1, 1))


def _edges(
    tails: Floats, heads: Floats, role: str, name: str = "", width: float = 1.5
) -> list[draw.Trace]:
    x, y = join(np.stack(np.broadcast_arrays(tails.reshape(-1, 2), heads)).transpose(2, 1, 0))
    return draw.line(
        x, y, role, name, width=width, dash="solid", hoverinfo="skip", meta={"ornament": True}
    )


def _nodes(
    places: Floats, names: list[str], role: str, size: int, symbol: str = "circle"
) -> list[draw.Trace]:
    look: dict[str, Any] = {
        "size": size,
        "symbol": symbol,
        "hoverinfo": "skip",
        "meta": {"ornament": True},
    }
    x, y = places.T
    rims = draw.markers(x, y, role, **look)
    look |= {"size": size - 4, "colors": "@paper"}
    faces = draw.markers(x, y, role, **look)
    return rims + faces + draw.labels(x, y, names)
