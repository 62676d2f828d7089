"""The pages. Each is a module or a folder here with a ``TOPIC``, imported when first needed."""

from importlib import import_module

from cmdp_core.inputs import validation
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


def load(key: str) -> Topic:
    module = validation.choice("topic", key, MENU).replace("-", "_")
    return import_module(f"{__name__}.{module}").TOPIC
