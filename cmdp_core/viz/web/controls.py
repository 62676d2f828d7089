"""A topic's settings and presets as Streamlit widgets."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from cmdp_core.viz.settings import SEED, Choice, Integer, Number, Setting, Several, Steps
from cmdp_core.viz.topic import Topic
from cmdp_core.viz.web.visitor import Visitor

SEGMENTS_FIT = 36
"""A choice whose labels have more letters than this, in all, is a drop-down list."""


def presets(topic: Topic, visitor: Visitor) -> None:
    key, shown = f"{topic.key}-presets", topic.preset_of(visitor.values)

    def choose() -> None:  # a click on the chosen preset clears the widget, and opens it again
        if chosen := st.session_state[key] or (shown and shown.key):
            visitor.choose(topic, chosen)

    st.session_state[key] = shown and shown.key
    labels = {preset.key: preset.label for preset in topic.presets}
    st.pills(
        "Presets",
        list(labels),
        format_func=labels.__getitem__,
        key=key,
        on_change=choose,
        label_visibility="collapsed",
        wrap=True,
    )


def new_seed(topic: Topic, visitor: Visitor) -> None:
    if "seed" in visitor.values and topic.setting("seed").applies(visitor.values):
        seed = (visitor.values["seed"] + 1) % (int(SEED.high) + 1)
        st.button("New seed", on_click=partial(visitor.change, topic, seed=seed))


def controls(topic: Topic, visitor: Visitor, settings: Sequence[Setting]) -> None:
    for setting in settings:
        key, value = f"{topic.key}-{setting.key}", visitor.values[setting.key]
        st.session_state[key] = list(value) if isinstance(value, tuple) else value
        moved = partial(_moved, topic, visitor, setting, key)
        _widget(setting, value, key=key, help=setting.help or None, on_change=moved)


def _moved(topic: Topic, visitor: Visitor, setting: Setting, key: str) -> None:
    if visitor.page == topic.key and st.session_state[key] not in (None, []):
        visitor.change(topic, **{setting.key: st.session_state[key]})


def _widget(setting: Setting, value: Any, **common: Any) -> None:
    label = setting.label
    if isinstance(setting, Steps):
        st.select_slider(label, setting.stops(value), format_func=setting.describe, **common)
    elif isinstance(setting, Integer):
        kind: Any = st.number_input if setting.typed else st.slider
        kind(label, int(setting.low), int(setting.high), step=setting.step, **common)
    elif isinstance(setting, Number):
        ends = float(setting.low), float(setting.high)
        st.slider(label, *ends, step=float(setting.step), format="%g", **common)
    elif isinstance(setting, Choice | Several):
        common |= {"options": list(setting.options), "format_func": setting.options.__getitem__}
        if isinstance(setting, Several):
            st.pills(label, selection_mode="multi", wrap=True, **common)
        elif len("".join(setting.options.values())) <= SEGMENTS_FIT:
            st.segmented_control(label, required=True, **common)
        else:
            st.selectbox(label, filter_mode=None, **common)
    else:
        st.toggle(label, **common)
