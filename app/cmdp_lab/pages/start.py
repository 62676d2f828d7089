"""The start page: both papers in four pictures."""

import math

import numpy as np

from cmdp_core.adversarial.instances import invest
from cmdp_core.adversarial.mgr_experiment import MGRExperiment
from cmdp_core.contextual.baselines import PosteriorSampling
from cmdp_core.contextual.bounds import regret_lower_bound
from cmdp_core.contextual.glorl import GLORL
from cmdp_core.contextual.hard_family import hard_family
from cmdp_core.contextual.instances import river
from cmdp_core.numerics.arrays import Ints
from cmdp_core.runs.learners import Uniform
from cmdp_core.runs.simulate import simulate
from cmdp_core.studies.averages import family_regret, mean_band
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


def scene(s: Settings) -> Scene:
    learner = GLORL(confidence_set=s.confidence_set)
    env = river(s.link, n_states=min(3, s.horizon), dim=s.dim, horizon=s.horizon)
    run = simulate(env, learner, episodes=s.episodes, seed=s.seed)
    assert run.frames is not None
    marks, last = run.frames.episodes, env.n_states - 1
    weights = (
        f"2 of the {s.dim} weights" if s.dim > 2 else "the weights" if s.dim > 1 else "the weight"
    )
    probe = ", ".join(f"{x:.2g}" for x in env.probe[:2]) + ", …" * (s.dim > 2)
    about_set = f"The river: its shadow on {weights} of one move, by stroke 1 from the last state."
    about_q = f"The same run: first step, state 1, context ({probe})."
    panels = [
        run_set_panel(run, state=last, action=1, row=last - 1, about=about_set),
        q_panel(run, state=1, unclipped=s.confidence_set == "paper", about=about_q),
        _mgr(s, len(marks)),
        _regret(s, learner, marks),
    ]
    return Scene(panels, clock("Episode", marks))


def _mgr(s: Settings, n_frames: int) -> Panel:
    env = invest(dim=s.dim, horizon=s.horizon, blur=0.75)
    draws = MGRExperiment(env).draws(MGR_DRAWS, seed=s.seed)
    counts = np.geomspace(1, MGR_DRAWS, n_frames).round().astype(np.int64)
    what = "a 1×1 matrix" if s.dim == 1 else "matrices as ellipses"
    about = f"The invest MDP, {what}. Only d and the seed apply: not the link."
    return mgr_panel(draws, np.linalg.inv(env.covariances()[0, 0]), counts, about=about)


def _regret(s: Settings, learner: GLORL, marks: Ints) -> Panel:
    gap = min(0.4, 0.2 * math.sqrt(s.dim / 2))
    sizes = {"n_states": 3, "n_actions": 3, "dim": s.dim, "horizon": s.horizon, "gap": gap}
    episodes = episodes_to_draw(s.episodes, marks)
    blocks = family_regret(
        hard_family(s.link, draws=FAMILY_DRAWS, seed=s.seed, **sizes),
        [Uniform(), learner, PosteriorSampling()],
        episodes=s.episodes,
        seed=s.seed,
        measure=lambda run: run.regret[episodes - 1],
    )
    uniform, glorl, sampler = map(mean_band, blocks)
    bound = regret_lower_bound(episodes=s.episodes, **sizes)[episodes - 1]
    curves = [
        Curve(uniform.mean, "uniform", "uniform"),
        Curve(glorl.mean, s.confidence_set, "GL-ORL", (glorl.low, glorl.high)),
        Curve(sampler.mean, "sampling", "sampling, heuristic"),
        Curve(bound, "bound", "proved bound"),
    ]
    says = ["Nothing has been played, so nothing is lost yet."] + [
        f"GL-ORL has lost <b>{rounded(glorl.mean[i])}</b>, uniform play "
        f"{rounded(uniform.mean[i])}. The lower bound is {rounded(bound[i])}."
        for i in np.searchsorted(episodes, marks[1:])
    ]
    about = f"The hard family, ε = {gap:.2g}: the mean of {FAMILY_DRAWS} draws."
    return regret_panel(
        curves, episodes, marks, title="Regret and its lower bound", about=about, says=says
    )


def cost(s: Settings) -> Cost:
    microseconds = LINK_COSTS[s.link].step * (1 + s.dim / 5) * (s.horizon + 3)
    microseconds *= 1.4 if s.confidence_set == "paper" else 1.0
    runs = 2 * FAMILY_DRAWS + 2
    return Cost(1e-6 * microseconds * runs * s.episodes, "the episodes, under More")


MATHEMATICS = r"""
Each episode brings a context $x$, and with it an MDP. For state $s$ and action $a$ the next state
has law $W_{sa}x$ (linear link) or $\mathrm{softmax}(W_{sa}x, 0)$ (logit link). The learner sees $x$
and must find $W$.

**The set.** Online Newton steps keep an estimate $\hat W$, and around it an ellipsoid that holds
the truth at all times with probability $1-\delta = 0.9$. For the linear link it is

$$
\sum_i \lVert w_i - \hat w_i\rVert_Z^2 \le \gamma, \qquad Z = \lambda I + \sum_t x_t x_t^\top .
$$

The picture is its shadow on one row of $W$, at its real size. The *paper's* radius $\gamma$ (Modi &
Tewari 2019, eq 8) allows for the worst case. The *tight* one, proved in this project's docs, adds
up the errors that were really made. For the logit link the tight set keeps the weights whose
likelihood is not far below a forecaster's. It is rebuilt as the visits double, up to 1,024, and can
jump then. Later ellipses need not lie inside earlier ones.

**Optimism.** GL-ORL plans on its estimates plus a bonus as wide as the set:
$\tilde Q_h = \hat r + \hat p^\top \tilde V_{h+1} + \text{bonus}$, clipped to what is possible.
While the sets hold, $\tilde Q \ge Q^*$. An action that has been given up gets no more data, so
its $\tilde Q$ need not come all the way down.

**Matrix Geometric Resampling** (Neu & Olkhovskaya 2020) estimates the inverse of a covariance
$\Sigma = \mathbb E[f f^\top]$ from $M$ simulated features, and inverts nothing:

$$
\hat\Sigma^{+} = \beta \sum_{k=0}^{M} \prod_{j \le k} (I - \beta f_j f_j^\top).
$$

A large $M$ removes the bias, but one draw stays noisy: only the mean of many draws converges. An
ellipse is the unit circle's image under the first 2×2 block of a matrix's symmetric part. The
errors are those of the whole matrix, in the Frobenius norm.

**The floor.** In the hard family each context hides one action that is better by $\varepsilon$.
The bound holds for every learner's *expected* regret, averaged over the family, so the mean of 12
draws can dip below it. Regret is exact: $V^* - V^\pi$ by dynamic programming. The band is a 95%
interval for GL-ORL's mean, and *sampling* is posterior sampling, for which we claim no guarantee.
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
            options={"tight": "Tight", "paper": "Paper's"},
            help="Both hold the truth with probability 0.9. The paper's allows for the worst case.",
            main=True,
        ),
        EPISODES,
        SEED,
    ],
    presets=[
        Preset(
            "learns",
            "Optimism learns",
            "As the set closes in on the truth, the optimistic values come down and regret bends "
            "away from uniform play.",
        ),
        Preset(
            "logit",
            "Logit learns too",
            "The hard family's MDPs are the same under the logit link. GL-ORL pays more to learn "
            "them than under the linear one, but far less than uniform play.",
            {"link": "logit"},
        ),
        Preset(
            "more-contexts",
            "More to learn",
            "With eight kinds of context there are eight hidden actions to find, and both the "
            "floor and GL-ORL's regret rise.",
            {"dim": 8},
        ),
        Preset(
            "paper",
            "The paper's constants",
            "The paper's set holds the truth, but it is so wide that Q̃ is still clipped at H "
            "after 10,000 episodes.",
            {"confidence_set": "paper"},
            failure=True,
            question="With the paper's own radius, how far will Q̃ come down in 10,000 episodes?",
        ),
    ],
    scene=scene,
    cost=cost,
    mathematics=MATHEMATICS,
    lesson="01-episodic-mdps.ipynb",
)
