"""The first paper's pages at any setting: truthful controls, steady titles, and plain downloads."""

import re
from dataclasses import replace

import numpy as np
import pytest
from visitors import random_value

from cmdp_core.viz import tracks
from cmdp_core.viz.pictures.words import rounded
from cmdp_lab.pages import load

SHORT = {"episodes": 300, "samples": 100, "blocks": 2, "runs": 2}
PLACES = [
    ("start", {}),
    ("start", {"link": "logit", "dim": 1, "episodes": 30}),
    ("contexts", {}),
    ("contexts", {"instance": "random"}),
    ("contexts", {"view": "links", "instance": "random"}),
    ("ellipsoids", {"dim": 1}),
    ("ellipsoids", {"dim": 4}),
    ("ellipsoids", {"view": "step", "dim": 1}),
    ("ellipsoids", {"view": "plug-ins", "dim": 3}),
    ("ellipsoids", {"view": "coverage"}),
    ("ellipsoids", {"view": "coverage", "confidence_set": "conversion"}),
    ("optimism", {}),
    ("optimism", {"view": "policy", "instance": "clinic", "dim": 1}),
    ("optimism", {"view": "certificate", "dim": 1}),
    ("regret", {"radius_scale": 0.5}),
    ("regret", {"instance": "hard", "learners": "informed", "runs": 1}),
    ("regret", {"instance": "riverswim"}),
    ("regret", {"instance": "random", "dim": 1}),
    ("lower-bound", {"singles": True}),
    ("lower-bound", {"tuned": True, "learners": "informed,blind"}),
    ("lower-bound", {"view": "hump", "learners": "sampling"}),
    ("lower-bound", {"view": "scaling", "episodes": 1000}),
]
everywhere = pytest.mark.parametrize(("key", "given"), PLACES, ids=str)


def quick(topic, given):
    keys = {setting.key for setting in topic.settings}
    return topic.values(**{key: value for key, value in SHORT.items() if key in keys} | given)


def picture(topic, values):
    return replace(topic.draw(**values), settings=()).id


@pytest.mark.slow
@everywhere
def test_a_setting_applies_just_where_it_changes_the_picture(key, given):
    topic = load(key)
    values = quick(topic, given)
    before = picture(topic, values)
    for setting in topic.settings:
        ends = [values[setting.key] + 1] if setting.key in SHORT else setting.extremes()
        others = (values | {setting.key: end} for end in ends)
        changes = any(picture(topic, other) != before for other in others)
        assert changes == setting.applies(values), setting.key
        assert setting.main or setting.key not in ("link", "dim", "horizon")


@everywhere
def test_the_csv_names_every_series_and_has_every_panel(key, given):
    topic = load(key)
    scene = topic.draw(**quick(topic, given))
    data = scene.data
    assert not data.series.str.fullmatch(r"trace \d+").any()
    assert set(data.panel) == {panel.title for panel in scene.panels}


def test_the_csv_has_numbers_where_the_picture_has_places():
    visits = load("optimism").draw(view="policy", episodes=10).data.dropna(subset="visits")
    assert visits.query("episode == 10").visits.sum() == 50
    member = load("lower-bound").draw(gap=0.2, horizon=4, episodes=1).data
    chances = member["chance of the good state"].dropna()
    assert sorted(chances) == pytest.approx([0.4375] * 8 + [0.5875] * 4)


@everywhere
def test_titles_stay_and_numbers_read_well_at_random_settings(key, given):
    topic, rng = load(key), np.random.default_rng(0)
    values = quick(topic, given)
    titles = [panel.title for panel in topic.draw(**values).panels]
    free = [s for s in topic.settings if s.key not in (*SHORT, "view")]
    for _ in range(3):
        scene = topic.draw(**values | {s.key: random_value(s, rng) for s in free})
        assert all(old == new.title for old, new in zip(titles, scene.panels, strict=False))
        words = " ".join(node for node in tracks.walk(scene.content()) if isinstance(node, str))
        assert not re.findall(r".{30}(?:\de[-−+]\d|[-−]0\.0+\b)", words)


def test_a_small_number_has_a_power_of_ten():
    assert [rounded(x) for x in (6.51e-9, -0.0)] == ["6.51×10<sup>−9</sup>", "0.00"]
