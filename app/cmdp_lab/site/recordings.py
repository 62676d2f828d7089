"""The start page with working controls: each of their settings is a recording, in a file."""

import base64
import gzip
import itertools
import json
from collections.abc import Callable, Mapping
from functools import partial
from html import escape
from typing import Any

from cmdp_core.viz import offline, player
from cmdp_core.viz.settings import Choice, Integer, Setting
from cmdp_core.viz.topic import Preset, Topic, Values

TOPIC = "start"
CONTROLS = ("link", "dim", "horizon")


def files(topic: Topic) -> dict[str, Callable[[], str]]:
    """What makes each recording's file, by its path in the site."""
    return {_path(topic, values): partial(_script, topic, values) for values in _recorded(topic)}


def controls_and_player(topic: Topic, opening: Preset, links: Mapping[str, Any]) -> str:
    """For a page one folder below the site's root."""
    site = {
        "grid": _grid(topic),
        "defaults": topic.to_query(topic.values()),
        "presets": {p.key: topic.to_query(topic.values(p.key)) for p in topic.presets},
        "opening": opening.key,
        "files": {topic.query_string(v): f"../{_path(topic, v)}" for v in _recorded(topic)},
        "links": links,
    }
    controls = "".join(_control(topic.setting(key)) for key in CONTROLS)
    start = f"new Recordings(document.forms.settings, parent, {offline.literal(site)});"
    form = f'<form id="settings" aria-label="Settings" autocomplete="off">{controls}</form>'
    return form + offline.in_place(player.source("site_host.js") + start)


def _stops(setting: Setting) -> list[str]:
    if isinstance(setting, Choice):
        return list(setting.options)
    assert isinstance(setting, Integer)
    return [setting.write(n) for n in range(int(setting.low), int(setting.high) + 1)]


def _grid(topic: Topic) -> dict[str, list[str]]:
    return {key: _stops(topic.setting(key)) for key in CONTROLS}


def _recorded(topic: Topic) -> list[Values]:
    """Every point of the grid, and the presets, which may lie off it."""
    points = itertools.product(*_grid(topic).values())
    on_grid = [topic.values(**dict(zip(CONTROLS, point, strict=True))) for point in points]
    return on_grid + [topic.values(preset.key) for preset in topic.presets]


def _path(topic: Topic, values: Values) -> str:
    return f"recordings/{'-'.join([topic.key, *topic.to_query(values).values()])}.js"


def _script(topic: Topic, values: Values) -> str:
    """The player's message, whole. With no time in its header, equal ones are equal files."""
    message = json.dumps(topic.message(topic.draw(**values), values))
    packed = base64.b64encode(gzip.compress(message.encode(), mtime=0)).decode()
    return f'document.currentScript.recording = "{packed}";\n'


def _control(setting: Setting) -> str:
    key, label, stops = setting.key, escape(setting.label), _stops(setting)
    title = f'title="{escape(setting.help)}"'
    if isinstance(setting, Choice):
        radios = "".join(
            f'<label><input type="radio" name="{key}" value="{value}">{escape(text)}</label>'
            for value, text in setting.options.items()
        )
        return f'<div role="radiogroup" aria-label="{label}" {title}><b>{label}</b>{radios}</div>'
    return (
        f'<div {title}><label for="{key}"><b>{label}</b></label>'
        f'<input type="range" id="{key}" name="{key}" min="{stops[0]}" max="{stops[-1]}">'
        f'<output for="{key}" aria-hidden="true"></output></div>'
    )
