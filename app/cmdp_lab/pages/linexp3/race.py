"""LinExp3 beside the other learners, and against the size of the state space."""

from collections.abc import Sequence

import numpy as np

from cmdp_core.adversarial.baselines import EpsilonGreedy, FollowTheLeader
from cmdp_core.adversarial.env import LinearMDP
from cmdp_core.adversarial.linexp3 import LinExp3
from cmdp_core.adversarial.policies import LinearPolicy
from cmdp_core.adversarial.run import LinearRun
from cmdp_core.adversarial.simulator import MAX_TABLE_STATES
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.runs.learners import Greedy, Uniform, label_of
from cmdp_core.studies.averages import mean_band, race, seeds_from
from cmdp_core.studies.timings import run_costs
from cmdp_core.viz import draw
from cmdp_core.viz.palette import color, series
from cmdp_core.viz.panel import Axis, Panel
from cmdp_core.viz.pictures.adversarial_run import describe, regret_title
from cmdp_core.viz.pictures.regret import Curve, episodes_to_draw, regret_panel
from cmdp_core.viz.pictures.words import legend_of, role_of, rounded
from cmdp_core.viz.scene import Scene, clock

SEEDS = 5
BAND = f"95% band, {SEEDS} seeds"


def race_scene(env: LinearMDP, learner: LinExp3, marks: Ints, seed: int) -> Scene:
    """``marks`` are the episodes that frames show, from 1 to the last."""
    total, episodes = int(marks[-1]), episodes_to_draw(marks[-1], marks, log=False)

    def measure(run: LinearRun) -> tuple[Floats, Floats]:
        return run.regret[episodes - 1], run.values.cumsum()[episodes - 1] / episodes

    random, fixed = [learner, EpsilonGreedy(), Greedy()], [FollowTheLeader(), Uniform()]
    results = race(env, random, episodes=total, seeds=seeds_from(seed, SEEDS), measure=measure)
    exact = race(env, fixed, episodes=total, seeds=[0], measure=measure)[:, 0]
    regrets, rewards = [], []
    for each, runs in zip(random, results, strict=True):
        mean, low, high = mean_band(runs[:, 0])
        regrets.append(Curve(mean, role_of(each), legend_of(each), (low, high)))
        rewards.append(Curve(runs[:, 1].mean(0), role_of(each), label_of(each)))
    for each, (regret, reward) in zip(fixed, exact, strict=True):
        regrets.append(Curve(regret, role_of(each), legend_of(each)))
        rewards.append(Curve(reward, role_of(each), label_of(each)))
    sentence = "Regret: LinExp3 <b>{}</b>, ε-greedy {}, greedy {}, the leader {}, uniform play {}."
    at_marks = np.searchsorted(episodes, marks)
    losses = regret_panel(
        regrets,
        episodes,
        marks,
        log=False,
        band_name=BAND,
        title="Regret beside the other learners",
        y_title=regret_title(env),
        about=f"{describe(env)}. LinExp3 can simulate the dynamics. The leader knows them, and "
        "all past rewards.",
        says=[sentence.format(*(rounded(c.values[i]) for c in regrets)) for i in at_marks],
    )
    return Scene([losses, _rewards(env, rewards, episodes, marks)], clock("Episode", marks))


def _rewards(env: LinearMDP, curves: Sequence[Curve], episodes: Ints, marks: Ints) -> Panel:
    total = int(marks[-1])
    weights = env.total_reward_weights(total) / total
    policies = env.best_policy(weights), LinearPolicy(weights)
    best, myopic = (env.evaluate(policy, weights).value for policy in policies)
    return Panel(
        "Planning against myopia",
        [
            draw.line([1, total], [best, best], "truth", "best fixed policy", width=2),
            draw.line([1, total], [myopic, myopic], "bonus", "myopic policy", width=2),
            [draw.line(episodes, c.values, c.role, c.name, until=marks) for c in curves],
        ],
        x=Axis("episode"),
        y=Axis("expected reward an episode, so far"),
        about="Both level lines are for the whole run. The myopic policy takes what pays most now.",
        says=[
            f"LinExp3 has averaged <b>{value:.2f}</b>. The best fixed policy earns {best:.2f}, "
            f"and the myopic one {myopic:.2f}."
            for value in curves[0].values[np.searchsorted(episodes, marks)]
        ],
    )


def sizes_scene(envs: Sequence[LinearMDP], learner: LinExp3, marks: Ints, seed: int) -> Scene:
    """One instance at several sizes, the smallest first and a continuum last."""
    total, episodes = int(marks[-1]), episodes_to_draw(marks[-1], marks, log=False)
    seconds, regret = run_costs(envs, learner, episodes=total, seed=seed)
    sizes = [f"{env.n_states:,.0f}" for env in envs[:-1]]
    names, microseconds = [f"{size} states" for size in sizes] + ["a continuum"], 1e6 * seconds
    colours = [color(series(i)) for i in range(len(envs))]
    texts = [f"{rounded(value)} µs" for value in microseconds]
    look = {"marker": {"color": colours}, "text": texts, "textposition": "outside"}
    times = Panel(
        "The time of an episode",
        draw.bars(names, microseconds, "linexp3", "time", showlegend=False, **look),
        y=Axis("microseconds", range=(0, 1.15 * microseconds.max())),
        about="Timings taken on this computer: they vary from run to run. Up to "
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
        f"H·K·d = {horizon * n_actions * dim} numbers, however many states there are.",
        says=[
            f"Regret is {rounded(regret[1, t - 1])} with {names[1]}, and "
            f"<b>{rounded(regret[-2, t - 1])}</b> with {sizes[-1]}."
            for t in marks
        ],
    )
    return Scene([times, losses], clock("Episode", marks))
