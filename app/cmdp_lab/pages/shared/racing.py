"""What the regret and lower-bound pages share: learners by key, settings, and a run's cost."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.contextual.baselines import BlindUCBVI, PosteriorSampling
from cmdp_core.contextual.glorl import CONFIDENCE_SETS, GLORL
from cmdp_core.contextual.hard_family import Informed
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.runs.learners import Greedy, Uniform
from cmdp_core.runs.simulate import frame_schedule
from cmdp_core.viz.pictures.regret import episodes_to_draw
from cmdp_core.viz.pictures.words import role_of
from cmdp_core.viz.settings import Choice, Integer, Steps
from cmdp_core.viz.topic import Settings
from cmdp_core.viz.yours import is_compiled, yours
from cmdp_lab.pages.shared.costs import LINK_COSTS

FRAMES = 80
LABELS = {
    "tight": "Tight",
    "paper": "Paper's set",
    "conversion": "Conversion",
    "sampling": "Sampling",
    "greedy": "Greedy",
    "blind": "Blind",
    "informed": "Informed",
    "uniform": "Uniform",
}
_OTHERS = {"sampling": PosteriorSampling, "greedy": Greedy, "blind": BlindUCBVI, "uniform": Uniform}

AXES = Choice("axes", "Axes", "log", options={"log": "Log", "linear": "Linear"})
STATES = Integer("n_states", "States S", 3, low=3, high=8)
ACTIONS = Integer("n_actions", "Actions A", 3, low=2, high=6)
GAP = Steps(
    "gap",
    "Gap ε",
    0.15,
    options=(0.005, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.49),
    help="How much likelier the hidden action is to reach the good state.",
)


def learner(key: str, gap: float, radius_scale: float = 1.0) -> Any:
    """A learner of ``LABELS``. Only the informed one is told the hard family's ``gap``."""
    if own := yours(key):
        return own
    if key == "informed":
        return Informed(gap=gap)
    if key in CONFIDENCE_SETS:
        return GLORL(confidence_set=key, radius_scale=radius_scale)
    return _OTHERS[key]()


def sizes(s: Settings) -> dict[str, Any]:
    return {key: getattr(s, key) for key in ("n_states", "n_actions", "dim", "horizon")}


class Timeline(NamedTuple):
    """Runs are measured at the episodes of both kinds of axis, so a change of axes reruns none."""

    marks: Ints  # where frames end
    drawn: Ints
    measured: Ints

    def to_draw(self, curves: Any) -> Floats:
        """(…, drawn), of ``curves`` (…, measured)."""
        return np.take(curves, np.searchsorted(self.measured, self.drawn), axis=-1)


def timeline(s: Settings) -> Timeline:
    """Curves advance at an even pace along their axis."""
    marks = {
        "log": frame_schedule(s.episodes, FRAMES),
        "linear": np.unique(np.linspace(0, s.episodes, FRAMES + 1).round().astype(np.int64)),
    }
    drawn = {axes: episodes_to_draw(s.episodes, marks[axes], log=axes == "log") for axes in marks}
    return Timeline(marks[s.axes], drawn[s.axes], np.union1d(*drawn.values()))


def run_seconds(
    key: str, link: str, episodes: int, *, n_states: int, n_actions: int, dim: int, horizon: int
) -> float:
    """A rough fit to measured times: planning and evaluation, then the learner's updates."""
    microseconds = 0.3 + 0.002 * n_states**2 * n_actions * (horizon + dim)
    key = role_of(yours(key)) if yours(key) else key
    if key in ("paper", "conversion"):
        microseconds = 2 * microseconds + 0.02 * horizon * n_states * (dim + 6)
    elif key in ("tight", "sampling", "greedy"):
        microseconds *= 2
        size = n_states**2 * (horizon + n_actions) * (1 + dim / 4)
        costs = LINK_COSTS[link]
        microseconds += (costs.tight_planning if key == "tight" else costs.planning) * size
    return 1e-3 + 1e-6 * microseconds * episodes


def in_python(keys: Iterable[str]) -> list[Any]:
    """The learners whose runs cost ``python_seconds`` more."""
    return [own for own in map(yours, keys) if own and not is_compiled(own)]
