import json
from dataclasses import replace

import pytest
from sampler import SAMPLER

import cmdp_core as cc
from cmdp_core.viz import widget
from cmdp_core.viz.drafts import show_draft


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


def test_a_draft_is_shown_at_once_and_taken_back_if_the_rest_fails(monkeypatch):
    def scene(s):
        show_draft(SAMPLER.scene(s))
        if s.dim == 3:
            raise ValueError("Too large.")
        return SAMPLER.scene(s)

    explorer, sent = cc.explore(replace(SAMPLER, scene=scene)), []
    monkeypatch.setattr(explorer.player, "send", sent.append)
    explorer.player._handle_custom_msg({"want": "scene"}, [])
    explorer.set(dim=1)
    with pytest.raises(ValueError, match="Too large"):
        explorer.set(dim=3)
    expected = [(2, False), (1, True), (1, False), (3, True), (1, False)]
    assert [(message["id"], "draft" in message) for message in sent] == [
        (cc.scene(SAMPLER, dim=dim).id, is_draft) for dim, is_draft in expected
    ]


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
