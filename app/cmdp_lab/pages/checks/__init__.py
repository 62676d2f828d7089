"""The checks page: every claim with its verdict, one claim with its controls, or a sweep."""

from functools import lru_cache
from typing import Any

from cmdp_core.studies.checks.check import Check, Result, run_all
from cmdp_core.viz.drafts import show_draft
from cmdp_core.viz.panel import Table
from cmdp_core.viz.pictures.checks import check_plot
from cmdp_core.viz.scene import Scene
from cmdp_core.viz.settings import DIM, HORIZON, LINK, SEED, Choice, Number, Setting, Steps
from cmdp_core.viz.topic import Cost, Preset, Settings, Topic
from cmdp_lab.claims import CHECKS
from cmdp_lab.claims.registry import CAVEAT
from cmdp_lab.claims.table import COLUMNS, row_of, tally
from cmdp_lab.pages.checks import sweep
from cmdp_lab.pages.shared.costs import LINK_COSTS

QUICK = {key: check for key, check in CHECKS.items() if not check.long}
UNMOVED = {"link": ["lemma-3.3", "theorem-6.1"], "seed": ["curvature", "example-2.4", "unbiased"]}
"""Checks that take a setting, but whose numbers no value of it on this page would change."""


def _for_checks(setting: Setting) -> Setting:
    """Shown for the checks that take it, with this default."""
    keys = [
        key for key, check in QUICK.items() if check.defaults.get(setting.key) == setting.default
    ]
    return setting.but(when={"view": _moved_by(setting, keys)})


def _moved_by(setting: Setting, views: list[str]) -> list[str]:
    return [view for view in views if view not in UNMOVED.get(setting.key, ())]


def _having(*names: str) -> dict[str, list[str]]:
    return {"view": ["sweep", *(key for key in QUICK if QUICK[key].defaults.keys() & names)]}


PASSED = [
    _for_checks(LINK),
    sweep.unless_swept(DIM).but(when=_having("dim")),
    sweep.unless_swept(HORIZON).but(default=3, when=_having("horizon")),
    Number("score_bound", "Largest score BR", 3.0, low=0.2, high=6, step=0.1, main=True).but(
        when={"view": ["curvature", "example-2.4"]}
    ),
    *map(
        _for_checks,
        [
            Steps(
                "radius_scale",
                "Radius ×",
                1.0,
                options=(0.01, 0.03, 0.1, 0.3, 0.5, 1, 2),
                help="Below 1 the set is smaller than the theory allows.",
                main=True,
            ),
            Steps(
                "data_weight",
                "Data weight ηα/2",
                1.0,
                options=(0.1, 0.3, 1, 3, 10, 30, 100),
                help="Z is the ridge matrix only at 1.",
                main=True,
            ),
            Choice(
                "exploration",
                "Coin",
                "step",
                options={"step": "Each step", "episode": "Each episode"},
                help="Algorithm 1 tosses one coin an episode.",
                main=True,
            ),
            Steps("n_paths", "Paths M", 50, options=(1, 3, 10, 20, 50, 100, 300), main=True),
            Choice(
                "confidence_set",
                "Confidence set",
                "paper",
                options={"paper": "Paper's set", "tight": "Tight"},
            ),
            Steps("delta", "Failure chance δ", 0.1, options=(0.01, 0.05, 0.1, 0.2, 0.5)),
            Steps("epsilon", "Mistake size ε", 0.1, options=(0.01, 0.03, 0.1, 0.3, 1)),
            Steps("exploration_rate", "Exploration γ", 0.2, options=(0.01, 0.05, 0.2, 0.5, 1)),
            Steps(
                "learning_rate", "Learning rate η", 0.02, options=(0.002, 0.005, 0.02, 0.05, 0.2)
            ),
        ],
    ),
]
"""Settings that go to a check as they are."""


def scene(s: Settings) -> Scene:
    if s.view == "all":
        return _list(s.seed)
    if s.view == "sweep":
        return sweep.scene(s)
    check = QUICK[s.view]
    seed = s.seed if TOPIC.setting("seed").applies(vars(s)) else 0
    return check_plot(check.run(check.setup(seed=seed, **_given(check, s))))


def _given(check: Check, s: Settings) -> dict[str, Any]:
    given = {each.key: getattr(s, each.key) for each in PASSED if each.applies(vars(s))}
    for name, factor, least in (
        ("runs", s.effort, 2),
        ("episodes", s.length, 8),
        ("samples", s.length, 8),
    ):
        if name in check.defaults:
            given[name] = max(least, round(factor * check.defaults[name]))
    return given


@lru_cache(maxsize=16)
def _found(seed: int) -> dict[str, Result]:
    """The list's results so far. They outlast a visit to one claim, and its controls."""
    return {}


def _list(seed: int) -> Scene:
    found = _found(seed)
    opens = [_opening(check, seed) for check in QUICK.values()]

    def enter(result: Result) -> None:
        found[result.check.key] = result
        show_draft(_table(dict(found), opens))

    show_draft(_table(dict(found), opens))
    run_all([check for key, check in QUICK.items() if key not in found], seed=seed, on_result=enter)
    return _table(found, opens)


def _table(found: dict[str, Result], opens: list[dict[str, Any]]) -> Scene:
    rows = [
        row_of(found[key]) if key in found else [check.title, check.source, "testing…", ""]
        for key, check in QUICK.items()
    ]
    rows += [
        [check.title, check.source, "too long to run here", f"In a terminal: cmdp-lab check {key}"]
        for key, check in CHECKS.items()
        if check.long
    ]
    is_whole = len(found) == len(QUICK)
    outcome = tally(list(found.values())) if is_whole else f"Tested so far: {len(found)}"
    table = Table(
        f"{len(QUICK)} claims, each tested by computation",
        COLUMNS,
        rows,
        invitation="Choose a claim to see its statement, its picture and its controls.",
        about="Scroll for more.",
        says=f"{outcome}. A simulation is evidence, not proof.",
        opens=opens,
        column_shares=(0.262, 0.128, 0.16, 0.45),
    )
    return Scene([table])


def _opening(check: Check, seed: int) -> dict[str, Any]:
    """The page's settings at which a check is as the list ran it."""
    horizon = check.defaults.get("horizon", TOPIC.setting("horizon").default)
    return TOPIC.values(view=check.key, horizon=horizon, seed=seed)


def cost(s: Settings) -> Cost:
    if s.view == "all":
        return Cost(sum(check.seconds for check in QUICK.values()), "nothing")
    if s.view == "sweep":
        return Cost(sweep.seconds(s), _LOWER)
    check = QUICK[s.view]
    given, seconds = _given(check, s), check.seconds
    for name, power in ("runs", 1), ("episodes", 1), ("samples", 1), ("horizon", 1), ("dim", 0.7):
        if name in given:
            seconds *= (given[name] / check.defaults[name]) ** power
    if s.view in ("theorem-1", "theorem-2"):  # M grows with the run, and with 1/λ
        seconds *= (s.length * s.dim / 2) ** 0.5
    return Cost(seconds * LINK_COSTS[given.get("link", "linear")].check, _LOWER)


_LOWER = "the runs or their length, under More"

MATHEMATICS = rf"""
A check compares something measured with what a claim allows. Exact comparisons forgive only
rounding. Statistical ones carry a 99% interval: Student's for a mean, and Clopper and Pearson's
for a share of runs. The claim *passes* if the whole interval is on its side, and *does not pass*
if none of it is.

| Verdict | Meaning |
|---|---|
| holds | It passes, at these settings. |
| holds but is vacuous here | It passes, but promises no more than what is plain without it. |
| fails as printed | It does not pass, and a corrected form does. |
| fails | It does not pass, and neither does any corrected form. |
| its conditions are not met | It says nothing about these settings, such as a shrunken radius. |
| undecided | The runs cannot tell, about the claim or about its correction. |

A rate $\tilde O(\cdot)$ hides its constants, so a run can agree with it but never refute it.

**A sweep** fits $\log R = p \log x + c$ to the mean regret $R$ over seeds. The interval for $p$ is
the jackknife's over seeds. It covers their luck, and not a bend in the curve, so $p$ describes only
the range that was swept.

{CAVEAT}
"""

_FACTORS = (0.1, 0.3, 1, 3, 10)

TOPIC = Topic(
    key="checks",
    title="Does the theory hold?",
    settings=[
        Choice(
            "view",
            "Claim",
            "all",
            main=True,
            options={"all": "All claims", "sweep": "Your sweep"}
            | {key: check.title for key, check in QUICK.items()},
        ),
        *sweep.SETTINGS,
        *PASSED,
        Steps(
            "effort",
            "Runs ×",
            1.0,
            options=_FACTORS,
            when=_having("runs"),
            help="More runs narrow the intervals.",
        ),
        Steps(
            "length",
            "Length ×",
            1.0,
            options=_FACTORS,
            when=_having("episodes", "samples"),
            help="Multiplies the episodes or samples of each run.",
        ),
        SEED.but(when={"view": _moved_by(SEED, ["all", *_having("seed")["view"]])}),
    ],
    presets=[
        Preset(
            "all",
            "All claims",
            "Most claims hold. Each that fails as printed passes once corrected, and most of "
            "those concern only a constant or one step of a proof.",
        ),
        Preset(
            "loose",
            "Room to spare",
            "Even at a fifth of its radius, the paper's set would seldom lose the truth.",
            {"view": "theorem-3.1"},
        ),
        Preset(
            "too-small",
            "Half the radius",
            "At half its radius the tight set loses the truth in about half of all runs. Its "
            "promise is for the whole radius only.",
            {"view": "tight-set", "radius_scale": 0.5},
            failure=True,
            question="At half its radius, how often will the tight set lose the truth?",
        ),
        Preset(
            "coin",
            "A biased estimate",
            "If LinExp3 tosses its exploration coin once an episode, as in the paper, its "
            "estimates are wrong on average, however seldom it explores.",
            {"view": "unbiased"},
            failure=True,
        ),
        Preset(
            "sweep",
            "√T scaling",
            "Tuned for each number of episodes T, LinExp3's regret grows about like √T.",
            {"view": "sweep", "instance": "invest"},
        ),
    ],
    scene=scene,
    cost=cost,
    mathematics=MATHEMATICS,
    intro="Each check measures a quantity by computation, and compares it with what a paper, or "
    "this project, claims about it. A claim is vacuous if it is true but promises nothing useful.",
    lesson="11-capstone.ipynb",
)
