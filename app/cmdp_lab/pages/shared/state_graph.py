"""An MDP under a policy: a graph of its states, and arrows from step to step."""

from typing import Any

import numpy as np

from cmdp_core.contextual.env import ContextualMDP
from cmdp_core.numerics.arrays import Bools, Floats, Ints
from cmdp_core.viz import draw
from cmdp_core.viz.palette import color, series
from cmdp_core.viz.panel import Axis, Panel
from cmdp_core.viz.tracks import each

ARC_POINTS = 21
FAINTEST = 0.005
"""A move with a smaller chance would be labelled 0.00, and gets no edge."""


def graph_panel(env: ContextualMDP, laws: Floats, actions: Ints, **words: Any) -> Panel:
    """Edges as wide as ``laws`` (F, S, S), in the colours of the ``actions`` (F, S) behind them."""
    states, traces = np.arange(env.n_states), []
    hues = np.array([color(series(a)) for a in range(env.n_actions)])[actions]
    for start, end in np.ndindex(env.n_states, env.n_states):
        if laws[:, start, end].max() >= FAINTEST:
            traces += _edge(start, end, laws[:, start, end], hues[:, start], env.n_states)
    size, level = min(88, 390 // env.n_states), np.zeros(env.n_states)
    nodes = draw.markers(states, level, "text", size=size, hoverinfo="skip", cliponaxis=False)
    nodes[0]["marker"] |= {
        "color": "@paper",
        "opacity": 1,
        "line": {"color": each(hues), "width": 3},
    }
    taken = np.array([f"<b>{name}</b>" for name in env.action_names])[actions]
    traces += nodes + draw.labels(states, level, env.state_names, textposition="top center")
    traces += draw.labels(states, level, each(taken), textposition="bottom center")
    for a, name in enumerate(env.action_names):
        traces += draw.key(series(a), name)
    height = _arc(0, env.n_states - 1)[1].max() * 1.12 + 0.1
    x = Axis(hidden=True, range=(-0.45, env.n_states - 0.55))
    y = Axis(hidden=True, range=(-height, max(height, 0.85)))
    return Panel("The MDP at this context", traces, x=x, y=y, **words)


def _arc(start: int, end: int) -> tuple[Floats, Floats]:
    """Moves to the right pass above the states, and moves to the left below. Staying is a loop."""
    turn = np.linspace(0, np.pi, ARC_POINTS)
    if start == end:
        return start - 0.15 * np.sin(2 * turn), 0.62 * np.sin(turn) ** 2
    distance = abs(end - start)
    height = 0.3 if distance == 1 else 0.45 + 0.25 * distance
    across = np.linspace(0, 1, ARC_POINTS) if distance == 1 else (1 - np.cos(turn)) / 2
    return start + (end - start) * across, np.sign(end - start) * height * np.sin(turn)


def _edge(start: int, end: int, chance: Floats, hue: Any, n_states: int) -> list[draw.Trace]:
    (x, y), top = _arc(start, end), ARC_POINTS // 2
    look: dict[str, Any] = {"visible": each(chance >= FAINTEST), "hoverinfo": "skip"}
    name = {"series": f"{start} to {end}"}
    (arc,) = draw.line(x, y, "text", width=each(12 * chance), meta=name, **look)
    arc["line"]["color"] = each(hue)
    pointing = "triangle-right" if end >= start else "triangle-left"
    labelled = chance >= (FAINTEST if n_states <= 3 else 0.1)
    head = draw.markers(
        x[top : top + 1],
        y[top : top + 1],
        "text",
        size=each(9 + 20 * chance),
        symbol=pointing,
        colors=each(hue),
        text=each([[f"{p:.2f}" * bool(shown)] for p, shown in zip(chance, labelled, strict=True)]),
        textposition="top center" if end >= start else "bottom center",
        meta={"ornament": True},
        **look,
    )
    return [arc, *head]


def policy_panel(
    env: ContextualMDP,
    actions: Ints,
    transitions: Floats,
    *,
    title: str,
    wrong: Bools | None = None,
    **words: Any,
) -> Panel:
    """``actions`` (F, H, S), each with an arrow toward its likeliest next state.

    ``transitions`` is (F or 1, S, A, S). The ``wrong`` entries are ringed.
    """
    frame, step, state = np.indices(actions.shape).reshape(3, len(actions), -1)
    actions = actions.reshape(len(actions), -1)
    likeliest = transitions.argmax(-1)[frame % len(transitions), state, actions]
    tails = np.stack([step + 1.0, state], axis=-1)
    heads = tails + 0.75 * np.stack([np.ones_like(step), likeliest - state], axis=-1)
    traces = []
    for a, name in enumerate(env.action_names):
        others = np.stack([actions != a] * 2, axis=-1)
        tail, head = (np.ma.array(ends, mask=others) for ends in (tails, heads))
        traces += draw.arrows(each(tail), each(head), series(a), width=2, meta={"ornament": True})
        traces += draw.markers(each(tail[..., 0]), each(tail[..., 1]), series(a), name, size=13)
    if wrong is not None:
        rings = each(np.ma.array(state, mask=~wrong.reshape(state.shape)))
        traces += draw.markers(
            step[0] + 1, rings, "miss", "not optimal", size=26, symbol="circle-open"
        )
        traces[-1]["marker"]["line"] = {"width": 2}
    x = Axis(
        "step", range=(0.6, env.horizon + 1), ticks={h: str(h) for h in range(1, env.horizon + 1)}
    )
    y = Axis(range=(-0.4, env.n_states - 0.6), ticks=dict(enumerate(env.state_names)))
    return Panel(title, traces, x=x, y=y, **words)
