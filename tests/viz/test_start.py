import numpy as np
import pytest

import cmdp_core as cc
from cmdp_core.viz.pictures.confidence import SetFrames, feasible_set, set_panel
from cmdp_core.viz.scene import Scene
from cmdp_core.viz.still import still
from cmdp_core.viz.topic import Settings
from cmdp_lab.pages.start import TOPIC


def drawn(scene, panel, series, frame=-1):
    (trace,) = (t for t in scene.frame(frame)["panels"][panel]["data"] if t["name"] == series)
    return np.array([trace["x"], trace["y"]])


@pytest.mark.parametrize("episodes", [1, 200])
def test_every_corner_draws_finite_numbers(episodes):
    for values in TOPIC.corners():
        scene = TOPIC.draw(**values | {"episodes": episodes})
        assert not scene.non_finite(), values
        assert "nan" not in still(scene.frame())


def test_the_pictures_show_the_librarys_own_numbers():
    scene, env = cc.scene("start", dim=3, episodes=500, seed=4), cc.river(dim=3)
    frames = cc.simulate(env, cc.GLORL(), episodes=500, seed=4).frames
    offsets = drawn(scene, 0, "tight set, coverage proved here").T - frames.center[-1, 2, 1, 1, :2]
    shadow = np.linalg.inv(frames.shape[-1, 2, 1, 1, :2, :2])
    np.testing.assert_allclose(np.einsum("ni,ij,nj->n", offsets, shadow, offsets), 1)
    np.testing.assert_array_equal(drawn(scene, 1, "stroke 2")[1], frames.q[:, 0, 1, 2])
    inverse = np.linalg.inv(cc.invest(dim=3, horizon=5, blur=0.75).covariances()[0, 0])
    reach = np.linalg.norm(drawn(scene, 2, "true inverse"), axis=0).max()
    assert reach == pytest.approx(np.linalg.eigvalsh(inverse[:2, :2])[-1], rel=2e-3)
    sizes = {"n_states": 3, "n_actions": 3, "dim": 3, "horizon": 5, "gap": 0.2 * 1.5**0.5}
    bound = cc.regret_lower_bound(episodes=500, **sizes)
    x, y = drawn(scene, 3, "lower bound")
    np.testing.assert_allclose(y, bound[x.astype(int) - 1])


def test_the_quick_pictures_come_first_just_as_they_will_stay():
    drafts = []
    scene = TOPIC.draw_with_drafts(TOPIC.values(episodes=50), drafts.append)
    assert [sum(panel.awaited for panel in each.panels) for each in [*drafts, scene]] == [2, 1, 0]
    for draft in drafts:
        assert (draft.frames, draft.settings) == (scene.frames, scene.settings)
        for early, final in zip(draft.panels, scene.panels, strict=True):
            assert early.title == final.title
            assert early.awaited or early.traces is final.traces


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({"link": "logit"}, [2]),
        ({"horizon": 3}, [2]),
        ({"confidence_set": "paper"}, [2]),
        ({"dim": 3}, []),
        ({"seed": 1}, []),
    ],
)
def test_a_picture_is_made_anew_only_if_its_own_settings_change(change, kept):
    before, after = TOPIC.draw(episodes=50), TOPIC.draw(episodes=50, **change)
    assert [i for i in range(4) if before.panels[i].traces is after.panels[i].traces] == kept


def test_after_looking_ahead_a_step_needs_no_run_and_a_jump_has_three_pictures(monkeypatch):
    values = TOPIC.values(episodes=20, seed=77)
    TOPIC.ahead(Settings(**values))
    for name in "simulate", "family_regret", "MGRExperiment":
        monkeypatch.setattr(f"cmdp_lab.pages.start.{name}", None)
    for step in {"link": "logit"}, {"dim": 1}, {"dim": 3}, {"horizon": 4}, {"horizon": 6}:
        assert not TOPIC.draw(**values | step).non_finite()
    for jump in {"dim": 8}, {"horizon": 10}:
        drafts = []
        with pytest.raises(TypeError, match="not callable"):
            TOPIC.draw_with_drafts(values | jump, drafts.append)
        assert [panel.awaited for panel in drafts[-1].panels] == [False, False, False, True]


def captions_hold(seed):
    scenes = {preset.key: TOPIC.draw(preset.key, seed=seed) for preset in TOPIC.presets}
    learns, more, paper = scenes["learns"], scenes["more-contexts"], scenes["paper"]
    regret = {key: drawn(scene, 3, "GL-ORL")[1, -1] for key, scene in scenes.items()}
    widths = [
        np.ptp(drawn(learns, 0, "tight set, coverage proved here", frame)) for frame in (0, -1)
    ]
    floors = [drawn(scene, 3, "lower bound")[1, -1] for scene in (learns, more)]
    uniform = drawn(learns, 3, "random play")[1, -1]
    return {
        "closes in": widths[1] < widths[0] / 5,
        "comes down": drawn(learns, 1, "stroke 2")[1, -1] < 3.2,
        "bends away": floors[0] < regret["learns"] < uniform / 5,
        "logit pays more": regret["logit"] > 1.3 * regret["learns"],
        "logit learns": regret["logit"] < uniform / 5,
        "both rise": floors[1] > floors[0] and regret["more-contexts"] > regret["learns"],
        "holds the truth": "holds the truth" in paper.frame()["panels"][0]["says"],
        "clipped": all(drawn(paper, 1, a)[1].min() == 5 for a in ("drift", "stroke 1", "stroke 2")),
    }


def test_the_presets_show_what_their_captions_say():
    assert [claim for claim, holds in captions_hold(0).items() if not holds] == []


@pytest.mark.parametrize("link", ["linear", "logit"])
@pytest.mark.parametrize("dim", [1, 2, 3])
def test_several_sets_draw_in_one_to_three_coordinates(link, dim):
    shape = np.eye(4) / np.array([1, 10, 100])[:, None, None]
    sets = [SetFrames(np.zeros((3, 4)), shape, role, role) for role in ("tight", "paper")]
    options = {"coordinates": range(dim), "feasible": feasible_set(link, 2.0, dim)}
    scene = Scene([set_panel(sets, np.zeros(4), np.arange(3), **options)], "abc")
    assert not scene.non_finite()
    (row,) = scene.data.query("series == 'paper' and frame == 2").to_dict("records")
    assert (row["centre w1"], row["shape w1 w1"]) == (0, 0.01)
