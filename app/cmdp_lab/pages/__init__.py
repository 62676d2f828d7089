"""The registry of topics. Each is a module here with a ``TOPIC``, imported when first needed."""

from importlib import import_module
from typing import Any

from cmdp_core.inputs import validation
from cmdp_core.viz.scene import Scene
from cmdp_core.viz.topic import Topic

MENU = {
    "start": "Start",
    "contexts": "Contexts",
    "ellipsoids": "Ellipsoids",
    "optimism": "Optimism",
    "regret": "Regret",
    "lower-bound": "Lower bound",
    "mgr": "MGR",
    "linexp3": "LinExp3",
    "checks": "Checks",
}
"""Each topic's key and its name in the app's menu, in the menu's order."""


def module_name(key: str) -> str:
    return key.replace("-", "_")


def load(topic: str | Topic) -> Topic:
    """The topic with this key. A ``Topic`` of your own is returned as it is."""
    if isinstance(topic, Topic):
        return topic
    key = validation.choice("topic", topic, MENU)
    return import_module(f"{__name__}.{module_name(key)}").TOPIC


def scene(topic: str | Topic, *, preset: str | None = None, **settings: Any) -> Scene:
    """What a page shows at these settings. It plays in a notebook; see ``.data`` and ``.save``."""
    return load(topic).draw(preset, **settings)
