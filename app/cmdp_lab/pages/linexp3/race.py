"""LinExp3 beside the other learners, and against the size of the state space."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from cmdp_core.adversarial.baselines import EpsilonGreedy, FollowTheLeader
from cmdp_core.adversarial.env import LinearMDP
from cmdp_core.adversarial.linexp3 import LinExp3
from cmdp_core.adversarial.policies import LinearPolicy
from cmdp_core.adversarial.run import LinearRun
from cmdp_core.adversarial.simulator import MAX_TABLE_STATES
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.runs.learners import Greedy, Uniform, distinct, label_of
from cmdp_core.studies.averages import mean_band, race, seeds_from
from cmdp_core.studies.parallel import parallel_map
from cmdp_core.studies.timings import run_costs
from cmdp_core.viz import draw
from cmdp_core.viz.palette import color, series
from cmdp_core.viz.panel import Axis, Panel
from cmdp_core.viz.pictures.adversarial_run import describe, mark_switch, regret_title
from cmdp_core.viz.pictures.regret import Curve, episodes_to_draw, regret_panel
from cmdp_core.viz.pictures.words import legend_of, literal, rounded, styles_of
from cmdp_core.viz.scene import Scene, clock
from cmdp_core.viz.topic import Settings
from cmdp_core.viz.yours import yours
from cmdp_lab.pages.shared.kept import results_of

SEEDS = 5
BAND = f"95% band, {SEEDS} seeds"
RIVALS = {
    "epsilon-greedy": EpsilonGreedy(),
    "greedy": Greedy(),
    "leader": FollowTheLeader(),
    "uniform": Uniform(),
}
_NAMES = {
    "epsilon-greedy": "ε-greedy",
    "greedy": "greedy",
    "leader": "the leader",
    "uniform": "uniform play",
}
WITHOUT_LUCK = "leader", "uniform"
"""Every seed gives these the same regret, so one run will do."""


def race_scene(env: LinearMDP, learner: LinExp3, marks: Ints, s: Settings) -> Scene:
    """``marks`` are the episodes that frames show, from 1 to the last."""
    total, episodes = int(marks[-1]), episodes_to_draw(marks[-1], marks, log=False)
    rivals = s.learners
    learners = [learner, *(yours(key) or RIVALS[key] for key in rivals)]

    def measure(run: LinearRun) -> tuple[Floats, Floats]:
        return run.regret[episodes - 1], run.values.cumsum()[episodes - 1] / episodes

    def runs_of(one: Any) -> Floats:
        once_will_do = any(one is RIVALS[key] for key in WITHOUT_LUCK)
        seeds = [0] if once_will_do else seeds_from(s.seed, SEEDS)
        return race(env, [one], episodes=total, seeds=seeds, measure=measure)[0]

    results = results_of(learners, partial(parallel_map, runs_of, workers=1), s)
    legends = distinct(list(map(legend_of, learners)))
    labels = distinct([literal(label_of(each), 100) for each in learners])
    regrets, rewards = [], []
    for runs, look, legend, label in zip(
        results, styles_of(learners), legends, labels, strict=True
    ):
        band = mean_band(runs[:, 0])[1:] if len(runs) > 1 else None
        regrets.append(Curve(runs[:, 0].mean(0), look, legend, band))
        rewards.append(Curve(runs[:, 1].mean(0), look, label))
    names = ["<b>LinExp3</b>", *map(_NAMES.get, rivals, labels[1:])]
    losses = regret_panel(
        regrets,
        episodes,
        marks,
        log=False,
        band_name=BAND,
        title="Regret beside the other learners",
        y_title=regret_title(env),
        about=f"{describe(env)}. LinExp3 can simulate where actions lead."
        + " The leader knows that, and all past rewards." * ("leader" in rivals),
        says=[
            _ranking(names, [curve.values[i] for curve in regrets])
            for i in np.searchsorted(episodes, marks)
        ],
    )
    best = regrets[0].values / episodes + rewards[0].values  # its regret, plus what it earned
    panels = [losses, _rewards(env, rewards, best, episodes, marks)]
    return Scene([mark_switch(panel, env, total) for panel in panels], clock("Episode", marks))


def _ranking(names: Sequence[str], regrets: Sequence[float]) -> str:
    ranked = ", ".join(f"{names[i]} {rounded(regrets[i])}" for i in np.argsort(regrets))
    return f"Least regret first: {ranked}."


def reward_totals(env: LinearMDP, episodes: Ints) -> Floats:
    """The sum of the reward weights up to each of ``episodes``, of which the last ends the run."""
    total = int(episodes[-1])
    stretches = np.split(np.arange(total), episodes[:-1])
    return np.cumsum([env.reward_sequence(t, total).sum(axis=0) for t in stretches], axis=0)


def _myopic(env: LinearMDP, episodes: Ints) -> Floats:
    """The mean reward, up to each of ``episodes``, of taking what has paid most in each state."""
    sums = reward_totals(env, episodes)
    return np.array([env.evaluate(LinearPolicy(w), w).value for w in sums]) / episodes


def _rewards(
    env: LinearMDP, curves: Sequence[Curve], best: Floats, episodes: Ints, marks: Ints
) -> Panel:
    myopic = _myopic(env, episodes)
    return Panel(
        "Mean reward so far",
        [
            draw.line(episodes, best, "truth", "best fixed policy", until=marks, width=2),
            draw.line(episodes, myopic, "bonus", "myopic policy", until=marks, width=2),
            [draw.line(episodes, c.values, c.role, c.name, until=marks) for c in curves],
        ],
        x=Axis("episode"),
        y=Axis("reward an episode"),
        about="The shortfall from the best fixed policy, times the episodes, is the regret. The "
        "myopic policy is fixed too, and ignores where an action leads.",
        says=[
            f"So far LinExp3 has averaged <b>{curves[0].values[i]:.3f}</b>, the best fixed policy "
            f"{best[i]:.3f}, and the myopic one {myopic[i]:.3f}."
            for i in np.searchsorted(episodes, marks)
        ],
    )


def sizes_scene(envs: Sequence[LinearMDP], learner: LinExp3, marks: Ints, seed: int) -> Scene:
    """One instance at several sizes, the smallest first and a continuum last."""
    total, episodes = int(marks[-1]), episodes_to_draw(marks[-1], marks, log=False)
    seconds, regret = run_costs(envs, learner, episodes=total, seed=seed)
    sizes = [f"{env.n_states:,.0f}" for env in envs[:-1]]
    names, microseconds = [f"{size} states" for size in sizes] + ["infinitely many"], 1e6 * seconds
    colours = [color(series(i)) for i in range(len(envs))]
    texts = [f"{rounded(value)} µs" for value in microseconds]
    look = {"marker": {"color": colours}, "text": texts, "textposition": "outside"}
    times = Panel(
        "The time of an episode",
        draw.bars(names, microseconds, "linexp3", "time", showlegend=False, **look),
        y=Axis("microseconds", range=(0, 1.3 * microseconds.max())),
        about="Real timings: they vary between computers and runs. Up to "
        f"{MAX_TABLE_STATES} states, the simulator can look its steps up in tables.",
        says=f"{names[-2]} take <b>{seconds[-2] / seconds[1]:.2f} times</b> as long as {sizes[1]}.",
    )
    curves = [
        Curve(values[episodes - 1], series(i), name + ", by quadrature" * (not env.exact))
        for i, (env, name, values) in enumerate(zip(envs, names, regret, strict=True))
    ]
    horizon, n_actions, dim = envs[0].shape
    losses = regret_panel(
        curves,
        episodes,
        marks,
        log=False,
        title="Regret at each size",
        about=f"{legend_of(learner)}: one run at each size of the {envs[0].name} MDP. It keeps "
        f"only {horizon * n_actions * dim} numbers, however many states there are.",
        says=[
            f"Regret is {rounded(regret[1, t - 1])} with {names[1]}, and "
            f"<b>{rounded(regret[-2, t - 1])}</b> with {sizes[-1]}."
            for t in marks
        ],
    )
    return Scene([times, mark_switch(losses, envs[0], total)], clock("Episode", marks))
