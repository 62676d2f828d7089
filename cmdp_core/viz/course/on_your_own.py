"""The exercises of the capstone: a student's own links and learners."""

from typing import Any

import numpy as np

from cmdp_core.contextual.instances import river
from cmdp_core.contextual.links import Link, logit_alpha
from cmdp_core.runs.learners import Uniform
from cmdp_core.studies.averages import race
from cmdp_core.viz.course.judging import NOT_YET, Feedback, Function, Judge, is_blank, right, wrong


def _learns(answer: Any) -> Feedback:
    regrets = race(river(), [Uniform(), answer], episodes=500, seeds=range(2))
    uniform, yours = regrets[..., -1].mean(axis=1)
    words = f"Its mean regret is {yours:.0f}, against {uniform:.0f} for uniform play."
    if yours >= uniform / 4:
        return wrong(f"{words} Does it try every action, and then stop trying the bad ones?")
    return right(words)


def _has_no_alpha(answer: Any) -> Feedback:
    """α is at most (p − p′)ᵀ(z − z′)/‖z − z′‖² for any two scores, so compare those of a grid."""
    if is_blank(answer(np.zeros(2))):
        return NOT_YET
    link, scores = Link(answer, alpha=1, beta=1), np.mgrid[-1:1:21j, -1:1:21j].reshape(2, -1).T
    laws = np.array([link.probabilities(z)[:-1] for z in scores])
    first, second = np.triu_indices(len(scores), 1)
    moves, changes = scores[first] - scores[second], laws[first] - laws[second]
    least = ((moves * changes).sum(axis=1) / (moves**2).sum(axis=1)).min()
    if least > 1e-12:
        return wrong(f"Its α looks like {least:.2g}. Give two different scores the same outcome.")
    return right("Somewhere its probabilities fail to follow the scores, so it has no α.")


EXERCISES: dict[str, Judge] = {
    "tempered": Function(
        lambda rng: (rng.uniform(0.3, 3),),
        lambda tau: logit_alpha(3, 1 / tau) / tau,
        "The temperature acts twice: on the range of the scores, and through the chain rule.",
        {
            "The chain rule brings a factor 1/τ too.": lambda tau: logit_alpha(3, 1 / tau),
            "The softmax now sees scores as large as 1/τ.": lambda tau: logit_alpha(3, 1) / tau,
            "The link is the first derivative already, so τ divides only once.": (
                lambda tau: logit_alpha(3, 1 / tau) / tau**2
            ),
        },
    ),
    "own-learner": _learns,
    "no-alpha": _has_no_alpha,
}
