"""One look for each role, on every page: a colour, a dash and a marker.

The hues are Okabe and Ito's and Paul Tol's, which colour-blind readers can tell apart, darkened
or lightened for the background. A figure names a hue, as in "@blue/0.2", and the player picks
its light or dark form.
"""

import re
from typing import NamedTuple

from cmdp_core.inputs import validation

HUES = {  # on a light background, on a dark one
    "ink": ("#1b2230", "#eef1f6"),
    "grey": ("#6f7785", "#9aa3b2"),
    "blue": ("#0072b2", "#56b4e9"),
    "orange": ("#d98c00", "#f0ab2e"),
    "green": ("#009e73", "#2fc79b"),
    "red": ("#d14900", "#ff7a45"),
    "pink": ("#c2599b", "#e796c6"),
    "indigo": ("#4b35b0", "#a99bff"),
    "olive": ("#8a8a1e", "#d6d05a"),
    "wine": ("#882255", "#d9668f"),
    "cyan": ("#2aa7c9", "#99ddff"),
    "paper": ("#ffffff", "#11151c"),
}


class Style(NamedTuple):
    hue: str
    dash: str = "solid"
    symbol: str = "circle"


ROLES = {
    # What is known
    "truth": Style("ink", "dash", "star"),
    "bound": Style("red", "dashdot", "triangle-up"),
    "guide": Style("grey", "dot", "circle-open"),  # feasible sets, slopes, ceilings
    "text": Style("ink"),
    # Confidence sets, and GL-ORL on each
    "tight": Style("blue"),
    "paper": Style("orange", "longdash", "square"),
    "conversion": Style("pink", "dashdot", "diamond"),
    # Other learners
    "uniform": Style("grey", "dot", "x"),
    "sampling": Style("green", "longdash", "diamond"),
    "greedy": Style("wine", "dash", "triangle-down"),
    "blind": Style("olive", "longdashdot", "cross"),
    "informed": Style("indigo", "dash", "triangle-up"),
    "linexp3": Style("blue"),
    "oracle": Style("indigo", "dash", "triangle-up"),
    "epsilon-greedy": Style("green", "longdash", "diamond"),
    "leader": Style("olive", "longdashdot", "cross"),
    "yours": Style("pink", "solid", "square"),
    # Parts of an estimate
    "estimate": Style("blue"),
    "draw": Style("green", "solid", "diamond"),
    "bonus": Style("orange", "longdash", "square"),
    "hit": Style("green"),
    "miss": Style("red", "solid", "x"),
}

_SERIES_HUES = ("olive", "pink", "indigo", "cyan", "wine", "green", "orange", "blue")
_SERIES_SYMBOLS = ("square", "circle", "diamond", "triangle-up", "cross", "triangle-down", "x")

Role = str | Style

SEQUENTIAL = [[0, "@paper"], [1, "@blue"]]
DIVERGING = [[0, "@orange"], [0.5, "@paper"], [1, "@blue"]]


def series(index: int) -> Style:
    """The look of action, layer, state or axis number ``index``."""
    hue = _SERIES_HUES[index % len(_SERIES_HUES)]
    return Style(hue, "solid", _SERIES_SYMBOLS[index % len(_SERIES_SYMBOLS)])


def style(role: Role) -> Style:
    return role if isinstance(role, Style) else ROLES[validation.choice("role", role, ROLES)]


def color(role: Role, opacity: float = 1.0) -> str:
    """The role's colour, for any Plotly attribute that takes one."""
    return f"@{style(role).hue}" + ("" if opacity == 1 else f"/{opacity:.3g}")


def on_paper(text: str) -> str:
    """A colour such as "@blue/0.2" as CSS, for a light background. Other text stays as it is."""
    found = re.fullmatch(r"@([a-z]+)(?:/([\d.e-]+))?", text)
    if not found or found[1] not in HUES:
        return text
    red, green, blue = bytes.fromhex(HUES[found[1]][0][1:])
    return f"rgba({red},{green},{blue},{round(float(found[2] or 1), 3):g})"
