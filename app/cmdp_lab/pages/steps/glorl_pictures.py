"""What a GL-ORL episode looks like: the world, and beside it the plan, a set or the regret."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cmdp_core.contextual.env import ContextualMDP
from cmdp_core.numerics.arrays import Floats
from cmdp_core.studies.glorl_episode import Episode
from cmdp_core.viz import draw, shapes
from cmdp_core.viz.palette import color, series
from cmdp_core.viz.panel import Axis, Panel
from cmdp_core.viz.pictures.words import difference
from cmdp_core.viz.tracks import each, join
from cmdp_lab.pages.shared.state_graph import graph_panel
from cmdp_lab.pages.steps.glorl_story import Moment, Stage, watched_row
from cmdp_lab.pages.steps.numbers import number

ROW = 1.35
"""A state's row in the table of Q̃ is this many times the horizon high."""


def world(env: ContextualMDP, e: Episode, moments: Sequence[Moment]) -> Panel:
    """While it plans, the edges are the learner's estimates. At other times they are the truth."""
    truth, states = env.transitions(e.context), np.arange(env.n_states)
    laws = np.zeros((len(moments), env.n_states, env.n_states))
    actions, says = np.full(laws.shape[:2], -1), []
    for f, (stage, h, *_) in enumerate(moments):
        state, action = e.states[h], e.actions[h]
        if stage in (Stage.CONTEXT, Stage.REGRET):
            actions[f] = env.optimal_policy(e.context)[0] if stage == Stage.CONTEXT else e.policy[0]
            laws[f] = truth[states, actions[f]]
            whose = "the best" if stage == Stage.CONTEXT else "the learner's"
            says.append(f"<b>True</b> chances under {whose} actions for step 1.")
        else:
            whose, law = ("Estimated", e.laws) if stage < Stage.CHOOSE else ("True", truth)
            actions[f, state], laws[f, state] = action, law[state, action]
            says.append(f"<b>{whose}</b> chances of {env.action_names[action]}.")
    step = [
        -1 if stage > Stage.MOVE else h + (stage == Stage.MOVE) if stage >= Stage.CHOOSE else 0
        for stage, h, *_ in moments
    ]
    about = "Drifting pays a little in the first state. A stroke pays 1 in the last."
    return graph_panel(
        env, laws, actions, title="The river", agent=e.states[step], about=about, says=says
    )


def q_table(env: ContextualMDP, e: Episode, moments: Sequence[Moment]) -> Panel:
    """A bar for each step, state and action, which appears when the plan has reached it."""
    horizon, n_actions = env.horizon, env.n_actions
    h, state, action = np.indices(e.q.shape)
    width = 0.8 / n_actions
    x: Floats = h + 1 + width * (action - (n_actions - 1) / 2)
    floor: Floats = np.multiply(ROW * horizon, state)

    def done(stage: Stage) -> Any:
        """(F, H, S, A): whether the plan has passed this stage of each bar's step."""
        passed = np.zeros((len(moments), *e.q.shape), bool)
        for f, moment in enumerate(moments):
            passed[f:, moment.h] |= moment.stage == stage
        return passed

    estimate = e.estimate * done(Stage.ESTIMATE)
    bonus = (e.q - e.estimate) * done(Stage.BONUS)
    traces: list[Any] = [_spotlight(e, moments)]
    for a, name in enumerate(env.action_names):
        place, base = x[..., a].ravel(), floor[..., a].ravel()
        low, high = (part[..., a].reshape(len(moments), -1) for part in (estimate, bonus))
        pale = {"color": color(series(a), 0.3), "line": {"width": 0}}
        look = {"width": width, "hoverinfo": "skip"}
        traces += draw.bars(place, each(low), series(a), name, base=base, **look)
        traces += draw.bars(
            place, each(high), series(a), base=each(base + low), marker=pale, **look
        )
    optimal = env.optimal_q(e.context)
    ticks = join(np.stack([x - width / 2, x + width / 2], -1).reshape(-1, 2))
    levels = join(np.stack([floor + optimal] * 2, -1).reshape(-1, 2))
    traces += draw.line(ticks, levels, "truth", "Q*", dash="solid", width=2, hoverinfo="skip")
    chosen = action == e.policy[..., None]
    tops = np.ma.array([floor + e.q + 0.13 * horizon] * len(moments), mask=~done(Stage.BEST))
    traces += draw.markers(
        x[chosen],
        each(tops[:, chosen]),
        "text",
        "chosen",
        symbol="triangle-down",
        size=8,
        hoverinfo="skip",
    )
    labels: dict[float, str] = {}
    for s, name in enumerate(env.state_names):
        bottom = ROW * horizon * s
        labels |= {
            bottom: "0",
            bottom + horizon / 2: f"<b>{name}</b>",
            bottom + horizon: str(horizon),
        }
    numbers = {
        "series": "plan",
        "step": h + 1,
        "state": np.array(env.state_names)[state],
        "action": np.array(env.action_names)[action],
        "estimate": e.estimate,
        "bonus before clipping": e.unclipped_q - e.estimate,
        "Q̃": e.q,
        "Q*": optimal,
    }
    return Panel(
        "The plan: Q̃",
        traces,
        x=Axis(
            "step", range=(0.5, horizon + 0.5), ticks={h: str(h) for h in range(1, horizon + 1)}
        ),
        y=Axis(range=(-0.1 * horizon, ROW * horizon * env.n_states - 0.1 * horizon), ticks=labels),
        about="The total reward that it hopes for, from each step, state and action on.",
        says="Solid is the <b>estimate</b>, and pale the <b>bonus</b> that clipping leaves.",
        layout={"barmode": "overlay"},
        numbers=numbers,
        shown=[moment.stage < Stage.UPDATE for moment in moments],
        width=1.2,
    )


def _spotlight(e: Episode, moments: Sequence[Moment]) -> list[draw.Trace]:
    """A box around the bars that the sentence is about."""
    horizon, n_states, _ = e.q.shape
    x, y = np.zeros((2, len(moments), 5))
    for f, (stage, h, *_) in enumerate(moments):
        first, count = (0, n_states) if stage == Stage.BEST else (e.states[h], 1)
        x[f] = h + 1 + 0.47 * np.array([-1, 1, 1, -1, -1])
        y[f] = horizon * (ROW * (first + count * np.array([0, 0, 1, 1, 0])) - 0.1)
    lit = each([moment.stage >= Stage.ESTIMATE for moment in moments])
    return draw.line(
        each(x), each(y), "bonus", dash="solid", width=1, fill=0.15, visible=lit, hoverinfo="skip"
    )


def visited_set(env: ContextualMDP, e: Episode, moments: Sequence[Moment], role: str) -> Panel:
    """The set of the pair that is being updated, before and after, on its first two weights."""
    h = np.array([moment.h if moment.stage == Stage.UPDATE else 0 for moment in moments])
    state, action, row = e.states[h], e.actions[h], np.array([watched_row(e, step) for step in h])
    center = np.array([e.center[n, state, action, row, :2] for n in (h, h + 1)])
    shape = np.array([e.shape[n, state, action, row, :2, :2] for n in (h, h + 1)])
    truth, flat = env.weights[state, action, row, :2], env.dim == 1
    traces: list[Any] = []
    for i, (look, name) in enumerate([("guide", "before"), (role, "after")]):
        traces += draw.ellipse(
            each(center[i]), each(shape[i]), look, name, level=1 - i, fill=0.12 * i
        )
        height = [1 - i] if flat else each(center[i, :, 1:])
        traces += draw.markers(each(center[i, :, :1]), height, look, size=8, symbol="circle")
    traces += draw.markers(
        each(truth[:, :1]), [0] if flat else each(truth[:, 1:]), "truth", "truth"
    )
    points = np.concatenate([*shapes.boundary(center, shape), truth[:, None]], axis=1)
    low, high = points.min(axis=1), points.max(axis=1)
    ranges = np.stack([low, high], -1) + 0.06 * (high - low)[..., None] * [-1, 1]
    axes = [
        Axis(f"weight for {env.context_names[j]}", range=each(ranges[:, j]))
        for j in range(truth.shape[1])
    ]
    names, actions = np.array(env.state_names), np.array(env.action_names)
    what = "chance of {}" if env.link.on_simplex else f"log-odds of {{}} against {names[-1]}"
    updating = np.array([moment.stage == Stage.UPDATE for moment in moments])
    numbers = {"series": [["before"], ["after"]], "frame": np.flatnonzero(updating)}
    for j in range(truth.shape[1]):
        numbers[f"centre w{j + 1}"] = center[:, updating, j]
        numbers |= {f"shape w{k + 1} w{j + 1}": shape[:, updating, k, j] for k in range(j + 1)}
    return Panel(
        "The confidence set",
        traces,
        x=axes[0],
        y=Axis(hidden=True, range=(-1.5, 2.5)) if flat else axes[1],
        equal=not flat,
        about="The weights that its data still allow. The dot is its estimate.",
        says=[
            f"The {what.format(names[r])}, after {actions[a]} in {names[s]}."
            for s, a, r in zip(state, action, row, strict=True)
        ],
        numbers=numbers,
        shown=updating.tolist(),
        width=1.2,
    )


def values(e: Episode, moments: Sequence[Moment]) -> Panel:
    """What the plan hoped for, what was possible, and what the policy is worth."""
    hoped, worth = e.q[0, e.states[0], e.actions[0]], e.optimal_value - e.regret[-1]
    names = ["hoped for<br>Ṽ", "best<br>V*", "its policy<br>V<sup>π</sup>"]
    heights = [hoped, e.optimal_value, worth]
    look: dict[str, Any] = {"width": 0.6, "showlegend": False}
    traces = [
        draw.bars([0, 1, 2], heights, "estimate", "value", **look),
        draw.bars([2], [e.regret[-1]], "miss", "regret", base=[worth], width=0.6),
        draw.labels(
            [0, 1, 2],
            [hoped, *[e.optimal_value] * 2],
            [
                *map(number, heights[:2]),
                f"{number(worth)}<br>+ {number(difference(e.optimal_value, worth))}",
            ],
            textposition="top center",
        ),
    ]
    return Panel(
        "The episode's regret",
        traces,
        x=Axis(ticks=dict(enumerate(names))),
        y=Axis("expected total reward", range=(0, max(1.12 * hoped, 1.25 * e.optimal_value))),
        about="Computed from the true model, which the learner never sees.",
        says=f"By chance it collected {e.rewards.sum():.0f}, but regret counts the average.",
        layout={"barmode": "overlay"},
        shown=[moment.stage == Stage.REGRET for moment in moments],
        width=1.2,
    )
