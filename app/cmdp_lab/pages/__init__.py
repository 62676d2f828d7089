"""The pages. Each is a module or a folder here with a ``TOPIC``, imported when first needed."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from cmdp_core.inputs import validation
from cmdp_core.viz.topic import Topic
from cmdp_lab.folders import LESSONS

MENU = {
    "start": "Start",
    "steps": "Steps",
    "contexts": "Contexts",
    "ellipsoids": "Ellipsoids",
    "optimism": "Optimism",
    "regret": "Regret",
    "lower-bound": "Lower bound",
    "mgr": "MGR",
    "linexp3": "LinExp3",
    "proofs": "Proofs",
    "checks": "Checks",
}
"""Each topic's key and its name in the app's menu, in the menu's order."""


_ADDED: dict[str, Topic] = {}
"""A course's own topics, and ours with its models and learners on offer."""


def load(key: str) -> Topic:
    key = validation.choice("topic", key, MENU)
    return _ADDED.get(key) or import_module(f"{__name__}.{key.replace('-', '_')}").TOPIC


@contextmanager
def adding(
    models: Mapping[str, Any], learners: Mapping[str, Any], topics: Iterable[Topic]
) -> Iterator[None]:
    """Offer a course's things on every page, and its topics in the menu, while the block runs."""
    ours = dict(MENU)
    try:
        if models or learners:
            _ADDED.update({key: load(key).offering(models, learners) for key in ours})
        for topic in topics:
            if topic.key in (*MENU, "lectures") or not re.fullmatch("[a-z0-9-]+", topic.key):
                raise ValueError(
                    f"The topic {topic.key!r} needs a key that no other page has, in lower-case "
                    "letters, digits and hyphens."
                )
            if topic.lesson and not (LESSONS / topic.lesson).is_file():
                raise ValueError(
                    f"The topic {topic.key!r} links to {topic.lesson!r}, which is not one of the "
                    "lessons. Give a file name such as '05-optimism.ipynb', or leave lesson out."
                )
            _ADDED[topic.key] = topic.offering(models, learners)
            MENU[topic.key] = topic.key.replace("-", " ").capitalize()
        yield
    finally:
        for key in MENU.keys() - ours.keys():
            del MENU[key]
        _ADDED.clear()


def links_from(topic: Topic, urls: Mapping[str, str], lesson_url: str) -> dict[str, dict[str, str]]:
    """The player's links: to each page that has a URL, to the next of them, and to the lesson."""

    def link(key: str, words: str) -> dict[str, str]:
        return {"label": f"{words} {MENU[key]} →", "href": urls[key], "page": key}

    links, keys = {key: link(key, "More on") for key in urls}, list(urls)
    if topic.key in keys[:-1]:
        links["next"] = link(keys[keys.index(topic.key) + 1], "Next:")
    if topic.lesson and lesson_url:
        number = topic.lesson.partition("-")[0].lstrip("0")
        links["lesson"] = {"label": f"Lesson {number}", "href": lesson_url}
    return links
