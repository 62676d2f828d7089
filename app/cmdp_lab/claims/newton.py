"""The first paper's links and its Online Newton Step: claims that hold on every path."""

import numpy as np

from cmdp_core.contextual.assumptions import hessians, slack
from cmdp_core.contextual.env import ContextualMDP
from cmdp_core.contextual.estimators import ONS
from cmdp_core.contextual.links import LOGIT, LinkFunction, logit_alpha
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.studies.checks.evidence import Comparison, Curve, Evidence, Verdict, number
from cmdp_core.studies.checks.measures import checkpoints
from cmdp_core.studies.checks.setup import Setup
from cmdp_core.studies.coverage import Samples, next_state_laws, samples_at
from cmdp_lab.claims.registry import GLORL_PAPER, claim, takes


def one_pair(env: ContextualMDP, samples: int, seed: int) -> tuple[Floats, Samples]:
    """The true weights of a state and action, taken in turn by seed, and samples from them."""
    weights = env.weights.reshape(-1, *env.weights.shape[2:])[(seed + 1) % env.problem.n_pairs]
    if env.stream.adversarial:
        env = env.replace(contexts="corners")
    contexts = env.draw_contexts(samples, seed=seed)
    return weights, samples_at(env.link, weights, contexts, np.random.default_rng(seed))


def furthest(env: ContextualMDP, direction: Floats) -> Floats:
    """The feasible weights, (…, m, d), that reach furthest in a direction."""
    if env.link.on_simplex:
        return np.eye(env.n_states)[direction.argmax(axis=-2)].swapaxes(-1, -2)
    lengths = np.linalg.norm(direction, axis=-1, keepdims=True)
    return env.problem.norm_bound * direction / np.maximum(lengths, 1e-100)


def curvatures(link: LinkFunction, n_states: int, score_bound: float, seed: int) -> list[Curve]:
    """Bounds on the scores, and the least and greatest eigenvalue of ∇²Φ within each."""
    rows = link.n_rows(validation.integer("n_states", n_states, 2, 50))
    bounds, laws = np.linspace(0, score_bound, 21)[1:], link.probabilities
    eigenvalues = np.linalg.eigvalsh([hessians(laws, rows, bound, seed)[1] for bound in bounds])
    least = Curve("least curvature", eigenvalues.min(axis=(1, 2)))
    most = Curve("greatest curvature", eigenvalues.max(axis=(1, 2)))
    return [Curve("largest score BR", bounds), least, most]


@claim("curvature", GLORL_PAPER, "Assumptions 2.1, 2.2: α and β")
@takes("link n_states score_bound env seed")
def curvature(s: Setup) -> Evidence:
    """The link's curvature lies between α and β, at all the scores that the model allows. The
    linear link has α = β = 1. The logit link has β = 1, and here takes the exact α that our
    learners use."""
    link, n_states, score_bound = s.link_and_scores()
    x, least, most = curvatures(link, n_states, score_bound, s.seed)
    alphas, betas = np.transpose([link.curvature(n_states, bound) for bound in x.values])
    above = Comparison(x, least, "≥", Curve("α", alphas), tolerance=slack(np.min(alphas)))
    return Evidence(
        [above, Comparison(x, most, "≤", Curve("β", betas), tolerance=slack(max(betas)))]
    )


@claim("example-2.4", GLORL_PAPER, "Example 2.4: the logit link's α", Verdict.MISPRINT)
@takes("seed", n_states=3, score_bound=3.0)
def logit_constants(s: Setup) -> Evidence:
    """The logit link has α = 1/(exp(BR) S²) and β = 1. With three or more states the true α
    falls like exp(−2BR), so the printed one is too large once scores are."""
    x, least, most = curvatures(LOGIT, s.n_states, s.score_bound, s.seed)
    printed = Curve("printed α", np.exp(-x.values) / s.n_states**2)
    exact = Curve("exact α", [logit_alpha(s.n_states, bound) for bound in x.values])
    return Evidence(
        [Comparison(x, least, "≥", printed, log="y"), Comparison(x, most, "≤", Curve("β", 1.0))],
        corrected=[Comparison(x, least, "≥", exact, log="y")],
    )


@claim("lemma-3.2", GLORL_PAPER, "Lemma 3.2: one Newton step", seconds=0.1)
@takes("link dim env seed", samples=500)
def one_step(s: Setup) -> Evidence:
    """⟨g, (W − W*)x⟩ is at most the fall in ‖W − W*‖² over 2η, plus 2η xᵀZ⁻¹x, all in the norm of
    the new Z. This is linear in W*, so at each step we take the worst feasible one. We restore
    the squares and the inverse, which our copy lacks."""
    env = s.contextual_mdp()
    ons, ratios = ONS.for_problem(env.problem), []
    for x in one_pair(env, s.samples, s.seed)[1].contexts:
        next_state = x.argmax() % env.n_states  # no feasible W fits this, so projections abound
        error = (ons.predict(x) - np.eye(env.n_states)[next_state])[: ons.glm.n_rows]
        step = ons.step(x, next_state)
        slope = (step.before - step.after) @ step.matrix / ons.step_size - np.outer(error, x)
        before, after = np.array([step.before, step.after]) - furthest(env, slope)
        fall = np.vdot(before @ step.matrix, before) - np.vdot(after @ step.matrix, after)
        excess = error @ before @ x - fall / (2 * ons.step_size)
        ratios.append(excess / max(2 * ons.step_size * x @ np.linalg.solve(step.matrix, x), 1e-12))
    worst = Curve("excess over the fall, in units of 2η xᵀZ⁻¹x", ratios)
    steps = Curve("samples", np.arange(1, s.samples + 1))
    return Evidence([Comparison(steps, worst, "≤", Curve("the lemma", 1.0), log="x")])


@claim("lemma-3.3", GLORL_PAPER, "Lemma 3.3: the elliptical potential", seconds=0.03)
@takes("link dim samples env seed")
def potential(s: Setup) -> Evidence:
    """Σ xᵀZ⁻¹x ≤ (2/ηα) log det(Z/λ), where each Z already holds its own x. We restore the
    inverse, which our copy lacks."""
    env = s.contextual_mdp()
    _, data = one_pair(env, s.samples, s.seed)
    ons, matrices = ONS.for_problem(env.problem), []
    for sample in zip(*data, strict=True):
        ons.update(*sample)
        matrices.append(ons.matrix)
    total = Curve("Σ xᵀZ⁻¹x", np.cumsum(leverages(np.array(matrices), data.contexts)))
    log_det = np.linalg.slogdet(np.array(matrices) / ons.regularizer)[1]
    limit = Curve("the lemma", 2 / (ons.step_size * ons.glm.alpha) * log_det)
    steps = Curve("samples", np.arange(1, s.samples + 1))
    return Evidence([Comparison(steps, total, "≤", limit, log="x")])


def leverages(matrices: Floats, contexts: Floats) -> Floats:
    """xᵀZ⁻¹x, along any leading axes."""
    return (np.linalg.solve(matrices, contexts[..., None])[..., 0] * contexts).sum(axis=-1)


def gram(contexts: Floats) -> Floats:
    """(n, d, d): Σ xxᵀ after each of the n contexts."""
    return np.cumsum(contexts[:, :, None] * contexts[:, None], axis=0)


@claim("eq-14", GLORL_PAPER, "Eq 14: the error in the next state's law")
@takes("link dim env seed", samples=10_000)
def law_error(s: Setup) -> Evidence:
    """‖p − p̂‖₁ ≤ β√S ‖W* − W‖ ‖x‖, in the norms of Z and Z⁻¹; and while the set holds, √γ may
    stand for ‖W* − W‖. Each point is the worst of 50 contexts. An error cannot exceed 2."""
    env = s.contextual_mdp()
    truth, data = one_pair(env, s.samples, s.seed)
    ons, counts, probes = ONS.for_problem(env.problem), checkpoints(s.samples), data.contexts[:50]
    laws, rows = next_state_laws(env.link, truth, probes), []
    for count in counts:
        ons.update(*(part[ons.n_samples : count] for part in data))
        errors = np.abs(next_state_laws(env.link, ons.center, probes) - laws).sum(axis=1)
        widths = ons.glm.beta * np.sqrt(env.n_states * leverages(ons.matrix, probes))
        worst = (errors / np.maximum(widths, 1e-300)).argmax()
        radii = np.sqrt([ons.distance_squared(truth), ons.radius_squared])
        rows.append([errors[worst], *widths[worst] * radii])
    error, by_distance, by_radius = np.transpose(rows)
    x, found = Curve("samples", counts), Curve("‖p − p̂‖₁", error)
    return Evidence(
        [
            Comparison(x, found, "≤", Curve("with √γ", by_radius), log="xy"),
            Comparison(x, found, "≤", Curve("with ‖W* − W‖", by_distance), log="xy"),
        ],
        unmet=["a set that holds the truth"] * bool(np.any(by_distance > by_radius)),
        vacuous=bool(by_radius[-1] >= 2) and "it allows more than 2, which no error can pass",
        note=f"At the end it allows {number(by_radius[-1])}, and the error is {number(error[-1])}.",
    )


@claim("appendix-a", GLORL_PAPER, "Theorem 4.6's proof: unvisited pairs", Verdict.MISPRINT)
@takes("dim seed", horizon=6, episodes=10_000)
def unvisited_pair(s: Setup) -> Evidence:
    """The proof bounds Σ xᵀZ⁻¹x over all episodes by (1 + H) d log(1 + KH), for every pair. But
    the Z of an unreachable pair never grows. Over the episodes that visit a pair the bound is
    right. This is a gap in the proof, not a counterexample to the theorem."""
    contexts = s.contextual_mdp().draw_contexts(s.episodes, seed=s.seed)
    counts, identity = checkpoints(s.episodes), np.eye(contexts.shape[1])
    before = identity + gram(np.vstack([0 * contexts[:1], contexts[:-1]]))
    never, always = (np.cumsum(leverages(z, contexts))[counts - 1] for z in (identity, before))
    x = Curve("episodes", counts)
    limit = Curve("the proof's bound", (1 + s.horizon) * s.dim * np.log1p(s.horizon * counts))
    return Evidence(
        [Comparison(x, Curve("Σ xᵀZ⁻¹x, never visited", never), "≤", limit, log="xy")],
        corrected=[Comparison(x, Curve("Σ xᵀZ⁻¹x, over visits", always), "≤", limit, log="xy")],
    )
