import json

import pytest
from sampler import SAMPLER

import cmdp_core as cc
from cmdp_core.viz import widget


def test_each_control_changes_the_scene_as_the_library_does():
    explorer = cc.explore(SAMPLER, episodes=123)
    changes = {"dim": 1, "slope": 0.5, "lines": ("paper",), "band": False, "seed": 3}
    for key, value in changes.items():
        explorer.controls[key].value = value
    assert explorer.scene.id == cc.scene(SAMPLER, episodes=123, **changes).id
    explorer.controls["view"].value = "table"
    assert explorer.controls["dim"].layout.display == "none"


def test_a_preset_sets_the_controls_and_a_bad_value_loses_nothing():
    explorer = cc.explore(SAMPLER, dim=3)
    explorer.set(preset="steep")
    explorer.controls["lines"].value = ()
    with pytest.raises(ValueError, match="dim must"):
        explorer.set(dim=9)
    shown = {key: control.value for key, control in explorer.controls.items()}
    assert shown == explorer.values == SAMPLER.values("steep")


def test_widget_state_holds_neither_the_scene_nor_plotly():
    assert len(json.dumps(cc.Player(cc.scene(SAMPLER)).get_state())) < 6000


def test_a_static_site_gets_real_players_in_place_of_widgets(monkeypatch):
    outputs = []
    monkeypatch.setattr(widget, "display", lambda bundle, raw: outputs.append(bundle))
    monkeypatch.setenv(widget.EMBED_SETTING, "1")
    explorer = cc.explore(SAMPLER)
    explorer._ipython_display_()
    (output,) = outputs
    assert explorer.scene.id in output["text/html"]
    assert "<img" not in output["text/html"]
