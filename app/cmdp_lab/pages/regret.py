"""The race: any learners on any instance."""

from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from cmdp_core.contextual.env import ContextualMDP
from cmdp_core.contextual.glorl import CONFIDENCE_SETS
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.studies.averages import race, seeds_from
from cmdp_core.viz.pictures.words import counted
from cmdp_core.viz.scene import Scene, clock
from cmdp_core.viz.settings import (
    DIM,
    EPISODES,
    HORIZON,
    LINK,
    SEED,
    Choice,
    Integer,
    Several,
    Steps,
)
from cmdp_core.viz.topic import Cost, Preset, Settings, Topic
from cmdp_core.viz.yours import Kind
from cmdp_lab.pages.shared import racing
from cmdp_lab.pages.shared.costs import python_seconds
from cmdp_lab.pages.shared.instances import (
    CONTEXTS,
    INSTANCE,
    INVENTED,
    link_of,
    model_of,
    sizes_of,
    stream_notices,
    types_of,
)
from cmdp_lab.pages.shared.kept import results_of
from cmdp_lab.pages.shared.race import Race, coverage_panel, race_panels

SIZED = ("river", "random", "hard")
STREAMED = ("river", "clinic", "random")
EPSILON = Steps("epsilon", "Mistake size ε", 0.1, options=(0.01, 0.03, 0.1, 0.3, 1, 2))


def _can_play(s: Settings, key: str) -> bool:
    """The informed learner knows only the hard family, so it is offered there alone."""
    return key != "informed" or bool(s.instance == "hard")


def _has_radius(s: Settings) -> bool:
    return any(key in CONFIDENCE_SETS for key in s.learners)


def scene(s: Settings) -> Scene:
    env, times, log = model_of(s), racing.timeline(s), s.axes == "log"
    learners = [racing.learner(key, s.gap, s.radius_scale) for key in s.learners]
    curves = times.to_draw(_curves(s, env, learners, times.measured))
    regret, held, *mistakes = np.moveaxis(curves, 2, 0)
    at_epsilon = mistakes[EPSILON.stops(s.epsilon).index(s.epsilon)]
    results = Race(learners, env.link, times.drawn, times.marks, regret, at_epsilon, held)
    panels = race_panels(results, log=log, band=s.band, epsilon=s.epsilon, about=_about(s, env))
    if s.radius_scale != 1 and _has_radius(s):
        scaled = [i for i, key in enumerate(s.learners) if key in CONFIDENCE_SETS]
        panels += [coverage_panel(results, scaled, log=log)]
    return Scene(panels, clock("Episode", times.marks), notices=_notices(s, env))


def _curves(s: Settings, env: ContextualMDP, learners: list[Any], episodes: Ints) -> list[Floats]:
    """For each learner (runs, curves, episodes): regret, coverage, and the mistakes at each ε."""
    epsilons, seeds = EPSILON.stops(s.epsilon), seeds_from(s.seed, s.runs)

    def measure(run: Any) -> list[Floats]:
        held = np.zeros(s.episodes) if run.covered is None else np.minimum.accumulate(run.covered)
        curves = chain([run.regret, held], map(run.mistakes, epsilons))
        return [curve[episodes - 1] for curve in curves]

    play = partial(race, env, episodes=s.episodes, seeds=seeds, measure=measure)
    measured = Settings(**vars(s) | {"epsilon": tuple(epsilons)})
    return results_of(learners, play, measured, whatever=["axes", "band"])


def _about(s: Settings, env: ContextualMDP) -> str:
    name = {
        "clinic": "The clinic, whose numbers are invented",
        "hard": f"One member of the hard family, with gap ε = {s.gap:g}",
    }.get(s.instance, env.name)
    sizes = f"{counted(env.n_states, 'state')}, {counted(env.n_actions, 'action')}"
    sizes += f", d = {env.dim}, H = {env.horizon}"
    runs = "One run" if s.runs == 1 else f"Means of {s.runs} runs"
    shared = ", on the same contexts for all" * (env.dim > 1 and not env.stream.adversarial)
    return f"{name}: {env.link} link, {sizes}. {runs}{shared}."


def _notices(s: Settings, env: ContextualMDP) -> list[str]:
    notices = [INVENTED] if s.instance == "clinic" else []
    if env.stream.adversarial and len(s.learners) > 1:
        notices += [
            "The adversary picks contexts from each learner's own visits, so here the "
            "learners do not meet the same contexts."
        ]
    return notices + stream_notices(s.instance, env)


def cost(s: Settings) -> Cost:
    sizes, link = sizes_of(s), link_of(s)
    if s.instance == "riverswim":
        sizes, link = {"n_states": 6, "n_actions": 2, "dim": 1, "horizon": 20}, "linear"
    seconds = sum(racing.run_seconds(key, link, s.episodes, **sizes) for key in s.learners)
    seconds += sum(
        python_seconds(model_of(s), one, s.episodes) for one in racing.in_python(s.learners)
    )
    return Cost(s.runs * seconds, "the episodes or the runs, under More")


MATHEMATICS = r"""
**Regret** adds up what each episode's policy $\pi_k$ gives away, at that episode's context $x_k$:

$$
R(K) = \sum_{k=1}^{K} \big(V^*_{x_k} - V^{\pi_k}_{x_k}\big).
$$

Both values come from dynamic programming on the true MDP, so no sampled reward blurs the curves. A
learner that never improves is a straight line, of slope 1 on log axes.

Modi & Tewari (2019, Theorem 4.1) prove that GL-ORL's regret grows at most like $\sqrt K$, up to
logarithms. That is a worst case with unstated constants, so no curve is drawn for it. On one fixed
instance regret can grow much more slowly.

An **ε-mistake** is an episode with $V^* - V^{\pi_k} \ge \varepsilon$. Theorem 4.6 bounds their
number by $1/\varepsilon^2$ times a polynomial in the sizes and in $\log K$. We found a gap in the
2019 proof, which is not a counterexample, and have not checked the 2020 version.

| Learner | Plans on | Standing |
|---|---|---|
| Tight | Optimism, with a smaller radius | proved here: optimism; if linear, a regret bound too |
| Paper's | Optimism, with the radius of eq 8 | as in the paper |
| Conversion | Optimism, with the set of Theorem 5.1 around ONS | as in the paper |
| Sampling | One Gaussian draw around the estimates | heuristic |
| Greedy | The estimates alone | heuristic |
| Blind | UCBVI's optimism, with the context ignored | heuristic |
| Informed | The likeliest hidden actions of the hard family | heuristic |

What we prove of the tight sets is that they hold the truth and keep $\tilde Q \ge Q^*$. We state
no regret theorem for them.

The **radius scale** multiplies every GL-ORL radius. Below 1 it is a heuristic: the proof needs the
sets to hold the truth at every episode, and a third panel counts the runs in which they still do.

**Bands** show the best and worst run, or Student's 95% interval for the mean at each episode. That
interval is rough for greedy play, whose runs differ wildly. The **adversary** brings the corner
context with the largest sum of widths $\lVert x\rVert_{Z^{-1}}$ over states and actions.
"""

TOPIC = Topic(
    key="regret",
    title="Who stops making mistakes?",
    settings=[
        INSTANCE.but(
            options={**INSTANCE.options, "hard": "Hard instance", "riverswim": "RiverSwim"},
        ),
        LINK.but(when={"instance": (*SIZED, "clinic")}),
        DIM.but(when={"instance": SIZED}),
        HORIZON.but(only_if=lambda s: s.instance != "riverswim"),
        racing.AXES.but(main=True),
        Several(
            "learners",
            "Learners",
            ("tight", "sampling", "greedy", "blind", "uniform"),
            options=racing.LABELS,
            help="The first three are GL-ORL, on three confidence sets.",
            main=True,
            takes=Kind.CONTEXTUAL_LEARNER,
            offers=_can_play,
        ),
        EPISODES.but(default=3000),
        CONTEXTS.but(main=False, when={"instance": STREAMED}, only_if=lambda s: types_of(s) > 1),
        Steps(
            "radius_scale",
            "Radius scale (heuristic)",
            1.0,
            options=(0, 0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 1),
            help="Shrinks GL-ORL's confidence sets. Below 1 they may lose the truth, and a third "
            "panel counts how often.",
            only_if=_has_radius,
        ),
        EPSILON,
        racing.STATES.but(when={"instance": SIZED}),
        racing.ACTIONS.but(when={"instance": SIZED}),
        racing.GAP.but(label="Hidden action's gap", when={"instance": ["hard"]}),
        Integer("runs", "Runs", 4, low=1, high=50, help="Seeds for each learner."),
        Choice(
            "band",
            "Band",
            "range",
            options={"range": "Range of runs", "mean": "95% for the mean"},
            only_if=lambda s: s.runs > 1,
        ),
        SEED,
    ],
    presets=[
        Preset(
            "race",
            "Exploring pays off",
            "GL-ORL and posterior sampling explore, and all but stop losing reward. Greedy play "
            "sticks with early guesses, and the blind learner ignores the context.",
        ),
        Preset(
            "clinic",
            "One drug for all",
            "The best drug depends on the patient, so the context-blind learner keeps losing "
            "reward at a steady rate, while GL-ORL's losses slow down.",
            {
                "instance": "clinic",
                "learners": "tight,blind,uniform",
                "axes": "linear",
                "episodes": 10_000,
            },
            failure=True,
        ),
        Preset(
            "adversary",
            "Hostile contexts",
            "GL-ORL's regret levels off even when an adversary always hands it the context that it "
            "knows least about.",
            {"contexts": "adversary", "learners": "tight,blind,uniform"},
        ),
        Preset(
            "paper",
            "The paper's constants",
            "With the paper's set GL-ORL learns late. For 10,000 episodes it loses over ¾ as much "
            "as uniform play, and by episode 300,000 under a tenth as much an episode.",
            {"learners": "tight,paper,uniform", "episodes": 300_000, "axes": "linear", "runs": 2},
            question="With the paper's set, will regret start to level off within 300,000 "
            "episodes?",
        ),
        Preset(
            "shrunk",
            "A shrunken radius",
            "At 3% of the paper's radius regret falls far below uniform play, but the confidence "
            "sets lose the truth in nearly every run: nothing is guaranteed any more.",
            {"learners": "paper,uniform", "radius_scale": 0.03, "runs": 10},
            failure=True,
        ),
    ],
    scene=scene,
    cost=cost,
    mathematics=MATHEMATICS,
    lesson="06-conversion-and-tight-sets.ipynb",
)
