"""The lower-bound page's experiments and scenes: the floor, the hump and its scaling."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from cmdp_core.contextual.bounds import minimax_lower_bound, regret_lower_bound, tuned_gap
from cmdp_core.contextual.hard_family import Informed, hard_family, hard_instance
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.runs.simulate import simulate
from cmdp_core.studies.averages import family_regret
from cmdp_core.studies.hump import (
    LARGEST_GAP,
    Hump,
    Scaling,
    bound_at_gaps,
    hump,
    peak_is_in_reach,
    peak_scaling,
)
from cmdp_core.studies.parallel import parallel_map
from cmdp_core.viz.scene import Scene, clock
from cmdp_core.viz.topic import Cost, Settings
from cmdp_lab.pages.lower_bound.hard_family import floor_panel, member_panel
from cmdp_lab.pages.lower_bound.hump import FACTORS, hump_panels, scaling_panel, without_hump
from cmdp_lab.pages.shared import racing
from cmdp_lab.pages.shared.costs import python_seconds
from cmdp_lab.pages.shared.kept import results_of

N_GAPS = 10


def link_matters(s: Settings) -> bool:
    """Both links give the same MDPs, so only a learner that fits weights can tell them apart."""
    return any(key not in ("informed", "blind") for key in s.learners)


def scene(s: Settings) -> Scene:
    s = s if link_matters(s) else Settings(**vars(s) | {"link": "linear"})
    return {"floor": _floor, "hump": _hump, "scaling": _scaling}[s.view](s)


def _floor(s: Settings) -> Scene:
    sizes, times, log = racing.sizes(s), racing.timeline(s), s.axes == "log"
    wanted = tuned_gap(episodes=s.episodes, **sizes) if s.tuned else s.gap
    gap = min(wanted, LARGEST_GAP)
    family = hard_family(s.link, draws=s.blocks * s.n_actions, seed=s.seed, gap=gap, **sizes)
    learners, episodes, marks = _learners(s, gap), times.drawn, times.marks

    def measure(run: Any) -> Floats:
        return run.regret[times.measured - 1]

    def single(index: int) -> Floats:  # the very runs that the first learner's average is made of
        seed = s.seed * len(family) + index
        run = simulate(family[index], learners[0], episodes=s.episodes, seed=seed, frames=0)
        return run.regret[episodes - 1]

    play = partial(family_regret, family, episodes=s.episodes, seed=s.seed, measure=measure)
    blocks = times.to_draw(results_of(learners, play, s, whatever=["axes", "singles"]))
    singles = np.array(parallel_map(single, range(len(family))) if s.singles else [])
    bound = regret_lower_bound(episodes=s.episodes, gap=gap, **sizes)[episodes - 1]
    which = "tuned " * (s.tuned and gap == wanted)
    about = (
        f"Averages over {len(family)} such tasks, at the {which}gap ε = {gap:.3g}. "
        "By luck, such an average can dip below the bound."
    )
    floor = floor_panel(
        learners, blocks, bound, episodes, marks, link=s.link, singles=singles, log=log, about=about
    )
    notices = _too_short(s)
    if s.tuned and wanted > 0.25:
        notices += [
            f"The √K formula needs a tuned gap of at most ¼, and here it is {wanted:.3g}: "
            "raise the episodes. The lower bound drawn is the exact one, which holds at any gap."
        ]
    if gap < wanted:
        notices += [f"The tuned gap would be {wanted:.2f}, and ε must stay under ½. Using {gap}."]
    return Scene([member_panel(family[0]), floor], clock("Episode", marks), notices=notices)


def _hump(s: Settings) -> Scene:
    sizes, gaps, counts = racing.sizes(s), hump_gaps(s), _hump_counts(s)
    learners = _learners(s, 0.0)
    untold = [Informed if isinstance(one, Informed) else one for one in learners]

    def play(some: Sequence[Any]) -> Floats:
        return hump(
            some, gaps=gaps, episodes=counts, link=s.link, blocks=s.blocks, seed=s.seed, **sizes
        ).regret

    found = Hump(np.array(results_of(untold, play, s)), bound_at_gaps(gaps, counts, **sizes))
    closed_form, reasons = zip(*(_closed_form(count, sizes) for count in counts), strict=True)
    tasks = s.blocks * s.n_actions
    about = f"Averages over {tasks} tasks of the hard family, at each of {N_GAPS} gaps."
    return Scene(
        hump_panels(learners, gaps, found, np.ma.stack(closed_form), link=s.link, about=about),
        clock("Episode", counts),
        notices=_too_short(s) + reasons[-1] + without_hump(learners, found),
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
        says="Legends give exponents: 0.5 is growth like a square root. ± is a 95% interval. The "
        "paper's exponents are for large sizes, so a short curve can be steeper without breaking a "
        "bound.",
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
    return [racing.learner(key, gap) for key in [*s.learners, "uniform"]]


def _too_short(s: Settings) -> list[str]:
    needed = s.dim * s.n_states * s.n_actions
    if s.episodes >= needed:
        return []
    return [
        f"Theorem 6.1's √K rate needs K ≥ dSA = {needed} episodes. The bound drawn holds for any K."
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
        for learner in racing.in_python(s.learners):
            run = python_seconds(hard_instance(s.link, **racing.sizes(s)), learner, s.episodes)
            seconds += repeats * s.blocks * s.n_actions * run
    return Cost(seconds, "the episodes or the blocks, under More")
