"""The start page: both papers in four pictures."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.adversarial.instances import invest
from cmdp_core.adversarial.mgr_experiment import MGRExperiment
from cmdp_core.contextual.baselines import PosteriorSampling
from cmdp_core.contextual.bounds import regret_lower_bound
from cmdp_core.contextual.glorl import GLORL
from cmdp_core.contextual.hard_family import hard_family
from cmdp_core.contextual.instances import river
from cmdp_core.contextual.run import ContextualRun
from cmdp_core.numerics.arrays import Ints
from cmdp_core.runs.learners import Uniform
from cmdp_core.runs.simulate import frame_schedule, simulate
from cmdp_core.studies.averages import family_regret, mean_band
from cmdp_core.viz.drafts import show_draft
from cmdp_core.viz.panel import Panel
from cmdp_core.viz.pictures.confidence import run_set_panel
from cmdp_core.viz.pictures.optimism import q_panel
from cmdp_core.viz.pictures.regret import Curve, episodes_to_draw, regret_panel
from cmdp_core.viz.pictures.resampling import mgr_panel
from cmdp_core.viz.pictures.words import rounded
from cmdp_core.viz.scene import Scene, clock
from cmdp_core.viz.settings import DIM, EPISODES, HORIZON, LINK, SEED, Choice
from cmdp_core.viz.topic import Cost, Preset, Settings, Topic
from cmdp_lab.pages.shared.costs import LINK_COSTS

MGR_DRAWS = 2000
FAMILY_DRAWS = 12
RUNS = 2 * FAMILY_DRAWS + 2
FRAMES = 100
RUN_AHEAD_SECONDS, SCENE_AHEAD_SECONDS = 0.25, 2.0
"""The most that a run, and a whole scene, may cost if they are made before they are asked for."""


class Task(NamedTuple):
    """The settings that say what is played, whoever plays it."""

    link: str
    dim: int
    horizon: int
    episodes: int
    seed: int

    @property
    def marks(self) -> Ints:
        """The episodes that the frames show."""
        return frame_schedule(self.episodes, FRAMES)


def _task(s: Settings) -> Task:
    return Task(s.link, s.dim, s.horizon, s.episodes, s.seed)


TITLES = {
    "ellipsoids": "Confidence set for a chance",
    "optimism": "Optimism about each action",
    "mgr": "Inverting a matrix by simulation",
    "regret": "Regret: reward lost so far",
}
"""Each panel, by the page that it leads to."""


def scene(s: Settings) -> Scene:
    """The quickest pictures come first. Each is kept under just the settings that it depends on."""
    task = _task(s)
    ready = dict(_on_the_river(task, s.confidence_set))
    show_draft(_arranged(ready, task))
    ready["mgr"] = _mgr(s.dim, s.seed, len(task.marks))
    show_draft(_arranged(ready, task))
    ready["regret"] = _regret(task, s.confidence_set)
    return _arranged(ready, task)


def ahead(s: Settings) -> None:
    """Keep the quick pictures for every move of link, dimension or horizon; all, for one step."""
    changes: list[dict[str, Any]] = [{"link": link} for link in LINK.options]
    for slider in DIM, HORIZON:
        changes += [{slider.key: to} for to in range(int(slider.low), int(slider.high) + 1)]

    def steps(to: Settings) -> int:
        return (to.link != s.link) + abs(to.dim - s.dim) + abs(to.horizon - s.horizon)

    moves = sorted((Settings(**vars(s) | change) for change in changes), key=steps)
    for move in moves:
        if cost(move).seconds / RUNS <= RUN_AHEAD_SECONDS:
            _on_the_river(_task(move), s.confidence_set)
            _mgr(move.dim, s.seed, len(_task(move).marks))
    for move in moves:
        if steps(move) == 1 and cost(move).seconds <= SCENE_AHEAD_SECONDS:
            _regret(_task(move), s.confidence_set)


def _arranged(ready: dict[str, Panel], task: Task) -> Scene:
    awaited = Panel("", [], awaited=True)
    panels = [
        replace(ready.get(page, awaited), title=title, leads_to=page)
        for page, title in TITLES.items()
    ]
    return Scene(panels, clock("Episode", task.marks))


@lru_cache(maxsize=64)
def _on_the_river(task: Task, confidence_set: str) -> dict[str, Panel]:
    env = river(task.link, n_states=min(3, task.horizon), dim=task.dim, horizon=task.horizon)
    learner = GLORL(confidence_set=confidence_set)
    run = simulate(env, learner, episodes=task.episodes, seed=task.seed, frames=FRAMES)
    return {"ellipsoids": _confidence_set(task, run), "optimism": _optimism(confidence_set, run)}


def _confidence_set(task: Task, run: ContextualRun) -> Panel:
    """The row of W for one state back. Its log-odds are against staying at the far bank."""
    last, types = run.env.n_states - 1, run.env.context_names
    about = (
        "Our example: the learner, GL-ORL, is paid for crossing a river. How often does its "
        "stroke 1 sweep it back from the far bank?"
    )
    panel = run_set_panel(run, state=last, action=1, row=last - 1, about=about)
    weight = "chance" if task.link == "linear" else "log-odds"
    x, y = (
        replace(axis, title=f"{weight}, context {types[j]}") if j < task.dim else axis
        for j, axis in enumerate([panel.x, panel.y])
    )
    return replace(panel, x=x, y=y)


def _optimism(confidence_set: str, run: ContextualRun) -> Panel:
    about = (
        "GL-ORL's hopeful guess Q̃ at what each of its three actions will earn, and the truth Q*, "
        "from state 1 in one context."
    )
    return q_panel(run, state=1, unclipped=confidence_set == "paper", about=about)


@lru_cache(maxsize=16)
def _mgr(dim: int, seed: int, n_frames: int) -> Panel:
    """Σ is that of the first step, which is the same at any horizon."""
    env = invest(dim=dim, blur=0.75)
    draws = MGRExperiment(env).draws(MGR_DRAWS, seed=seed)
    counts = np.geomspace(1, MGR_DRAWS, n_frames).round().astype(np.int64)
    drawn = "Here it is 1×1" if dim == 1 else "A matrix turns a circle into the ellipse drawn"
    about = f"LinExp3, another learner, uses an inverse to give rare actions more weight. {drawn}."
    return mgr_panel(draws, np.linalg.inv(env.covariances()[0, 0]), counts, about=about)


@lru_cache(maxsize=64)
def _regret(task: Task, confidence_set: str) -> Panel:
    marks = task.marks
    gap = min(0.4, 0.2 * math.sqrt(task.dim / 2))
    sizes: dict[str, Any] = {"n_states": 3, "n_actions": 3, "gap": gap}
    sizes |= {"dim": task.dim, "horizon": task.horizon}
    episodes = episodes_to_draw(task.episodes, marks)
    blocks = family_regret(
        hard_family(task.link, draws=FAMILY_DRAWS, seed=task.seed, **sizes),
        [Uniform(), GLORL(confidence_set=confidence_set), PosteriorSampling()],
        episodes=task.episodes,
        seed=task.seed,
        measure=lambda run: run.regret[episodes - 1],
    )
    uniform, glorl, sampler = map(mean_band, blocks)
    bound = regret_lower_bound(episodes=task.episodes, **sizes)[episodes - 1]
    curves = [
        Curve(uniform.mean, "uniform", "random play"),
        Curve(glorl.mean, confidence_set, "GL-ORL", (glorl.low, glorl.high)),
        Curve(sampler.mean, "sampling", "a rival, heuristic"),
        Curve(bound, "bound", "lower bound"),
    ]
    says = ["Nothing has been played, so nothing is lost yet."] + [
        f"GL-ORL has lost <b>{rounded(glorl.mean[i])}</b>, random play "
        f"{rounded(uniform.mean[i])}. No learner can expect to lose under {rounded(bound[i])}."
        for i in np.searchsorted(episodes, marks[1:])
    ]
    about = (
        f"The mean over {FAMILY_DRAWS} tasks built to be hard: the hard family. The rival, "
        "posterior sampling, has no guarantee here."
    )
    title, y_title = TITLES["regret"], "loss against best play"
    return regret_panel(
        curves, episodes, marks, title=title, y_title=y_title, about=about, says=says
    )


def cost(s: Settings) -> Cost:
    microseconds = LINK_COSTS[s.link].step * (1 + s.dim / 5) * (s.horizon + 3)
    microseconds *= 1.4 if s.confidence_set == "paper" else 1.0
    return Cost(1e-6 * microseconds * RUNS * s.episodes, "the episodes, under More", 1 / RUNS)


MATHEMATICS = r"""
Each episode brings a context $x$, and with it an MDP. For state $s$ and action $a$ the next state
has law $W_{sa}x$ (linear link) or $\mathrm{softmax}(W_{sa}x, 0)$ (logit link). The learner sees $x$
and must find $W$.

**The set.** Online Newton steps keep an estimate $\hat W$, and around it an ellipsoid that holds
the truth at all times with probability $1-\delta = 0.9$. For the linear link it is

$$
\sum_i \lVert w_i - \hat w_i\rVert_Z^2 \le \gamma, \qquad Z = \lambda I + \sum_t x_t x_t^\top .
$$

The picture is its shadow on two weights of one row of $W$, at its real size. The logit link's
weights are the log-odds of being swept back against staying. The *paper's* radius $\gamma$ (Modi &
Tewari 2019, eq 8) allows for the worst case. The *tight* one, which is this project's own, adds
up the errors that were really made. For the logit link the tight set keeps the weights whose
likelihood is not far below a forecaster's. It is rebuilt as the visits double, up to 1,024, and can
jump then. Later ellipses need not lie inside earlier ones.

**Optimism.** GL-ORL plans on its estimates plus a bonus as wide as the set:
$\tilde Q_h = \hat r + \hat p^\top \tilde V_{h+1} + \text{bonus}$, clipped to what is possible.
While the sets hold, $\tilde Q \ge Q^*$. An action that has been given up gets no more data, so
its $\tilde Q$ need not come all the way down. The picture is for the context
$(0.8, 0.2, 0, \dots)$.

**Matrix Geometric Resampling** (Neu & Olkhovskaya 2020) estimates the inverse of a covariance
$\Sigma = \mathbb E[f f^\top]$ from $M$ simulated features, and inverts nothing:

$$
\hat\Sigma^{+} = \beta \sum_{k=0}^{M} \prod_{j \le k} (I - \beta f_j f_j^\top).
$$

A large $M$ removes the bias, but one draw stays noisy: only the mean of many draws converges. An
ellipse is the unit circle's image under the first 2×2 block of a matrix's symmetric part. The
errors are those of the whole matrix, in the Frobenius norm. Here $\Sigma$ comes from the invest
MDP, so of the controls only $d$ and the seed change this picture.

**The lower bound.** In the hard family each context hides one action that is better by
$\varepsilon = \min(0.4, 0.2\sqrt{d/2})$.
The bound holds for every learner's *expected* regret, averaged over the family, so the mean of 12
draws can dip below it. Regret is exact: $V^* - V^\pi$ by dynamic programming. The band is a 95%
interval for GL-ORL's mean, and the rival is posterior sampling, for which we claim no guarantee.
"""

TOPIC = Topic(
    key="start",
    title="What does learning with a guarantee look like?",
    settings=[
        LINK,
        DIM,
        HORIZON,
        Choice(
            "confidence_set",
            "Confidence set",
            "tight",
            options={"tight": "Tight", "paper": "Paper's set"},
            help="Both hold the truth with probability at least 0.9.",
            main=True,
        ),
        EPISODES,
        SEED,
    ],
    presets=[
        Preset(
            "learns",
            "Optimism learns",
            "GL-ORL tries whatever might be best. As its data narrow down the truth, its hopeful "
            "guesses come down, and it loses far less than random play.",
        ),
        Preset(
            "logit",
            "Logit learns too",
            "The hard tasks are the same, but GL-ORL now estimates log-odds in place of chances. "
            "It loses more while it learns, but still far less than random play.",
            {"link": "logit"},
        ),
        Preset(
            "more-contexts",
            "More to learn",
            "With eight types of context, each hard task has eight best actions to find. Both "
            "GL-ORL's regret and the lower bound rise.",
            {"dim": 8},
        ),
        Preset(
            "paper",
            "The paper's constants",
            "The paper's set holds the truth, but is so wide that after 10,000 episodes every "
            "guess Q̃ shown is still 5, the most that five steps can pay.",
            {"confidence_set": "paper"},
            failure=True,
            question="With the paper's set, how far will Q̃ come down in 10,000 episodes?",
        ),
    ],
    scene=scene,
    cost=cost,
    ahead=ahead,
    mathematics=MATHEMATICS,
    intro="Like a doctor with one patient after another, a learner must find by trial the best "
    "actions for each case, or context. The aim is to lose as little reward as possible while it "
    "learns.",
    lesson="01-episodic-mdps.ipynb",
)
