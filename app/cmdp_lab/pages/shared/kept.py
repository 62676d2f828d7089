"""Keep each learner's results, so that adding one, or redrawing a race, does not rerun the rest."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any

from cmdp_core.numerics.arrays import Floats
from cmdp_core.viz.topic import Settings
from cmdp_core.viz.yours import yours_in


def results_of(
    learners: Sequence[Any],
    play: Callable[[Sequence[Any]], Iterable[Floats]],
    s: Settings,
    *,
    whatever: Collection[str] = (),
) -> list[Floats]:
    """``play(learners)``, run only for those that have not yet played under the settings ``s``.

    A learner's result must not depend on its rivals, or on the settings named in ``whatever``.
    """
    if any(map(yours_in, vars(s).values())):  # a user may edit their code between two pictures
        return list(play(learners))
    ignored = {"learners", *whatever}
    kept = _kept_under(frozenset(item for item in vars(s).items() if item[0] not in ignored))
    if missing := [learner for learner in learners if learner not in kept]:
        kept.update(zip(missing, play(missing), strict=True))
    return [kept[learner] for learner in learners]


@lru_cache(maxsize=8)
def _kept_under(settings: frozenset[tuple[str, Any]]) -> dict[Any, Floats]:
    return {}
