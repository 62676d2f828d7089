"""A topic's settings and presets as Streamlit widgets."""

import re
from collections.abc import Sequence
from typing import Any

import streamlit as st

from cmdp_core.viz.pictures.words import brief
from cmdp_core.viz.settings import SEED, Integer, Menu, Number, Setting, Several, Steps
from cmdp_core.viz.topic import Topic
from cmdp_lab.web.reruns import SEED_FIELD, change, has_seed, header_of
from cmdp_lab.web.visitor import Visitor

SEGMENTS_FIT = 36
"""A choice whose labels have more letters than this, in all, is a drop-down list."""

BUTTON_LETTERS = 24


def presets(topic: Topic, visitor: Visitor) -> None:
    shown = topic.preset_of(visitor.values)
    key = _key(visitor, f"{visitor.session}-{topic.key}-presets", shown and shown.key)

    def choose() -> None:  # a click on the chosen preset clears the widget, and opens it again
        if _is_news(visitor, key) and (chosen := st.session_state[key] or (shown and shown.key)):
            visitor.choose(topic, chosen)

    labels = {preset.key: preset.label for preset in topic.presets}
    st.pills(
        "Presets",
        list(labels),
        format_func=labels.__getitem__,
        default=shown and shown.key,
        key=key,
        on_change=choose,
        label_visibility="collapsed",
        wrap=True,
    )


def new_seed(topic: Topic, visitor: Visitor) -> None:
    def advance() -> None:
        change(topic, visitor, "seed", (visitor.values["seed"] + 1) % (int(SEED.high) + 1))

    if has_seed(topic, visitor.values):
        st.button("New seed", on_click=advance)


def controls(topic: Topic, visitor: Visitor, settings: Sequence[Setting]) -> None:
    """The seed is a fragment, for "New seed" to redraw; but a fragment cannot end a slow scene."""
    for setting in settings:
        apart = setting.key == "seed" and header_of(topic, visitor.values)
        (st.fragment(_control, key=SEED_FIELD) if apart else _control)(topic, visitor, setting)


def _control(topic: Topic, visitor: Visitor, setting: Setting) -> None:
    name, value = f"{visitor.session}-{topic.key}-{setting.key}", visitor.values[setting.key]
    key = _key(visitor, name, list(value) if isinstance(value, tuple) else value)

    def moved() -> None:
        is_news = _is_news(visitor, key)
        if is_news and visitor.page == topic.key and st.session_state[key] not in (None, []):
            if key != f"{name}-{visitor.editions[name]}":
                visitor.header = None  # the control that took its place must follow
            change(topic, visitor, setting.key, st.session_state[key])

    _widget(
        setting.within(visitor.values),
        value,
        key=key,
        help=setting.explanation or None,
        on_change=moved,
    )


def _key(visitor: Visitor, name: str, value: Any) -> str:
    """The key of a widget that shows ``value``. One that holds another value is replaced.

    Setting a widget's value would overwrite a newer one in the browser, and miss a folded widget.
    """
    key = f"{name}-{visitor.editions[name]}"
    if st.session_state.get(key, visitor.held.get(key, value)) != value:
        visitor.editions[name] += 1
        key = f"{name}-{visitor.editions[name]}"
    visitor.held[key] = value
    return key


def _is_news(visitor: Visitor, key: str) -> bool:
    """Streamlit takes any value from a widget that it has dropped for a change."""
    before, visitor.held[key] = visitor.held[key], st.session_state[key]
    return bool(visitor.held[key] != before)


def _widget(setting: Setting, value: Any, **common: Any) -> None:
    label = setting.label
    if isinstance(setting, Steps):
        st.select_slider(label, setting.stops(value), value, format_func=setting.describe, **common)
    elif isinstance(setting, Integer):
        kind: Any = st.number_input if setting.typed else st.slider
        kind(label, int(setting.low), int(setting.high), value, step=setting.step, **common)
    elif isinstance(setting, Number):
        ends = float(setting.low), float(setting.high)
        st.slider(label, *ends, float(value), step=float(setting.step), format="%g", **common)
    elif isinstance(setting, Menu):
        _menu(setting, value, **common)
    else:
        st.toggle(label, value, **common)


def _menu(menu: Menu, value: Any, **common: Any) -> None:
    """Buttons read their labels as Markdown, and a drop-down list does not."""
    keys, own = list(menu.options), [key for key in menu.options if key in menu.things]
    names = brief([menu.options[key] for key in own], BUTTON_LETTERS)
    labels = {**menu.options, **dict(zip(own, map(not_markdown, names), strict=True))}
    if isinstance(menu, Several):
        common |= {"default": list(map(str, value)), "selection_mode": "multi", "wrap": True}
        st.pills(menu.label, keys, format_func=labels.__getitem__, **common)
    elif len("".join(menu.options.values())) <= SEGMENTS_FIT:
        common |= {"default": str(value), "required": True}
        st.segmented_control(menu.label, keys, format_func=labels.__getitem__, **common)
    else:
        common |= {"index": keys.index(value), "filter_mode": None}
        st.selectbox(menu.label, keys, format_func=menu.options.__getitem__, **common)


def not_markdown(text: str) -> str:
    """A backslash ends Markdown, and an invisible word joiner ends :smile:, -> and addresses."""
    return re.sub(r"[!-/:-@\[-`{-~]", "\N{WORD JOINER}\\\\\\g<0>\N{WORD JOINER}", text)
