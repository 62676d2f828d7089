"""What must hold for every page, wherever its controls stand."""

import numpy as np
import pytest
from visitors import random_value

from cmdp_core.viz.settings import Number
from cmdp_core.viz.still import still
from cmdp_core.viz.topic import Settings
from cmdp_lab.folders import LESSONS
from cmdp_lab.pages import MENU, load
from cmdp_lab.web.jobs import LIMIT_SECONDS

pytestmark = pytest.mark.parametrize("key", MENU)


def within_budget(topic, values, seconds=0.1):
    """The same settings, with fewer and shorter runs until they are quick."""
    for key in ("episodes", "length", "effort", "runs", "draws"):
        if key in values:
            for lower in [
                stop
                for stop in reversed(getattr(topic.setting(key), "options", ()))
                if stop < values[key]
            ]:
                if topic.cost(Settings(**values)).seconds > seconds:
                    values = values | {key: lower}
    return values


def test_it_has_a_lesson_and_presets_that_the_app_allows(key):
    topic = load(key)
    assert (LESSONS / topic.lesson).is_file()
    assert topic.title.endswith("?")
    assert len(topic.presets) >= 3
    assert any(preset.failure for preset in topic.presets)
    for preset in topic.presets:
        assert topic.cost(Settings(**topic.values(preset.key))).seconds <= LIMIT_SECONDS


@pytest.mark.slow
def test_every_corner_draws_finite_numbers(key):
    topic = load(key)
    for values in topic.corners():
        scene = topic.draw(**within_budget(topic, values))
        assert not scene.non_finite(), values
        assert still(scene.frame()).startswith("<svg")


@pytest.mark.slow
def test_random_settings_draw_finite_numbers_and_survive_a_link(key):
    topic, rng, drawn = load(key), np.random.default_rng(0), 0
    for _ in range(200):
        values = topic.values(**{s.key: random_value(s, rng) for s in topic.settings})
        assert topic.from_query(topic.to_query(values)) == (values, [])
        shown = [s.within(values) for s in topic.settings if s.applies(values)]
        assert all(s.low < s.high for s in shown if isinstance(s, Number)), values
        values = within_budget(topic, values)
        if drawn < 20 and topic.cost(Settings(**values)).seconds < 0.5:
            assert not topic.draw(**values).non_finite(), values
            drawn += 1
    assert drawn == 20
