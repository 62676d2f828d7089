"""The recording of one run. Each paper extends it with its own curves and frames."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cmdp_core.numerics.arrays import Floats
from cmdp_core.runs.learners import label_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Run:
    """``regret[k]`` is the exact cumulative regret of the first k + 1 episodes."""

    env: Any
    learner: Any
    seed: int
    regret: Floats

    @property
    def episodes(self) -> int:
        return len(self.regret)

    def columns(self) -> dict[str, Any]:
        """The curves that have one entry for each episode."""
        return {"episode": np.arange(1, self.episodes + 1), "regret": self.regret}

    def to_frame(self) -> "pd.DataFrame":
        """A table with one row for each episode."""
        import pandas as pd

        return pd.DataFrame(self.columns())

    def __repr__(self) -> str:
        return (
            f"<Run of {label_of(self.learner)}, seed {self.seed}: "
            f"regret {self.regret[-1]:,.1f} after {self.episodes:,} episodes>"
        )
