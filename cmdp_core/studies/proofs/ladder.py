"""A regret proof as a ladder: a chain of quantities, each at least the one below it."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cmdp_core.numerics.arrays import Bools, Floats

if TYPE_CHECKING:
    import pandas as pd

ROUNDING = 1e-9


class Holds(StrEnum):
    """When a rung is at least the one below it."""

    ALWAYS = "always"
    COVERED = "if covered"  # until a confidence set first loses the truth
    OPTIMISTIC = "if optimistic"  # until some Q̃ is first below its Q*
    CHANCE = "with a stated chance"  # at all times at once
    MEAN = "in the mean"  # over runs; a single run may cross


class Rung(NamedTuple):
    """Its texts may hold <sub>, <sup>, <b> and <i>, all but the ``name``."""

    name: str  # of its column
    formula: str
    words: str  # what this step of the proof does, in a sentence
    tool: str = ""
    holds: Holds = Holds.ALWAYS
    chance: float | None = None  # at least this, for ``Holds.CHANCE``


class Ladder(NamedTuple):
    """What a table of rungs is about. It stands in the table's ``attrs["ladder"]``."""

    rungs: tuple[Rung, ...]
    title: str  # the learner and the model
    horizon: int  # with rewards in [0, 1] no episode can lose more, which is the trivial bound
    trivial: str  # that bound, in the paper's letters; empty if the rewards leave [0, 1]
    lost_at: int | None = None  # the first episode, from 1, that broke the rungs' "if"
    notices: tuple[str, ...] = ()


def ladder_table(ladder: Ladder, curves: Sequence[Floats]) -> "pd.DataFrame":
    """A row for each episode, from 1, and a column for each rung."""
    import pandas as pd  # here, as it is slow to import

    columns = {rung.name: curve for rung, curve in zip(ladder.rungs, curves, strict=True)}
    table = pd.DataFrame(columns, index=pd.RangeIndex(1, len(curves[0]) + 1, name="episode"))
    table.attrs["ladder"] = ladder
    return table


def crossings(table: "pd.DataFrame") -> Bools:
    """(episodes, rungs): where a rung is below the one before it, by more than rounding."""
    values = table.to_numpy()
    return np.diff(values, axis=1, prepend=values[:, :1]) < -ROUNDING * (1 + abs(values))
