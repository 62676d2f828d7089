"""Whole runs of GL-ORL: optimism, certificates, and the growth of regret and of mistakes."""

from typing import Any

import numpy as np

from cmdp_core.contextual.env import ContextualMDP
from cmdp_core.contextual.learners import GLORL
from cmdp_core.contextual.set_options import checked_delta
from cmdp_core.contextual.your_learner import METHODS
from cmdp_core.numerics.arrays import Bools, Floats
from cmdp_core.runs.learners import build_yours
from cmdp_core.runs.simulate import simulate
from cmdp_core.studies.averages import Band, race, seeds_from
from cmdp_core.studies.checks.evidence import (
    ROUNDING,
    Comparison,
    Curve,
    Evidence,
    Verdict,
    checkpoints,
    means,
    number,
    shares,
)
from cmdp_core.studies.checks.newton import instance
from cmdp_core.studies.checks.registry import GLORL_PAPER, OURS, claim
from cmdp_core.studies.parallel import parallel_map


def _ever(name: str, events: Any, delta: float) -> Comparison:
    """``events`` is (runs, episodes)."""
    counts = checkpoints(np.shape(events)[1])
    so_far = shares(np.logical_or.accumulate(events, axis=1)[:, counts - 1])
    found, limit = Curve(f"share of runs, {name}", so_far), Curve("δ", delta)
    return Comparison(Curve("episodes", counts), found, "≤", limit, at_end=True, log="x")


def _optimism_of(env: ContextualMDP, learner: Any, episodes: int, seed: int) -> tuple[Bools, bool]:
    """Was Q̃ ≥ Q* in each episode? And was the last Ṽ still at its ceiling?"""
    if not callable(learner):
        run = simulate(env, learner, episodes=episodes, seed=seed, frames=0)
        if run.optimistic is None or run.upper_value is None:
            raise ValueError(
                f"learner must keep an optimistic Q, as GLORL() does, not {learner!r}."
            )
        return run.optimistic, run.upper_value[-1] >= env.horizon - ROUNDING
    records = []

    class Watched:
        def __init__(self, problem: Any, rng: Any) -> None:
            self.yours = build_yours(learner, problem, rng, METHODS, "contextual MDPs")
            self.update = self.yours.update

        def plan(self, context: Floats) -> Any:
            optimal, policy = env.optimal_q(context), self.yours.plan(context)
            if (q := np.asarray(getattr(self.yours, "q", ()))).shape != optimal.shape:
                raise ValueError(f"learner's plan must leave its Q in self.q, {optimal.shape}.")
            ceiling = q[0].max(axis=1).min() >= env.horizon - ROUNDING
            records.append((np.all(q >= optimal - ROUNDING), ceiling))
            return policy

    simulate(env, Watched, episodes=episodes, seed=seed, frames=0)
    return np.array(records)[:, 0], records[-1][1]


@claim("lemma-4.2", GLORL_PAPER, "Lemma 4.2: optimism", Verdict.VACUOUS, seconds=0.2)
def optimism(
    link: Any = "linear",
    dim: int = 2,
    horizon: int = 3,
    confidence_set: str = "paper",
    delta: float = 0.1,
    radius_scale: float = 1.0,
    episodes: int = 1000,
    runs: int = 80,
    env: Any = None,
    learner: Any = None,
    seed: int = 0,
) -> Evidence:
    """While the sets hold, Q̃ ≥ Q* at every step, state and action: so optimism ever fails in at
    most a share δ of runs. That says nothing while Ṽ is still clipped at H."""
    env, delta = instance(env, link, dim, horizon), checked_delta(delta)
    learner = learner or GLORL(
        confidence_set=confidence_set, delta=delta, radius_scale=radius_scale
    )
    found = parallel_map(lambda s: _optimism_of(env, learner, episodes, s), seeds_from(seed, runs))
    optimistic, clipped = map(np.array, zip(*found, strict=True))
    return Evidence(
        [_ever("ever pessimistic", ~optimistic, delta)],
        vacuous=clipped.mean() > 0.5,
        note=f"At the end Ṽ was still clipped at H in {clipped.mean():.0%} of runs.",
    )


@claim("certificates", OURS, "Tight sets in GL-ORL, and certificates", seconds=0.5)
def certificates(
    link: Any = "linear",
    dim: int = 2,
    horizon: int = 3,
    delta: float = 0.1,
    radius_scale: float = 1.0,
    episodes: int = 1000,
    runs: int = 200,
    env: Any = None,
    seed: int = 0,
) -> Evidence:
    """With probability 1 − δ all of a run's tight sets hold together. Then Q̃ ≥ Q*, and the gap
    between a policy's upper and lower values bounds its regret before it is played."""
    env = instance(env, link, dim, horizon)
    learner = GLORL(delta=delta, radius_scale=radius_scale, certify=True)

    def measure(run: Any) -> Any:
        broken = ~run.optimistic | (run.episode_regret > run.certificate + ROUNDING)
        return ~run.covered, broken, run.certificate

    found = race(env, [learner], episodes=episodes, seeds=seeds_from(seed, runs), measure=measure)
    lost, broken, certificate = found[0].transpose(1, 0, 2)
    last = certificate[:, -1].mean()
    return Evidence(
        [
            _ever("ever losing the truth", lost, learner.delta),
            _ever("with a false Q̃ or certificate", broken, learner.delta),
        ],
        vacuous=last >= env.horizon - ROUNDING,
        note=f"The last certificate averaged {number(last)}, out of H = {env.horizon}.",
    )


def _growth(
    env: ContextualMDP, learner: Any, episodes: int, seeds: range, total: Curve, rate: Curve
) -> Evidence:
    """Over the last three quarters of a run, does total(run) grow no faster than rate(K, H)?"""
    anchor = episodes // 4
    counts = np.union1d(checkpoints(episodes, first=max(1, episodes // 1000)), anchor)
    totals = race(
        env,
        [learner],
        episodes=episodes,
        seeds=seeds,
        measure=lambda r: total.values(r)[counts - 1],
    )[0]
    factors = means(np.log1p(totals) - np.log1p(totals[:, counts == anchor]))
    value, low, high = (part[-1] / np.log(episodes / anchor) for part in factors)
    found = Curve(f"growth, as {total.name} over its value at K/4", Band(*np.exp(factors)))
    limit = Curve(
        f"the slope of {rate.name}",
        rate.values(counts, env.horizon) / rate.values(anchor, env.horizon),
    )
    return Evidence(
        [Comparison(Curve("episodes", counts), found, "≤", limit, at_end=True, log="xy")],
        asymptotic=True,
        note=f"From K/4 to K the exponent was {value:.2f} ({low:.2f} to {high:.2f}). The rate "
        "hides its constants, so a steeper stretch cannot refute it.",
    )


@claim("theorem-4.1", GLORL_PAPER, "Theorem 4.1, Corollary 4.5: regret", seconds=0.8)
def regret(
    link: Any = "linear",
    dim: int = 2,
    horizon: int = 3,
    n_states: int = 2,
    n_actions: int = 2,
    confidence_set: str = "paper",
    episodes: int = 100_000,
    runs: int = 4,
    env: Any = None,
    learner: Any = None,
    seed: int = 0,
) -> Evidence:
    """GL-ORL's regret is Õ(√K), and Õ(dSH²√(AK)) if linear. We test the rate in K, on the
    paper's own set. That set learns late, so the river here is the smallest there is."""
    env = instance(env, link, dim, horizon, n_states=n_states, n_actions=n_actions)
    learner = learner or GLORL(confidence_set=confidence_set)
    total = Curve("1 + regret", lambda run: run.regret)
    rate = Curve("√K log KH", lambda k, h: np.sqrt(k) * np.log1p(k * h))
    return _growth(env, learner, episodes, seeds_from(seed, runs), total, rate)


claim(
    "corollary-4.4",
    GLORL_PAPER,
    "Corollary 4.4: logit regret",
    Verdict.UNDECIDED,
    seconds=0.3,
    statement="""Under the logit link GL-ORL's regret is Õ(dS³H²√(AK)). The paper's set stays too
    wide for the rate to show in a run of this length.""",
    link="logit",
    episodes=50_000,
)(regret)
claim(
    "tight-regret",
    OURS,
    "Regret with the tight set",
    seconds=0.1,
    statement="With the tight set, GL-ORL's regret grows no faster than √K log KH.",
    confidence_set="tight",
    n_states=3,
    n_actions=3,
    episodes=20_000,
    runs=8,
)(regret)


@claim("theorem-4.6", GLORL_PAPER, "Theorem 4.6: the number of mistakes", seconds=0.8)
def mistakes(
    link: Any = "linear",
    dim: int = 2,
    horizon: int = 3,
    n_states: int = 2,
    n_actions: int = 2,
    confidence_set: str = "paper",
    epsilon: float = 0.1,
    episodes: int = 100_000,
    runs: int = 4,
    env: Any = None,
    learner: Any = None,
    seed: int = 0,
) -> Evidence:
    """The number of episodes with a regret of at least ε grows like log³ KH. We test that rate
    on the paper's own set, and on the smallest river."""
    env = instance(env, link, dim, horizon, n_states=n_states, n_actions=n_actions)
    learner = learner or GLORL(confidence_set=confidence_set)
    total = Curve("1 + mistakes", lambda run: run.mistakes(epsilon))
    rate = Curve("log³ KH", lambda k, h: np.log1p(k * h) ** 3)
    return _growth(env, learner, episodes, seeds_from(seed, runs), total, rate)
