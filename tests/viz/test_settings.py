from dataclasses import replace

import numpy as np
import pytest
from sampler import SAMPLER

import cmdp_core as cc
from cmdp_core.viz.settings import HORIZON, Integer
from cmdp_lab.web.visitor import Visitor


def test_a_link_holds_every_setting_and_reads_back():
    for values in [*SAMPLER.corners(), SAMPLER.values(slope=0.1 + 0.2, seed=2**32 - 1)]:
        query = SAMPLER.to_query(values)
        assert query.keys() == values.keys()
        assert SAMPLER.from_query(query) == (values, [])


def test_values_as_people_type_them():
    query = {"view": " TABLE ", "episodes": "12,000", "dim": "3.0", "lines": "Paper, tight"}
    values, notices = SAMPLER.from_query(query | {"band": "False", "seed": "1e3"})
    assert not notices
    assert values == SAMPLER.values(
        view="table", episodes=12000, dim=np.int64(3), lines=["tight", "paper"], band=0, seed=1000
    )


@pytest.mark.parametrize(
    ("key", "text", "used"),
    [
        ("dim", "99", 3),
        ("dim", "-inf", 1),
        ("dim", "1.2", 1),
        ("dim", "nan", 2),
        ("dim", "", 2),
        ("slope", "0,5", 1.0),
        ("view", "probit", "all"),
        ("lines", "paper,other", ("paper",)),
        ("band", "maybe", True),
    ],
)
def test_an_unusable_value_is_named_with_its_substitute(key, text, used):
    values, (notice,) = SAMPLER.from_query({key: text})
    assert values[key] == used
    assert key in notice
    assert repr(text) in notice
    assert notice.endswith(f"Using {SAMPLER.setting(key).write(used)}.")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"dim": 4}, "dim must be a whole number from 1 to 3, not 4"),
        ({"dim": True}, "dim must"),
        ({"lines": []}, "lines must be one of"),
        ({"dims": 2}, "'dim'.*not 'dims'"),
        ({"preset": "flat"}, "'plain', 'steep', not 'flat'"),
    ],
)
def test_python_refuses_what_a_link_would_replace(arguments, words):
    with pytest.raises(ValueError, match=words):
        cc.scene(SAMPLER, **arguments)


def test_a_preset_is_recognised_on_any_seed():
    assert SAMPLER.preset_of(SAMPLER.values("steep", seed=5)).key == "steep"
    assert SAMPLER.preset_of(SAMPLER.values("steep", dim=1)) is None


def test_corners_leave_out_hidden_controls():
    views = [values["view"] for values in SAMPLER.corners()]
    assert (views.count("all"), views.count("table")) == (8, 4)


def test_chosen_settings_follow_the_visitor_and_defaults_do_not():
    seed, episodes, dim = (SAMPLER.setting(key) for key in ("seed", "episodes", "dim"))
    settings = [seed, episodes.but(default=300), dim.but(high=2, when={})]
    other = replace(SAMPLER, key="other", settings=settings)
    visitor = Visitor()
    visitor.arrive(SAMPLER, {"Seed": "7", "episodes": "10000", "frame": "4"})
    assert visitor.cue["frame"] == 4
    visitor.change(SAMPLER, dim=3, slope=0.5)
    visitor.arrive(other, {})
    assert visitor.values == {"seed": 7, "episodes": 300, "dim": 2}
    assert not visitor.notices  # they did not type it here
    visitor.arrive(SAMPLER, {})
    assert visitor.values == SAMPLER.values(seed=7, dim=3, slope=0.5)


def test_a_range_can_follow_another_setting():
    step = Integer("step", "Step", 1, low=1, high=10, up_to=lambda s: s.horizon)
    step = step.but(only_if=lambda s: s.horizon > 2)
    topic = replace(SAMPLER, settings=[HORIZON, step], presets=[])
    assert step.within({"horizon": 4}).extremes() == [1, 4]
    assert topic.values(horizon=4, step=9)["step"] == 4
    assert topic.values(horizon=2, step=9)["step"] == 9  # hidden, so it keeps its value
    values, (notice,) = topic.from_query({"horizon": "4", "step": "9"})
    assert values["step"] == 4 and notice.endswith("Using 4.")


def test_a_tables_row_leaves_what_was_set_by_hand():
    visitor = Visitor()
    visitor.arrive(SAMPLER, {"dim": "3"})
    visitor.open(SAMPLER, {"dim": 1})
    assert (visitor.values["dim"], visitor.shared) == (1, {"dim": 3})


def test_what_came_from_another_page_is_dropped_when_the_scene_refuses_it():
    other, visitor = replace(SAMPLER, key="other"), Visitor()
    visitor.arrive(SAMPLER, {"dim": "3"})
    assert not visitor.fall_back(SAMPLER)
    visitor.arrive(other, {})
    assert visitor.values["dim"] == 3
    assert visitor.fall_back(other)
    assert visitor.values == other.values()
    assert not visitor.fall_back(other)
