"""After a change, decide how much of the page to run again."""

from typing import Any

import streamlit as st

from cmdp_core.viz.settings import Steps
from cmdp_core.viz.topic import Settings, Topic, Values
from cmdp_lab.web.visitor import Visitor

PICTURE = "picture"
"""The key of the fragment that holds the player."""

SEED_FIELD = "seed"
"""The key of the fragment that holds the seed's control."""

QUICK_SECONDS = 1.0
"""A scene estimated to take longer to appear reruns the whole page."""


def header_of(topic: Topic, values: Values) -> object:
    """All that the presets and controls show, apart from the values. None if the scene is slow."""
    cost = topic.cost(Settings(**values))
    if cost.seconds * cost.until_shown > QUICK_SECONDS:
        return None
    shown = [setting.within(values) for setting in topic.settings if setting.applies(values)]
    stops = [list(s.stops(values[s.key])) for s in shown if isinstance(s, Steps)]
    return topic.preset_of(values), [(s.key, s.extremes()) for s in shown], stops


def change(topic: Topic, visitor: Visitor, key: str, value: Any) -> None:
    visitor.change(topic, **{key: value})
    rerun(topic, visitor)


def rerun(topic: Topic, visitor: Visitor) -> None:
    """Send only the picture if that will do: the browser is slow to redraw a dozen controls."""
    if visitor.header is None or visitor.header != header_of(topic, visitor.values):
        st.rerun()
    # The seed too, whatever moved: this may have cut short the run that would have redrawn it.
    st.rerun([PICTURE, SEED_FIELD] if has_seed(topic, visitor.values) else PICTURE)


def has_seed(topic: Topic, values: Values) -> bool:
    return "seed" in values and topic.setting("seed").applies(values)
