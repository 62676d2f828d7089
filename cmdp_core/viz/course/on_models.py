"""The exercises of lessons 1 and 2: MDPs and links."""

from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import softmax

from cmdp_core.contextual.env import ContextualMDP
from cmdp_core.contextual.instances import clinic
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.viz.course.judging import Feedback, Function, Judge, right, wrong


def random_mdp(rng: Generator) -> tuple[Floats, Floats, Ints]:
    """Transitions, rewards and a policy, with S = 4, A = 3 and H = 5."""
    return rng.dirichlet(np.ones(4), (4, 3)), rng.random((4, 3)), rng.integers(3, size=(5, 4))


def _values(p: Floats, r: Floats, policy: Ints, *, best: bool = False) -> Floats:
    values = [np.zeros(len(r))]
    for actions in policy[::-1]:
        q = r + p @ values[-1]
        values.append(q.max(axis=1) if best else q[np.arange(len(r)), actions])
    return np.array(values[::-1])


def _visits(p: Floats, policy: Ints, *, backward: bool = False) -> Floats:
    laws = [np.eye(len(p))[0]]
    for actions in policy[:-1]:
        moves = p[np.arange(len(p)), actions]
        laws.append(moves @ laws[-1] if backward else laws[-1] @ moves)
    return np.array(laws)


def _never_swims(answer: Any) -> Feedback:
    q = validation.number("The chance", answer, 0, 1, ends="()")
    swim = [[1 - q, q, 0], [1 - q, 0, q], [0, 1 - q, q]]
    transitions = np.stack([np.eye(3)[[0, 0, 1]], swim], axis=1)
    believed = ContextualMDP.from_tables(transitions, [[0.1, 0], [0, 0], [0, 1]], horizon=5)
    if believed.optimal_policy(1)[:, 0].any():
        return wrong("With that belief the plan still swims from the bank. Believe in less.")
    return right("That plan never leaves the bank, so no swim will ever correct its belief.")


def _law(scores: Floats) -> Floats:
    return softmax(np.append(scores, 0.0))


def _unshifted_law(scores: Floats) -> Floats:
    weights = np.exp(np.append(scores, 0.0))
    return weights / weights.sum()


def _covariance(p: Floats) -> Floats:
    return np.diag(p) - np.outer(p, p)


def _off_the_simplex(answer: Any) -> Feedback:
    x = validation.array("The context", answer, (3,))
    if not np.isclose(x.sum(), 1):
        return wrong(f"The entries should sum to 1, not {x.sum():g}.")
    least = (clinic().weights[0, 1] @ x).min()
    if least > -1e-9:
        return wrong("That still gives a distribution. Go on past a corner: try a negative entry.")
    return right(f"The linear link gives one next state a probability of {least:.2g}.")


EXERCISES: dict[str, Judge] = {
    "policy-value": Function(
        random_mdp,
        _values,
        "Row H is zero. Row h takes, in each state s, entry policy[h, s] of R + P @ V[h + 1].",
        {
            "These are the optimal values. Follow the policy instead of taking the maximum.": (
                lambda p, r, policy: _values(p, r, policy, best=True)
            ),
            "The policy is read in the wrong order: the last step's actions are used first.": (
                lambda p, r, policy: _values(p, r, policy[::-1])
            ),
            "Keep the final row of zeros.": lambda p, r, policy: _values(p, r, policy)[:-1],
        },
    ),
    "visits": Function(
        lambda rng: random_mdp(rng)[::2],
        _visits,
        "Row 0 puts all its mass on state 0. Row h + 1 is row h times the moves of policy[h].",
        {
            "The matrix is transposed: a distribution multiplies it from the left.": (
                lambda p, policy: _visits(p, policy, backward=True)
            ),
            "The move from row h to row h + 1 is made by policy[h], not policy[h + 1].": (
                lambda p, policy: _visits(p, np.roll(policy, -1, axis=0))
            ),
        },
    ),
    "never-swims": _never_swims,
    "logit-law": Function(
        lambda rng: (rng.normal(size=(3, 2)) * [[1], [1], [rng.choice([1, 9999])]], rng.random(2)),
        lambda w, x: _law(w @ x),
        "Append a zero to W @ x, subtract the largest score, exponentiate and normalise.",
        {
            "The last state is missing. Append its score, which is 0.": lambda w, x: softmax(w @ x),
            "The pinned score belongs to the last state, not the first.": (
                lambda w, x: np.roll(_law(w @ x), 1)
            ),
            "A large score overflows. Subtract the largest one before you exponentiate.": (
                lambda w, x: _unshifted_law(w @ x)
            ),
        },
        edges=[(sign * np.arange(5000.0, 5006).reshape(3, 2), np.ones(2) / 2) for sign in (1, -1)],
    ),
    "curvature": Function(
        lambda rng: (rng.normal(size=3),),
        lambda z: np.linalg.eigvalsh(_covariance(_law(z)[:-1]))[0],
        "Take the first S − 1 probabilities p, and the least eigenvalue of diag(p) − ppᵀ.",
        {
            "With all S probabilities one eigenvalue is always 0. Drop the last state.": (
                lambda z: 0.0
            ),
            "That is the largest eigenvalue. α is about the least.": (
                lambda z: np.linalg.eigvalsh(_covariance(_law(z)[:-1]))[-1]
            ),
            "That is the least diagonal entry. The entries off the diagonal matter too.": (
                lambda z: _covariance(_law(z)[:-1]).diagonal().min()
            ),
        },
    ),
    "off-the-simplex": _off_the_simplex,
}
