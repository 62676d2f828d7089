"""MDP-LinExp3: learning to plan from bandit feedback, while an adversary changes the rewards."""

import math
from dataclasses import replace

from cmdp_core.adversarial.env import LinearMDP
from cmdp_core.adversarial.instances import coin_trap, invest, ring
from cmdp_core.adversarial.linexp3 import LinExp3
from cmdp_core.adversarial.states import MAX_EXACT_STATES
from cmdp_core.runs.learners import label_of
from cmdp_core.runs.simulate import simulate
from cmdp_core.viz.pictures.adversarial_run import RECORDED, even_marks, run_scene
from cmdp_core.viz.scene import Scene
from cmdp_core.viz.settings import DIM, EPISODES, HORIZON, SEED, Choice, Integer, Several, Steps
from cmdp_core.viz.topic import Cost, Preset, Settings, Topic
from cmdp_core.viz.yours import Kind, yours
from cmdp_lab.pages.linexp3 import reasons
from cmdp_lab.pages.linexp3.bound import bound_scene
from cmdp_lab.pages.linexp3.coins import coins_scene
from cmdp_lab.pages.linexp3.race import RIVALS, SEEDS, WITHOUT_LUCK, race_scene, sizes_scene
from cmdp_lab.pages.shared.adversaries import (
    ADVERSARY,
    LINEAR_INSTANCE,
    LINEAR_LEARNER,
    run_seconds,
)

SIZES = (20, 5_000, 100_000, math.inf)
OPEN = {"view": ["run", "race", "bound", "states"]}
"""The views that run on any instance. The coin trap is one of its own."""
OURS = OPEN | {"instance": ["invest", "ring"]}
HEURISTICS = ("practical", "loss")
"""The tunings that leave the coin open."""
THEOREM_COINS = {"theorem1": "episode", "theorem2": "episode", "provable": "step"}
"""A theorem's tuning comes with the coin of which that theorem speaks."""


def env_of(s: Settings, n_states: float) -> LinearMDP:
    if s.view == "coins":
        return coin_trap()
    if own := yours(s.instance):
        return own
    build, dim = (ring, max(3, s.dim)) if s.instance == "ring" else (invest, s.dim)
    sizes = {"dim": dim, "horizon": s.horizon, "n_actions": s.n_actions, "n_states": n_states}
    return build(adversary=s.adversary, **sizes)


def learner_of(s: Settings) -> LinExp3:
    if s.view == "coins":  # M leaves a truncation below e⁻⁷ at any γ, and η is 0.001 at T = 50,000
        gamma, eta = s.exploration_rate, 1 / math.sqrt(20 * s.episodes)
        by_hand = {"learning_rate": eta, "exploration_rate": gamma, "n_paths": round(60 / gamma)}
        return LinExp3(inverse=s.inverse, baseline=0, **by_hand)
    coin = THEOREM_COINS.get(s.tuning, s.exploration)
    return LinExp3(tuning=s.tuning, exploration=coin, inverse=s.inverse)


def _is_tuned_here(s: Settings) -> bool:
    """Inside one run, a user's learner may take LinExp3's place."""
    return s.view != "run" or not yours(s.learner)


def scene(s: Settings) -> Scene:
    if s.view == "coins":
        return _view(s)
    env, notices = env_of(s, s.n_states), []
    if s.instance == "ring" and env.dim != s.dim:
        notices.append(f"The ring needs an odd dimension of at least 3, so d is {env.dim} here.")
    if (s.instance, s.adversary) == ("invest", "drift") and s.episodes >= 100:
        notices.append(reasons.DRIFT_TIES)
    if not _is_tuned_here(s):
        return replace(_view(s), notices=notices)
    uniform = learner_of(s).parameters(env, episodes=s.episodes).exploration_rate == 1
    why = reasons.ONLY_EXPLORES if uniform else reasons.TUNINGS[s.tuning]
    if s.view == "race" and not yours(s.instance) and {"leader", "greedy"} <= set(s.learners):
        why = f"{reasons.ADVERSARIES[s.adversary]} {why}"
    return replace(_view(s), says=why, notices=notices)


def _view(s: Settings) -> Scene:
    env, learner, marks = env_of(s, s.n_states), learner_of(s), even_marks(s.episodes)
    match s.view:
        case "race":
            return race_scene(env, learner, marks, s)
        case "bound":
            return bound_scene(env, learner, marks, s.seed)
        case "states":
            return sizes_scene([env_of(s, size) for size in SIZES], learner, marks, s.seed)
        case "coins":
            return coins_scene(learner, marks, s.seed)
    run = simulate(
        env, yours(s.learner) or learner, episodes=s.episodes, seed=s.seed, frames=RECORDED
    )
    kept = [frame for frame in run.frames if frame.episode == 0 or frame.episode in marks]
    return run_scene(replace(run, frames=tuple(kept)))


def cost(s: Settings) -> Cost:
    sizes = SIZES if s.view == "states" else [s.n_states]
    runs = {"run": 1, "race": SEEDS, "bound": SEEDS, "states": 3, "coins": 2 * SEEDS + 2}[s.view]
    jobs = [(learner_of(s) if _is_tuned_here(s) else yours(s.learner), runs)]
    if s.view == "race":
        jobs += [(yours(k) or RIVALS[k], 1 if k in WITHOUT_LUCK else SEEDS) for k in s.learners]
    envs = [env_of(s, size) for size in sizes]
    seconds = sum(n * run_seconds(env, one, s.episodes) for env in envs for one, n in jobs)
    lower = (
        "the episodes, under More"
        if yours(s.instance)
        else "the dimension, or the episodes under More"
    )
    return Cost(0.05 + seconds, lower)


MATHEMATICS = r"""
In a *linear MDP* every policy has $Q_h(x, a) = \varphi(x)^\top \theta_{h,a}$. An adversary changes
the rewards between episodes, and the learner sees only those that it collects. **MDP-LinExp3**
(Neu & Olkhovskaya 2020) plays exponential weights in every state, explores at a rate $\gamma$, and
estimates $\theta$ from the return $G_h$ that follows layer $h$:

$$
\pi_t(a \mid x) \propto \exp\Bigl(\eta\, \varphi(x)^\top \sum_{s<t} \hat\theta_{s,h,a}\Bigr),
\qquad
\hat\theta_{t,h,a} = \hat\Sigma^{+}_{t,h,a}\, \varphi(X_h)\, G_h\, \mathbf 1\{A_h = a\}.
$$

$\hat\Sigma^{+}$ comes from $M$ paths of a simulator, by Matrix Geometric Resampling with the step
$\beta$. The greedy learners have no simulator, yet on stationary rewards ε-greedy often wins.

**Lemma 1** splits the regret against the best fixed policy $\pi^*$ into one bandit problem a layer.
A layer's *local regret* is its term of

$$
R_T = \sum_h \mathbb E_{x \sim \pi^*} \sum_t \bigl(Q_{t,h}(x, \pi^*(x)) - V_{t,h}(x)\bigr).
$$

After $t$ episodes $\pi^*$ is the best fixed policy for those $t$, so it can change during a run.
Regret is computed by dynamic programming, and by quadrature past 4,096 states. A learner that
follows changing rewards can beat every fixed policy, and its regret is then negative.

**The theorems** say that the printed algorithm's expected regret is at most

$$
2TRH e^{-\gamma\beta\lambda M/K} + \gamma H^2 T + \eta H^3 d\,(\tfrac13 + c)\,T + H \log K/\eta ,
$$

with $K$ actions, $\lVert\theta\rVert \le R$, and $\lambda$ the least eigenvalue of
$\mathbb E[\varphi\varphi^\top]$ under uniform play. Theorem 1 has $c = K/(\gamma\lambda)$.
Theorem 2 has $c = K\rho$, where $\pi^*$ visits no state over $\rho$ times as often as another
policy does. Their tunings learn very slowly. *Practical* and *loss* are heuristics, with a
larger $\eta$ and a baseline subtracted from $G_h$. *Practical* allows up to
$M = K \log T/(\gamma\lambda)$ paths, but ends MGR's sum once its terms have shrunk by the factor
$\sqrt T$. *Loss* draws only $K/(2\gamma\lambda)$, which pulls the estimates of rare actions up
toward the largest return.

**The coin.** The 2020 preprint makes a whole episode uniform with probability $\gamma$. A rare
action is then a sign that the rest of the episode is uniform too, so even the exact inverse scores
it by $Q$ of uniform play. With that inverse, a run of ten million episodes on the coin trap exceeds
Theorem 1's bound. A coin at each step removes the bias. Here the coin trap runs with
$\eta = 1/\sqrt{20T}$, $M = 60/\gamma$ and no baseline.

**Theorem B** is ours, and not peer-reviewed. It bounds the expected regret with a coin at each step
and a fixed $M$, and lessons 8 to 10 prove it. The *provable* tuning makes that bound of order
$\sqrt T \log T$, if $\rho$ is finite and no policy can avoid a direction of the features.
"""

TOPIC = Topic(
    key="linexp3",
    title="What if the rewards change?",
    settings=[
        Choice(
            "view",
            "View",
            "run",
            options={
                "run": "Inside one run",
                "race": "Other learners",
                "bound": "The theorem",
                "states": "Many states",
                "coins": "The coin trap",
            },
            main=True,
            offers=lambda s, view: view != "states" or not yours(s.instance),
        ),
        ADVERSARY.but(when=OURS),
        Choice(
            "tuning",
            "Tuning",
            "practical",
            options={
                "practical": "Practical",
                "loss": "Loss",
                "theorem1": "From Theorem 1",
                "theorem2": "From Theorem 2",
                "provable": "Provable",
            },
            help="How the learning rate η, the chance γ of exploring and MGR's paths M are set. "
            "Practical and loss are heuristics, and loss suits rewards that change. The paper's "
            "Theorems 1 and 2 explore for a whole episode at a time. Provable explores step by "
            "step, and has our Theorem B.",
            main=True,
            when=OPEN,
            only_if=_is_tuned_here,
        ),
        Steps(
            "exploration_rate",
            "Exploration γ",
            0.1,
            options=(0.02, 0.05, 0.1, 0.2, 0.5),
            help="The chance that the coin says to play uniformly.",
            main=True,
            when={"view": ["coins"]},
        ),
        EPISODES.but(options=(1, 10, 100, 1_000, 3_000, 10_000, 30_000, 50_000, 100_000)),
        DIM.but(
            default=4, when=OURS, help="A feature's length. The ring's is odd, and at least 3."
        ),
        HORIZON.but(default=3, when=OURS),
        Integer("n_actions", "Actions K", 2, low=2, high=4, when=OURS),
        Steps(
            "n_states",
            "States a layer",
            20,
            options=(10, 20, 100, 500, 2_000, 100_000),
            help=f"Up to {MAX_EXACT_STATES:,}, regret is an exact sum over all states, which takes "
            "longer with more of them. Past that it is computed by quadrature.",
            when=OURS | {"view": ["run", "race", "bound"]},
        ),
        LINEAR_INSTANCE.but(options={"invest": "Invest", "ring": "Ring"}, when=OPEN),
        LINEAR_LEARNER.but(when={"view": ["run"]}),
        Several(
            "learners",
            "Learners, beside LinExp3",
            tuple(RIVALS),
            options={key: label_of(rival) for key, rival in RIVALS.items()},
            takes=Kind.LINEAR_LEARNER,
            when={"view": ["race"]},
        ),
        Choice(
            "exploration",
            "Exploration coin",
            "step",
            options={"step": "Each step", "episode": "Each episode"},
            help="The paper tosses one coin an episode, which biases the estimates.",
            when=OPEN | {"tuning": list(HEURISTICS)},
            only_if=_is_tuned_here,
        ),
        Choice(
            "inverse",
            "Inverse",
            "mgr",
            options={"mgr": "MGR", "exact": "Exact"},
            help="The exact inverse of the covariance takes an oracle that knows the dynamics.",
            only_if=_is_tuned_here,
        ),
        SEED,
    ],
    presets=[
        Preset(
            "learns",
            "It learns",
            "Seeing only its own rewards, LinExp3 comes to take the best action most of the "
            "time in every layer, and its regret flattens.",
        ),
        Preset(
            "planning",
            "Planning ahead",
            "Taking what pays most now earns less than playing at random. LinExp3 credits an "
            "action with all the reward that follows it, so it invests, and comes close to the "
            "best policy.",
            {"view": "race"},
        ),
        Preset(
            "leader-fooled",
            "Following the leader fails",
            "The last layer's rewards flip at every episode, so playing what was best so far is "
            "always one flip behind. That learner's regret grows in a straight line, to several "
            "times LinExp3's.",
            {"view": "race", "adversary": "alternate"},
            question="One learner is told where actions lead, and every past reward. Will it win?",
        ),
        Preset(
            "switch",
            "Negative regret",
            "Good and bad rewards swap after a quarter of the run. LinExp3 follows them, and in "
            "most runs ends ahead of every fixed policy.",
            {"adversary": "switch", "tuning": "loss", "episodes": 30_000},
        ),
        Preset(
            "many-states",
            "100,000 states",
            "The learner sees only features, so 100,000 states take about the work of 5,000, and "
            "are learned about as well.",
            {"view": "states", "episodes": 3000},
        ),
        Preset(
            "theorem",
            "Theorem's tuning",
            "Tuned as Theorem 1 says, LinExp3 still has over 90% of uniform play's regret, and "
            "the bound is above HT, the most that T episodes of H steps can lose.",
            {"view": "bound", "tuning": "theorem1", "exploration": "episode"},
            failure=True,
        ),
        Preset(
            "coin-trap",
            "Coin trap",
            "Exploring for whole episodes scores action 1 as if play went on at random, so it "
            "looks worse than action 0. That traps most runs; with a coin tossed at each step, "
            "most escape.",
            {"view": "coins", "episodes": 50_000, "inverse": "exact"},
            failure=True,
            question="Does it matter whether the exploration coin is tossed each step or each "
            "episode?",
        ),
    ],
    scene=scene,
    cost=cost,
    mathematics=MATHEMATICS,
    intro="LinExp3 (exponential weights, with linear estimates) favours the actions that seem to "
    "have paid best. It sees only the rewards that it collects, and an adversary may change them.",
    lesson="10-linexp3.ipynb",
)
