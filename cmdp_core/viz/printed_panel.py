"""One frame of one panel as a Plotly figure: title, plot, legend and sentences, top to bottom."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from cmdp_core.viz import look
from cmdp_core.viz.lettering import FONT, height_of, literal, wrapped
from cmdp_core.viz.look import LOOK, Plotly
from cmdp_core.viz.palette import on_paper
from cmdp_core.viz.printed_axes import EDGE, flat_axes
from cmdp_core.viz.printed_legend import legend_height, with_legend

SMALL = 0.92  # the legend's and the sentences' text, in ems
SMALLEST_PLOT = 4  # ems


class Style(NamedTuple):
    em: float  # the font's size, in pixels
    sentences: bool
    alone: bool  # beside other panels, a legend cannot run across: Plotly would not stop it


def panel_figure(
    panel: dict[str, Any],
    width: float,
    plot_height: float,
    style: Style,
    footer: Sequence[str] = (),
) -> Plotly:
    """``panel`` is one of ``scene.frame()``'s. The words add to the height of its plot."""
    em, small, line = style.em, SMALL * style.em, width - 2 * EDGE
    given = look.resolved(panel["layout"])
    traces = [look.resolved(trace) for trace in panel["data"] if trace.get("visible", True)]
    axes, margin = _axes(given, traces, width, plot_height, em)
    plot_width = width - margin["l"] - margin["r"]
    if plot_width < SMALLEST_PLOT * em:
        raise ValueError(
            f"The labels of {panel['title']!r} leave no room for its plot: "
            "give a larger width, or a smaller font_size."
        )
    for trace in traces:
        look.scale_marks(trace, em / look.PLAYER_EM)
        look.shrink_to_fit(trace, axes, (plot_width, plot_height), em)
        if trace["type"] == "heatmap":
            trace["colorbar"] |= {"x": 1, "ypad": 0, "tickfont": {"size": small}}
    traces = with_legend(traces, small, line)

    title = wrapped(literal(panel["title"]), 1.1 * em, line)  # bold letters are wider
    sentences = [panel["says"], panel["about"], *footer] if style.sentences else []
    words = paragraphs(sentences, em, width)
    to_legend = margin["b"]
    to_words = to_legend + legend_height(traces, small, line, across=style.alone)
    margin["t"] += EDGE + height_of(title, em)
    margin["b"] = to_words + height_of(words, small) + EDGE
    height = margin["t"] + plot_height + margin["b"]
    corner = {"x": (EDGE - margin["l"]) / plot_width, "y": -to_legend / plot_height}
    notes = [note(words, small, 0, 0, EDGE - margin["l"], to_words), _badge(panel["badge"], em)]
    layout = {
        "width": width,
        "height": height,
        "margin": margin | {"autoexpand": False},
        "title": _title(title, em, EDGE / width),
        "legend": _legend(small, style.alone) | corner,
        "annotations": [*given.get("annotations", []), *(n for n in notes if n["text"])],
    }
    return {"data": traces, "layout": given | page_look(em) | axes | layout}


def page_look(em: float) -> Plotly:
    paper = dict.fromkeys(("paper_bgcolor", "plot_bgcolor"), on_paper("@paper"))
    font = {"family": FONT, "size": em, "color": on_paper("@ink")}
    return paper | {"template": "none", "font": font, "showlegend": True}


def paragraphs(texts: Sequence[str], em: float, width: float) -> str:
    line = width - 2 * EDGE
    return "<br>".join(wrapped(literal(text), 1.02 * SMALL * em, line) for text in texts if text)


def note(text: str, size: float, x: float, y: float, right: float, down: float) -> Plotly:
    """Text whose top left corner is so many pixels from a point of Plotly's "paper"."""
    place = {"x": x, "y": y, "xref": "paper", "yref": "paper", "xshift": right, "yshift": -down}
    corner = {"xanchor": "left", "yanchor": "top", "align": "left", "borderpad": 0}
    return {"text": text, "font": {"size": size}, "showarrow": False} | place | corner


def _axes(
    given: Plotly, traces: list[Plotly], width: float, plot_height: float, em: float
) -> tuple[Plotly, dict[str, float]]:
    if "scene" not in given:
        return flat_axes(given, traces, width, plot_height, em)
    space, size = given["scene"], 1.35 * em  # perspective makes text smaller
    axes = {f"{n}axis": look.dressed_axis(space[f"{n}axis"], size, in_3d=True) for n in "xyz"}
    return {"scene": {"camera": _camera(plot_height / width)} | space | axes}, dict.fromkeys(
        "lrtb", EDGE
    )


def _camera(shape: float) -> Plotly:
    """The player's view, from far enough off that a tall plot keeps its axes' titles."""
    eye = {name: place * max(1, shape / 0.75) for name, place in LOOK["camera"]["eye"].items()}
    return {"eye": eye, "center": {"x": 0, "y": 0, "z": -0.2}}


def _title(text: str, em: float, x: float) -> Plotly:
    place = {"x": x, "xanchor": "left", "y": 1, "yanchor": "top"}
    above = EDGE + em * ("<br>" in text)  # Plotly puts the first of several lines a line higher
    return {"text": text, "font": {"size": em, "weight": "bold"}, "pad": {"t": above}} | place


def _legend(size: float, across: bool) -> Plotly:
    from plotly.graph_objects import layout  # here, as it is slow to import

    order = {"orientation": "h" if across else "v", "traceorder": "normal", "tracegroupgap": 0}
    box: Plotly = {"xanchor": "left", "yanchor": "top", "bgcolor": "rgba(0,0,0,0)"}
    if hasattr(layout.Legend, "maxheight"):  # Plotly 5 gives a legend half the figure at most
        box["maxheight"] = 10_000
    return order | box | {"font": {"size": size}}


def _badge(text: str, em: float) -> Plotly:
    box = {"xanchor": "right", "bgcolor": on_paper("@paper/0.85"), "borderpad": 1}
    return note(literal(text), SMALL * em, 1, 1, 0, 0) | box
