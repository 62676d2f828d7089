"""The contextual MDPs that pages offer: their controls, and what must be said about them."""

from cmdp_core.contextual.contexts import STREAMS
from cmdp_core.contextual.env import ContextualMDP
from cmdp_core.contextual.instances import clinic, random_cmdp, river
from cmdp_core.numerics.arrays import Floats
from cmdp_core.viz.settings import DIM, Choice, Integer, Number
from cmdp_core.viz.topic import Settings

INVENTED = "The clinic's numbers are invented. They describe no real illness or drug."
INSTANCE = Choice(
    "instance",
    "Model",
    "river",
    options={"river": "River", "clinic": "Clinic", "random": "Random"},
    help="The clinic has three states and three types of patient. Its numbers are invented.",
    main=True,
)
_SIZED = {"instance": ["river", "random"]}
STATES = Integer("n_states", "States S", 3, low=2, high=6, when=_SIZED)
TYPES = DIM.but(when=_SIZED, main=False)
CONTEXTS = Choice(
    "contexts",
    "Contexts",
    "dirichlet",
    options={
        "dirichlet": "Dirichlet",
        "corners": "Corners in turn",
        "drifting": "Drifting",
        "collinear": "Nearly collinear",
        "rare": "One rare type",
        "adversary": "Adversary",
    },
    help="\n".join(f"- {name}: {what}" for name, what in STREAMS.items()),
    main=True,
)
CONFIDENCE_SET = Choice(
    "confidence_set",
    "Confidence set",
    "tight",
    options={"tight": "Tight", "conversion": "Conversion", "paper": "Paper's eq 8"},
)
STATE = Integer("state", "State to examine", 0, low=0, high=5, help="Past the last, the last.")
STEP = Integer("step", "Step to examine", 1, low=1, high=10, help="Past the last, the last.")
RADIUS_SCALE = Number(
    "radius_scale",
    "Radius scale (heuristic)",
    1.0,
    low=0.05,
    high=1.0,
    step=0.05,
    help="Multiplies every radius. Below 1 there is no guarantee, so coverage is measured.",
)


def model_of(s: Settings) -> ContextualMDP:
    """The model that ``INSTANCE``, ``STATES``, ``TYPES``, the link, horizon and seed ask for."""
    if s.instance == "clinic":
        return clinic(s.link, horizon=s.horizon)
    sizes = {"n_states": s.n_states, "dim": s.dim, "horizon": s.horizon}
    if s.instance == "river":
        return river(s.link, **sizes)
    return random_cmdp(s.link, seed=s.seed, **sizes)


def notices_of(env: ContextualMDP, contexts: Floats) -> list[str]:
    """What to say on a page that shows ``env`` at these ``contexts``."""
    if env.name == "River" and not any(env.optimal_policy(x)[0, 0] for x in contexts):
        return [
            f"Crossing {env.n_states} states does not pay in {env.horizon} steps: "
            f"at {'the context' if len(contexts) == 1 else 'every context'} shown, the best start "
            "is to drift."
        ]
    return [INVENTED] if env.name == "Clinic" else []


def context_words(env: ContextualMDP, x: Floats) -> str:
    """A context on the simplex, as "80% young, 20% older"."""
    shares = [(share, name) for share, name in zip(x, env.context_names, strict=True) if share > 0]
    return ", ".join(f"{share:.0%} {name}" for share, name in shares)
