"""The lower bound: its instance, its hump, and how far it is from the upper bounds."""

from typing import Any

import numpy as np

from cmdp_core.contextual.bounds import minimax_lower_bound, regret_lower_bound, tuned_gap
from cmdp_core.contextual.hard import Informed, hard_family
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.runs.simulate import simulate
from cmdp_core.studies.averages import family_regret
from cmdp_core.studies.hump import LARGEST_GAP, Scaling, hump, peak_is_in_reach, peak_scaling
from cmdp_core.studies.parallel import parallel_map
from cmdp_core.viz.pictures.hard_family import floor_panel, member_panel
from cmdp_core.viz.pictures.hump import FACTORS, hump_panels, scaling_panel
from cmdp_core.viz.pictures.regret import episodes_to_draw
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
    Switch,
)
from cmdp_core.viz.topic import Cost, Preset, Settings, Topic
from cmdp_core.viz.topics import racing

N_GAPS = 10
RUN_VIEWS = ("floor", "hump")


def scene(s: Settings) -> Scene:
    return {"floor": _floor, "hump": _hump, "scaling": _scaling}[s.view](s)


def _floor(s: Settings) -> Scene:
    sizes, marks, log = racing.sizes(s), racing.marks(s), s.axes == "log"
    wanted = tuned_gap(episodes=s.episodes, **sizes) if s.tuned else s.gap
    gap = min(wanted, LARGEST_GAP)
    family = hard_family(s.link, draws=s.blocks * s.n_actions, seed=s.seed, gap=gap, **sizes)
    learners, episodes = _learners(s, gap), episodes_to_draw(s.episodes, marks, log=log)

    def measure(run: Any) -> Floats:
        return run.regret[episodes - 1]

    def single(index: int) -> Floats:  # the very runs that the first learner's average is made of
        seed = s.seed * len(family) + index
        return measure(
            simulate(family[index], learners[0], episodes=s.episodes, seed=seed, frames=0)
        )

    blocks = family_regret(family, learners, episodes=s.episodes, seed=s.seed, measure=measure)
    singles = np.array(parallel_map(single, range(len(family))) if s.singles else [])
    bound = regret_lower_bound(episodes=s.episodes, gap=gap, **sizes)[episodes - 1]
    which = "the tuned gap " * (s.tuned and gap == wanted)
    about = (
        f"Averages over {len(family)} members, at {which}ε = {gap:.3g}. "
        "The floor bounds the expectation: a sample can dip below it."
    )
    floor = floor_panel(
        learners, blocks, bound, episodes, marks, singles=singles, log=log, about=about
    )
    notices = _too_short(s)
    if gap < wanted:
        notices += [f"The tuned gap would be {wanted:.2f}, and ε must stay under ½. Using {gap}."]
    return Scene([member_panel(family[0]), floor], clock("Episode", marks), notices=notices)


def _hump(s: Settings) -> Scene:
    sizes, gaps, counts = racing.sizes(s), hump_gaps(s), _hump_counts(s)
    learners = _learners(s, 0.0)
    untold = [Informed if isinstance(one, Informed) else one for one in learners]
    found = hump(
        untold, gaps=gaps, episodes=counts, link=s.link, blocks=s.blocks, seed=s.seed, **sizes
    )
    closed_form, reasons = zip(*(_closed_form(count, sizes) for count in counts), strict=True)
    about = f"Averages over {s.blocks * s.n_actions} members at each of {N_GAPS} gaps."
    return Scene(
        hump_panels(learners, gaps, found, np.ma.stack(closed_form), about=about),
        clock("Episode", counts),
        notices=_too_short(s) + reasons[-1],
        frames_per_second=4,
    )


def _closed_form(episodes: int, sizes: dict[str, int]) -> tuple[Floats, list[str]]:
    """The tuned gap and the bound there, or a masked point and the condition that fails."""
    try:
        bound = minimax_lower_bound(episodes=episodes, **sizes)
    except ValueError as error:
        reason = f"{error} It is left out wherever that fails; the curve still holds."
        return np.ma.masked_array([1.0, 1.0], mask=True), [reason]
    return np.array([tuned_gap(episodes=episodes, **sizes), bound]), []


def hump_gaps(s: Settings) -> Floats:
    least = min(tuned_gap(episodes=s.episodes, **racing.sizes(s)) / 3, 0.05)
    return np.geomspace(least, LARGEST_GAP, N_GAPS)


def _hump_counts(s: Settings) -> Ints:
    """Whole rounds of the start states and contexts, and then K."""
    cells = (s.n_states - 2) * s.dim
    rounds = np.geomspace(s.episodes / 20, s.episodes, 24)[:-1] // cells
    return np.union1d(cells * rounds[rounds > 0], [s.episodes]).astype(np.int64)


def _scaling(s: Settings) -> Scene:
    others, sweeps = racing.sizes(s) | {"episodes": s.episodes}, _sweeps(s)

    def measured(size: str) -> Scaling | None:
        if not peak_is_in_reach(size, sweeps[size], **others):
            return None
        return peak_scaling(size, sweeps[size], blocks=s.blocks, seed=s.seed, **others)

    found = parallel_map(measured, sweeps)
    return Scene(
        list(map(scaling_panel, sweeps, sweeps.values(), found)),
        [f"Each size × {factor}" for factor in FACTORS],
        says="Slopes, never levels; ± is 95% sampling error. The paper's exponents are for large "
        "sizes and hide logarithms, so a short sweep can be steeper without breaking a bound.",
        notices=_too_short(s),
        columns=5,
        frames_per_second=1,
    )


def _sweeps(s: Settings) -> dict[str, list[int]]:
    sweeps = {
        "episodes": max(s.episodes // 4, 1) * FACTORS,
        "dim": FACTORS,
        "n_states": 2 + FACTORS,
        "n_actions": 2 * FACTORS,
        "horizon": 4 * FACTORS,
    }
    return {size: values.tolist() for size, values in sweeps.items()}


def _learners(s: Settings, gap: float) -> list[Any]:
    keys = [*s.learners, "uniform"]
    return [Informed(gap=gap) if key == "informed" else racing.learner(key) for key in keys]


def _too_short(s: Settings) -> list[str]:
    needed = s.dim * s.n_states * s.n_actions
    if s.episodes >= needed:
        return []
    return [
        f"Theorem 6.1's √K rate needs K ≥ dSA = {needed} episodes. The exact floor holds for any K."
    ]


def cost(s: Settings) -> Cost:
    def family(key: str, link: str, point: dict[str, Any]) -> float:
        return s.blocks * point["n_actions"] * racing.run_seconds(key, link, **point)

    point = racing.sizes(s) | {"episodes": s.episodes}
    if s.view == "scaling":  # four gaps a point, but repeating contexts halve the time
        points = [point | {size: value} for size, values in _sweeps(s).items() for value in values]
        seconds = 2.5 * sum(family("informed", "linear", point) for point in points)
    else:
        repeats = N_GAPS if s.view == "hump" else 1 + s.singles / len(s.learners)
        seconds = repeats * sum(family(key, s.link, point) for key in s.learners)
    return Cost(seconds, "the episodes or the blocks, under More")


MATHEMATICS = r"""
**The family.** Episodes take the $d$ corner contexts and the $S-2$ start states in turn. Each such
*cell* hides one action, drawn uniformly, that reaches the good state with chance
$\tfrac12+\varepsilon$ instead of $\tfrac12$. One step in $H$ leaks to a random state. Both links
give the same MDPs.

**The floor.** A wrong first action costs $\varepsilon G$, with $G=\sum_{i=1}^{H-1}(1-1/H)^i$. A try
of the hidden action reveals only about $2\varepsilon^2$ nats, so the information $I_k$ gathered in
a cell by episode $k$ caps the chance of a right first action at some $q_k$. For *every* learner,

$$
\mathbb E\,R(K) \ge \varepsilon G \sum_{k<K} (1-q_k), \qquad \mathrm{kl}(1/A,\, q_k) = I_k .
$$

The expectation is over the family and the learner's luck. It says nothing of one run, one member or
any other instance. Members are drawn in *blocks* of $A$, in which each action is hidden once; the
bands are Student's 95% intervals over blocks.

**The hump.** A small gap costs little and a large one is soon found, so the worst is of order
$\sqrt{dSA/K}$. At that *tuned gap*, if it is at most ¼, the floor is at least

$$
0.123\,(1-1/A)^2\,(H-1)\sqrt{d\,(S-2)\,A\,K},
$$

which is the rate of Modi & Tewari's Theorem 6.1. There even uniform play has $\sqrt K$ regret, so
that slope alone shows no learning. The *informed* learner knows the family and $\varepsilon$, and
plays each cell's likeliest action.

**The open gap.** Up to logarithms, GL-ORL's regret is at most $dSH^2\sqrt{AK}$ for the linear link
(Corollary 4.5) and $dS^3H^2\sqrt{AK}$ for logit (Corollary 4.4), against $H\sqrt{dSAK}$ from below.
They have no usable constants, so only slopes are drawn. A measured peak is the top of a parabola in
$\log\varepsilon$ through four gaps, with the other sizes as set. Factors such as $(1-1/A)^2$, $H-1$
and $S-2$ steepen the curves at small sizes, which contradicts no bound.
"""

TOPIC = Topic(
    key="lower-bound",
    title="How little regret is possible?",
    settings=[
        Choice(
            "view",
            "View",
            "floor",
            options={"floor": "Floor", "hump": "Hump", "scaling": "Scaling"},
            help="Regret against the episodes, against the gap, and its peak against each size.",
            main=True,
        ),
        racing.GAP.but(main=True, when={"view": ["floor"], "tuned": [False]}),
        DIM,
        HORIZON,
        Several(
            "learners",
            "Learners, beside uniform play",
            ("informed", "sampling", "tight"),
            options={
                key: racing.LABELS[key]
                for key in (
                    "informed",
                    "sampling",
                    "tight",
                    "paper",
                    "conversion",
                    "greedy",
                    "blind",
                )
            },
            when={"view": RUN_VIEWS},
        ),
        Switch(
            "tuned",
            "Tune the gap to K",
            False,
            help="The gap behind the √K rate.",
            when={"view": ["floor"]},
        ),
        Switch(
            "singles",
            "Show single runs",
            False,
            help="Of the first learner.",
            when={"view": ["floor"]},
        ),
        EPISODES.but(default=3000, label="Episodes K"),
        LINK.but(main=False, when={"view": RUN_VIEWS}),
        racing.STATES.but(default=4),
        racing.ACTIONS,
        Integer(
            "blocks", "Blocks of A members", 6, low=2, high=40, help="More give narrower bands."
        ),
        racing.AXES.but(when={"view": ["floor"]}),
        SEED,
    ],
    presets=[
        Preset(
            "floor",
            "Nobody beats it",
            "Even the learner that knows the family and its gap must pay to find the hidden "
            "actions: every average ends above the floor.",
        ),
        Preset(
            "single-runs",
            "One run can",
            "The floor bounds an average. Some single runs guess well and end below it, while "
            "their mean ends above.",
            {
                "learners": "informed",
                "singles": True,
                "n_states": 3,
                "blocks": 10,
                "gap": 0.1,
                "axes": "linear",
            },
        ),
        Preset(
            "tuned",
            "Too fine to learn",
            "At the gap tuned to K, every learner still pays over half of what uniform play does. "
            "So √K regret at this gap is no sign of learning.",
            {"tuned": True, "axes": "linear"},
            failure=True,
        ),
        Preset(
            "hump",
            "The hump",
            "Uniform play pays in proportion to ε, and the informed learner makes a hump. More "
            "episodes expose finer gaps, so the floor's peak moves left as it rises.",
            {"view": "hump", "learners": "informed,sampling"},
            question="With twenty times the episodes, which way will the peak move?",
        ),
        Preset(
            "scaling",
            "The open gap",
            "The floor's peak grows like √K, as the upper bounds do. In d, S and H it grows far "
            "more slowly than they allow.",
            {"view": "scaling"},
        ),
    ],
    scene=scene,
    cost=cost,
    mathematics=MATHEMATICS,
    lesson="07-lower-bound.ipynb",
)
